"""Writes the results of one unittest run."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pytest_skipper.compat import moved
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.runtime.run_writer import RunWriter
from pytest_skipper.runtime.summary import Summary
from pytest_skipper.unittest.black_box import BlackBox
from pytest_skipper.unittest.process import Process
from skip_registry.model.result import Result
from skip_registry.results.schema import Collection
from skip_registry.results.writer import LAST_RUN


class Recording:
    """There is a file for each registry, from its first test on."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._handover = process.handover
        self._summary = Summary()
        self._writers: dict[AppliedRegistry, RunWriter] = {}
        self.black_box = BlackBox(self._handover.scratch)

    def add_collection(self, selected: Iterable[Case], deselected: Iterable[Case], modules: Iterable[Case]) -> None:
        """`modules` are those all of whose tests are among the others."""
        collections: defaultdict[AppliedRegistry, Collection] = defaultdict(Collection)
        for is_selected, cases in ((True, selected), (False, deselected)):
            for case in cases:
                collection = collections[case.registry]
                (collection.tests if is_selected else collection.deselected).append(case.id)
                if case.test.origin:
                    collection.origins[case.id] = tuple(case.test.origin)
        for module in modules:
            collections[module.registry].files.append(module.id)
        for registry, collection in collections.items():
            self._writer(registry).add_collection(collection)

    def note_start(self, case: Case, *, is_control: bool = False) -> None:
        """Should the process die now, this test has crashed."""
        crash = case.result("crashed")
        crash.control = is_control
        self.black_box.note(self._writer(case.registry).paths, self._own(crash), is_running=True)

    def note_unwritten(self, case: Case, result: Result) -> None:
        """Should the process die now, this result still stands."""
        self.black_box.note(self._writer(case.registry).paths, self._own(result), is_running=False)

    def add_result(self, case: Case, result: Result) -> None:
        self._writer(case.registry).add_result(self._own(result))

    def end(self, *, finished: bool) -> None:
        self.black_box.close()
        for writer in self._writers.values():
            writer.end(finished=finished)
            # Only a pass of a listed test needs a clean exit to count, and recording one takes time.
            if self._summary.verdicts["newly_passing"]:
                self._process.own_exit.record_in(writer)
        for sentence in moved.take():
            self._handover.notes.add(sentence)
        if self._summary.write_error:
            self._handover.notes.add(f"the results could not be written: {self._summary.write_error}")

    def _own(self, result: Result) -> Result:
        result.process = self._process.name
        return result

    def _writer(self, registry: AppliedRegistry) -> RunWriter:
        if registry not in self._writers:
            handover = self._handover
            folders = [Path(handover.scratch)]
            if handover.cache:
                folders.append(Path(handover.cache, LAST_RUN))
            if handover.results:
                folders.append(Path(handover.results))
            self._writers[registry] = RunWriter(folders, handover.batch, registry.header, self._summary)
        return self._writers[registry]
