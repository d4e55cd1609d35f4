"""Sees how every rank of one of torch's distributed tests ended. torch itself reports only some of that."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from pytest_skipper.compat import moved
from pytest_skipper.compat.torch_tests import DISTRIBUTED_MODULE
from skip_registry.model.result import Outcome

_TERMINATED = -15
_POLL_SECONDS = 0.2


class RankCrashed(Exception):
    """A process of a distributed test died."""


class Ranks:
    """The processes of the test that is running."""

    def fatal(self) -> Outcome | None:
        """`crashed` or `hung`, if a rank has, and the error that torch raises may not say so."""
        return None

    def finish(self) -> None:
        """The test is over."""


def watch_ranks(instance: Any, *, restart: bool) -> Ranks | None:
    """Start watching a test's ranks, if it has any. With `restart`, its failure doesn't affect the tests after it."""
    distributed = sys.modules[DISTRIBUTED_MODULE]
    if isinstance(instance, distributed.MultiProcessTestCase):
        return _OwnRanks(instance, distributed)
    if hasattr(instance, "poison_pill"):
        return _SharedRanks(instance, restart)
    return None


class _OwnRanks(Ranks):
    """A MultiProcessTestCase starts processes for each test, and then looks only at the first one's exit code."""

    def __init__(self, instance: Any, distributed: Any) -> None:
        self._instance = instance
        self._skip_codes = [skip.exit_code for skip in distributed.TEST_SKIPS.values()]
        if hasattr(instance, "_check_return_codes"):
            instance._check_return_codes = self._check_every_rank
        else:
            moved.report("MultiProcessTestCase._check_return_codes", "only the first rank's crash is seen")

    def _check_every_rank(self, *args: Any) -> None:
        instance = self._instance
        # Up to torch 2.7 there is no such argument, and no call for a test that kills its ranks.
        function = args[0] if len(args) > 1 else None
        if not self._kills_ranks_on_purpose(function):
            codes = [process.exitcode for process in instance.processes]
            ordinary = [0, None, instance.TEST_ERROR_EXIT_CODE, *self._skip_codes]
            # When one rank raises, torch terminates the rest. When time runs out, it terminates them all.
            if instance.TEST_ERROR_EXIT_CODE in codes or None in codes:
                ordinary.append(_TERMINATED)
            for rank, code in enumerate(codes):
                if code not in ordinary:
                    raise RankCrashed(f"rank {rank} died with exit code {code}")
        type(instance)._check_return_codes(instance, *args)

    def _kills_ranks_on_purpose(self, function: object) -> bool:
        instance = self._instance
        exempt = [
            *getattr(instance, "skip_return_code_checks", ()),
            *getattr(instance, "special_return_code_checks", ()),
        ]
        return function in exempt


class _SharedRanks(Ranks):
    """The tests of a MultiProcContinuousTest share processes, each of which answers through a queue.

    torch raises the first rank's error and drops the others', and after any failure it skips the rest of the class.
    This takes the place of the test's list of queues, and so hears every answer.
    """

    def __init__(self, instance: Any, restart: bool) -> None:
        self._instance = instance
        self._cls = type(instance)
        # The class stays stopped if an earlier test, which isn't listed, has failed.
        self._restart = restart and not self._cls.poison_pill
        self._first_error: BaseException | None = None
        self._dead: set[int] = set()
        self._silent: set[int] = set()
        instance.completion_queues = self

    def __iter__(self) -> Iterator["_Queue"]:
        for rank, queue in enumerate(self._cls.completion_queues):
            yield _Queue(self, rank, queue)

    def __len__(self) -> int:
        return len(self._cls.completion_queues)

    def answer(self, rank: int, queue: Any, timeout: float | None) -> Any:
        """Wait for a rank's answer. Up to 2.11 torch would wait for ever for a dead one, and since then for minutes."""
        from queue import Empty

        process = self._cls.processes[rank]
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            was_alive = process.is_alive()
            try:
                return self._heard(rank, queue.get(timeout=_POLL_SECONDS))
            except Empty:
                if not was_alive:
                    self._dead.add(rank)
                    return self._heard(rank, RankCrashed(f"rank {rank} died with exit code {process.exitcode}"))
                if deadline is not None and time.monotonic() > deadline:
                    self._silent.add(rank)
                    raise

    def _heard(self, rank: int, answer: Any) -> Any:
        self._silent.discard(rank)
        if type(answer) in (RuntimeError, RankCrashed):  # Not a skip.
            if self._first_error is None:
                self._first_error = answer
            else:
                self._first_error.args = (f"{self._first_error}\n{answer}",)
        return answer

    def fatal(self) -> Outcome | None:
        if self._dead:
            return "crashed"
        return "hung" if self._silent else None

    def finish(self) -> None:
        del self._instance.completion_queues
        if self._restart and self._cls.poison_pill:
            self._replace_processes()

    def _replace_processes(self) -> None:
        """After a failure the old ones may be out of step with each other, which is why torch gives up on them."""
        cls = self._cls
        for process in cls.processes:
            process.kill()
            process.join()
        with contextlib.suppress(OSError):
            os.remove(cls.rdvz_file)
        cls.poison_pill = False
        if hasattr(cls, "_processes_spawned"):  # The next test's setUp starts them.
            cls._processes_spawned = False
        else:
            cls._spawn_processes(cls.world_size)


class _Queue(NamedTuple):
    """What torch uses of a rank's queue."""

    ranks: _SharedRanks
    rank: int
    queue: Any

    def get(self, timeout: float | None = None) -> Any:
        return self.ranks.answer(self.rank, self.queue, timeout)

    def empty(self) -> bool:
        return bool(self.queue.empty())
