"""What a legacy list or a decorator says of a test, before it becomes an entry."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skip_registry.model.condition import Clause, Condition

#: The conditions under which torch sets each flag. A platform in the list, or a decorator, stands for a flag.
ROCM: list[Clause] = [{"env.PYTORCH_TEST_WITH_ROCM": ["1"]}, {"has": ["rocm"]}]
PLATFORMS: dict[str, list[Clause]] = {
    "mac": [{"os": ["macos"]}],
    "macos": [{"os": ["macos"]}],
    "win": [{"os": ["windows"]}],
    "windows": [{"os": ["windows"]}],
    "linux": [{"os": ["linux"]}],
    "rocm": ROCM,
    "xpu": [{"accelerator": ["xpu"]}],
    "asan": [{"env.PYTORCH_TEST_WITH_ASAN": ["1"]}],
    "dynamo": [{"backend": ["aot_eager", "dynamo", "inductor"]}],
    "dynamo_wrapped": [{"backend": ["aot_eager", "dynamo", "inductor"]}],
    "inductor": [{"backend": ["inductor"]}],
    "slow": [{"env.PYTORCH_TEST_WITH_SLOW": ["1"]}],
}
#: The phases that pytest's own xfail mark covers.
MARK_PHASES = ("setup", "call", "teardown")


class Claim(NamedTuple):
    """What a list or a decorator says of a test: an entry's keys, less its tests."""

    action: str = "skip"
    reason: str = ""
    issue: str | None = None
    strict: bool = True
    during: Sequence[str] = ("call",)
    raises: Sequence[str] = ()
    when: Condition = []  # noqa: RUF012
    unless: Condition = []  # noqa: RUF012
    naming: str = "pytest"


def with_comment(claim: Claim, comment: Iterable[str]) -> Claim:
    """The claim with a comment as its reason and the comment's first link as its issue."""
    text = " ".join(" ".join(comment).split())
    if not (link := re.search(r"https?://[^\s<>\"']*[^\s<>\"'.,;:)\]]", text)):
        return claim._replace(reason=text)
    rest = f"{text[: link.start()].rstrip()} {text[link.end() :].lstrip()}".strip()
    if (link.start() and text[link.end() :].strip(" .")) or not rest:
        rest = text if rest else ""
    return claim._replace(reason=rest, issue=link[0])
