"""Asks the evidence which tests are worth another round."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_skipper.isolation.heartbeat import Heartbeat
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.runtime.run_writer import RunWriter
from skip_registry.results.run import Run

if TYPE_CHECKING:
    from skip_registry.store.registry import Registry


class Repeats:
    def __init__(
        self,
        writers: Mapping[str, RunWriter],
        registries: Mapping[str, str],
        earlier: Sequence[Run],
        heartbeat: Heartbeat,
    ) -> None:
        self._heartbeat = heartbeat
        self._writers = writers
        self._registries = registries
        self._earlier = earlier
        self._loaded: dict[str, Registry] = {}

    def worth_repeating(self, tests: Sequence[PlannedTest]) -> list[PlannedTest]:
        """Those whose next result could still change an edit, given the results so far."""
        with self._heartbeat.paused():
            wanted = {run: self._wanted_in(run) for run in {test.run for test in tests}}
        return [test for test in tests if test.id in wanted[test.run]]

    def _wanted_in(self, run: str) -> set[str]:
        # Few runs repeat, and these take a while to import.
        from skip_registry.results.evidence import could_change_an_edit
        from skip_registry.results.reader import read_runs
        from skip_registry.store.loader import load

        so_far = read_runs(self._writers[run].paths[-1:])
        if not so_far:  # The results couldn't be written, so another one would be lost too.
            return set()
        if run not in self._loaded:
            self._loaded[run] = load(Path(self._registries[run]))
        return could_change_an_edit(self._loaded[run], [*self._earlier, *so_far])
