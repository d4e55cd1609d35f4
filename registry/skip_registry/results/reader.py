"""Reads result files. A file that a crash cut short gives what it holds, and is marked unfinished."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import msgspec

from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.results.result_pool import ResultPool
from skip_registry.results.run import Run
from skip_registry.results.schema import (
    RECORD_TYPES,
    RESULTS_VERSION,
    SUFFIX,
    Collection,
    End,
    Exit,
    Header,
    Record,
)
from skip_registry.wording import shown

MAX_LINE_LENGTH = 64 << 20


class _Versioned(msgspec.Struct):
    run: dict[str, object]


def read_runs(
    paths: Iterable[Path], *, brief: bool = False, on_progress: Callable[[int, int], None] | None = None
) -> list[Run]:
    """The runs in these files and folders, oldest first. A run that is given twice counts once.

    With `brief`, a routine result has no `duration` and no `process`, and is one object in all runs that had it. That
    is what lets millions of results fit in memory.
    """
    files = _find_files(paths)
    runs: dict[str, Run] = {}
    pool = ResultPool(brief=brief)
    for done, file in enumerate(files, 1):
        run = _read_run(file, pool)
        twin = runs.setdefault(run.header.id, run)
        if _completeness(run) > _completeness(twin):
            runs[run.header.id] = run
        if on_progress:
            on_progress(done, len(files))
    return [runs[key] for key in sorted(runs)]


def _find_files(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise SkipperError(f"{shown(path)}: there is no such file or folder.")
        files += sorted(path.rglob(f"*{SUFFIX}")) if path.is_dir() else [path]
    return files


def _completeness(run: Run) -> tuple[bool, int, int]:
    """A copy may have been taken while the run was still going on."""
    return run.finished, len(run.results), len(run.exits)


def _read_run(path: Path, pool: ResultPool) -> Run:
    run = Run(shown(path), Header(RESULTS_VERSION, id=""))
    with path.open(encoding="utf-8-sig", errors="replace") as file:  # A crash can cut a character in two.
        lines = iter(partial(file.readline, MAX_LINE_LENGTH), "")
        for number, line in enumerate(lines, 1):
            try:
                run.results.append(pool.result(line))
            except (msgspec.DecodeError, RecursionError) as error:
                _read_record(run, line, number, pool, error)
    pool.redact()
    if not run.header.id:
        if run.results or run.collection.tests:
            raise _damaged(run, 1, "the run's header is missing")
        run.header.id, run.cut_off = str(path.resolve()), True  # The run died before its first line was whole.
    return run


def _read_record(run: Run, line: str, number: int, pool: ResultPool, as_result: Exception) -> None:
    if not line.strip():
        return
    if len(line) == MAX_LINE_LENGTH:
        raise _damaged(run, number, f"the line is over {MAX_LINE_LENGTH >> 20} MiB")
    try:
        if not run.header.id:
            _check_version(run, line, number)
        record = _decode_record(line)
    except msgspec.ValidationError as error:
        if line.endswith("\n") or not run.header.id:
            raise _damaged(run, number, str(as_result if '"test"' in line[:20] else error)) from None
        run.cut_off = True
        return
    except (msgspec.DecodeError, RecursionError):
        if line.endswith("\n") or not line.startswith("{"):
            raise _damaged(run, number, "the line is not UTF-8 JSON") from None
        run.cut_off = True
        return
    match record:
        case Header() if run.header.id:
            raise _damaged(run, number, "a second run starts here; keep each run in a file of its own")
        case Header():
            run.header = record
        case Collection():
            _extend(run.collection, record, pool)
        case Exit():
            run.exits.append(record)
        case End():
            run.finished = record.finished


def _extend(whole: Collection, part: Collection, pool: ResultPool) -> None:
    whole.tests += pool.ids(part.tests)
    whole.deselected += pool.ids(part.deselected)
    whole.origins.update(zip(pool.ids(part.origins), map(pool.names, part.origins.values()), strict=True))
    whole.files += part.files
    whole.closed += part.closed


def _decode_record(line: str) -> Record:
    members = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    if len(members) != 1 or not members.keys() <= RECORD_TYPES.keys():
        raise msgspec.ValidationError(f"expected one of the keys test, {', '.join(RECORD_TYPES)}")
    key, content = members.popitem()
    record: Record = msgspec.json.decode(content, type=RECORD_TYPES[key])
    return record


def _check_version(run: Run, line: str, number: int) -> None:
    version = msgspec.json.decode(line, type=_Versioned).run.get("version")
    if isinstance(version, int) and version > RESULTS_VERSION:
        message = f"results version {version} is newer than this Skipper reads.\nUpgrade pytest-skip-registry."
        raise InvalidInput([Problem(run.file, number, message)])


def _damaged(run: Run, number: int, why: str) -> InvalidInput:
    message = f"this is not a line of Skipper's results: {why}.\nName only files that --skipper-results wrote."
    return InvalidInput([Problem(run.file, number, message)])
