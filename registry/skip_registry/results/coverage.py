"""What a set of runs shows about selectors.

A test that wasn't seen isn't gone: `-k`, shards and errors hide tests. It is gone only where a run really looked.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from skip_registry.analysis.collection_rules import PYTEST_DEFAULTS, CollectionRules
from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.source import Sources
from skip_registry.decision import conditions_hold
from skip_registry.model.condition import Facts, fixed
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.fact import each_value
from skip_registry.model.pattern import glob
from skip_registry.model.selector import Selector
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.replay import declared_target, run_facts
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry


class Coverage:
    """The tests that some runs collected, and the places where they looked for tests."""

    def __init__(self, registry: Registry, runs: Iterable[Run], sources: Sources) -> None:
        self.registry = registry
        self.runs = list(runs)
        #: The modules that some run imported and searched.
        self.files: set[str] = set()
        for run in self.runs:
            self.files.update(run.collection.files)
        self.sources = sources.as_searched(_rules_of(self.runs, sources), self.files)
        self._closed = _closed_classes(self.runs)
        self._matches: defaultdict[ListingKey, list[str]] = defaultdict(list)
        self._sees_all: dict[tuple[str | None, tuple[str, ...], int], bool] = {}

    @cached_property
    def origins(self) -> dict[str, tuple[str, ...]]:
        """The origin of every test that the runs knew of, by id."""
        origins: dict[str, tuple[str, ...]] = {}
        for run in self.runs:
            origins.update(dict.fromkeys(run.collection.tests, ()))
            origins.update(dict.fromkeys(run.collection.deselected, ()))
            origins.update(run.collection.origins)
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
        for file in self._files_to_match(listing.selector):
            for test in self._unmatched_files.pop(file):
                for match in self.registry.index.matching(self.identify(test)):
                    self._matches[match.key].append(test)
        return self._matches.get(listing.key, [])

    @cached_property
    def _unmatched_files(self) -> dict[str, list[str]]:
        """The files whose tests haven't been looked up in the registry yet."""
        return dict(self.by_file)

    def _files_to_match(self, selector: Selector) -> list[str]:
        path = selector.path
        if path and (path in self.by_file or (selector.names and "*" not in path)):
            return [path] if path in self._unmatched_files else []
        return [file for file in self._unmatched_files if selector.may_be_in(file)]

    def sees_all(self, selector: Selector, naming: str = "pytest") -> bool:
        """Whether the runs searched every module that could hold one of the selector's tests."""
        selector = _as_pytest_names(selector, naming)
        key = selector.path, selector.names[:1], len(selector.names)
        if key not in self._sees_all:
            self._sees_all[key] = all(self._searched(file, selector) for file in self.sources.holders(selector))
        return self._sees_all[key]

    def _searched(self, file: str, selector: Selector) -> bool:
        if file not in self.files:
            # A module that wasn't imported stands in the results as a test of its own.
            return not selector.names and file in self.origins
        closed = self._closed.get(file, ())
        if selector.path is None and len(selector.names) == 1:
            return not closed  # The name could be a method of any class.
        first = selector.names[0] if selector.names else "*"
        return not any(glob(first + "*", name) for name in closed)

    def unmatched(self) -> list[Listing]:
        """The listings that match no test, although every target that they are for looked wherever one could be."""
        heard_from = [self._is_for_these_runs(entry) for entry in self.registry.entries]
        used = self._used_locations()
        return [
            listing
            for listing in self.registry.listings
            if heard_from[listing.entry.number] and listing.location not in used and self._is_gone(listing)
        ]

    def _used_locations(self) -> set[str]:
        """Where the listings are that certainly decided a test. This spares us from matching most tests again."""
        used: set[str] = set()
        for run in self.runs:
            if run.header.digest == self.registry.digest:
                for result in run.results:
                    used.update(result.entries)
        sharing = Counter(listing.location for listing in self.registry.listings)
        return {location for location in used if sharing[location] == 1}

    def _is_for_these_runs(self, entry: Entry) -> bool:
        """Whether the entry can apply to one of the runs, and to no declared target that sent none."""

        def can_apply(facts: Facts) -> bool:
            return conditions_hold(entry, facts).value is not False

        return any(map(can_apply, self._facts_of_runs)) and not any(map(can_apply, self._facts_of_silent_targets))

    @cached_property
    def _facts_of_runs(self) -> list[Facts]:
        return [run_facts(run) for run in self.runs]

    @cached_property
    def _facts_of_silent_targets(self) -> list[Facts]:
        manifest = self.registry.manifest
        heard = {declared_target(manifest, run) for run in self.runs}
        return [fixed(facts) for name, facts in declared_targets(manifest).items() if name not in heard]

    def _is_gone(self, listing: Listing) -> bool:
        selector = listing.selector
        if selector.text in self.origins or not self.sees_all(selector, listing.naming):
            return False
        if not selector.names and self.sources.holders(selector):
            return False  # The file is there, even if it holds no test on this machine.
        if self._is_for_another_device(selector):
            return False
        return not self.tests_of(listing) and self._looked_for(listing)

    def _is_for_another_device(self, selector: Selector) -> bool:
        """torch generates a test for a device only on a machine that has one."""
        _, facts = guess(TestId("", selector.names))
        return facts.get("device", "cpu") not in self._devices

    @cached_property
    def _devices(self) -> set[str]:
        devices = {"cpu"}
        for run in self.runs:
            devices.update(each_value(run.header.facts.get("device")))
            for facts in run.fact_sets:
                devices.update(each_value(facts.get("device")))
        return devices

    def _looked_for(self, listing: Listing) -> bool:
        """Whether the runs were in the right place. To have searched all of no modules proves nothing."""
        selector = _as_pytest_names(listing.selector, listing.naming)
        if selector.path is None:
            return self._has_siblings(listing) or self._searched_whole_suite(listing)
        if self.sources.holders(selector):
            return True
        if selector.path.startswith("**"):
            return self._searched_whole_suite(listing)
        return self._looked_around(selector.path)

    def _has_siblings(self, listing: Listing) -> bool:
        """Whether a selector without a path names a class or function that the runs collected other tests of."""
        return listing.naming != "keyword" and listing.selector.names[0] in self._collected_names

    @cached_property
    def _collected_names(self) -> set[str]:
        names: set[str] = set()
        for test in map(self.identify, self.origins):
            names.update(test.names, test.origin)
        return names

    def _searched_whole_suite(self, listing: Listing) -> bool:
        """Tests can also come from outside the root, as a backend's come from PyTorch's checkout."""
        was_imported = listing.naming != "pytest" or listing.entry.is_untriaged
        if was_imported or self._reaches_outside_root:
            return False
        return self._searched_all_under("")

    @cached_property
    def _reaches_outside_root(self) -> bool:
        return any(file.startswith("../") for file in self.files)

    def _looked_around(self, path: str) -> bool:
        """Whether a run searched the folder of a file that is missing or, if that is missing too, all around it."""
        folder = posixpath.dirname(path.partition("*")[0])
        if folder in self._searched_folders:
            return True
        if folder.startswith(".."):
            return False
        while folder and not self.sources.exists(folder):
            folder = posixpath.dirname(folder)
        return self._searched_all_under(folder)

    def _searched_all_under(self, folder: str) -> bool:
        """A folder with no modules doesn't count: it may be a submodule that isn't checked out here."""
        modules = self.sources.modules_under(folder)
        return bool(modules) and self.files.issuperset(modules)

    @cached_property
    def _searched_folders(self) -> set[str]:
        """A folder that a run searched on its machine, and that is missing on this one, tells us nothing."""
        folders = {posixpath.dirname(file) for file in self.files}
        return {folder for folder in folders if self.sources.exists(folder)}


