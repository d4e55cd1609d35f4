"""Decodes results so that equal parts are held once. Night after night, nearly all of them are the same."""

import re
import sys
from collections.abc import Collection, Iterator
from itertools import chain

import msgspec

from skip_registry.model.fact import FactValue
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.redaction import redact
from skip_registry.results.schema import read_facts

#: What differs between two routine results of one test. Inside a JSON string, the quotes would be escaped.
_PARTICULARS = re.compile(r',"duration":[-+.0-9e]+(?:,"process":"[^"\\]*")?')
#: These verdicts change no entry, so it doesn't matter which process gave them.
_ROUTINE = ("passed", "skipped", "xfailed")
#: How many characters of lines are remembered. Failures that hold an address or a time never come again.
_MOST_REMEMBERED = 16 << 20
_REDACTED_TOGETHER = 100

_decode = msgspec.json.Decoder(Result).decode


class ResultPool:
    def __init__(self, *, brief: bool) -> None:
        self._brief = brief
        self._routine: dict[str, Result] = {}
        self._room = _MOST_REMEMBERED
        self._unredacted: list[Result] = []
        self._ids: dict[str, str] = {}
        self._names: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._facts: dict[object, dict[str, FactValue | None]] = {}

    def result(self, line: str) -> Result:
        """Raises msgspec.DecodeError if the line is something else."""
        if not self._brief:
            return self._decode(line)
        gist = _PARTICULARS.sub("", line)
        if known := self._routine.get(gist):
            return known
        result = self._decode(line)
        if result.verdict in _ROUTINE and result.outcome not in ("crashed", "hung"):
            result.duration = result.process = None
            if self._room > 0:
                self._routine[gist] = result
                self._room -= len(gist)
        return result

    def ids(self, tests: Collection[str]) -> Iterator[str]:
        return map(self._ids.setdefault, tests, tests)

    def names(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return self._names.setdefault(names, names)

    def _decode(self, line: str) -> Result:
        result = _decode(line)
        result.test = self._ids.setdefault(result.test, result.test)
        if result.facts:
            result.facts = self._shared_facts(result.facts)
        if result.origin:
            result.origin = self.names(result.origin)
        if result.entries:
            result.entries = self.names(result.entries)
        if result.failures:
            result.failures = tuple(map(self._failure, result.failures))
        if result.failures or result.fallbacks:
            self._unredacted.append(result)
        return result

    def _failure(self, stored: Failure) -> Failure:
        phase, types, statements = sys.intern(stored.phase), self.names(stored.types), self.names(stored.statements)
        return stored._replace(phase=phase, types=types, statements=statements)

    def redact(self) -> None:
        """Take secrets out of the results that were decoded since the last call. Older runs recorded them as they came.

        Nearly none holds a secret, and to find that out for many at once is ten times as fast.
        """
        for start in range(0, len(self._unredacted), _REDACTED_TOGETHER):
            results = self._unredacted[start : start + _REDACTED_TOGETHER]
            text = "\n".join(dict.fromkeys(chain.from_iterable(map(_free_texts, results))))
            if redact(text) != text:
                for result in results:
                    _redact(result)
        self._unredacted.clear()

    def _shared_facts(self, stored: dict[str, FactValue | None]) -> dict[str, FactValue | None]:
        key = tuple(stored.items())
        if key not in self._facts:
            self._facts[key] = read_facts(stored)
        return self._facts[key]


def _free_texts(result: Result) -> Iterator[str]:
    for failure in result.failures:
        yield from (failure.message, *failure.matched, *failure.statements, *failure.underlying)
    for fallback in result.fallbacks:
        yield fallback.cause


def _redact(result: Result) -> None:
    result.failures = tuple(map(_redacted, result.failures))
    result.fallbacks = tuple(fallback._replace(cause=redact(fallback.cause)) for fallback in result.fallbacks)


def _redacted(failure: Failure) -> Failure:
    return failure._replace(
        message=redact(failure.message),
        matched=tuple(map(redact, failure.matched)),
        statements=tuple(map(redact, failure.statements)),
        underlying=tuple(map(redact, failure.underlying)),
    )
