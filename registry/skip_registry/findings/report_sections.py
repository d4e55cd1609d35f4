"""Words a report: a section for each list, in which the tests that have one cause stand together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from skip_registry.findings.report import Report
from skip_registry.findings.report_items import AboutTest, Failing, FellBack, NewlyPassing, Unfinished
from skip_registry.results.evidence import SetAside
from skip_registry.signatures.fitting import describe
from skip_registry.wording import count

#: Keeps a user's text as text.
Quote = Callable[[str], str]
Item = TypeVar("Item", bound=AboutTest)
Member = TypeVar("Member")

_USAGE = {"unobserved": "backend use unobserved", "all": "the backend ran it"}
_MOST_NAMED = 6


class Group(NamedTuple):
    """Some tests, selectors, files or targets, and what is said of them all."""

    #: Not quoted yet, as most are never shown.
    subjects: list[str]
    details: list[str]


class Section(NamedTuple):
    title: str
    #: Largest first.
    groups: list[Group]

    @property
    def heading(self) -> str:
        return f"{self.title} ({sum(len(group.subjects) for group in self.groups):,})"


def sections_of(report: Report, quote: Quote) -> list[Section]:
    """What needs action comes first, and what doesn't count comes last."""
    words = _Words(quote)
    passing, changed, new, *quieter = words.about_tests(report, counts=True)
    sections = [
        passing,
        changed,
        new,
        Section("Unfinished", [words.unfinished(run) for run in reversed(report.unfinished)]),
        Section("Problems", [Group([it.problem], [f"on {words.some(it.targets)}"]) for it in report.problems]),
        Section("Targets that sent no results", [Group([target], []) for target in report.missing_targets]),
        *quieter,
        Section("Selectors that match no test", words.unmatched(report)),
        Section("Results that don't count", words.set_aside(report.set_aside)),
    ]
    for title, groups in words.about_tests(report, counts=False):
        sections.append(Section(f"{title}, in results that don't count", groups))
    return [section for section in sections if section.groups]


class _Words:
    def __init__(self, quote: Quote) -> None:
        self.quote = quote

    def about_tests(self, report: Report, *, counts: bool) -> list[Section]:
        groups = partial(self.groups, counts=counts)
        return [
            Section("Newly passing", groups(report.newly_passing, _how_it_passes, self.passing)),
            Section("Failing in another way", groups(report.changed_failures, _cause, self.changed)),
            Section("New failures", groups(report.new_failures, _cause, self.failing)),
            Section("Flaky", groups(report.flaky, _cause, self.failing)),
            Section("Passed, but fell back", groups(report.fell_back, _how_it_fell_back, self.fell_back)),
            Section("Listed, but not exercised", groups(report.not_exercised, _entries, self.idle)),
        ]

    def groups(
        self,
        items: list[Item],
        key: Callable[[Item], Hashable],
        say: Callable[[list[Item]], Iterable[str]],
        *,
        counts: bool,
    ) -> list[Group]:
        """Tests stand together if they have the same entries and the same `key`. `say` words what they share."""
        chosen = [item for item in items if item.counts == counts]
        groups = []
        for alike in _grouped(chosen, lambda item: (_entries(item), key(item))):
            tests = [item.test for item in alike]
            groups.append(Group(tests, [*self.entries(alike), *say(alike)]))
        return groups

    def entries(self, items: Sequence[AboutTest]) -> Iterator[str]:
        for citation in items[0].citations[:_MOST_NAMED]:
            reason = f": {self.quote(citation.entry.reason)}" if citation.entry else ""
            yield self.quote(str(citation)) + reason

    def passing(self, items: list[NewlyPassing]) -> Iterator[str]:
        item = items[0]
        text = f"passes on {self.some(item.targets)} ({_USAGE.get(item.usage, 'accepted fallback')})"
        if item.fails_on:
            text += f"; still fails on {self.some(item.fails_on)}"
        yield text
        waiting = [target for target in item.targets if target not in item.fixed_on]
        if item.counts and waiting and item.passes < item.passes_needed:
            yield f"has {item.passes} of the {count(item.passes_needed, 'pass')} needed on {self.some(waiting)}"

    def changed(self, items: list[Failing]) -> Iterator[str]:
        item = items[0]
        if item.citations and (entry := item.citations[0].entry):
            yield f"expected {self.quote(describe(entry.signature))}"
            if item.difference and (entry.signature.within or entry.signature.at):
                yield self.quote(item.difference)
        yield from self.failing(items)

    def failing(self, items: list[Failing]) -> Iterator[str]:
        item = items[0]
        failures = {str(it.failure or it.cause.label) for it in items}
        # One message is shown as it was. Of several, the cause has what they share.
        text = failures.pop() if len(failures) == 1 else item.cause.label
        outcome = "died once" if item.outcome == "unconfirmed" else item.outcome
        yield f"{outcome} on {self.targets(items)}: {self.quote(text)}"

    def fell_back(self, items: list[FellBack]) -> Iterator[str]:
        item = items[0]
        fallbacks = f": {self.some(list(map(str, item.fallbacks)))}" if item.fallbacks else ""
        yield f"on {self.targets(items)} the backend ran {item.usage} of it{fallbacks}"

    def idle(self, items: list[AboutTest]) -> Iterator[str]:
        yield f"on {self.targets(items)}"

    def unfinished(self, run: Unfinished) -> Group:
        text = f"the run on {self.quote(run.target)} didn't finish; {count(len(run.lost), 'test')} never ran"
        if run.partial:
            text += "; the file is partial, cut off in mid-line"
        return Group([run.file], [text, self.some(run.lost, most=1)] if run.lost else [text])

    def unmatched(self, report: Report) -> list[Group]:
        by_file = _grouped(report.unmatched, lambda item: item.citation.file)
        return [Group([it.selector for it in some], [self.quote(str(some[0].citation))]) for some in by_file]

    def set_aside(self, items: list[SetAside]) -> list[Group]:
        groups = []
        for some in _grouped(items, lambda item: (item.cause, item.remedy)):
            details = [self.quote(f"{some[0].cause}. {some[0].remedy}")]
            if tests := sorted(set().union(*(item.tests for item in some))):
                details.insert(0, f"for {self.some(tests, most=1)}")
            groups.append(Group([item.run.file for item in some], details))
        return groups

    def targets(self, items: Sequence[AboutTest]) -> str:
        return self.some(sorted(set().union(*(item.targets for item in items))))

    def some(self, names: Sequence[str], most: int = _MOST_NAMED) -> str:
        named = ", ".join(map(self.quote, names[:most]))
        return f"{named} and {len(names) - most:,} more" if len(names) > most else named


def _grouped(items: Iterable[Member], key: Callable[[Member], Hashable]) -> list[list[Member]]:
    groups: defaultdict[Hashable, list[Member]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return sorted(groups.values(), key=len, reverse=True)


def _entries(item: AboutTest) -> Hashable:
    """Entries that give one reason are about one cause. With no registry, the file is all there is to go by."""
    return frozenset(citation.entry.reason if citation.entry else citation.file for citation in item.citations)


def _how_it_passes(item: NewlyPassing) -> Hashable:
    lacking = None if item.fixed_on == item.targets else (item.passes, item.passes_needed)
    return item.targets, item.fails_on, item.fixed_on, item.usage, lacking


def _cause(item: Failing) -> Hashable:
    return item.cause


def _how_it_fell_back(item: FellBack) -> Hashable:
    return item.usage, item.fallbacks
