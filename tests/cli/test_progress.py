"""Progress is for a person at a terminal, and leaves nothing behind."""

import itertools
import sys
import time

import pytest

from pytest_skipper.cli.progress import progress


@pytest.mark.parametrize(
    ("is_terminal", "seconds_per_look", "shown"),
    [(True, 1, "\r\x1b[KReading: 1,000 of 4,000 (25%)\r\x1b[K"), (True, 0, ""), (False, 1, "")],
    ids=["terminal", "quick", "log"],
)
def test_progress_shows_only_on_a_terminal_once_it_takes_long(capsys, is_terminal, seconds_per_look, shown):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys.stderr, "isatty", lambda: is_terminal)
        patch.setattr(time, "monotonic", itertools.count(0, seconds_per_look).__next__)
        with progress("Reading") as on_progress:
            on_progress(1000, 4000)
    assert capsys.readouterr().err == shown
