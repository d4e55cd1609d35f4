"""Makes one folder of the registry say what a repository's open issues with a label say."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.edits.draft import Draft
from skip_registry.legacy.account import Account
from skip_registry.legacy.importing import import_lines
from skip_registry.legacy.lines import Line
from skip_registry.model.condition import Clause, ConditionKey, condition_key
from skip_registry.model.selector import SelectorKey
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot
from skip_registry.tracker.client import Client
from skip_registry.tracker.disabling_issues import read_issue


class Mirrored(NamedTuple):
    snapshot: Snapshot
    account: Account
    #: How many selectors went, as no open issue with the label has them any longer.
    dropped: int


def read_labelled(client: Client, repository: str, labels: Sequence[str]) -> list[Line]:
    """Anybody can open an issue, but setting a label takes permission. So each is checked to have them all."""
    lines: list[Line] = []
    issues = client.issues(repository, state="open", labels=",".join(labels))
    for issue in sorted(issues, key=lambda issue: issue.number):
        if issue.is_open and all(map(issue.has_label, labels)):
            lines += read_issue(issue)
    return lines


def folder_for(repository: str, labels: Sequence[str]) -> str:
    """Imports of other repositories or labels have folders of their own, and don't undo each other."""
    return re.sub(r"[^\w-]+", "_", "-".join([repository.replace("/", "-"), *sorted(labels)]).lower())


def mirror(registry: Registry, lines: list[Line], folder: str, settings: Clause) -> Mirrored:
    wanted = _wanted(registry, lines, folder, settings)
    dropping = Draft(registry)
    dropped = 0
    for entry in registry.entries:
        if entry.issue and entry.file.startswith(f"{folder}/"):
            for listing in registry.tests(entry):
                conditions = wanted.get((entry.issue, listing.selector.key), set())
                # The issue's platforms may have changed. Whoever has triaged the entry knows better than they do.
                has_other_platforms = entry.is_untriaged and condition_key(entry.when) not in conditions
                if not conditions or has_other_platforms:
                    dropping.drop(listing)
                    dropped += 1

    adding = Draft(dropping.result())
    account = import_lines(adding, lines, folder, settings)
    adding.start()
    return Mirrored(adding.checked_snapshot(), account, dropped)


def _wanted(
    registry: Registry, lines: list[Line], folder: str, settings: Clause
) -> dict[tuple[str | None, SelectorKey], set[ConditionKey]]:
    """By issue and selector, the conditions that an import into an empty registry would write."""
    manifest = {name: content for name, content in registry.snapshot.items() if name == MANIFEST}
    fresh = Draft(load(registry.folder, manifest))
    import_lines(fresh, lines, folder, settings)
    wanted: dict[tuple[str | None, SelectorKey], set[ConditionKey]] = {}
    for listing in fresh.result().listings:
        wanted.setdefault((listing.entry.issue, listing.selector.key), set()).add(condition_key(listing.entry.when))
    return wanted
