"""`skipper remove`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, Entries, RegistryOption, Settings, Target, Unset
from skip_registry.errors import SkipperError
from skip_registry.escaping import one_line
from skip_registry.wording import count

if TYPE_CHECKING:
    from skip_registry.edits.narrowing import Where
    from skip_registry.edits.removal import Removal, Removed
    from skip_registry.model.entry import Entry
    from skip_registry.store.registry import Registry


def remove(
    tests: Annotated[list[str] | None, typer.Argument(help="Selectors. With --entry, default: all.")] = None,
    entries: Entries = None,
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Take tests or whole entries off the list. With a target or facts, only there."""
    from skip_registry.edits.removal import Removal

    if not tests and not entries:
        raise SkipperError("name the tests to remove, or an entry with --entry.")
    with project.editing(project.existing(registry)) as draft:
        loaded = draft.registry
        removal = Removal(draft, _where(loaded, target, settings, unset))
        named = project.named_entries(loaded, entries)
        lines = _remove_tests(removal, loaded, tests, named) if tests else _remove_entries(removal, loaded, named)
        removal.flush()
        project.finish(draft, dry_run)
    if not dry_run:
        print("\n".join(map(one_line, lines)))


def _where(registry: Registry, target: str | None, settings: list[str] | None, unset: list[str] | None) -> Where:
    from skip_registry.edits.narrowing import Where, clause_of
    from skip_registry.model.target import set_facts

    facts = project.chosen_facts(registry, target, settings, unset)
    named = {"target": facts["target"]} if target else {}
    return Where(clause_of(named | set_facts(settings or (), registry.manifest)), facts)


def _remove_tests(removal: Removal, registry: Registry, tests: list[str], only_from: list[Entry]) -> list[str]:
    from pytest_skipper.cli.named_tests import identify, parse_selector

    lines = []
    for text in tests:
        selector = parse_selector(text, registry.root)
        test, own_facts = identify(registry, selector)
        all_removed = removal.remove_tests(selector, test, own_facts, only_from)
        if not all_removed:
            raise SkipperError(f"no entry applies to {selector}, so nothing was changed. Try `skipper explain`.")
        for removed in all_removed:
            verb = "excepted" if removed.is_exception else "removed"
            lines.append(f"{registry.location(removed.listing)}: {verb} {removed.selector}{_what_stays(removed)}")
    return lines


def _remove_entries(removal: Removal, registry: Registry, entries: list[Entry]) -> list[str]:
    lines = []
    for entry in entries:
        if removed := removal.remove_entry(entry):
            what = f"removed {count(len(removed), 'selector')}{_what_stays(removed[0])}"
            lines.append(f"{registry.entry_location(entry)}: {what} ({entry.reason})")
    if not lines:
        raise SkipperError("the entry doesn't apply under those facts, so nothing was changed.")
    return lines


def _what_stays(removed: Removed) -> str:
    from skip_registry.findings.explain import conditions_in_words

    if removed.remainder is None:
        return ""
    narrowed = removed.listing.entry._replace(**removed.remainder._asdict())
    return f" there; still listed {conditions_in_words(narrowed)}"
