"""The rule about commits that close an issue which entries still cite."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule
from skip_registry.model.issue import Issue

#: One of GitHub's closing keywords, and the issue after it. Each issue needs a keyword of its own.
_CLOSING = re.compile(
    r"""
    \b (?: close[sd]? | fix(?:e[sd])? | resolve[sd]? ) (?: :[ \t]* | [ \t]+ )
    (?P<issue> (?: (?:[\w.-]+/[\w.-]+)?\# | GH- | https?://[^\s/]+/[^\s/]+/[^\s/]+/issues/ ) \d+ ) \b
    """,
    re.IGNORECASE | re.VERBOSE,
)


class _Closing(NamedTuple):
    issue: Issue
    commit: str
    #: The keyword and the issue, as the message has them.
    words: str


@rule("closed-issue", "error")
def closed_issue(context: Context) -> Iterator[Violation]:
    """With `--base`: a commit since then says "Fixes #412", and this entry still cites that issue.

    Merging would close the issue and leave its tests off. Remove the entry with `skipper remove --entry '#412'`, give
    it another issue, or reword the commit. A bare number is an issue of `GITHUB_REPOSITORY` or, without that, of any
    git remote.
    """
    if context.base is None:
        return
    closings = defaultdict(list)
    for closing in _closings(context.base.messages):
        closings[closing.issue.number].append(closing)
    for entry in context.registry.entries if closings else ():
        cited = Issue.parse(entry.issue or "")
        if cited is None:
            continue
        for closing in closings.get(cited.number, ()):
            if _are_the_same(cited, closing.issue, context.base.repositories):
                message = (
                    f"commit {closing.commit[:12]} says {closing.words!r}, but this entry still cites that issue. "
                    "Remove the entry if its tests are fixed, or reword the commit."
                )
                yield Violation(entry, message, key="issue")
                break


def _closings(messages: dict[str, str]) -> Iterator[_Closing]:
    for commit, message in messages.items():
        for found in _CLOSING.finditer(message):
            if issue := Issue.parse(found["issue"]):
                yield _Closing(issue, commit, found[0])


def _are_the_same(first: Issue, second: Issue, own_repositories: Collection[str]) -> bool:
    """For two issues with the same number. If we don't know which repository this is, a bare number may be any's."""
    if first.host and second.host and first.host != second.host:
        return False
    if first.repository and second.repository:
        return first.repository == second.repository
    named = first.repository or second.repository
    return named is None or not own_repositories or named in own_repositories
