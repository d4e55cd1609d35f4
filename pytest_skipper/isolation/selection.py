"""Picks a worker's tests: the skips to recheck, this shard's part of them, and the tests that go along with those.

Every worker makes the same choice, whatever order it collected the tests in.
"""

import hashlib
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import pytest

from pytest_skipper.isolation.culprits import victim_named_in
from pytest_skipper.isolation.planned_test import PlannedTest, Role, keys_of
from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.runtime.case import Case
from pytest_skipper.session.messages import Selected
from pytest_skipper.session.outbox import Outbox
from pytest_skipper.session.stash import case_of, is_withheld
from skip_registry.wording import count

CONTROLS_PER_DEVICE = 3


@dataclass(eq=False)
class _Candidate:
    item: pytest.Item
    case: Case | None
    #: None while it isn't chosen.
    role: Role | None = None
    victims: list["_Candidate"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.case.id if self.case else self.item.nodeid

    @property
    def is_rechecked(self) -> bool:
        return self.case is not None and self.case.decision.action == "skip" and not is_withheld(self.item)

    @property
    def device(self) -> tuple[object, ...]:
        assert self.case is not None
        return self.case.registry.key, self.case.fact("device"), self.case.fact("backend")


class Selection:
    def __init__(self, supervision: Supervision, outbox: Outbox) -> None:
        self._supervision = supervision
        self._outbox = outbox

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None, None, None]:
        """Choose last, among the tests that `-k`, `-m` and other plugins have left."""
        candidates = [_Candidate(item, case_of(item)) for item in session.items]
        subjects = [it for it in candidates if it.is_rechecked] if self._supervision.causes else candidates
        ours = self._in_this_shard(subjects)
        for candidate in ours:
            candidate.role = "withheld" if is_withheld(candidate.item) else "subject"
        if self._supervision.causes:
            self._add_victims(ours, candidates)
            self._add_controls(ours, candidates)

        for candidate in candidates:
            # It stands in for a module that can't be collected, whose tests might have been among ours.
            if candidate.item.nodeid.partition("::")[0] in self._supervision.fatal_imports:
                candidate.role = "subject"

        chosen = [candidate for candidate in candidates if candidate.role]
        session.config.hook.pytest_deselected(items=[it.item for it in candidates if not it.role])
        session.items[:] = [candidate.item for candidate in chosen]
        self._outbox.controls = {it.id for it in chosen if it.role in ("control", "victim") and _is_unlisted(it)}
        if self._supervision.describe_tests:
            rows = [tuple(test) for test in _describe(chosen)]
            registries = {it.case.registry.key: str(it.case.registry.folder) for it in chosen if it.case}
            self._outbox.send(Selected(rows, len(subjects), registries))
        return (yield)

    def _in_this_shard(self, subjects: list[_Candidate]) -> list[_Candidate]:
        """A test's shard depends on its own id alone, so it stays there while others come and go."""
        shard, shards = self._supervision.shard, self._supervision.shards
        if shards == 1:
            return subjects
        ours = [candidate for candidate in subjects if _hash(_unit(candidate)) % shards == shard - 1]
        share = f"{len(ours):,} of {count(len(subjects), 'test')}"
        self._outbox.note(f"shard {shard}/{shards} has {share} ({len(ours) / max(len(subjects), 1):.0%})")
        return ours

    def _add_victims(self, subjects: Sequence[_Candidate], candidates: Sequence[_Candidate]) -> None:
        """A test that only kills a later one passes by itself. That says nothing unless the later one follows it."""
        by_id = {candidate.id: candidate for candidate in candidates}
        for subject in subjects:
            assert subject.case is not None
            for listing in subject.case.decision.deciding:
                name = victim_named_in(listing.entry.reason)
                if name is None:
                    continue
                victim = by_id.get(name)
                if victim is None or is_withheld(victim.item):
                    subject.role = None
                    self._outbox.note(f"{subject.id} wasn't rechecked: {name}, which it kills, isn't in this run")
                else:
                    subject.victims.append(victim)
                    victim.role = victim.role or "victim"

    def _add_controls(self, subjects: Sequence[_Candidate], candidates: Sequence[_Candidate]) -> None:
        by_device: defaultdict[object, list[_Candidate]] = defaultdict(list)
        for candidate in candidates:
            if candidate.role is None and _would_be_a_fair_control(candidate):
                by_device[candidate.device].append(candidate)
        for device in {subject.device for subject in subjects if subject.role}:
            # Each command draws others, so that a slow or useless control doesn't come back every night.
            drawn = sorted(by_device[device], key=lambda candidate: _hash(self._supervision.batch + candidate.id))
            for control in drawn[:CONTROLS_PER_DEVICE]:
                control.role = "control"


def _is_unlisted(candidate: _Candidate) -> bool:
    return candidate.case is not None and not candidate.case.decision.disables


def _would_be_a_fair_control(candidate: _Candidate) -> bool:
    """Whether the test is expected to run and pass."""
    item = candidate.item
    if not _is_unlisted(candidate) or not isinstance(item, pytest.Function):
        return False
    if any(getattr(owner, "__unittest_skip__", False) for owner in (item.cls, item.function)):
        return False
    return not any(_may_keep_from_passing(mark) for mark in item.iter_markers())


def _may_keep_from_passing(mark: pytest.Mark) -> bool:
    if mark.name not in ("skip", "skipif", "xfail"):
        return False
    return not mark.args or any(mark.args)


def _unit(candidate: _Candidate) -> str:
    """What the user's `--dist` keeps on one worker."""
    item = candidate.item
    dist = getattr(item.config, "workerinput", {}).get("skipper_dist", item.config.getoption("dist", None))
    if dist == "loadfile":
        return candidate.id.partition("::")[0]
    if dist == "loadscope":
        return candidate.id.partition("[")[0].rpartition("::")[0]
    if dist == "loadgroup" and (mark := item.get_closest_marker("xdist_group")):
        return str(mark.args[0] if mark.args else mark.kwargs.get("name", "default"))
    return candidate.id


def _hash(text: str) -> int:
    """The same in every process, unlike Python's own."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], "big")


def _describe(chosen: Sequence[_Candidate]) -> list[PlannedTest]:
    keys = dict(zip(chosen, keys_of([candidate.item.nodeid for candidate in chosen]), strict=True))
    tests = []
    for candidate, key in keys.items():
        assert candidate.role is not None
        case = candidate.case
        causes = {listing.entry.cause for listing in case.decision.deciding} if case else set()
        test = PlannedTest(
            key=key,
            nodeid=candidate.item.nodeid,
            run=case.registry.key if case else "",
            id=candidate.id,
            role=candidate.role,
            unit=_unit(candidate),
            is_rechecked=candidate.is_rechecked,
            may_die=candidate.is_rechecked and not causes.isdisjoint(("crash", "hang")),
            victims=[keys[victim] for victim in candidate.victims if victim in keys],
        )
        tests.append(test)
    return tests
