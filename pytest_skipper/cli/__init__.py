"""The `skipper` command. Exit status: 0 clean, 1 findings, 2 could not run."""

import io
import os
import sys
from typing import Annotated

import typer

from pytest_skipper.cli.commands import (
    add,
    dashboard,
    diff,
    edit,
    exec_,
    explain,
    export,
    history,
    import_,
    init,
    issues,
    lint,
    list_,
    migrate,
    remove,
    report,
    run,
    triage,
    update,
)
from skip_registry.errors import SkipperError

app = typer.Typer(
    help="Keep a registry of known test failures, per device and backend, and keep it true.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(add.add)
app.command()(edit.edit)
app.command()(remove.remove)
app.command("list")(list_.list_)
app.command()(explain.explain)
app.command()(lint.lint)
app.command()(report.report)
app.command()(triage.triage)
app.command(context_settings={"ignore_unknown_options": True})(run.run)
app.command("exec", context_settings={"allow_interspersed_args": False})(exec_.exec_)
app.command()(update.update)
app.command()(issues.issues)
app.command("import")(import_.import_)
app.command()(migrate.migrate)
app.command()(export.export)
app.command()(diff.diff)
app.command()(history.history)
app.command()(dashboard.dashboard)


@app.callback(invoke_without_command=True)
def options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        from importlib import metadata

        print(f"skipper {metadata.version('pytest-skip-registry')}")
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="skipper")
    except BrokenPipeError:
        os._exit(2)
    except SkipperError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'skipper'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
