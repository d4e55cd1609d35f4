"""TensorRT-LLM's waives: `full:PLATFORM/id SKIP (reason)`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.issue_mentions import comment_text
from skip_registry.legacy.formats.commented_lines import SUFFIXES, commented_lines
from skip_registry.legacy.lines import BY_TARGET, NOT_READ, Line, Listed, Note, Rejected, listed
from skip_registry.legacy.request import ListFile, Request
from skip_registry.model.pattern import literal

_WAIVE = re.compile(
    r"(?:full:(?P<platform>[^/\s][^/]*)/)?(?P<test>.+?)\s(?P<marker>(?i:SKIP|XFAIL))"
    r"\s*(?:\((?P<reason>.*)\))?\s*(?P<remark>#.*)?"
)
#: These tell the runner how to start a test, and aren't part of its id.
_FOR_THE_RUNNER = re.compile(r"\s(TIMEOUT ?\(\d+\)|ISOLATION)")
#: The runner starts its unit tests through one test, whose parameter is the line.
_WRAPPED_PREFIX = "unittest/"
_WRAPPER = "**/test_unittests.py::test_unittests_v2"


def read(request: Request) -> Iterator[Line]:
    for path in request.files(*SUFFIXES):
        yield from _read_file(ListFile(path), request)


def _read_file(file: ListFile, request: Request) -> Iterator[Line]:
    #: Of two waives for one test and platform, the later one counts.
    latest: dict[tuple[str | None, str], Listed] = {}
    for line in commented_lines(file):
        for marker in _FOR_THE_RUNNER.findall(line.text):
            yield Note(line.place, NOT_READ, marker)
        waive = _WAIVE.fullmatch(_FOR_THE_RUNNER.sub("", line.text))
        if waive is None:
            yield Rejected(line.place, "the line isn't `id SKIP (reason)` or `id XFAIL (reason)`")
            continue
        platform, test = waive["platform"], waive["test"].strip()
        found = listed(line.place, _selector_text(test), _claim(waive, line.comment, request), file.path.stem)
        if isinstance(found, Rejected):
            yield found
            continue
        if earlier := latest.get((platform, test)):
            yield earlier._replace(is_superseded=True)
        latest[platform, test] = found
        if platform:
            yield Note(line.place, BY_TARGET, platform)
    yield from latest.values()


def _selector_text(test: str) -> str:
    return f"{_WRAPPER}[{literal(test)}]" if test.startswith(_WRAPPED_PREFIX) else literal(test)


def _claim(waive: re.Match[str], comment: tuple[str, ...], request: Request) -> Claim:
    claim = Claim() if waive["marker"].upper() == "SKIP" else Claim.xfail_mark(strict=request.strictness())
    if waive["platform"]:
        claim = replace(claim, when=[{"target": [waive["platform"]]}])
    own_words = f"{waive['reason'] or ''} {comment_text(waive['remark'] or '')}".strip()
    return claim.explained_by([own_words] if own_words else comment)
