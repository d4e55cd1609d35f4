"""Counts the selectors that apply on each kind of machine, by backend."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from skip_registry.analysis.implication import situations
from skip_registry.decision import conditions_hold
from skip_registry.model.condition import accepts, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValue, FactValues, each_value
from skip_registry.model.target import declared_targets
from skip_registry.review.dashboard.grid import Cell, Grid, Row
from skip_registry.review.dashboard.listed import Listed
from skip_registry.store.registry import Registry

#: The facts that tell one machine from another. An entry that asks for one isn't counted on a machine without it.
_IDENTITY = ("target", "device", "accelerator", "chip")


class _Machine(NamedTuple):
    label: str
    facts: FactValues

    @classmethod
    def with_facts(cls, label: str, given: Mapping[str, FactValue], default_device: str | None) -> "_Machine":
        device = given.get("device") or given.get("accelerator") or default_device
        implied = {"device": device, "accelerator": None if device == "cpu" else device}
        return cls(label, {**dict.fromkeys(_IDENTITY), **implied, **given})

    def has(self, wanted: Mapping[str, str]) -> bool:
        return all(accepts(fact, [value], self.facts[fact]) for fact, value in wanted.items())


def machine_grid(registry: Registry, listed: Listed) -> Grid:
    alike = defaultdict(list)
    for entry in registry.entries:
        alike[entry.applicability].append(entry)
    groups = list(alike.values())
    examples = [entries[0] for entries in groups]
    machines = _machines(registry, examples)
    backends = _backends(machines, examples)

    def cell(machine: _Machine, backend: str | None) -> Cell | None:
        if "backend" in machine.facts and backend not in each_value(machine.facts["backend"]):
            return None
        facts = fixed({**machine.facts, "backend": backend})
        applying = []
        for entries in groups:
            if conditions_hold(entries[0], facts).value is not False:
                applying += entries
        where = f"{machine.label} with {backend}" if backend else machine.label
        return Cell(listed.select(f"on:{where}", f"Listed on {where}", applying))

    rows = []
    for machine in machines:
        rows.append(Row(machine.label, [cell(machine, backend) for backend in backends]))
    columns = [backend or "no backend" for backend in backends] if len(backends) > 1 else ["listed"]
    note = "The selectors that apply on each machine, if only for some dtypes or versions."
    return Grid("matrix", "Where the entries apply", note, columns, rows)


def _machines(registry: Registry, entries: list[Entry]) -> list[_Machine]:
    """The declared targets, and then each machine that an entry names and that is none of them."""
    targets = declared_targets(registry.manifest)
    declared = [_Machine.with_facts(name, facts, "cpu") for name, facts in targets.items()]
    named = {} if declared else {"cpu": _Machine.with_facts("cpu", {}, "cpu")}
    for entry in entries:
        for way in situations(entry) or ():
            wanted = {fact: way[fact] for fact in _IDENTITY if fact in way}
            if wanted and not any(machine.has(wanted) for machine in declared):
                label = _label(wanted)
                named.setdefault(label, _Machine.with_facts(label, wanted, None))
    return declared + sorted(named.values(), key=lambda machine: (machine.label != "cpu", machine.label))


def _label(facts: Mapping[str, str]) -> str:
    words = [f"{fact} {value}" if fact in ("target", "chip") else value for fact, value in facts.items()]
    return ", ".join(dict.fromkeys(words))


def _backends(machines: list[_Machine], entries: list[Entry]) -> list[str | None]:
    """None is for running with no backend."""
    named: set[str] = set()
    for machine in machines:
        named.update(each_value(machine.facts.get("backend")))
    for entry in entries:
        for clause in entry.conditions:
            named.update(clause.get("backend", ()))
    return [None, *sorted(named)]
