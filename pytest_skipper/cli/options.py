"""The options and arguments that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from skip_registry.errors import SkipperError
from skip_registry.wording import did_you_mean

RegistryOption = Annotated[
    Path | None,
    typer.Option("--registry", envvar="SKIPPER_REGISTRY", metavar="DIR", help="Default: the nearest skiplists/."),
]
Paths = Annotated[list[Path], typer.Argument(exists=True, help="Files or folders.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the diff, and change nothing.")]
Results = Annotated[list[Path] | None, typer.Argument(help="Result files or folders. Default: the last run.")]
ResultsOption = Annotated[list[Path] | None, typer.Option("--results", help="A result file or folder. Repeatable.")]
Entries = Annotated[
    list[str] | None,
    typer.Option("--entry", metavar="ENTRY", help="file:line, or an issue's URL or '#number'. Repeatable."),
]
Target = Annotated[str | None, typer.Option("--target", metavar="NAME", help="One of the manifest's targets.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A fact. Repeatable.")]
Unset = Annotated[list[str] | None, typer.Option("--unset", metavar="KEY", help="A fact that isn't set. Repeatable.")]
Format = Annotated[str, typer.Option("--format", metavar="FORMAT", help="See the command's description.")]


def choose(noun: str, given: str, choices: Collection[str]) -> str:
    if given.lower() not in choices:
        raise SkipperError(f"unknown {noun} {given!r}. {did_you_mean(given, choices)}")
    return given.lower()
