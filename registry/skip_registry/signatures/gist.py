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
#: How far into a message an op or a dtype is looked for.
_NEARBY = 600

#: A line that says only where an error passed through.
_BOILERPLATE = (
    r"(?:Exception from \S+:|Check 'false' failed at \S+:|FrontEnd API failed with \w+:|[-=*_ ]+|\[\.\.\.\]|FAILURE:)$"
)
_ONLY_FAILED = r"(?i)^(?:\S+ ){0,5}(?:failed|failure|error)[.!]?$"
#: What torch_npu, c10d and glog put in front of the error itself.
_PREFIX = (
    r"(?:\S+:\d+ (?=\w+ function error)|\[[^\]\n]*\.(?:cc|cpp|h):\d+\] *|\[rank\d+\]: *"
    r"|The Inner error is reported as above.*(?=current working))"
)
#: From here on a message gives advice or a stack.
_EPILOGUE = r"""(?mx)
    ^\s*(?:Exception\ raised\ from|C\+\+\ CapturedTraceback|frame\ \#0
      |from\ user\ code:|Set\ TORCH|Original\ traceback)
  | \ is\ only\ available\ for\ these\ backends
"""
#: A command line is long, and full of paths and ports. The statement that ran it says the same.
_CHILD_ENDED = r"(?s)(?:\w+: )?Command '.*' (returned non-zero exit status \d+|died with <\S+|timed out)"
#: The rest of a line is dropped from here: pytest's account of an `assert`, the arguments of a node, the test's
#: name, and a list of what would have worked.
_LINE_ENDING = r"""(?x)
    (?<=AssertionError):\ assert\  | \(\*\( | \\n\\nTo\ execute\ this\ test | (?<=\d)\ \(opset
  | ,?\ ?(?:should\ be\ in\ dtype\ support\ list|[Ss]upported\ (?:d?types|values)\ (?:are|is|:))
"""
#: Below its headline, a message may have these. Each gives the passage as its group.
_DETAILS = (
    r"(?m)^\s*Explanation: (.+)",  # Dynamo's headline names only a kind of graph break.
    r"(?m)^\s*Developer debug context: (\S.{0,100}?)(?= [\[({]|\(|, args|$)",
    r"\bgot (\w+(?:Error|Exception)\(.+)",  # What a fake tensor raised.
    r"(?m)^\s*(target: \S+)",  # The op that Inductor couldn't lower.
    r"(?m)^\S+:\d+(?::\d+)?: (?:fatal )?(error: .+)",  # A compiler's first error.
    r"(?m)^-- ((?:No conversion rule|Conversion is failed).+)",  # OpenVINO's summary.
    r"\bE[A-Z\d]\d{4}\)?: +(?:\[PID: ?\d+\] )?(?:[\d:.-]{19,} +)?"  # CANN's own explanation.
    r"(?!Inner Error|The error from|\[PID|\d|\s)(.+)",
    r"\berrorStr: (.+?)(?=\. |\.?\n|\.?$)",  # What an NPU's core reported.
    r"(?i)(?:\berror|failures?(?:\(s\))?|\breasons?):\s*\n\s*(?:- (?:\d+/\d+: )?)?(\S.*)",  # A line that is announced.
    r"\b(?:Reason|Cause|Details?): (\S.*)",  # A labelled one.
    r"(?m)^ +- (\S.*)",  # The first item of a list under the headline.
    r"(?m)^\s*(?:\w+ ){1,2}error: (\S.*)",  # As from torch.load's unpickler.
    r"(?m)^(\w*(?:Error|Exception)(?:: |\(['\"]).+)",  # As TorchScript and Triton end their excerpts of source.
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


def without_type(passage: str) -> str:
    """A relayed error's message, without the name of its exception in front."""
    return re.sub(rf"^(?:{CAUSED_BY} )?\w*(?:Error|Exception)(?:: |:?$)", "", passage)


def _is_quoted(underlying: str, message: str) -> bool:
    headline = underlying.partition(": ")[2].strip().partition("\n")[0]
    return bool(headline) and any(headline[:_LEAST_LENGTH] in passage for passage in message_gist(message))


def message_gist(message: str) -> list[str]:
    relayed = find_exception(message)
    text = message[relayed.start(1) :] if relayed else message
    if ending := re.match(_CHILD_ENDED, text):
        return [ending[1]]
    if epilogue := re.search(_EPILOGUE, text):
        text = text[: epilogue.start()]
    spans = list(_headlines(text))
    if not spans:
        return []
    spans += _details(text, spans)
    spans += _codes_and_names(text, spans)
    return [text[start:end] for start, end in _without_overlaps(spans)]


def _headlines(text: str) -> Iterator[Span]:
    """The first line that says something. One that ends in a colon, or in "failed", only announces the next."""
    count = 0
    for line in re.finditer(r"\S(?:.*\S)?", text):
        if re.match(_BOILERPLATE, line[0]):
            continue
        prefix = re.match(_PREFIX, line[0])
        yield _first_sentences(text, line.start() + (prefix.end() if prefix else 0), line.end())
        count += 1
        announces = line[0].endswith(":") or (count == 1 and re.search(_ONLY_FAILED, line[0]))
        if count == _MOST_HEADLINES or not announces:
            return


def _first_sentences(text: str, start: int, end: int) -> Span:
    line = text[start:end]
    if ending := re.search(_LINE_ENDING, line):
        line = line[: ending.start()] or line
    if sentence := re.match(rf".{{{_LEAST_LENGTH},{_MOST_LENGTH}}}?[a-z'\")]{{2}}(?=\. +[A-Z])", line):
        line = sentence[0]
    elif len(line) > _MOST_LENGTH:
        line = line[: _MOST_LENGTH + 1].rsplit(None, 1)[0][:_MOST_LENGTH]
    return Span(start, start + len(line.rstrip()))


def _details(text: str, spans: list[Span]) -> list[Span]:
    """The passages below the headlines that say something new."""
    details: list[Span] = []
    for expression in _DETAILS:
        if found := re.compile(expression).search(text, spans[-1].end):
            detail = _first_sentences(text, *found.span(1))
            if text[detail.start : detail.end] not in _joined(text, spans + details):
                details.append(detail)
    return details[:_MOST_DETAILS]


def _codes_and_names(text: str, spans: list[Span]) -> Iterator[Span]:
    """The first error code, op and dtype, unless the passages have one already."""
    kept = _joined(text, spans)
    # Further down, an op or a dtype is more often in an example or a list than a part of the error.
    paragraph_end = re.search(r"\S(?=\n\n|\s+Hint:)", text)
    nearby = min(paragraph_end.end() if paragraph_end else len(text), _NEARBY)
    wanted = {vocabulary.CODE: len(text), rf"\b{vocabulary.OP}": nearby}
    if "type" in kept.lower() or re.search(vocabulary.MISSING, kept, re.VERBOSE):
        wanted[rf"\b{vocabulary.DTYPE}"] = nearby
    for expression, end in wanted.items():
        pattern = re.compile(expression, re.VERBOSE)
        found = None if pattern.search(kept) else pattern.search(text)
        if found and found.start() < end:
            yield Span(*found.span())


def _joined(text: str, spans: list[Span]) -> str:
    return "\n".join(text[start:end] for start, end in spans)


def _without_overlaps(spans: list[Span]) -> Iterator[Span]:
    reached = 0
    for span in sorted(spans):
        if span.start >= reached and span.end > span.start:
            yield span
            reached = span.end
