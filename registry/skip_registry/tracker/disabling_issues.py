"""Reads the issues by which PyTorch and Intel's torch-xpu-ops disable tests. A name in one is never a wildcard."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.torch_platforms import PLATFORMS, on_any_platform
from skip_registry.legacy.lines import Line, Note, Place, Rejected, listed
from skip_registry.model.pattern import literal
from skip_registry.model.signature import Signature
from skip_registry.tracker.replies import RemoteIssue

_PYTORCH_NAME = re.compile(r"(?P<method>test_[\w.-]+)\s+\((?P<cls>[\w.-]+)\)", re.ASCII)
_INTEL_CASE = re.compile(r"[\w-]+,(?P<dotted>[\w.-]*),(?P<test>\S.*)")
_GROUP = "issues"

_UNKNOWN_PLATFORM = "PyTorch ignores an unknown platform, so with no known one the test is skipped on all"
_NO_TESTS = "this issue has the label, but names no test in a form that is known"


class _BodyLine(NamedTuple):
    place: Place
    text: str


def read_issue(issue: RemoteIssue) -> list[Line]:
    texts = (issue.body or "").splitlines()
    body = [_BodyLine(Place(issue.html_url, number), text.strip()) for number, text in enumerate(texts, 1)]
    title = issue.title.strip()
    if title.startswith("DISABLED MULTIPLE"):
        lines = list(_pytorch_multiple(issue, body))
    elif title.startswith("DISABLED") and (name := _PYTORCH_NAME.match(title.removeprefix("DISABLED").strip())):
        lines = list(_pytorch_single(issue, name, body))
    else:
        cases = _section(body, "cases:", ends_at=r"$|###")
        lines = list(_intel_cases(issue, cases))
        if cases:  # They may all be struck through, as they are once fixed.
            return lines
    return lines or [Note(Place(issue.html_url, 1), _NO_TESTS, title)]


def _section(body: list[_BodyLine], heading: str, *, ends_at: str) -> list[_BodyLine]:
    """The lines after the first that holds the heading, less an opening fence, up to the first that ends them."""
    rest = list(dropwhile(lambda line: heading not in line.text.lower(), body))[1:]
    if rest and rest[0].text.startswith("```"):
        rest = rest[1:]
    return list(takewhile(lambda line: not re.match(f"```|{ends_at}", line.text), rest))


def _pytorch_single(issue: RemoteIssue, name: re.Match[str], body: list[_BodyLine]) -> Iterator[Line]:
    platforms = [line.text.partition(":")[2] for line in body if line.text.lower().startswith("platforms:")]
    yield from _pytorch_skip(issue, Place(issue.html_url, 1), name, ",".join(platforms))


def _pytorch_multiple(issue: RemoteIssue, body: list[_BodyLine]) -> Iterator[Line]:
    for place, text in _section(body, "disable the following tests:", ends_at="```"):
        test, _, platforms = text.partition(":")
        if name := _PYTORCH_NAME.match(test):
            yield from _pytorch_skip(issue, place, name, platforms)
        elif text:
            yield Rejected(place, "this isn't `test_name (Class): platforms`")


def _pytorch_skip(issue: RemoteIssue, place: Place, name: re.Match[str], platforms: str) -> Iterator[Line]:
    names = [platform.strip() for platform in platforms.lower().split(",") if platform.strip()]
    if unknown := [platform for platform in names if platform not in PLATFORMS]:
        yield Note(place, _UNKNOWN_PLATFORM, ", ".join(map(repr, unknown)))
    claim = Claim(issue=issue.html_url, when=on_any_platform(names), naming="pytorch")
    yield listed(place, f"{name['cls'].rpartition('.')[2]}::{name['method']}", claim, _GROUP)


def _intel_cases(issue: RemoteIssue, cases: list[_BodyLine]) -> Iterator[Line]:
    """These tests still run, and neither a failure nor a pass fails the run."""
    claim = replace(Claim.xfail_mark(strict=False), reason=issue.title, issue=issue.html_url, is_about_machine=True)
    fails_to_import = replace(claim, signature=Signature(during=("import",)))
    for place, text in cases:
        if text.startswith("~~"):
            continue
        case = _INTEL_CASE.fullmatch(text)
        if case is None:
            yield Rejected(place, "this isn't `category,module.Class,test`")
        elif not case["dotted"]:  # JUnit has no class for a module that can't be imported, and its name as the test's.
            yield listed(place, _any_file_of(case["test"]), fails_to_import, _GROUP)
        else:
            yield listed(place, f"{_holder(case['dotted'])}::{literal(case['test'])}", claim, _GROUP)


def _holder(dotted: str) -> str:
    """The selector of a class, or of a module whose tests are functions."""
    module, _, last = dotted.rpartition(".")
    if not last[:1].isupper():
        return _any_file_of(dotted)
    return f"{_any_file_of(module)}::{last}" if module else last


def _any_file_of(module: str) -> str:
    """The folders in a module's name are those of the CI's checkout, which need not be the registry's."""
    return f"**/{literal(module.rpartition('.')[2])}.py"
