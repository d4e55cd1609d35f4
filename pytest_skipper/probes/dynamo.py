"""Watches `torch.compile` for proof that a compiled graph ran.

Dynamo runs code eagerly after a graph break, a suppressed error or too many recompilations. Its counters miss the last
of these, and anything that an earlier test compiled. So we ask that each call of a compiled function run a graph.
"""

from __future__ import annotations

from functools import cached_property

from pytest_skipper.compat import dynamo, moved, torch_devices
from pytest_skipper.probes.usage import BackendUsage

_UNOBSERVED = "what torch.compile runs is unobserved"

#: Backends with a probe of their own, which knows better than "a graph ran" whether the backend did the work.
self_reporting: set[str] = set()
#: The probe of the test that is running.
current: CompileProbe | None = None


class CompileProbe:
    """Held while one test runs."""

    def __init__(self, usage: BackendUsage) -> None:
        self.usage = usage
        #: A compiled function has been called, and no graph has run since.
        self._awaits_graph = False
        self._had_call_without_graph = False
        self._ran_graph = False
        self._raising_calls = 0

    def __enter__(self) -> None:
        global current
        self._outer, current = current, self
        self._counts_before = dynamo.counts()

    def __exit__(self, *_error: object) -> None:
        global current
        current = self._outer
        missed_graph = self._had_call_without_graph or self._awaits_graph
        if not (missed_graph or self._ran_graph):
            return
        try:
            causes = self._causes_from_counters()
        except moved.Moved as error:
            moved.report(str(error), _UNOBSERVED)
            return
        if missed_graph and not causes:
            causes = ["no graph ran: the recompile limit was hit, an error was suppressed, or nothing was traced"]
        for cause in causes:
            self.usage.fell_back("", cause)

    def note_call(self) -> None:
        if self._is_compiled_whole:
            return
        self._had_call_without_graph |= self._awaits_graph
        self._awaits_graph = True

    def note_graph(self, graph: dynamo.Graph) -> None:
        self._awaits_graph = False
        if graph.is_export or self._is_compiled_whole:
            return
        self._ran_graph = True
        if graph.backend not in self_reporting:
            self.usage.ran()
        if graph.break_reason:
            self.usage.fell_back("", f"graph break: {graph.break_reason}")

    def note_error(self) -> None:
        """A test that passes in spite of an error expected it, and no backend could have done that work."""
        self._awaits_graph = False
        self._raising_calls += 1

    @cached_property
    def _is_compiled_whole(self) -> bool:
        """Whether one of torch's test modes compiled the test along with unittest's own code.

        Every such test has graph breaks that aren't its own, and some have no tensor at all. They stay unobserved, so
        a pass counts as a fix, as it does for torch's own lists.
        """
        return torch_devices.test_mode() is not None and dynamo.is_inside_torch_test_case()

    def _causes_from_counters(self) -> list[str]:
        before, after = self._counts_before, dynamo.counts()
        dynamo.check_graphs_are_seen(before, after)
        causes = []
        for reason, count in after.breaks_by_reason.items():
            if count > before.breaks_by_reason.get(reason, 0):
                causes.append(f"graph break: {reason}")
        abandoned_in_silence = after.abandoned_frames - before.abandoned_frames - self._raising_calls
        if not causes and abandoned_in_silence > 0:
            causes.append("Dynamo gave up on a frame and ran it eagerly")
        return causes


def install() -> bool:
    """Start listening to Dynamo, and say whether that worked."""
    try:
        dynamo.listen(dynamo.Listener(_on_call, _on_graph, _on_error))
    except moved.Moved as error:
        moved.report(str(error), _UNOBSERVED)
        return False
    return True


def _on_call() -> None:
    if current:
        current.note_call()


def _on_graph(graph: dynamo.Graph) -> None:
    if current:
        current.note_graph(graph)


def _on_error() -> None:
    if current:
        current.note_error()
