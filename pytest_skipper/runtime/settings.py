"""What the options and the environment ask of one run, whichever runner makes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from skip_registry.errors import SkipperError

Mode = Literal["enforce", "observe", "sample", "fast", "off"]
MODES: tuple[Mode, ...] = get_args(Mode)


class RunSettings(NamedTuple):
    #: Where the run was started. Tests may change the working directory.
    cwd: Path
    mode: Mode = "enforce"
    target: str | None = None
    #: `KEY=VALUE` texts. A later one replaces an earlier one's value.
    facts: Sequence[str] = ()
    #: The folder in which results are kept.
    results: Path | None = None
    #: Skips with these causes are run.
    rechecked_causes: Sequence[str] = ()


def parse_mode(text: str | None) -> Mode:
    wanted = (text or "enforce").lower()
    for mode in MODES:
        if mode == wanted:
            return mode
    raise SkipperError(f"unknown Skipper mode {wanted!r}. Choose from: {', '.join(MODES)}.")
