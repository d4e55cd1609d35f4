"""`skipper exec`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import RegistryOption, Settings, choose
from pytest_skipper.cli.pytest_settings import pytest_settings
from skip_registry.store.discovery import has_manifest


def exec_(
    command: Annotated[list[str], typer.Argument(help="The command and its arguments, after --.")],
    target: Annotated[str | None, typer.Option(envvar="SKIPPER_TARGET", metavar="NAME", help="The target.")] = None,
    settings: Settings = None,
    results: Annotated[
        Path | None, typer.Option(envvar="SKIPPER_RESULTS", metavar="DIR", help="Also write the results here.")
    ] = None,
    mode: Annotated[
        str | None, typer.Option(envvar="SKIPPER_MODE", help="enforce (default), observe, sample, fast or off.")
    ] = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="Run only skips for crash, hang or untriaged.")] = False,
    cause: Annotated[list[str] | None, typer.Option(help="Run only the skips with this cause. Repeatable.")] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, max=1e6, metavar="S", help="Seconds until a rechecked skip has hung.")
    ] = 600,
    registry: RegistryOption = None,
) -> None:
    """Run any command. Each plain unittest run in it gets the registry's decisions, and records results."""
    import tempfile

    from pytest_skipper.runtime.registry import AppliedRegistry
    from pytest_skipper.runtime.settings import parse_mode
    from pytest_skipper.unittest.handover import Handover
    from pytest_skipper.unittest.launcher import Launcher
    from skip_registry.model.entry import CAUSES, RECHECKED_CAUSES
    from skip_registry.results.writer import LAST_RUN, drop_earlier, new_id

    causes = [choose("cause", given, CAUSES) for given in cause or ()]
    is_named = registry or pytest_settings().registry
    folder = project.existing(registry) if is_named else project.locate(None)
    cache = _cache_folder(folder.parent if has_manifest(folder) and not is_named else Path.cwd())
    if results:
        results.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(prefix="skipper-exec-", ignore_cleanup_errors=True) as scratch:
        handover = Handover(
            batch=new_id(),
            scratch=scratch,
            cwd=os.getcwd(),
            registry=str(folder) if is_named else None,
            cache=str(cache) if cache else None,
            results=str(results.absolute()) if results else None,
            mode=parse_mode(mode),
            target=target,
            facts=list(filter(None, (os.environ.get("SKIPPER_SET"), *(settings or ())))),
            rechecked_causes=causes or list(RECHECKED_CAUSES if skipped else ()),
            timeout=timeout,
        )
        is_applied = handover.mode != "off"
        if is_applied and has_manifest(folder):
            # A mistake stops the command before it starts, and every process finds the registry compiled.
            AppliedRegistry(folder, handover.settings, cache)
        if is_applied and cache:
            drop_earlier(cache / LAST_RUN, handover.batch)

        launcher = Launcher(handover, command)
        status = launcher.run()
        if launcher.result_files():
            launcher.print_summary()
        elif is_applied and not _has_pytest_run(folder, results, handover.batch):
            print(f"skipper: {_why_nothing_was_recorded(folder)}", file=sys.stderr)
    raise typer.Exit(status)


def _cache_folder(top: Path) -> Path | None:
    """Skipper's folder in pytest's cache, where commands look for the last run. None if it can't be written."""
    cache = pytest_settings().cache or top / ".pytest_cache"
    folder = cache / "d" / "skipper"
    try:
        if not cache.exists():
            cache.mkdir(parents=True)
            (cache / ".gitignore").write_text("*\n")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def _has_pytest_run(folder: Path, results: Path | None, batch: str) -> bool:
    from pytest_skipper.cli.result_files import last_run

    kept = list(results.glob(f"{batch}-*")) if results else []
    return bool(kept) or any(file.name >= batch for file in last_run(folder))


def _why_nothing_was_recorded(folder: Path) -> str:
    if not has_manifest(folder):
        return "no registry was found, so nothing was applied or recorded. `skipper init` starts one."
    return (
        "no test run was seen, so nothing was applied or recorded.\n"
        "  If tests ran, their Python must get PYTHONPATH and SKIPPER_EXEC, and not be started with -E or -I."
    )
