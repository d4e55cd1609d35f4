"""Sees how every rank of one of torch's distributed tests ended. torch itself reports only some of that."""

import contextlib
import os
import signal
import sys
from typing import Any

from pytest_skipper.compat import moved
from skip_registry.model.result import Outcome

_MODULE = "torch.testing._internal.common_distributed"
_RANK_ERROR = "Exception in worker process"


class RankCrashed(Exception):
    """A process of a distributed test died."""


class Ranks:
    """The processes of the test that is running."""

    #: `crashed` or `hung`, once a rank is known to have.
    fatal: Outcome | None = None

    def finish(self) -> None:
        """The test is over."""


def watch_ranks(instance: Any, *, restart: bool) -> Ranks | None:
    """Start watching a test's ranks, if it has any. With `restart`, its failure doesn't affect the tests after it."""
    distributed = sys.modules.get(_MODULE)
    if distributed is None:
        return None
    if isinstance(instance, distributed.MultiProcessTestCase):
        return _OwnRanks(instance, distributed)
    if hasattr(instance, "poison_pill"):
        return _SharedRanks(type(instance), distributed, restart)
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
        function = args[0] if len(args) > 1 else None  # torch 2.6 doesn't pass it.
        if not self._kills_ranks_on_purpose(function):
            codes = [process.exitcode for process in instance.processes]
            ordinary = [0, None, instance.TEST_ERROR_EXIT_CODE, *self._skip_codes]
            # When one rank raises, torch terminates the rest. When time runs out, it terminates them all.
            if instance.TEST_ERROR_EXIT_CODE in codes or None in codes:
                ordinary.append(-signal.SIGTERM)
            for rank, code in enumerate(codes):
                if code not in ordinary:
                    self.fatal = "crashed"
                    raise RankCrashed(f"rank {rank} died with exit code {code}")
        type(instance)._check_return_codes(instance, *args)

    def _kills_ranks_on_purpose(self, function: object) -> bool:
        instance = self._instance
        exempt = [
            *getattr(instance, "skip_return_code_checks", ()),
            *getattr(instance, "special_return_code_checks", ()),
        ]
        if function is None:
            function = getattr(getattr(instance, instance._testMethodName), "__wrapped__", None)
        return function in exempt


class _SharedRanks(Ranks):
    """The tests of a MultiProcContinuousTest share processes.

    torch raises the first rank's error and drops the others', and after any failure it skips the rest of the class.
    """

    def __init__(self, cls: Any, distributed: Any, restart: bool) -> None:
        self._cls = cls
        self._distributed = distributed
        # The class stays stopped if an earlier test, which isn't listed, has failed.
        self._restart = restart and not cls.poison_pill
        self._first_error: BaseException | None = None
        # Older versions read the queue directly, and wait for ever for a rank that has died.
        self._retrieve = getattr(distributed, "retrieve_result_from_completion_queue", None)
        if self._retrieve:
            distributed.retrieve_result_from_completion_queue = self._retrieve_and_note

    def _retrieve_and_note(self, process: Any, *args: Any, **kwargs: Any) -> Any:
        assert self._retrieve
        answer = self._retrieve(process, *args, **kwargs)
        if type(answer) is not RuntimeError:
            return answer
        if not str(answer).startswith(_RANK_ERROR):
            self.fatal = self.fatal or ("hung" if process.is_alive() else "crashed")
        elif self._first_error is None:
            self._first_error = answer
        else:
            self._first_error.args = (f"{self._first_error}\n{answer}",)
        return answer

    def finish(self) -> None:
        if self._retrieve:
            self._distributed.retrieve_result_from_completion_queue = self._retrieve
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
