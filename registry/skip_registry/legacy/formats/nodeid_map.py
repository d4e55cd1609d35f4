"""Node ids with their reasons: the keys of a JSON object or of Python dicts, or JSON Lines with `nodeid`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.legacy.formats.json_members import elements_of, lines_of, members_of
from skip_registry.legacy.formats.python.module import ListModule
from skip_registry.legacy.formats.substrings import ending_anywhere
from skip_registry.legacy.lines import NOT_READ, Line, Listed, Note, Place, Rejected, listed
from skip_registry.legacy.request import ListFile, Request
from skip_registry.model.entry import Action
from skip_registry.model.pattern import literal

_ID_FIELD = "nodeid"
_READ_FIELDS = (_ID_FIELD, "reason", "issue", "strict")
_JSON_LINE = re.compile(rf'\s*\{{[^\n]*"{_ID_FIELD}"\s*:[^\n]*\}}[ \t]*(?:\n|$)')

# What the words in a dict's name say of its tests.
_SKIPS = re.compile(r"(?i)skip|disable|exclude")
_FAILS = re.compile(r"(?i)fail|flaky")
_MAY_PASS = re.compile(r"(?i)may_?fail|flaky")
_BY_PREFIX = re.compile(r"(?i)paths|prefix")
_CONDITIONAL = re.compile(r"(?i)(?:^|_)(?:when|if|unless|only|on)(?:_|$)")

_NOT_STRICT = "these xfails aren't strict, as xfail_strict isn't set here. If it is in CI, import with --strict"


class _Map:
    """The tests of one file or one dict, which share an action."""

    def __init__(self, claim: Claim, group: str, *, by_prefix: bool = False) -> None:
        self._claim = claim
        self._group = group
        self._by_prefix = by_prefix
        self._claims: dict[_Details, Claim] = {}

    def read(self, place: Place, test: Any, value: Any, *, is_superseded: bool = False) -> Iterator[Line]:
        details = _details_in(value)
        if not isinstance(test, str) or not test.strip():
            yield Rejected(place, "it has no node id")
            return
        if not _is_node_id(test) and not test.lower().startswith("test"):
            yield Note(place, NOT_READ, f"the key {test!r}, which isn't a node id")
            return
        if details is None:
            yield Rejected(place, "the value isn't a reason, or an object with `reason` and `issue` as text")
            return
        if details not in self._claims:
            self._claims[details] = details.added_to(self._claim)
        line = listed(place, self._selector_text(test.strip()), self._claims[details], self._group)
        yield line._replace(is_superseded=is_superseded) if isinstance(line, Listed) else line
        for field in value if isinstance(value, dict) else ():
            if field not in _READ_FIELDS:
                yield Note(place, NOT_READ, f"the field {field!r}")

    def _selector_text(self, test: str) -> str:
        return ending_anywhere(test) if self._by_prefix and not test.endswith(("/", ".py")) else literal(test)


class _Details(NamedTuple):
    """What a value says of its test."""

    reason: str = ""
    issue: str = ""
    strict: bool | None = None

    def added_to(self, claim: Claim) -> Claim:
        if self.issue:
            issue = f"#{self.issue}" if self.issue.isdecimal() else self.issue
            claim = replace(claim, reason=" ".join(self.reason.split()), issue=issue)
        else:
            claim = claim.explained_by([self.reason])
        if self.strict is not None and claim.action == "xfail":
            claim = replace(claim, strict=self.strict)
        return claim


def _details_in(value: Any) -> _Details | None:
    if value is None or isinstance(value, str):
        return _Details(value or "")
    if not isinstance(value, dict):
        return None
    reason, issue, strict = value.get("reason") or "", value.get("issue") or "", value.get("strict")
    if isinstance(issue, float) and issue.is_integer():  # As pandas writes a column that has gaps.
        issue = int(issue)
    if isinstance(reason, str) and isinstance(issue, str | int) and isinstance(strict, bool | None):
        return _Details(reason, str(issue).strip(), strict)
    return None


def read(request: Request) -> Iterator[Line]:
    for path in request.files(".json", ".jsonl", ".py"):
        file = ListFile(path)
        if path.suffix.lower() == ".py":
            yield from _read_python(ListModule(file), request)
        else:
            yield from _read_json(file, request)


def _read_json(file: ListFile, request: Request) -> Iterator[Line]:
    name = file.path.stem
    action: Action = request.action or ("xfail" if "xfail" in name.lower() else "skip")
    tests = _Map(_claim_for(action, name, request), name)
    yield from _strictness_notes(file.at(1), action, name, request)
    is_array = file.text.lstrip().startswith("[")
    if is_array or file.path.suffix.lower() == ".jsonl" or _JSON_LINE.match(file.text):
        for place, record in elements_of(file) if is_array else lines_of(file):
            test = record.get(_ID_FIELD) if isinstance(record, dict) else None
            yield from tests.read(place, test, record)
    else:
        for member in members_of(file, '{"path::test": "reason"}'):
            yield from tests.read(member.place, member.key, member.value, is_superseded=member.is_superseded)


def _read_python(module: ListModule, request: Request) -> Iterator[Line]:
    for name, value in module.assigned.items():
        if isinstance(value, ast.Dict) and any(_is_node_id(module.text_of(key)) for key in value.keys):
            module.mark_read(name)
            yield from _read_dict(name, value, module, request)
    yield from module.unread_notes()


def _is_node_id(text: str | None) -> bool:
    return text is not None and ("::" in text or "/" in text or text.endswith(".py"))


def _read_dict(name: str, tests: ast.Dict, module: ListModule, request: Request) -> Iterator[Line]:
    place = module.at(tests)
    action = request.action or _action_in(name)
    if action is None:
        yield Rejected(place, f"the name {name} doesn't say whether its tests are skipped or fail; give --action")
        return
    if _CONDITIONAL.search(name):
        yield Rejected(place, f"the name {name} says that it holds only in some runs; add its tests with a condition")
        return
    yield from _strictness_notes(place, action, name, request)
    into = _Map(_claim_for(action, name, request), name, by_prefix=bool(_BY_PREFIX.search(name)))
    last_keys = {module.text_of(key): key for key in tests.keys}
    for key, node in zip(tests.keys, tests.values, strict=True):
        test = module.text_of(key)
        if key is None or test is None:
            yield Rejected(module.at(key or node), "the key isn't literal text")
            continue
        try:
            value = module.value_of(node)
        except ValueError:
            yield Rejected(module.at(key), "only running the code would give the value")
            continue
        match value:
            case (str(reason), bool(holds)):  # cudf-polars pairs a reason with the mark's condition.
                if holds:
                    yield from into.read(module.at(key), test, reason)
            case _:
                yield from into.read(module.at(key), test, value, is_superseded=last_keys[test] is not key)


def _action_in(name: str) -> Action | None:
    if _SKIPS.search(name):
        return "skip"
    return "xfail" if _FAILS.search(name) else None


def _claim_for(action: Action, name: str, request: Request) -> Claim:
    if action == "skip":
        return Claim()
    return Claim.xfail_mark(strict=not _MAY_PASS.search(name) and request.strictness())


def _strictness_notes(place: Place, action: Action, name: str, request: Request) -> Iterator[Note]:
    """Such lists are mostly for another project's suite, whose pytest settings may not be at hand."""
    if action == "xfail" and request.strict is None and not _MAY_PASS.search(name) and not request.strictness():
        yield Note(place, _NOT_STRICT, name)
