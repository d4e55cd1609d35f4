"""Writes one target's decisions as a legacy list, for runners that load no pytest plugins."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import as_test, covers, may_overlap
from skip_registry.decision import Decision, decide, decide_among
from skip_registry.escaping import one_line
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.fact import FactValue
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.replay import own_facts
from skip_registry.store.registry import Registry

FORMATS = ("pytorch-json", "text")


@dataclass
class Export:
    form: str
    #: Each line or key, with the entry that it comes from.
    tests: dict[str, Entry] = field(default_factory=dict)
    #: Each listing that is missing, wholly or in part, with the reason.
    left_out: dict[ListingKey, tuple[Listing, str]] = field(default_factory=dict)

    def add(self, test: TestId, listing: Listing) -> None:
        if self.form == "text":
            self.tests.setdefault(str(test), listing.entry)
        elif len(test.names) == 2 and test.params is None:
            self.tests.setdefault(f"{test.names[1]} (__main__.{test.names[0]})", listing.entry)
        else:
            self.leave_out(listing, "PyTorch's format names only methods of classes, without pytest's parameters")

    def leave_out(self, listing: Listing, why: str) -> None:
        self.left_out.setdefault(listing.key, (listing, why))

    def text(self) -> str:
        if self.form == "pytorch-json":
            members = (
                f"  {json.dumps(key)}: {json.dumps([it.issue or '', []])}" for key, it in sorted(self.tests.items())
            )
            return "{\n" + ",\n".join(members) + "\n}\n"
        blocks: defaultdict[str, list[str]] = defaultdict(list)
        for test, entry in sorted(self.tests.items()):
            blocks[one_line(f"# {entry.reason} {entry.issue or ''}".rstrip())].append(test)
        return "\n".join("".join(f"{line}\n" for line in (comment, *tests)) for comment, tests in blocks.items())


def export(
    registry: Registry, form: str, target: Mapping[str, FactValue | None], coverage: Coverage | None, action: str | None
) -> Export:
    """Tests that the results know are decided one by one. Any other selector is written out if the format has it."""
    result = Export(form)

    def take(decision: Decision, test: TestId) -> None:
        if decision.action and action in (None, decision.action):
            result.add(test, decision.deciding[0])
        elif not decision.action:
            for listing, facts in decision.undecided:
                how = "--set" if coverage else "--set, or name results"
                result.leave_out(listing, f"it depends on {', '.join(dict.fromkeys(facts))}; give that with {how}")

    known = own_facts(coverage.runs, registry.manifest) if coverage else {}
    for listing in registry.listings:
        if listing.excluded or action not in (None, listing.entry.action):
            continue
        tests = coverage.tests_of(listing) if coverage else []
        for test in map(coverage.identify, tests) if coverage else ():
            take(decide(registry.index, test, fixed({**target, **(known.get(str(test)) or guess(test)[1])})), test)
        if coverage and coverage.sees_all(listing.selector, listing.naming) and tests:
            continue
        selector = listing.selector
        test, own = guess(as_test(selector))
        matching = [it for it in registry.index.candidates(test) if covers(it, listing, test)]
        if "import" in listing.entry.during or test.names:
            decision = decide_among(matching, test, fixed({**target, **own}))
        else:
            decision = decide_among(matching, test._replace(names=("",)), fixed({**target, **own}))
        if decision.action and (why := _inexpressible(registry, listing, form)):
            result.leave_out(listing, f"{why}; name results that collected all of its tests")
        else:
            take(decision, TestId.parse(_plain(listing, form)))
    return result


def _inexpressible(registry: Registry, listing: Listing, form: str) -> str | None:
    selector = listing.selector
    if "except" in registry.typed[listing.entry.number] and any(
        may_overlap(selector, it.selector) for it in registry.exceptions(listing.entry)
    ):
        return "the format has no exceptions"
    if (selector.is_wild and selector.names[:1] != ("*",)) or listing.naming == "keyword":
        return "the format has no wildcards"
    if form == "text" and (selector.is_wild or (selector.path is None and len(selector.names) > 1)):
        return "a text list needs the test's file"
    if form == "text" and selector.names and not selector.names[-1].startswith("test"):
        return "a text list can't name a class"
    return "the format has no wildcards" if "*" in "".join(selector.names[1:]).replace("\\*", "") else None


def _plain(listing: Listing, form: str) -> str:
    """The selector as an id, with an empty path if it has none."""
    selector = listing.selector
    names = tuple("" if name == "*" else name for name in selector.names)
    text = "::".join((selector.path or "", *names))
    if selector.regex is not None:
        return f'{text}[r".*?(?:{selector.regex})"]' + ("@regexp" if form == "text" else "")
    return (text if selector.params is None else f"{text}[{selector.params}]").replace("\\*", "*")
