"""Picks the few passages of a long message that name the bug."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skip_registry.model.failure import CAUSED_BY, Failure
from skip_registry.signatures import vocabulary
from skip_registry.signatures.tracebacks import find_exception

#: A line is kept up to the first end of a sentence between these lengths, or else to the last word that fits.
_LEAST_LENGTH = 40
_MOST_LENGTH = 180
_MOST_HEADLINES = 3
_MOST_DETAILS = 3

#: A line that says only where an error passed through.
_BOILERPLATE = r"(?:Exception from \S+:|[-=*_ ]+|\[\.\.\.\]|FAILURE:)$"
#: What torch_npu, c10d and glog put in front of the error itself.
_PREFIX = (
    r"(?:\S+:\d+ (?=\w+ function error)|\[[^\]\n]*\.(?:cc|cpp|h):\d+\] *|\[rank\d+\]: *"
    r"|The Inner error is reported as above.*(?=current working))"
)
#: From here on a message gives advice, a stack or a list of what would have worked.
_EPILOGUE = r"""(?mx)
    ^\s*(?:Exception\ raised\ from|C\+\+\ CapturedTraceback|frame\ \#0
      |from\ user\ code:|Set\ TORCH|Original\ traceback|TraceBack\ \(most)
  | \ is\ only\ available\ for\ these\ backends
"""
_ALTERNATIVES = r",? ?(?:should be in dtype support list|[Ss]upported (?:d?types|values) (?:are|is|:))"
#: Below its headline, a message may have these. Each gives the passage as its group.
_DETAILS = (
    r"(?m)^\s*Explanation: (.+)",  # Dynamo's headline names only a kind of graph break.
    r"(?m)^\s*Developer debug context: (\S.{0,100}?)(?= [\[({]|\(|, args|$)",
    r"\bgot (\w+(?:Error|Exception)\(.+)",  # What a fake tensor raised.
    r"(?m)^\s*(target: \S+)",  # The op that Inductor couldn't lower.
    r"(?m)^\S+:\d+(?::\d+)?: (?:fatal )?(error: .+)",  # A compiler's first error.
    r"(?m)^-- ((?:No conversion rule|Conversion is failed).+)",  # OpenVINO's summary.
    r"\bE[A-Z\d]\d{4}\)?: (?:\[PID: ?\d+\] )?(?:[\d:.-]{19,} +)?(.+)",  # CANN's own explanation.
    r"(?m)^(\w*(?:Error|Exception): .+)",  # As TorchScript and Triton end their excerpts of source.
)


class Span(NamedTuple):
    start: int
    end: int


def gist(failure: Failure) -> list[str]:
    """Passages of `failure.text`, in order. They reach down to the innermost error that it relays."""
    passages = message_gist(failure.message)
    if not failure.underlying:
        return passages
    innermost = message_gist(failure.underlying[-1])
    if not innermost or _is_quoted(failure.underlying[-1], failure.message):
        return passages
    if failure.underlying[-1].startswith(innermost[0]):
        return [*passages, f"{CAUSED_BY} {innermost[0]}", *innermost[1:]]
    return [*passages, CAUSED_BY, *innermost]


def _is_quoted(underlying: str, message: str) -> bool:
    headline = underlying.partition(": ")[2].strip().partition("\n")[0]
    return bool(headline) and any(headline[:_LEAST_LENGTH] in passage for passage in message_gist(message))


def message_gist(message: str) -> list[str]:
    relayed = find_exception(message)
    text = message[relayed.start(1) :] if relayed else message
    if epilogue := re.search(_EPILOGUE, text):
        text = text[: epilogue.start()]
    spans = list(_headlines(text))
    if not spans:
        return []
    spans += _details(text, spans[-1].end)
    spans += _codes_and_names(text, spans)
    return [text[start:end] for start, end in _without_overlaps(spans)]


def _headlines(text: str) -> Iterator[Span]:
    """The first line that says something. One that ends in a colon only announces the next."""
    count = 0
    for line in re.finditer(r"\S(?:.*\S)?", text):
        if re.match(_BOILERPLATE, line[0]):
            continue
        prefix = re.match(_PREFIX, line[0])
        yield _first_sentences(text, line.start() + (prefix.end() if prefix else 0), line.end())
        count += 1
        if count == _MOST_HEADLINES or not line[0].endswith(":"):
            return


def _first_sentences(text: str, start: int, end: int) -> Span:
    line = text[start:end]
    if alternatives := re.search(_ALTERNATIVES, line):
        line = line[: alternatives.start()] or line
    if sentence := re.match(rf".{{{_LEAST_LENGTH},{_MOST_LENGTH}}}?[a-z'\")]{{2}}(?=\. +[A-Z])", line):
        line = sentence[0]
    elif len(line) > _MOST_LENGTH:
        line = line[: _MOST_LENGTH + 1].rsplit(None, 1)[0][:_MOST_LENGTH]
    return Span(start, start + len(line.rstrip()))


def _details(text: str, start: int) -> list[Span]:
    spans = []
    for expression in _DETAILS:
        if found := re.compile(expression).search(text, start):
            spans.append(_first_sentences(text, *found.span(1)))
    return spans[:_MOST_DETAILS]


def _codes_and_names(text: str, spans: list[Span]) -> Iterator[Span]:
    """The first error code, op and dtype, wherever they are, unless the passages have one already."""
    kept = "\n".join(text[start:end] for start, end in spans)
    first_paragraph = text.strip().partition("\n\n")[0][:600]
    for expression, where in [
        (vocabulary.CODE, text),
        (rf"\b{vocabulary.OP}", first_paragraph),
        (rf"\b{vocabulary.DTYPE}", first_paragraph),
    ]:
        if not re.search(expression, kept, re.VERBOSE) and (found := re.search(expression, where, re.VERBOSE)):
            yield Span(*_located(found, text, where))


def _located(found: re.Match[str], text: str, part: str) -> tuple[int, int]:
    offset = text.index(part)
    return offset + found.start(), offset + found.end()


def _without_overlaps(spans: list[Span]) -> Iterator[Span]:
    reached = 0
    for span in sorted(spans):
        if span.start >= reached and span.end > span.start:
            yield span
            reached = span.end
