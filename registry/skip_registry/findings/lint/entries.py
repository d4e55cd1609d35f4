"""Rules about one entry at a time."""

import re
from collections.abc import Iterator

from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule

#: A reason made only of these words says nothing.
_EMPTY_WORDS = frozenset(
    "skip skips skipped skipping xfail disable disabled now for todo to do fixme fix me tbd wip xxx temp tmp"
    " temporary temporarily later it is this test tests broken fail fails failed failing failure n a na none"
    " no reason given unknown bug known issue".split()
)


@rule("invalid", "error")
def invalid(context: Context) -> list[Violation]:
    """A file breaks the registry's format, so no run can start.

    The message gives the remedy. No other rule is checked until it is mended.
    """
    return []  # A registry that loaded has none. `runner.report_invalid` reports those of one that didn't.


@rule("expired", "error")
def expired(context: Context) -> Iterator[Violation]:
    """The `expires` date has passed.

    Fix the tests, or set a later date.
    """
    today = context.today.isoformat()
    for entry in context.registry.entries:
        if entry.expires and entry.expires < today:
            message = f"this entry expired on {entry.expires}. Fix its tests, or set a later date."
            yield Violation(entry, message, key="expires")


@rule("placeholder-reason", "error")
def placeholder_reason(context: Context) -> Iterator[Violation]:
    """The reason, such as "skip now" or "TODO", tells the next reader nothing.

    Say what goes wrong, or set `cause: untriaged`.
    """
    for entry in context.triaged:
        words = re.findall(r"[^\W_]+", entry.reason.lower())
        if _EMPTY_WORDS.issuperset(words):
            message = f"the reason {entry.reason!r} says nothing. Say what goes wrong, or set `cause: untriaged`."
            yield Violation(entry, message, key="reason")


@rule("unsigned-xfail", "advice")
def unsigned_xfail(context: Context) -> Iterator[Violation]:
    """An xfail with no signature accepts any failure, a new one included.

    Add `raises`, `match`, `at` or `within`.
    """
    for entry in context.triaged:
        if entry.action == "xfail" and not entry.is_signed:
            yield Violation(entry, "this xfail accepts any failure, a new one included. Add `raises` or `match`.")
