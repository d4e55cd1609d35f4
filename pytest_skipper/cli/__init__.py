"""The `skipper` command. Exit status: 0 clean, 1 findings, 2 could not run."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from skip_registry.errors import SkipperError

#: In the order of the help. Each is a function in a module of `commands/`, and both have the command's name.
COMMANDS = (
    "init",
    "add",
    "edit",
    "remove",
    "list",
    "explain",
    "lint",
    "report",
    "triage",
    "run",
    "exec",
    "update",
    "issues",
    "import",
    "migrate",
    "export",
    "diff",
    "history",
    "dashboard",
)
#: Python has these names already, so the modules and functions end in an underscore.
_RESERVED = ("list", "exec", "import")
#: These commands pass the rest of their arguments on.
_CONTEXT_SETTINGS = {"run": {"ignore_unknown_options": True}, "exec": {"allow_interspersed_args": False}}
#: Python's default has the collector run all through the imports, which make next to no garbage.
_ALLOCATIONS_PER_COLLECTION = 100_000


def _application(first_argument: str) -> typer.Typer:
    """If the argument names a command, the others aren't loaded."""
    app = typer.Typer(
        help="Keep a registry of known test failures, per device and backend, and keep it true.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(invoke_without_command=True)(options)
    for command in [first_argument] if first_argument in COMMANDS else COMMANDS:
        name = f"{command}_" if command in _RESERVED else command
        function = getattr(import_module(f"pytest_skipper.cli.commands.{name}"), name)
        app.command(command, context_settings=_CONTEXT_SETTINGS.get(command))(function)
    return app


def options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        from importlib import metadata

        print(f"skipper {metadata.version('pytest-skip-registry')}")
        raise typer.Exit


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _application("".join(sys.argv[1:2]))(prog_name="skipper")
    except BrokenPipeError:
        os._exit(2)
    except SkipperError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'skipper'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