def _rules_of(runs: list[Run], sources: Sources) -> set[CollectionRules]:
    """The rules that the runs collected by. For a run that didn't record them, those of the source stand in."""
    rules: set[CollectionRules] = set()
    for run in runs:
        python_files, norecursedirs = run.header.python_files, run.header.norecursedirs
        if python_files is None:
            rules |= sources.rules
        else:
            left_out = PYTEST_DEFAULTS.norecursedirs if norecursedirs is None else tuple(norecursedirs)
            rules.add(CollectionRules(tuple(python_files), left_out))
    return rules or set(sources.rules)


def _closed_classes(runs: list[Run]) -> dict[str, list[str]]:
    """By file, the top-level classes that hold one which no run opened."""
    closed: set[str] = set()
    for run in runs:
        closed.update(run.collection.closed)
    for run in runs:
        searched = set(run.collection.files)
        in_searched_files = {name for name in closed if name.partition("::")[0] in searched}
        closed -= in_searched_files.difference(run.collection.closed)
    by_file = defaultdict(list)
    for name in closed:
        file, _, classes = name.partition("::")
        by_file[file].append(classes.partition("::")[0])
    return by_file


def _as_pytest_names(selector: Selector, naming: str) -> Selector:
    """A selector in pytest's naming that reaches every module which this one does."""
    if naming == "keyword" and selector.names:
        return selector._replace(names=("*",))
    if naming == "pytorch" and selector.names:
        first, *rest = selector.names
        return selector._replace(names=(first + "*", *rest))
    return selector
