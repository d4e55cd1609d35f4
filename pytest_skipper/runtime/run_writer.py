"""Writes one run for any runner: its header, what was collected, each result, how its processes ended, and its end."""

import atexit
import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_skipper.runtime.summary import Summary, Tally
from skip_registry.model.result import Result
from skip_registry.results.schema import Collection, End, Exit, Header, encode
from skip_registry.results.writer import Writer

#: Keeps each line of a collection far below the length that the reader accepts.
_TESTS_PER_LINE = 10_000


class RunWriter:
    """The results of one registry in one run, written to a new file in each folder.

    A full disk must not stop the tests, so nothing here raises OSError. The error is kept in the summary.
    """

    def __init__(self, folders: Sequence[Path], batch: str, header: Header, summary: Summary) -> None:
        self._summary = summary
        try:
            self._writer = Writer(folders, batch, header)
        except OSError as error:
            self._writer = Writer([], batch, header)
            summary.write_error = error
        self.paths = self._writer.paths

    def add_collection(self, collection: Collection) -> None:
        self.write(encode_collection(collection))

    def add_result(self, result: Result) -> None:
        self.add_encoded_result(encode(result), Tally.of(result))

    def add_encoded_result(self, line: bytes, tally: Tally) -> None:
        self.write(line)
        self._summary.count(tally)

    def add_exit(self, ending: Exit) -> None:
        self.write(encode(ending))

    def write(self, lines: bytes) -> None:
        try:
            self._writer.write(lines)
        except OSError as error:
            self._writer.close()  # Nothing may follow half a line.
            self._summary.write_error = error

    def end(self, *, finished: bool) -> None:
        self.write(encode(End(finished)))
        self._writer.close()


def encode_collection(collection: Collection) -> bytes:
    """The lines that add up to a collection."""
    parts = [Collection(tests=tests, origins=_origins(collection, tests)) for tests in _chunks(collection.tests)]
    for tests in _chunks(collection.deselected):
        parts.append(Collection(deselected=tests, origins=_origins(collection, tests)))
    parts.append(Collection(files=collection.files, closed=collection.closed))
    return b"".join(map(encode, parts))


def _chunks(tests: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(tests), _TESTS_PER_LINE):
        yield tests[start : start + _TESTS_PER_LINE]


def _origins(collection: Collection, tests: list[str]) -> dict[str, tuple[str, ...]]:
    origins = collection.origins
    return {test: origins[test] for test in tests if test in origins}


class OwnExit:
    """Records that this very process exited cleanly, where no parent watches it.

    Make it before any test runs: exit handlers run in reverse order, so this one follows those that tests add.
    """

    def __init__(self, process: str) -> None:
        self._line = encode(Exit(process, clean=True))
        self._pid = os.getpid()
        self._paths: list[Path] = []
        atexit.register(self._leave_line_in_buffer)

    def record_in(self, writer: RunWriter) -> None:
        """Call this once the run has ended well."""
        self._paths += writer.paths

    def _leave_line_in_buffer(self) -> None:
        """Hand the line to the C library, unflushed.

        A driver's destructors run after Python has finished, and can still crash. The C library flushes its files
        after those, as the last step of exit(), so the line reaches the file only if the process got that far.
        """
        if not self._paths or os.getpid() != self._pid or os.name != "posix":
            return
        import ctypes

        libc = ctypes.CDLL(None)
        libc.fdopen.restype = ctypes.c_void_p
        for path in self._paths:
            with contextlib.suppress(OSError):  # A later run has deleted the file.
                descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
                if stream := libc.fdopen(descriptor, b"a"):
                    libc.fputs(self._line, ctypes.c_void_p(stream))
