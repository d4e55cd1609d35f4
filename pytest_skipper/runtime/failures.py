"""Describes an exception, or a report that has none, as the failures that signatures are compared with.

What leaves this module is redacted and cut to size, so it can be recorded or shown as it is.
"""

import builtins
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from pytest_skipper.compat import torch_errors
from pytest_skipper.runtime.statements import Frame, is_only_check, is_own, own_file, statements_of
from skip_registry.model.failure import Failure
from skip_registry.model.result import Outcome
from skip_registry.model.signature import Signature
from skip_registry.redaction import redact
from skip_registry.signatures.recording import recordable
from skip_registry.signatures.tracebacks import relayed_error, relayed_frames

#: unittest runs setUp and tearDown inside pytest's call phase, through these methods.
_UNITTEST_PHASES = {"_callSetUp": "setup", "_callTearDown": "teardown", "_callCleanup": "teardown"}
#: The functions whose presence on a traceback says something about the failure.
_LANDMARKS = frozenset([*_UNITTEST_PHASES, "timeout_sigalrm", "wrapped_test"])
_MAX_UNDERLYING = 4
#: pytest-check reports all of a test's failed checks in one text. Each must fit, as each failing subtest must.
_SOFT_CHECK = r"(?m)^(?=FAILURE: )"
_COLOUR = r"\x1b\[[\d;]*m"


class Examined(NamedTuple):
    failures: list[Failure]
    #: `crashed` or `hung` for what no xfail may excuse.
    fatal: Outcome | None = None


def examine(
    error: BaseException, phase: str, root: Path | None = None, signatures: Sequence[Signature] = ()
) -> Examined:
    """The failures in an exception: one, or one for each member of a group and for each rank that failed.

    `root` holds the project's own code. `signatures` are those that apply to the test: they are tried on the whole
    message, before it is cut and redacted.
    """
    trace = _Trace(root, phase)
    failures = list(_describe(error, trace))
    fatal: Outcome | None = None
    if type(error).__name__ == "RankCrashed":
        fatal = "crashed"
    elif trace.timed_out or torch_errors.is_rank_timeout(failures[0].message):
        fatal = "hung"
    return Examined([recordable(failure, signatures) for failure in failures], fatal)


def examine_report(text: str, phase: str, root: Path | None = None, signatures: Sequence[Signature] = ()) -> Examined:
    """The failures that a plugin reported as text alone."""
    text = re.sub(_COLOUR, "", text)
    before, *soft_checks = re.split(_SOFT_CHECK, text)
    parts = soft_checks if soft_checks and not before.strip() else [text]
    failures = dict.fromkeys(_describe_text(part, _Trace(root, phase)) for part in parts)
    return Examined([recordable(failure, signatures) for failure in failures])


class _Trace:
    """What the tracebacks say, from the outermost exception down to one failure."""

    def __init__(self, root: Path | None, phase: str) -> None:
        self.root = root
        self.phase = phase
        self.frames: list[Frame] = []
        #: The names of the exception groups around the failure.
        self.groups: tuple[str, ...] = ()
        self.fuzzed = False
        self.timed_out = False

    def branch(self, *groups: str) -> "_Trace":
        """A copy to follow into one of several failures."""
        branch = _Trace(self.root, self.phase)
        branch.frames = self.frames.copy()
        branch.groups = self.groups + groups
        branch.fuzzed = self.fuzzed
        return branch

    def follow(self, error: BaseException) -> None:
        entry = error.__traceback__
        while entry:
            code, module = entry.tb_frame.f_code, entry.tb_frame.f_globals
            if code.co_name in _LANDMARKS:
                self._note_landmark(code.co_name, module.get("__name__", ""))
            file = own_file(code.co_filename, str(module.get("__file__")), self.root)
            if file and entry.tb_lineno and not _is_proxy(entry.tb_frame):
                self.frames.append(Frame(file, entry.tb_lineno, code.co_name, code.co_firstlineno))
            entry = entry.tb_next

    def follow_text(self, text: str) -> None:
        for file, line, function in relayed_frames(text):
            if is_own(file, self.root):
                self.frames.append(Frame(file, line, function))

    def _note_landmark(self, function: str, module: str) -> None:
        if function in _UNITTEST_PHASES and module.startswith("unittest.") and self.phase == "call":
            self.phase = _UNITTEST_PHASES[function]
        self.timed_out |= module == "pytest_timeout"
        self.fuzzed |= function == "wrapped_test" and module.startswith("hypothesis")

    def failure(self, types: tuple[str, ...], message: str, underlying: tuple[str, ...] = ()) -> Failure:
        if self.groups:
            types = tuple(dict.fromkeys(types + self.groups))
        statements = statements_of(self.frames)
        in_helper = len(statements) > 1 and is_only_check(self.frames[-1])
        return Failure(self.phase, types, message, (), statements, underlying, in_helper, self.fuzzed)


