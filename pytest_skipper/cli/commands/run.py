"""`skipper run`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli.options import RegistryOption, Settings, Target, choose
from skip_registry.errors import SkipperError

#: The first module pays for importing torch, however quick the tests are.
_LEAST_IMPORT_TIMEOUT = 60
_SECONDS_PER_UNIT = {"h": 3600, "m": 60, "s": 1}


def run(
    pytest_args: Annotated[list[str] | None, typer.Argument(help="Arguments for pytest, after --.")] = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="Run only skips for crash, hang or untriaged.")] = False,
    cause: Annotated[list[str] | None, typer.Option(help="Run only the skips with this cause. Repeatable.")] = None,
    repeat: Annotated[
        int, typer.Option(min=1, metavar="N", help="Run a test up to N times, while that could change an edit.")
    ] = 1,
    timeout: Annotated[float, typer.Option(min=0.1, max=1e6, metavar="S", help="Seconds until a test has hung.")] = 600,
    import_timeout: Annotated[
        float | None,
        typer.Option(min=0.1, max=1e6, metavar="S", help="The same for start-up. Default: --timeout, at least 60."),
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop after this long, such as 2h. The oldest checks go first.")
    ] = None,
    shard: Annotated[str | None, typer.Option(metavar="K/N", help="Run the Kth of N parts of the tests.")] = None,
    results: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the results here.")] = None,
    target: Target = None,
    settings: Settings = None,
    registry: RegistryOption = None,
) -> None:
    """Run pytest so that a crash or a hang is one test's result."""
    import tempfile

    from pytest_skipper.isolation.launcher import launch
    from pytest_skipper.isolation.supervision import Supervision
    from skip_registry.model.entry import CAUSES, RECHECKED_CAUSES
    from skip_registry.results.writer import new_id

    causes = [choose("cause", given, CAUSES) for given in cause or ()]
    if skipped and not causes:
        causes = list(RECHECKED_CAUSES)
    part, parts = _parse_shard(shard) if shard is not None else (1, 1)
    given_options = {"results": results, "target": target, "registry": registry}
    options = [f"--skipper-{name}={value}" for name, value in given_options.items() if value]
    options += [f"--skipper-set={setting}" for setting in settings or ()]

    with tempfile.TemporaryDirectory(prefix="skipper-run-") as scratch:
        supervision = Supervision(
            batch=new_id(),
            scratch=scratch,
            timeout=timeout,
            import_timeout=import_timeout or max(timeout, _LEAST_IMPORT_TIMEOUT),
            causes=causes,
            repeat=repeat,
            budget=_parse_budget(budget) if budget is not None else None,
            shard=part,
            shards=parts,
        )
        status = launch(supervision, [*options, *(pytest_args or ())])
    raise typer.Exit(status)


def _parse_budget(text: str) -> float:
    """Seconds. A bare number is refused, as it could as well mean minutes."""
    compact = text.lower().replace(" ", "")
    parts = re.findall(r"(\d+(?:\.\d+)?)([hms])", compact)
    seconds = sum(float(number) * _SECONDS_PER_UNIT[unit] for number, unit in parts)
    if not seconds or "".join(number + unit for number, unit in parts) != compact:
        raise SkipperError(f"--budget {text!r} is not a length of time. Write it like 2h, 90m, 1h30m or 45s.")
    return seconds


def _parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise SkipperError(f"--shard {text!r} is not a part of a whole. Write it like 3/8, counting from 1.")
    return int(found[1]), int(found[2])
