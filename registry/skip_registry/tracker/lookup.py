"""Finds the state of many issues in few requests. A workflow's token has 1,000 an hour."""

from collections import defaultdict
from collections.abc import Iterable

from skip_registry.model.issue import Issue
from skip_registry.tracker.client import Client, Unavailable
from skip_registry.tracker.replies import RemoteIssue

#: For so many issues that are still wanted, one page of a list may be spent that holds none of them.
_ISSUES_PER_IDLE_PAGE = 4


def look_up(client: Client, issues: Iterable[Issue]) -> dict[Issue, RemoteIssue | Unavailable]:
    """A list gives 100 issues for one request, so lists are read while they pay. The rest are asked for one by one."""
    by_repository: defaultdict[str, dict[int, Issue]] = defaultdict(dict)
    for issue in issues:
        by_repository[issue.repository or ""][issue.number] = issue

    found: dict[Issue, RemoteIssue | Unavailable] = {}
    for repository, wanted in by_repository.items():
        for state in ("open", "closed"):
            for remote in _find_in_list(client, repository, state, set(wanted)):
                found[wanted.pop(remote.number)] = remote
        for issue in wanted.values():
            try:
                found[issue] = client.issue(issue)
            except Unavailable as why:
                found[issue] = why
    return found


def _find_in_list(client: Client, repository: str, state: str, numbers: set[int]) -> list[RemoteIssue]:
    found: list[RemoteIssue] = []
    pages_to_spend = len(numbers) // _ISSUES_PER_IDLE_PAGE
    pages = client.pages_of_issues(repository, state=state)
    while numbers and pages_to_spend > 0:
        try:
            page = next(pages, [])
        except Unavailable:
            break
        wanted = [remote for remote in page if remote.number in numbers]
        found += wanted
        numbers -= {remote.number for remote in wanted}
        pages_to_spend += len(wanted) - 1
        has_passed_them = max((remote.number for remote in page), default=0) < min(numbers, default=0)
        if has_passed_them:
            break
    return found
