"""What `import`, `export` and `migrate` share."""

from functools import cache
from typing import Literal

from pytest_skipper.cli.options import choose
from pytest_skipper.cli.pytest_settings import pytest_settings


def skip_or_xfail(option: str | None) -> Literal["skip", "xfail"] | None:
    """The value of `--action`, for the legacy formats, which know no other."""
    if option is None:
        return None
    return "skip" if choose("action", option, ("xfail", "skip")) == "skip" else "xfail"


@cache
def marks_are_strict() -> bool:
    """Whether an xfail mark that doesn't say is strict in this project."""
    return pytest_settings((b"strict",)).strict_marks
