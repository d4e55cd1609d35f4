"""Rebuilds a failure from the text that pytest or xmlrunner wrote about it.

A signature that is learned from it must fit the failure that a run under Skipper will see. So whatever is in doubt is
left out, which only makes the signature a little wider.
"""

import re
from typing import NamedTuple

from skip_registry.analysis.modules import Modules
from skip_registry.legacy.formats.junit.document import Complaint
from skip_registry.legacy.formats.junit.frames import Frame, frames_in, statement_at
from skip_registry.model.failure import Failure
from skip_registry.redaction import redact
from skip_registry.signatures.recording import recordable
from skip_registry.signatures.tracebacks import relayed_error

# XML can't hold control characters. pytest spells them out, and xmlrunner drops them.
_SPELT_OUT = re.compile(r"#x([01][0-9A-F])")
_COLOUR_WITHOUT_ESCAPE = re.compile(r"(?<!\x1b)\[[\d;]+m")
_IN_A_FIXTURE = re.compile(r'(?s)failed on (setup|teardown) with "(.*)"')
_NAMED = re.compile(r"(?s)(?:[\w<>]+\.)*([A-Za-z_]\w*)(?:: ?(.*))?")
_BETWEEN_CHAINED = re.compile(r"(?m)^(?:The above exception was the direct cause of|During handling of the above) .*$")
#: What `@ops` and ExecuTorch's runner raise in the place of the test's own exception. A run looks under it.
_WRAPPER = re.compile(r"(?m)^Caused by [\w ]*input at index \d+|\ATest failure\.\Z")
_REPRO = "\n\nTo execute this test, run the following from the base repo dir"
_UNITTEST_PHASES = {"setUp": "setup", "setUpClass": "setup", "setUpModule": "setup", "tearDown": "teardown"}


class _Error(NamedTuple):
    name: str
    message: str


def failure_of(complaint: Complaint, modules: Modules, phase: str = "call") -> Failure:
    message = _as_raised(complaint.message)
    *earlier, traceback = _BETWEEN_CHAINED.split(_as_raised(complaint.text))
    if in_fixture := _IN_A_FIXTURE.fullmatch(message):
        phase, message = in_fixture.groups()

    if phase == "import":
        error = _error_in(traceback) or _Error("Exception", "")
    elif complaint.type:
        error = _Error(complaint.type.rpartition(".")[2], message)
        # xmlrunner's own message may be cut, and a traceback's isn't.
        in_text = _error_in(traceback)
        error = in_text if in_text and in_text.name == error.name else error
    else:
        error = _named_in(message) if message else _error_in(traceback) or _Error("Exception", "")
    while earlier and _WRAPPER.search(error.message) and (inner := _error_in(earlier[-1])):
        error, traceback = inner, earlier.pop()

    frames = frames_in(traceback)
    if phase == "call":
        phase = _phase_of(frames)
    own = [statement_at(frame, modules) for frame in frames]
    statements = tuple(redact(" ".join(statement.split())) for statement in own if statement)
    name = error.name if error.name.isidentifier() else "Exception"
    return recordable(Failure(phase, (name,), error.message.partition(_REPRO)[0], statements=statements))


def shows_its_phase(complaint: Complaint) -> bool:
    """Without a traceback, a failure in unittest's `setUp` or `tearDown` looks like one in the test."""
    return bool(_IN_A_FIXTURE.fullmatch(complaint.message) or frames_in(complaint.text))


def _as_raised(text: str) -> str:
    text = _SPELT_OUT.sub(lambda code: chr(int(code[1], 16)), text)
    return _COLOUR_WITHOUT_ESCAPE.sub("\x1b\\g<0>", text)


def _named_in(text: str) -> _Error:
    """Reads `module.Class: message`. pytest leaves the class out for a plain `assert`."""
    if text.startswith("assert "):
        return _Error("AssertionError", text)
    named = _NAMED.fullmatch(text)
    return _Error(named[1], named[2] or "") if named else _Error("Exception", text)


def _error_in(traceback: str) -> _Error | None:
    """The exception that ends a traceback. pytest starts each of its lines with E."""
    marked = re.findall(r"(?m)^E(?: (.*))?$", traceback)
    if not marked:
        relayed = relayed_error(traceback)
        return _Error(*relayed) if relayed else None
    margin = min((len(line) - len(line.lstrip()) for line in marked if line.strip()), default=0)
    text = "\n".join(line[margin:] for line in marked)
    # A syntax error starts with its indented source.
    return _named_in(re.sub(r"\A(?:(?: .*)?\n)+", "", text))


def _phase_of(frames: list[Frame]) -> str:
    """Runners report unittest's `setUp` and `tearDown` as part of the test, and Skipper doesn't."""
    for frame in frames:
        if frame.function.startswith("test") and frame.function != "testPartExecutor":
            break
        if frame.function in _UNITTEST_PHASES:
            return _UNITTEST_PHASES[frame.function]
    return "call"
