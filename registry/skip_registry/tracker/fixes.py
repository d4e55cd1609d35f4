"""The issues whose tests are all fixed, each with the evidence in words."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, timezone

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import as_test
from skip_registry.edits.update import Options, plan_update
from skip_registry.model.issue import Issue
from skip_registry.model.selector import Selector
from skip_registry.results.evidence import Evidence
from skip_registry.results.evidence.git import Git, RegistryChange
from skip_registry.store.registry import Registry
from skip_registry.tracker.server import Server
from skip_registry.tracker.stamp import Stamp
from skip_registry.wording import count

#: How long an issue is followed after its last entry has gone.
_FOLLOWED_FOR = timedelta(days=30)


def cited_in(registry: Registry, server: Server) -> set[Issue]:
    citations = {entry.issue for entry in registry.entries if entry.issue}
    return set(filter(None, map(server.locate, citations)))


def about_to_go(evidence: Evidence, server: Server) -> dict[Issue, str]:
    """The issues that no entry would cite after `skipper update`."""
    registry = evidence.registry
    updated = plan_update(registry, evidence.runs, evidence.git, Options()).registry
    going = cited_in(registry, server) - cited_in(updated, server)
    fixed_entries: set[int] = set()
    for history in evidence.each_history():
        if history.standing == "fixed":
            fixed_entries.update(listing.entry.number for listing in history.decision.deciding)
    with_a_fix = {server.locate(registry.entries[number].issue or "") for number in fixed_entries}
    return dict.fromkeys(going & with_a_fix, "its tests pass, and `skipper update` would remove its entries")


def lately_gone(registry: Registry, git: Git, server: Server) -> dict[Issue, str]:
    """The issues whose last tests have left the registry. One that only gave way to another isn't among them."""
    cited = cited_in(registry, server)
    gone: dict[Issue, str] = {}
    still_listed: set[Issue] = set()
    for change in _recent_changes(git):
        before = change.before()
        for entry in before.entries:
            issue = server.locate(entry.issue or "")
            if issue is None or issue in cited or issue in still_listed:
                continue
            where = f"commit {change.commit[:12]}" if change.commit else "an uncommitted edit"
            gone.setdefault(issue, f"{where} took its last tests off the list")
            if _lists_any(registry, [listing.selector for listing in before.tests(entry)]):
                still_listed.add(issue)
    return {issue: why for issue, why in gone.items() if issue not in still_listed}


def fix_of_own(stamp: Stamp, registry: Registry, evidence: Evidence | None, git: Git) -> str | None:
    """For an issue that Skipper opened. That no entry cites it isn't enough: its URL may not have been merged yet."""
    try:
        selectors = [Selector.parse(test) for test in stamp.tests]
    except ValueError:
        return None
    if not selectors or _lists_any(registry, selectors):
        return None

    passing = 0
    targets: set[str] = set()
    histories = evidence.about(stamp.tests).histories if evidence else {}
    for of_one_test in histories.values():
        tried = [history for history in of_one_test if history.latest]
        if not all(history.latest and history.is_pass(history.latest.result) for history in tried):
            return None
        passing += bool(tried)
        targets.update(history.target for history in tried)

    watched = count(len(selectors), "test")
    if passing == len(selectors):
        return f"the {watched} that it was opened with passed on {', '.join(sorted(targets))}"
    if stamp.were_listed and _were_lately_listed(selectors, git):
        return f"no entry lists the {watched} that it was opened with any longer"
    return None


def _were_lately_listed(selectors: list[Selector], git: Git) -> bool:
    """A branch that never had the entries says nothing about their tests."""
    return any(_lists_any(change.before(), selectors) for change in _recent_changes(git))


def _recent_changes(git: Git) -> Sequence[RegistryChange]:
    return git.registry_changes(datetime.now(timezone.utc) - _FOLLOWED_FOR)


def _lists_any(registry: Registry, selectors: Iterable[Selector]) -> bool:
    for selector in selectors:
        test, _ = guess(as_test(selector))
        matching = registry.index.matching(test)
        excepted = {listing.entry.number for listing in matching if listing.excluded}
        if any(listing.entry.disables and listing.entry.number not in excepted for listing in matching):
            return True
    return False
