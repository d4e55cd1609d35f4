"""Adds the lines of a legacy list to a draft of the registry, and accounts for each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.implication import accepts_all_of, implies
from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import FILE_SIZE, Filing
from skip_registry.edits.render import Data, entry_data
from skip_registry.legacy.account import Account
from skip_registry.legacy.lines import Line, Listed, Note, Rejected
from skip_registry.model.condition import Clause, both, merged
from skip_registry.model.entry import Entry
from skip_registry.model.selector import Selector, SelectorKey
from skip_registry.store.registry import Registry

#: With more groups than this, the small ones share a file.
_MOST_FILES = 20
_SMALL_GROUP = FILE_SIZE // 10
_SHARED_STEM = "tests"
_LONGEST_STEM = 60

#: The fact by which ExecuTorch's lists go, and the test parameter that holds it. An import declares it if it has to.
FLOW, _FLOW_PARAMETER = "flow", "test_runner.name"

_ABOUT_THE_MACHINE = "a list holds for every test on its machine, so `device` became `accelerator`"
_NOT_UNDER_ROOT = "these paths aren't under the registry's root, so their lines match nothing until they are"


@dataclass(frozen=True, eq=False)
class _Statement:
    """An entry, as something that is said of each of its selectors."""

    entry: Entry


def import_lines(draft: Draft, lines: Iterable[Line], folder: str, settings: Clause) -> Account:
    """List under `folder` what the registry doesn't say yet. `settings` is added to each line's condition."""
    account = Account()
    known = _Known(draft.registry)
    statements: dict[Claim, _Statement | None] = {}
    new: list[tuple[Listed, _Statement]] = []
    for line in lines:
        if isinstance(line, Rejected):
            account.rejected.append(line)
            continue
        if isinstance(line, Note):
            account.notes.append(line)
            continue
        if line.claim not in statements:
            statements[line.claim] = _statement_of(line, settings, account)
        statement = statements[line.claim]
        if statement is None:
            account.rejected.append(Rejected(line.place, "its platforms and --set exclude each other"))
        elif line.is_superseded or not known.add(line.selector, statement):
            account.merged += 1
        else:
            new.append((line, statement))

    account.imported = len(new)
    account.has_new_skips = any(line.claim.action == "skip" for line, _ in new)
    account.notes += _missing_paths((line for line, _ in new), draft.registry.root)
    _file(draft, new, folder)
    return account


def _statement_of(line: Listed, settings: Clause, account: Account) -> _Statement | None:
    """None if the line's condition and the settings exclude each other."""
    claim = line.claim
    if not settings:
        return _Statement(replace(claim, when=merged(claim.when)).as_entry())
    devices = settings.get("device", [])
    if claim.is_about_machine and devices and "cpu" not in devices:
        settings = {"accelerator": devices} | {fact: values for fact, values in settings.items() if fact != "device"}
        account.notes.append(Note(line.place, _ABOUT_THE_MACHINE, ", ".join(devices)))
    when = both(claim.when, [settings])
    return _Statement(replace(claim, when=when).as_entry()) if when else None


class _Known:
    """What is said of each selector so far: by the registry, and by the lines that came before."""

    def __init__(self, registry: Registry) -> None:
        self._statements: defaultdict[SelectorKey, list[_Statement]] = defaultdict(list)
        self._repeats: dict[tuple[_Statement, _Statement], bool] = {}
        for entry in registry.entries:
            statement = _Statement(entry)
            for listing in registry.tests(entry):
                self._statements[listing.selector.key].append(statement)

    def add(self, selector: Selector, new: _Statement) -> bool:
        """Take note of the statement, and tell whether it adds anything."""
        earlier = self._statements[selector.key]
        for old in earlier:
            if (new, old) not in self._repeats:
                self._repeats[new, old] = _adds_nothing(new.entry, old.entry)
            if self._repeats[new, old]:
                return False
        earlier.append(new)
        return True


def _adds_nothing(new: Entry, old: Entry) -> bool:
    if new.action != old.action or new.naming != old.naming:
        return False
    if old.strict and not new.strict:
        return False
    # An entry that has been signed since an earlier import knows better than the list does.
    was_signed_since = bool(old.file) and old.is_signed and not new.is_signed
    if not (was_signed_since or accepts_all_of(old.signature, new.signature)):
        return False
    return implies(new, old)


def _missing_paths(lines: Iterable[Listed], root: Path) -> Iterator[Note]:
    """A list's ids start at pytest's rootdir, which need not be the registry's root."""
    seen = set()
    for line in lines:
        path = line.selector.path
        if path and path not in seen and "*" not in path:
            seen.add(path)
            if not os.path.exists(root / path):
                yield Note(line.place, _NOT_UNDER_ROOT, path)


def _file(draft: Draft, new: list[tuple[Listed, _Statement]], folder: str) -> None:
    stems = _stems([line.group for line, _ in new])
    groups: defaultdict[tuple[str, _Statement], list[Selector]] = defaultdict(list)
    for line, statement in new:
        groups[stems[line.group], statement].append(line.selector)

    filing = Filing(draft)
    for stem, statement in sorted(groups, key=lambda group: (group[0], group[1].entry.reason)):
        filing.file_under(f"{folder}/{stem}", _typed(statement.entry), groups[stem, statement])
        if any(FLOW in clause for clause in statement.entry.when):
            draft.declare_axis(FLOW, _FLOW_PARAMETER)
    filing.flush()


def _stems(groups: list[str]) -> dict[str, str]:
    """The name of the file for each group, given the group of every new line."""
    sizes = Counter(groups)
    stems = {}
    for group, size in sizes.items():
        is_too_small = len(sizes) > _MOST_FILES and (size < _SMALL_GROUP or len(groups) <= FILE_SIZE)
        stem = re.sub(r"[^\w-]+", "_", group).strip("_").lower()[:_LONGEST_STEM]
        stems[group] = _SHARED_STEM if is_too_small or not stem else stem
    return stems


def _typed(entry: Entry) -> Data:
    return entry_data(
        action=entry.action,
        reason=entry.reason,
        cause=entry.cause,
        strict=entry.strict,
        signature=entry.signature,
        when=entry.when,
        unless=entry.unless,
        issue=entry.issue,
        naming=entry.naming,
    )
