"""Shows how far a long command has got, on a terminal. Anywhere else it shows nothing."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: A command that is done sooner shows nothing, so that quick ones don't flicker.
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_DRAWS = 0.1
_CLEAR_LINE = "\r\x1b[K"

#: Takes how many steps are done, and how many there are. The library takes such a function, and knows no terminal.
OnProgress = Callable[[int, int], None]


@contextmanager
def progress(label: str) -> Iterator[OnProgress]:
    """Keep a line like "Reading results: 12 of 120 (10%)" up to date on stderr, and erase it at the end."""
    line = _Line(label)
    try:
        yield line.update
    finally:
        line.erase()


class _Line:
    def __init__(self, label: str) -> None:
        self._label = label
        self._is_terminal = sys.stderr.isatty()
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._is_drawn = False

    def update(self, done: int, total: int) -> None:
        if not self._is_terminal or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _SECONDS_BETWEEN_DRAWS
        text = f"{self._label}: {done:,} of {total:,} ({done / max(total, 1):.0%})"
        # A line that wraps can't be erased.
        self._write(text[: shutil.get_terminal_size().columns - 1])
        self._is_drawn = True

    def erase(self) -> None:
        if self._is_drawn:
            self._write("")

    def _write(self, text: str) -> None:
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
