"""What an update did and what it left undone, in words for the terminal and for a commit."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum

from skip_registry.escaping import inert, one_line
from skip_registry.results.evidence import History
from skip_registry.results.run import Run
from skip_registry.wording import count

#: How the message of each commit that `update` makes starts.
SUBJECT = "Update the test registry"

_MOST_SHOWN = 20
_MOST_IN_A_COMMIT = 100
_LONGEST_LINE = 500
#: GitHub takes 65,536 characters for the body of a pull request.
_LONGEST_BODY = 60_000


class Did(Enum):
    REMOVED = "removed"
    MADE_NON_STRICT = "made non-strict"
    BROUGHT_BACK = "brought back"
    SIGNED = "now a signed xfail"
    TIGHTENED = "given a tighter signature"
    SKIPPED = "now a skip"
    MOVED = "moved to another cause"
    ADDED = "added"
    MADE_TO_PASS = "now expected to pass"
    CLOSED_GAP = "no longer allowed"
    RENAMED = "renamed"
    KEPT_STRICT = "kept strict where their new name is listed so"
    KEPT_UNLISTED = "kept unlisted where they pass under a new name"
    GONE = "gone"
    EMPTIED = "dropped with all their tests excepted"


class Left(Enum):
    UNLISTED = "Left alone, as they fail and aren't listed; --add lists them"
    UNEXPECTED_SUCCESS = "Left alone, as they pass although their source expects a failure; --add lets them"
    CHANGED = "Left alone, as they fail in another way; --accept-changed moves them to their new cause"
    TOO_FEW_PASSES = "Left alone, as they pass, but need more passes that count"
    BUILDS_DISAGREE = "Left alone, as builds of one commit disagree and no single package separates them"
    NO_CONDITION = "Left alone, as no fact tells their target from the others; name the targets"
    NO_EXCEPTION = "Left alone, as they fail without an exception that a signature could name"
    DELISTED = "Left alone, as they were taken off their entries after they last failed"
    PAST_UNKNOWN = "Taken for new, as a shallow clone can't show if they had an entry; run `git fetch --unshallow`"
    UNHEARD = "Still listed where no run tried them; if they are fixed there too, use `skipper remove --entry`"
    RENAMED = "Probably renamed; --prune replaces them"
    GONE = "Gone from the suite; --prune removes them"


#: By test or selector, the details to show after it.
Section = dict[str, list[str]]


class Log:
    """Each test stands once under a heading, however many targets it ran on."""

    def __init__(self) -> None:
        self.done: defaultdict[Did, Section] = defaultdict(dict)
        self.left: defaultdict[Left, Section] = defaultdict(dict)

    def did(self, what: Did, subject: History | str) -> None:
        _note(self.done[what], subject)

    def leave(self, why: Left, subject: History | str) -> None:
        _note(self.left[why], subject)

    def summary(self, not_counted: Sequence[str]) -> list[str]:
        sections = {_capitalized(what.value): self.done[what] for what in Did if what in self.done}
        sections |= {why.value: self.left[why] for why in Left if why in self.left}
        if not_counted:
            sections["Not counted"] = {note: [] for note in not_counted}
        return list(_lines(sections, _MOST_SHOWN, one_line))

    def commit_message(self, runs: Sequence[Run]) -> str:
        done = {what.value: self.done[what] for what in Did if what in self.done}
        totals = ", ".join(f"{len(section):,} {what}" for what, section in done.items())
        origins = dict.fromkeys(map(_origin, reversed(runs)))
        evidence = f"Evidence: {count(len(runs), 'run')}, of {inert('; '.join(list(origins)[:_MOST_SHOWN]))}."
        sections = {_capitalized(what): section for what, section in done.items()}
        body = "\n".join(_lines(sections, _MOST_IN_A_COMMIT, inert))
        return f"{SUBJECT}: {totals}\n\n{evidence}\n\n{body[:_LONGEST_BODY]}"


def says_it_pruned(message: str, selectors: Sequence[str]) -> bool:
    """Whether a commit's message has each of the selectors as gone or renamed. `follow_renames` words those lines."""
    lines = (rf"^  .+:\d+: {re.escape(inert(selector))}( -> .+)?\r?$" for selector in selectors)
    return all(re.search(line, message, re.MULTILINE) for line in lines)


def _note(section: Section, subject: History | str) -> None:
    if isinstance(subject, str):
        section.setdefault(subject, [])
        return
    details = section.setdefault(str(subject.test), [])
    detail = f"on {subject.target}: {_attempts(subject)}"
    if detail not in details:
        details.append(detail)


def _attempts(history: History) -> str:
    if history.standing == "fixed":
        return f"{history.passes:,} passed"
    if history.standing == "recovering" and history.passes:
        return f"{history.passes:,} of {history.passes_needed:,} passes"
    attempts = history.attempts if history.standing == "flaky" else history.recent or history.attempts
    outcomes = Counter(result.outcome for _, result in attempts if result.outcome != "not_run")
    return ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items())


def _origin(run: Run) -> str:
    return f"{run.target} at {run.header.commit[:12] if run.header.commit else 'an unknown commit'}"


def _capitalized(text: str) -> str:
    return text[0].upper() + text[1:]


def _lines(sections: Mapping[str, Section], most: int, as_text: Callable[[str], str]) -> Iterator[str]:
    for heading, section in sections.items():
        yield f"{heading} ({len(section):,}):"
        for subject in sorted(section)[:most]:
            line = f"{subject} {'; '.join(section[subject])}".rstrip()
            yield f"  {as_text(line[:_LONGEST_LINE])}"
        if len(section) > most:
            yield f"  … and {len(section) - most:,} more"
