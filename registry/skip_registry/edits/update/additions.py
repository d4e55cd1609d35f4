"""Lists tests for their new problems: under the entry that describes each, or else under a new, untriaged one."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skip_registry.decision import conditions_hold
from skip_registry.edits.filing import COMMON_STEM
from skip_registry.edits.render import Data, entry_data, key_data, signature_data, without_none
from skip_registry.edits.update.comebacks import Precedent
from skip_registry.edits.update.conditions import Scope
from skip_registry.edits.update.log import Did, Left
from skip_registry.edits.update.place import Place
from skip_registry.edits.update.problems import Problem, names_one_bug, reason_with_victim
from skip_registry.edits.update.revisions import changed_conditions
from skip_registry.edits.update.workspace import Workspace
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import show_value
from skip_registry.model.selector import Selector
from skip_registry.results.evidence import History
from skip_registry.store.registry import Registry

#: The entry that a test had for a problem, where it is coming back.
Comebacks = Mapping[tuple[History, Problem], Precedent]


class _Addition(NamedTuple):
    """One new listing of one test, for one problem on one or more targets."""

    problem: Problem
    histories: list[History]
    precedent: Precedent | None
    #: The entry that the test is leaving. The new listing applies nowhere that this didn't.
    leaving: Entry | None


class _Filed(NamedTuple):
    """Where an entry goes: into a file, or else into any file of a stem's that has room."""

    keys: Data
    file: str | None
    stem: str


def add_listings(work: Workspace, comebacks: Comebacks) -> None:
    """A test whose new listing can't be written stays on its old entries, so this comes before they are revised."""
    by_test = defaultdict(list)
    for history, plan in work.plans.items():
        if plan.additions:
            by_test[history.name].append(history)
    for histories in by_test.values():
        filed = [_entries_for(addition, work) for addition in _additions(histories, comebacks, work)]
        if not all(filed):
            for history in histories:
                work.log.leave(Left.NO_CONDITION, history)
                del work.plans[history]
            continue
        selector = Selector.of(histories[0].test)
        for entries in filed:
            for keys, file, stem in entries:
                if file:
                    work.filing.file(file, keys, [selector])
                else:
                    work.filing.file_under(stem, keys, [selector])
        for history in histories:
            work.note_done(history)


def _additions(histories: list[History], comebacks: Comebacks, work: Workspace) -> list[_Addition]:
    additions: dict[object, _Addition] = {}
    for history in histories:
        leaving = history.decision.deciding[0].entry if history.decision.disables else None
        for problem in work.plans[history].additions:
            precedent = comebacks.get((history, problem))
            if precedent is None and problem.known_as is not None:
                precedent = Precedent(work.registry.entries[problem.known_as], work.registry)
            key = (problem, precedent and _identity(precedent.entry), leaving and leaving.number)
            additions.setdefault(key, _Addition(problem, [], precedent, leaving)).histories.append(history)
    return list(additions.values())


def _identity(entry: Entry) -> object:
    """Precedents come from different versions of the registry, in which one line can hold different entries."""
    return entry.file, entry.line, entry.cause, entry.signature, entry.reason, entry.owner, entry.issue


def _entries_for(addition: _Addition, work: Workspace) -> list[_Filed]:
    """No entries, if no conditions can tell the places that have the problem from the others."""
    precedent, leaving = addition.precedent, addition.leaving
    stem = _stem(addition.histories)
    if precedent and _applies_just_there(precedent.entry, addition, work) and _can_go_home(precedent, addition, work):
        return [_Filed(_keys(addition, precedent.entry.file, work), precedent.entry.file, stem)]

    inside = [work.places.of(history, leaving) for history in addition.histories]
    scopes = work.separator.narrow(leaving, inside, _other_places(addition, leaving, work))
    file = None
    if leaving and leaving.file_when:
        file = leaving.file
    elif precedent and _can_go_home(precedent, addition, work) and stem != COMMON_STEM:
        file = precedent.entry.file if _is_named_for_no_other(precedent.entry.file, stem, work) else None
    keys = _keys(addition, file, work)
    return [_Filed(without_none(keys | _conditions(scope, leaving, work)), file, stem) for scope in scopes or ()]


