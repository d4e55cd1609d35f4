"""Finds the results that say more about a broken machine than about their tests."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from skip_registry.model.fact import DEFAULTS, FactValue, show_value
from skip_registry.model.result import Result
from skip_registry.results.evidence.causes import causes_of
from skip_registry.results.evidence.set_aside import SetAside
from skip_registry.results.replay import redecide
from skip_registry.results.run import Run
from skip_registry.signatures.fitting import fits
from skip_registry.store.registry import Registry
from skip_registry.wording import count

#: Where so many tests ran on a device and none showed a sign of life, the device is taken to be dead.
FEWEST_TO_JUDGE = 20
#: One or two controls may just have bugs of their own.
_FEWEST_CONTROLS = 3

_REMEDY = "Repair the machine and run again, or give `update` --trust."


@dataclass
class _DeviceRun:
    """The part of a run that was on one device."""

    device: str
    failed: list[Result] = field(default_factory=list)
    passed: list[Result] = field(default_factory=list)


def check_health(run: Run, registry: Registry) -> tuple[Run, list[SetAside]]:
    """The run without its void results, and why they are void."""
    set_aside: list[SetAside] = []
    void: set[int] = set()
    for part in _parts_in_doubt(run):
        if finding := _dead_device(run, part, registry) or _failing_controls(part):
            cause, results = finding
            tests = tuple(dict.fromkeys(result.test for result in results))
            set_aside.append(SetAside(run, "health", cause, _REMEDY, tests))
            void.update(map(id, results))
    if not void:
        return run, []
    return run.with_results([result for result in run.results if id(result) not in void]), set_aside


def _parts_in_doubt(run: Run) -> Iterator[_DeviceRun]:
    """The devices on which a control failed or nothing passed. On most nights there is none."""
    usual = run.header.facts.get("device", DEFAULTS["device"])

    def device_of(result: Result) -> FactValue | None:
        return result.facts.get("device", usual) if result.facts else usual

    failed = defaultdict(list)
    for result in run.failures:
        failed[device_of(result)].append(result)
    for device, failures in failed.items():
        passes = (result for result in run.results if result.outcome == "passed" and device_of(result) == device)
        if any(result.control for result in failures):
            yield _DeviceRun(show_value(device), failures, list(passes))
        elif next(passes, None) is None:
            yield _DeviceRun(show_value(device), failures)


def _dead_device(run: Run, part: _DeviceRun, registry: Registry) -> tuple[str, list[Result]] | None:
    number = len({result.test for result in part.failed})
    if part.passed or (number < FEWEST_TO_JUDGE and not _was_cut_short(run)):
        return None
    unlisted_causes = set()
    for result in part.failed:
        if result.verdict == "failed":
            unlisted_causes |= causes_of(result)
    if any(_shows_life(run, result, registry, unlisted_causes) for result in part.failed):
        return None
    ran = f"{count(number, 'test')} ran on {part.device}" + ("" if run.finished else " before the run was cut off")
    return f"{ran}, and none passed or fit its signature", part.failed


def _was_cut_short(run: Run) -> bool:
    """A dead machine tends to end a run early, before enough tests or a recheck's controls have shown it."""
    if run.finished:
        return False
    is_recheck = any(result.verdict == "still_failing" for result in run.failures)
    return is_recheck or len(run.collection.tests) >= FEWEST_TO_JUDGE


def _shows_life(run: Run, result: Result, registry: Registry, unlisted_causes: set[Hashable]) -> bool:
    """Whether the test failed as its entry says. A signature that would fit a dead driver's error proves nothing."""
    if result.unexpected_success:
        return True
    if result.outcome != "failed" or result.verdict != "xfailed":
        return False
    for listing in redecide(registry, run, result).expecting:
        signature = listing.entry.signature
        if signature.is_blank or not any(fits(signature, failure) for failure in result.failures):
            continue
        if signature.match or not causes_of(result) & unlisted_causes:
            return True
    return False


def _failing_controls(part: _DeviceRun) -> tuple[str, list[Result]] | None:
    """A failure that also hits the controls says nothing about a skip. Nor does any, if they all failed."""
    controls = [result for result in part.failed if result.control]
    rechecked = [result for result in part.failed if not result.control]
    if not controls:
        return None
    if part.passed or len({control.test for control in controls}) < _FEWEST_CONTROLS:
        shared = set().union(*map(causes_of, controls))
        rechecked = [result for result in rechecked if causes_of(result) & shared]
    if not rechecked:
        return None
    control = controls[0]
    how = control.failures[0] if control.failures else control.outcome
    return f"the unlisted control {control.test} failed on {part.device} too ({how})", rechecked
