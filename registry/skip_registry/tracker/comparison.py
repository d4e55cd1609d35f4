"""Compares a registry with its issues. Nothing here writes, to GitHub or to the registry."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.model.entry import Entry
from skip_registry.model.issue import Issue
from skip_registry.results.evidence import Evidence
from skip_registry.results.evidence.git import Git
from skip_registry.store.registry import Registry
from skip_registry.tracker import fixes
from skip_registry.tracker.client import Client, Unavailable
from skip_registry.tracker.lookup import look_up
from skip_registry.tracker.replies import RemoteIssue
from skip_registry.tracker.stamp import OwnIssue, Stamp, home_of
from skip_registry.tracker.untracked import Untracked, all_causes, find_untracked


class Drift(NamedTuple):
    """One way in which an issue and the registry are out of step."""

    #: Its URL or, if that isn't known, what the entries say.
    issue: str
    detail: str
    entries: Sequence[Entry] = ()
    remote: RemoteIssue | None = None


@dataclass
class Comparison:
    registry: Registry
    #: How many different issues GitHub told the state of.
    checked: int = 0
    closed_but_listed: list[Drift] = field(default_factory=list)
    fixed_but_open: list[Drift] = field(default_factory=list)
    moved: list[Drift] = field(default_factory=list)
    untracked: list[Untracked] = field(default_factory=list)
    unchecked: list[Drift] = field(default_factory=list)
    #: Those of `fixed_but_open` that Skipper opened, and that the registry no longer cites.
    closable: list[Drift] = field(default_factory=list)


def compare(
    registry: Registry, evidence: Evidence | None, git: Git, client: Client, own: Sequence[OwnIssue]
) -> Comparison:
    server = client.server
    causes = all_causes(registry, evidence)
    home = home_of(registry, git)
    comparison = Comparison(registry, untracked=find_untracked(causes, registry, home, own))
    citing = _entries_by_issue(comparison, client)
    fixed = fixes.lately_gone(registry, git, server)
    if evidence and citing:
        fixed |= fixes.about_to_go(evidence, server)

    # A stamp remembers only some of its cause's tests. Others may still be blocked when those are fixed.
    standing = [Stamp.of(cause, cause.entries, registry, home) for cause in causes]
    for remote, stamp in own:
        issue = Issue(server.host, server.repository, remote.number)
        if remote.is_open and issue not in citing:
            fixed.pop(issue, None)
            if any(map(stamp.is_for_the_cause_of, standing)):
                continue
            if why := fixes.fix_of_own(stamp, registry, evidence, git):
                comparison.closable.append(Drift(remote.html_url, why, (), remote))
    comparison.fixed_but_open += comparison.closable

    states = look_up(client, citing.keys() | fixed.keys())
    for issue, state in sorted(states.items()):
        entries = citing.get(issue, [])
        url = server.url_of(issue)
        if isinstance(state, Unavailable) or state.is_pull_request:
            why = str(state) if isinstance(state, Unavailable) else "It is a pull request."
            comparison.unchecked += [Drift(url, why, entries)] if entries else []
            continue
        comparison.checked += 1
        if entries:
            _compare_cited(comparison, issue, Drift(url, "", entries, state), state)
        if state.is_open and issue in fixed:
            comparison.fixed_but_open.append(Drift(state.html_url, fixed[issue], entries, state))
    return comparison


def _entries_by_issue(comparison: Comparison, client: Client) -> dict[Issue, list[Entry]]:
    """The citations that aren't of this server's issues go to `unchecked`."""
    citing: defaultdict[Issue, list[Entry]] = defaultdict(list)
    others: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in comparison.registry.entries:
        if entry.issue is None:
            continue
        if issue := client.server.locate(entry.issue):
            citing[issue].append(entry)
        else:
            others[entry.issue].append(entry)
    for citation, entries in others.items():
        spelled = Issue.parse(citation)
        if spelled and spelled.repository is None:
            why = "It has only a number, and GITHUB_REPOSITORY isn't set."
        else:
            why = f"It is not an issue on {client.server.host}."
        comparison.unchecked.append(Drift(citation, why, entries))
    return dict(citing)


def _compare_cited(comparison: Comparison, issue: Issue, drift: Drift, remote: RemoteIssue) -> None:
    found_at = Issue.parse(remote.html_url)
    if found_at and (found_at.repository, found_at.number) != (issue.repository, issue.number):
        comparison.moved.append(drift._replace(detail=f"moved to {remote.html_url}"))
    if remote.is_open:
        return
    if remote.state_reason == "duplicate":
        comparison.moved.append(drift._replace(detail="closed as a duplicate"))
    elif remote.state_reason != "not_planned":
        comparison.closed_but_listed.append(drift._replace(detail="closed as completed"))
    # That nobody plans to support a thing agrees with an entry which says that it is unsupported.
    elif not all(entry.cause == "unsupported" for entry in drift.entries):
        comparison.closed_but_listed.append(drift._replace(detail="closed as not planned"))
