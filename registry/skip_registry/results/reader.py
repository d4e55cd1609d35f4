"""Reads result files. A file that a crash cut short gives what it holds, and is marked unfinished."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec

from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.model.result import Result
from skip_registry.results.run import Run
from skip_registry.results.schema import Collection, End, Header
from skip_registry.results.writer import RESULTS_VERSION, SUFFIX
from skip_registry.wording import shown

MAX_LINE_LENGTH = 64 << 20


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    run: Header | None = None
    collection: Collection | None = None
    end: End | None = None


class _Versioned(msgspec.Struct):
    run: dict[str, object]


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """The runs in these files and folders, oldest first. A run that is given twice counts once."""
    runs: dict[str, Run] = {}
    shared = _Shared()
    for path in paths:
        if not path.exists():
            raise SkipperError(f"{shown(path)}: there is no such file or folder.")
        for file in sorted(path.rglob(f"*{SUFFIX}")) if path.is_dir() else [path]:
            run = _read_run(file, shared)
            twin = runs.setdefault(run.header.id, run)
            if (run.finished, len(run.results)) > (twin.finished, len(twin.results)):
                runs[run.header.id] = run
    return [runs[key] for key in sorted(runs)]


class _Shared:
    """One copy of each id and of each set of facts, which is what lets a million results fit in memory."""

    def __init__(self) -> None:
        self.ids: dict[str, str] = {}
        self.facts: dict[object, dict[str, str | None]] = {}
        self.tuples: dict[tuple[str, ...], tuple[str, ...]] = {}


_decode_result = msgspec.json.Decoder(Result).decode
_decode_record = msgspec.json.Decoder(_Record).decode


def _read_run(path: Path, shared: _Shared) -> Run:
    run = Run(shown(path), Header(RESULTS_VERSION, id=""))
    one_id, one_facts, one_tuple = shared.ids.setdefault, shared.facts.setdefault, shared.tuples.setdefault
    append = run.results.append
    with path.open(encoding="utf-8-sig", errors="replace") as file:  # A crash can cut a character in two.
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH), ""), 1):
            try:
                result = _decode_result(line)
            except (msgspec.DecodeError, RecursionError) as error:
                _read_record(run, line, number, shared, error)
                continue
            result.test = one_id(result.test, result.test)
            if result.facts:
                result.facts = one_facts(tuple(result.facts.items()), result.facts)
            if result.origin:
                result.origin = one_tuple(result.origin, result.origin)
            append(result)
    if not run.header.id:
        if run.results or run.collection.tests:
            raise _damaged(run, 1, "the run's header is missing")
        run.header.id, run.cut_off = str(path.resolve()), True  # The run died before its first line was whole.
    return run


def _read_record(run: Run, line: str, number: int, shared: _Shared, as_result: Exception) -> None:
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
    if record.run:
        if run.header.id:
            raise _damaged(run, number, "a second run starts here; keep each run in a file of its own")
        run.header = record.run
    if part := record.collection:
        whole = run.collection
        whole.tests += map(shared.ids.setdefault, part.tests, part.tests)
        whole.deselected += map(shared.ids.setdefault, part.deselected, part.deselected)
        whole.origins.update(
            (shared.ids.get(test, test), shared.tuples.setdefault(origin, origin))
            for test, origin in part.origins.items()
        )
        whole.files += part.files
        whole.closed += part.closed
    if record.end:
        run.finished = record.end.finished


def _check_version(run: Run, line: str, number: int) -> None:
    version = msgspec.json.decode(line, type=_Versioned).run.get("version")
    if isinstance(version, int) and version > RESULTS_VERSION:
        message = f"results version {version} is newer than this Skipper reads.\nUpgrade pytest-skip-registry."
        raise InvalidInput([Problem(run.file, number, message)])


def _damaged(run: Run, number: int, why: str) -> InvalidInput:
    message = f"this is not a line of Skipper's results: {why}.\nName only files that --skipper-results wrote."
    return InvalidInput([Problem(run.file, number, message)])
