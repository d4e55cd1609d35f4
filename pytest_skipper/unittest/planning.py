"""Settles which of a suite's tests run, before the first one starts."""

import sys
import unittest
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Literal

from pytest_skipper.compat import unittest_internals
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.runtime.sampling import choose_sample
from pytest_skipper.unittest.process import Process

#: How many unlisted tests a recheck runs on each device, to show that the machine is healthy.
_CONTROLS = 3

Role = Literal[
    "run",
    "control",
    "withheld",  # The registry or the sample keeps it from running.
    "left_out",  # It is no part of the recheck, and gets no result.
]


@dataclass
class PlannedTest:
    test: unittest.TestCase
    case: Case
    role: Role = "run"

    @property
    def runs(self) -> bool:
        return self.role in ("run", "control")

    @property
    def key(self) -> str:
        """Tells it from the other tests of the command."""
        return f"{self.case.registry.key} {self.case.id}"


def plan(tests: Iterable[unittest.TestCase], process: Process) -> list[PlannedTest]:
    """The tests that a registry is about, in order."""
    planned = []
    for test in tests:
        if case := process.test_case(test):
            planned.append(PlannedTest(test, case, "withheld" if case.is_withheld else "run"))
    if process.handover.rechecked_causes:
        _plan_recheck(planned, set(process.handover.rechecked.read()))
    elif process.handover.mode == "sample":
        _plan_sample(planned)
    return planned


def _plan_recheck(planned: list[PlannedTest], already_tried: set[str]) -> None:
    for it in planned:
        is_due = it.role == "run" and it.case.decision.action == "skip" and it.key not in already_tried
        if not is_due:
            it.role = "left_out"
    controls_wanted = {it.case.fact("device"): _CONTROLS for it in planned if it.runs}
    for it in planned:
        device = it.case.fact("device")
        if not it.case.decision.applied and controls_wanted.get(device):
            it.role = "control"
            controls_wanted[device] -= 1


def _plan_sample(planned: list[PlannedTest]) -> None:
    xfails: defaultdict[AppliedRegistry, list[PlannedTest]] = defaultdict(list)
    for it in planned:
        if it.case.decision.action == "xfail":
            xfails[it.case.registry].append(it)
    for registry, members in xfails.items():
        # Each process has only some of the command's tests, so any selector may match in another.
        sample = choose_sample(registry, [it.case for it in members], lambda selector: True)
        for it in members:
            if it.case.id not in sample:
                it.role = "withheld"


@contextmanager
def without_idle_fixtures(tests: list[unittest.TestCase], planned: list[PlannedTest]) -> Iterator[None]:
    """As under pytest, a class or a module isn't set up if none of its tests will run. That may be what crashes."""
    idle_tests = {id(it.test) for it in planned if not it.runs}
    busy_classes = {type(test) for test in tests if id(test) not in idle_tests}
    idle_classes = {type(test) for test in tests} - busy_classes
    idle_modules = {cls.__module__ for cls in idle_classes} - {cls.__module__ for cls in busy_classes}
    with unittest_internals.without_class_fixtures(idle_classes, busy_classes), ExitStack() as restoring:
        for name in idle_modules:
            members = vars(sys.modules[name]) if name in sys.modules else {}
            for fixture in members.keys() & {"setUpModule", "tearDownModule"}:
                restoring.callback(members.__setitem__, fixture, members.pop(fixture))
        yield
