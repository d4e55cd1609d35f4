"""`skipper run`."""

from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli.options import RegistryOption, Settings, Target, choose


def run(
    pytest_args: Annotated[list[str] | None, typer.Argument(help="Arguments for pytest, after --.")] = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="Run only skips for crash, hang or untriaged.")] = False,
    cause: Annotated[list[str] | None, typer.Option(help="Run only the skips with this cause. Repeatable.")] = None,
    repeat: Annotated[int, typer.Option(min=1, metavar="N", help="Run N times, each in new processes.")] = 1,
    timeout: Annotated[float, typer.Option(min=0.1, max=1e6, metavar="S", help="Seconds until a test has hung.")] = 600,
    results: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the results here.")] = None,
    target: Target = None,
    settings: Settings = None,
    registry: RegistryOption = None,
) -> None:
    """Run pytest so that a crash or a hang is one test's result."""
    from pytest_skipper.isolation.launcher import launch
    from skip_registry.model.entry import CAUSES

    causes = [choose("cause", it, CAUSES) for it in cause or ()] or (["crash", "hang", "untriaged"] if skipped else [])
    given = {"results": results, "target": target, "registry": registry}
    options = [f"--skipper-{name}={value}" for name, value in given.items() if value]
    options += [f"--skipper-set={setting}" for setting in settings or ()]
    raise typer.Exit(launch([*options, *(pytest_args or ())], causes, repeat, timeout))