def _other_places(addition: _Addition, under: Entry | None, work: Workspace) -> list[Place]:
    """Where the test doesn't have the problem, or may not."""
    everywhere = work.histories_of(addition.histories[0])
    others = [history for history in everywhere if history not in addition.histories]
    if under:
        others = [history for history in others if conditions_hold(under, history.lookup).value is not False]
    heard = [work.places.of(history, under) for history in others]
    return heard + work.places.unheard_for_test(everywhere, under)


def _applies_just_there(entry: Entry, addition: _Addition, work: Workspace) -> bool:
    """Whether the entry's own conditions will do for the test."""
    everywhere = work.histories_of(addition.histories[0])
    for history in everywhere:
        if conditions_hold(entry, history.lookup).value is not (history in addition.histories):
            return False
    is_coming_back = work.plans[addition.histories[0]].did is Did.BROUGHT_BACK
    if is_coming_back and _speak_for_everywhere(everywhere, entry, work):
        return True  # It was removed everywhere on these runs' word.
    unheard = work.places.unheard_for_test(everywhere, addition.leaving)
    for place in work.places.unheard_for_test(everywhere, None):
        # Without targets, one run's word takes a test off an entry everywhere. It then moves everywhere too.
        if addition.leaving is None or not conditions_hold(addition.leaving, fixed(place.facts)).value:
            unheard.append(place)
    return all(conditions_hold(entry, fixed(place.facts)).value is False for place in unheard)


def _speak_for_everywhere(histories: Sequence[History], entry: Entry, work: Workspace) -> bool:
    """Whether no other place is known where the entry could apply, such as a machine that has yet to run the test."""
    if work.registry.manifest.targets or histories[0].decision.unmet:
        return False
    heard = {history.site for history in histories}
    silent = [site for site in work.evidence.sites if site not in heard]
    return all(conditions_hold(entry, fixed(site.facts)).value is False for site in silent)


def _can_go_home(precedent: Precedent, addition: _Addition, work: Workspace) -> bool:
    """Whether the precedent's file still has the condition that it had, and that holds where the problem is."""
    entry = precedent.entry
    if _file_key("when", entry.file, precedent.registry) != _file_key("when", entry.file, work.registry):
        return False
    just_the_file = entry._replace(when=[], unless=[])
    return all(conditions_hold(just_the_file, history.lookup).value for history in addition.histories)


def _file_key(key: str, file: str | None, registry: Registry) -> object:
    """What a file says at its top, for all of its entries."""
    return registry.documents[file].get(key) if file and file in registry.documents else None


def _is_named_for_no_other(file: str, stem: str, work: Workspace) -> bool:
    names = set(re.split(r"/|(?:-\d+)?\.ya?ml$", file))
    return stem in names or names.isdisjoint(map(_as_file_name, work.registry.manifest.targets))


def _conditions(scope: Scope, leaving: Entry | None, work: Workspace) -> Data:
    if leaving is None:
        return {"when": key_data("when", scope.when), "unless": key_data("unless", scope.unless)}
    typed = work.registry.typed[leaving.number]
    return {"when": typed.get("when"), "unless": typed.get("unless")} | changed_conditions(scope, leaving)


def _keys(addition: _Addition, file: str | None, work: Workspace) -> Data:
    """A new cause inherits nothing. A known one has its entry's keys, conditions included."""
    problem = addition.problem
    if addition.precedent is None:
        return entry_data(
            action=problem.action,
            reason=problem.reason,
            cause=problem.death or "untriaged",
            strict=problem.strict,
            signature=problem.signature,
        )
    entry, registry = addition.precedent
    keys = {**registry.typed[entry.number], "tests": None, "except": None, "naming": None}
    if entry.owner != _file_key("owner", file, work.registry):
        keys["owner"] = entry.owner
    if problem.action == "xfail" and not names_one_bug(entry.signature):
        keys |= signature_data(problem.signature)
    if problem.action == "skip":
        keys["reason"] = reason_with_victim(entry.reason, problem)
    if not problem.strict:
        keys["strict"] = "false"
    return without_none(keys)


def _stem(histories: Sequence[History]) -> str:
    """Names the file after the one target, backend or device that the histories are of."""
    names = {it.facts["target"] or it.facts["backend"] or it.facts["device"] for it in histories}
    return _as_file_name(show_value(names.pop())) if len(names) == 1 else COMMON_STEM


def _as_file_name(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text)
