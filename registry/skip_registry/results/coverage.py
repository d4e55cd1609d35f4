"""What a set of runs shows about selectors. A test that wasn't seen isn't gone: `-k`, shards and errors hide tests."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.source import Sources
from skip_registry.decision import conditions_hold
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Listing, ListingKey
from skip_registry.model.pattern import glob
from skip_registry.model.selector import Selector
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.replay import declared_target, run_facts
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry


class Coverage:
    def __init__(self, registry: Registry, runs: Iterable[Run], sources: Sources) -> None:
        self.registry, self.runs, self.sources = registry, list(runs), sources
        self.files = {file for run in self.runs for file in run.collection.files}
        closed = {name for run in self.runs for name in run.collection.closed}
        for run in self.runs:  # One run that opened the class is enough.
            still_closed, files = set(run.collection.closed), set(run.collection.files)
            closed = {name for name in closed if name in still_closed or name.partition("::")[0] not in files}
        self._closed: defaultdict[str, list[str]] = defaultdict(list)
        for name in closed:
            file, _, names = name.partition("::")
            self._closed[file].append(names.partition("::")[0])
        self._matches: defaultdict[ListingKey, list[str]] = defaultdict(list)
        self._complete: dict[object, bool] = {}

    @cached_property
    def origins(self) -> dict[str, tuple[str, ...]]:
        """The origin of every test that the runs knew of, by id."""
        origins: dict[str, tuple[str, ...]] = {}
        for collection in (run.collection for run in self.runs):
            origins.update(dict.fromkeys(collection.tests, ()))
            origins.update(dict.fromkeys(collection.deselected, ()))
            origins.update(collection.origins)
        return origins

    @cached_property
    def by_file(self) -> dict[str, list[str]]:
        by_file = defaultdict(list)
        for test in self.origins:
            by_file[test.partition("::")[0]].append(test)
        return dict(by_file)

    def identify(self, test: str) -> TestId:
        return TestId.parse(test, self.origins[test])

    def tests_of(self, listing: Listing) -> list[str]:
        """The known tests that the listing matches. Each file's tests are looked up once, and only if needed."""
        selector = listing.selector
        is_one_file = selector.path in self.by_file or (selector.names and selector.path and "*" not in selector.path)
        for file in [selector.path] if is_one_file else list(self._unsearched):
            if file in self._unsearched and selector.may_be_in(file):
                for test in self._unsearched.pop(file):
                    for match in self.registry.index.matching(self.identify(test)):
                        self._matches[match.key].append(test)
        return self._matches.get(listing.key, [])

    @cached_property
    def _unsearched(self) -> dict[str, list[str]]:
        return dict(self.by_file)

    def sees_all(self, selector: Selector, naming: str = "pytest") -> bool:
        """Whether the runs looked everywhere that one of the selector's tests could be."""
        if naming == "keyword" and selector.names:
            selector = selector._replace(names=("*",))
        elif naming == "pytorch" and selector.names:
            selector = selector._replace(names=(selector.names[0] + "*", *selector.names[1:]))
        key = selector.path, selector.names[:1], len(selector.names)
        if key not in self._complete:
            self._complete[key] = all(self._searched(file, selector) for file in self.sources.holders(selector))
        return self._complete[key]

    def _searched(self, file: str, selector: Selector) -> bool:
        if file not in self.files:
            return not selector.names and file in self.origins  # A module that wasn't imported is its own test.
        first = selector.names[0] if selector.names else "*"
        could_be_a_method = selector.path is None and len(selector.names) == 1
        return not any(could_be_a_method or glob(first + "*", closed) for closed in self._closed.get(file, ()))

    def unmatched(self) -> list[Listing]:
        """The listings that match no test, although every target that they are for looked wherever one could be."""
        manifest = self.registry.manifest
        heard = {declared_target(manifest, run) for run in self.runs}
        silent = [fixed(facts) for name, facts in declared_targets(manifest).items() if name not in heard]
        present = [run_facts(run) for run in self.runs]
        devices = {facts.get("device") for run in self.runs for facts in run.fact_sets} | {"cpu"}
        devices |= {run.header.facts.get("device") for run in self.runs}

        current = [run for run in self.runs if run.header.digest == self.registry.digest]
        used = {place for run in current for result in run.results for place in result.entries}
        places = [listing.location for listing in self.registry.listings]
        used -= {place for place, selectors in Counter(places).items() if selectors > 1}

        @cache
        def is_for_these_runs(number: int) -> bool:
            entry = self.registry.entries[number]
            return any(conditions_hold(entry, facts).value is not False for facts in present) and all(
                conditions_hold(entry, facts).value is False for facts in silent
            )

        return [
            listing
            for listing, place in zip(self.registry.listings, places, strict=True)
            if place not in used
            and is_for_these_runs(listing.entry.number)
            and self.sees_all(listing.selector, listing.naming)
            and (listing.selector.names or not self.sources.holders(listing.selector))
            and listing.selector.text not in self.origins
            and guess(TestId("", listing.selector.names))[1].get("device", "cpu") in devices
            and not self.tests_of(listing)
        ]