def _is_proxy(frame: FrameType) -> bool:
    """Hypothesis calls a test through generated functions that claim to be in the test's file."""
    return str(frame.f_globals.get("__name__")).startswith("hypothesis_temporary_module")


def _describe(error: BaseException, trace: _Trace) -> Iterator[Failure]:
    trace.follow(error)
    if (inner := _unwrapped(error)) is not error:
        error = inner
        trace.follow(error)
    types = _class_names(type(error))
    message = _message(error)
    if "BaseExceptionGroup" in types:  # Each member must fit, as each failing subtest must.
        for member in error.exceptions:  # type: ignore[attr-defined]
            yield from _describe(member, trace.branch(types[0]))
    elif types[0] == "MultipleDoctestFailures":
        for example in error.failures:  # type: ignore[attr-defined]
            yield from _describe(example, trace.branch())
    elif ranks := torch_errors.rank_tracebacks(message):
        yield from dict.fromkeys(_describe_rank(text, types, trace.branch()) for text in ranks)
    elif types[0] == "DocTestFailure":
        yield _describe_doctest(error, types, trace)
    else:
        trace.follow_text(message)
        underlying = _follow_underlying(error, trace)
        yield trace.failure(types, torch_errors.without_repro(message), underlying)


def _unwrapped(error: BaseException) -> BaseException:
    doctest = sys.modules.get("doctest")
    if doctest and isinstance(error, doctest.UnexpectedException):
        inner: BaseException = error.exc_info[1]
        return inner
    return torch_errors.original(error)


def _describe_text(text: str, trace: _Trace) -> Failure:
    """Unless the text names an exception, a check has failed."""
    trace.follow_text(text)
    if error := relayed_error(text):
        return trace.failure(_names_of(error.name), error.message)
    return trace.failure(_names_of("AssertionError"), text)


def _describe_rank(text: str, outer_types: tuple[str, ...], trace: _Trace) -> Failure:
    trace.follow_text(text)
    error = relayed_error(text)
    if error is None:
        return trace.failure(outer_types, text)
    types = tuple(dict.fromkeys(_names_of(error.name) + outer_types))
    return trace.failure(types, str(error))


def _describe_doctest(error: BaseException, types: tuple[str, ...], trace: _Trace) -> Failure:
    """The exception's own message names only the docstring."""
    example, got = error.example, error.got  # type: ignore[attr-defined]
    message = f"Expected {example.want.strip() or 'nothing'}, got {got.strip() or 'nothing'}\n{error}"
    return trace.failure(types, message)._replace(statements=(redact(" ".join(example.source.split())),))


def _follow_underlying(error: BaseException, trace: _Trace) -> tuple[str, ...]:
    """The errors that led to this one. Of a long chain the innermost are kept."""
    underlying: list[str] = []
    seen = {id(error)}
    while inner := _next_in_chain(error, seen):
        message = torch_errors.without_repro(_message(inner))
        if inner is error.__cause__:
            trace.follow(inner)
            trace.follow_text(message)
        # multiprocessing and concurrent.futures raise the worker's own exception, with its traceback as the cause.
        if not type(inner).__name__.endswith("RemoteTraceback"):
            underlying.append(f"{type(inner).__name__}: {message}")
        error = inner
    if isinstance(error, subprocess.CalledProcessError) and (words := _last_words(error, trace)):
        underlying.append(words)
    return tuple(underlying[-_MAX_UNDERLYING:])


def _next_in_chain(error: BaseException, seen: set[int]) -> BaseException | None:
    inner = error.__cause__ if error.__suppress_context__ else error.__context__
    if inner is None or id(inner) in seen:
        return None
    seen.add(id(inner))
    return inner


def _last_words(error: subprocess.CalledProcessError, trace: _Trace) -> str:
    """The exception that ended a child process, or else its first line about an error, if its output was captured."""
    output = error.stderr or error.output or ""
    text = output.decode(errors="replace") if isinstance(output, bytes) else str(output)
    text = re.sub(_COLOUR, "", text.replace("\r\n", "\n"))
    if relayed := relayed_error(text):
        trace.follow_text(text)
        return str(relayed)
    complaints = (line for line in text.splitlines() if re.search(r"(?i)(?:error|fatal)\b", line))
    return next(complaints, "").strip()


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<the exception's __str__ failed>"


def _class_names(cls: type) -> tuple[str, ...]:
    return tuple(dict.fromkeys([base.__name__ for base in cls.__mro__[:-1]]))


def _names_of(name: str) -> tuple[str, ...]:
    """The class and bases of an exception that is known only by name. Only a built-in one's bases can be looked up."""
    cls = getattr(builtins, name, None)
    return _class_names(cls) if isinstance(cls, type) else (name, "Exception", "BaseException")
