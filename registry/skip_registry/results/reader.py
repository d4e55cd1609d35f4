"""Reads result files. A file that a crash cut short gives what it holds, and is marked unfinished."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec

from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.model.fact import FactValue
from skip_registry.model.result import Result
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
    read_facts,
)
from skip_registry.wording import shown

MAX_LINE_LENGTH = 64 << 20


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
        self.facts: dict[object, dict[str, FactValue | None]] = {}
        self.tuples: dict[tuple[str, ...], tuple[str, ...]] = {}


_decode_result = msgspec.json.Decoder(Result).decode


def _read_run(path: Path, shared: _Shared) -> Run:
    run = Run(shown(path), Header(RESULTS_VERSION, id=""))
    one_id, one_tuple = shared.ids.setdefault, shared.tuples.setdefault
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
                key = tuple(result.facts.items())
                result.facts = shared.facts.get(key) or shared.facts.setdefault(key, read_facts(result.facts))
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
    match record:
        case Header() if run.header.id:
            raise _damaged(run, number, "a second run starts here; keep each run in a file of its own")
        case Header():
            run.header = record
        case Collection():
            _extend(run.collection, record, shared)
        case Exit():
            run.exits.append(record)
        case End():
            run.finished = record.finished


def _extend(whole: Collection, part: Collection, shared: _Shared) -> None:
    whole.tests += map(shared.ids.setdefault, part.tests, part.tests)
    whole.deselected += map(shared.ids.setdefault, part.deselected, part.deselected)
    for test, origin in part.origins.items():
        whole.origins[shared.ids.get(test, test)] = shared.tuples.setdefault(origin, origin)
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
