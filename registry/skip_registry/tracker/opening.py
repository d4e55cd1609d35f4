"""Opens an issue for a cause that has none. What tests said stays text there: it mentions nobody and closes nothing."""

import re
import shlex
from collections.abc import Iterator, Sequence

from skip_registry.edits.draft import Draft
from skip_registry.escaping import code, inert, one_line
from skip_registry.findings.triage.ranking import RankedCause
from skip_registry.redaction import redact
from skip_registry.store.registry import Registry
from skip_registry.tracker.client import Client
from skip_registry.tracker.stamp import LABEL
from skip_registry.tracker.untracked import Untracked
from skip_registry.wording import count

# These keep a title and a body well inside GitHub's limits of 256 and 65,536 characters.
_LONGEST_TITLE = 200
_LONGEST_TEXT = 1000
_LONGEST_NAME = 200
_MOST_NAMES = 12


def open_issues(causes: Sequence[Untracked], client: Client, draft: Draft, *, dry_run: bool) -> Iterator[str]:
    """Yields a line for each cause once its issue exists and the draft has the URL."""
    for untracked in causes:
        title = title_of(untracked.cause)
        remote = untracked.opened
        if remote is None:
            body = body_of(untracked, draft.registry)
            if dry_run:
                yield f"Would open: {title}\n{_indented(body)}"
                continue
            remote = client.open_issue(title, body, LABEL)
        for entry in untracked.own_entries:
            draft.set(entry, "issue", remote.html_url)
        line = f"{'Found' if untracked.opened else 'Opened'} {remote.html_url}: {title}"
        if shared := len(untracked.cause.entries) - len(untracked.own_entries):
            line += f" (not written into {count(shared, 'entry')} with other causes too)"
        yield one_line(line)


def title_of(cause: RankedCause) -> str:
    return inert(redact(cause.failure))[:_LONGEST_TITLE]


def body_of(untracked: Untracked, registry: Registry) -> str:
    cause = untracked.cause
    lines = [f"This blocks {count(len(cause.tests), 'test')}:", "", _fenced(cause.failure), ""]
    for heading, names in (("Targets", cause.targets), ("Ops", cause.ops), ("Dtypes", cause.dtypes)):
        if names:
            lines.append(f"- {heading}: {', '.join(_some(names))}")
    lines += ["- Tests:", *(f"  - {test}" for test in _some(cause.tests))]
    lines += ["", "To reproduce it:", "", _fenced(_command(cause, registry)), ""]
    lines += ["Opened by `skipper issues --file`.", "", untracked.stamp.line()]
    return "\n".join(lines)


def _command(cause: RankedCause, registry: Registry) -> str:
    """A test's id outlasts the line of its entry. A selector without a file, or with a wildcard, is no id."""
    test = cause.tests[0]
    is_id = ".py" in test.partition("::")[0] and "*" not in test.partition("[")[0]
    if is_id or not cause.entries:
        return shlex.join(["pytest", "--skipper-mode=off", test])
    command = ["pytest", "--skipper-only", registry.entry_location(cause.entries[0])]
    declared = [target for target in cause.targets if target in registry.manifest.targets]
    if declared:
        command += ["--skipper-target", declared[0]]
    return shlex.join(command)


def _some(names: Sequence[str]) -> list[str]:
    shown = [code(redact(name)[:_LONGEST_NAME]) for name in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        shown.append(f"and {len(names) - _MOST_NAMES:,} more")
    return shown


def _fenced(text: str) -> str:
    line = one_line(redact(text))[:_LONGEST_TEXT]
    fence = max(["``", *re.findall("`+", line)], key=len) + "`"
    return f"{fence}\n{line}\n{fence}"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
