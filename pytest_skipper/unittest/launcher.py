"""Runs the command of `skipper exec`, and completes the results of the processes that died under it."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

from pytest_skipper.runtime.summary import Summary, Tally
from pytest_skipper.unittest import black_box
from pytest_skipper.unittest.black_box import Wreck
from pytest_skipper.unittest.handover import VARIABLE, Handover
from skip_registry.escaping import one_line
from skip_registry.model.failure import Failure
from skip_registry.model.result import Outcome, Result
from skip_registry.results.schema import SUFFIX, Exit, encode
from skip_registry.wording import count, hanging

_STARTUP = Path(__file__).parent / "startup"
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_MOST_NOTES = 20


class Launcher:
    def __init__(self, handover: Handover, command: Sequence[str]) -> None:
        self._handover = handover
        self._command = command
        self._child: subprocess.Popen[bytes] | None = None
        self._is_cancelled = False

    def run(self) -> int:
        """The command's exit status. A recheck starts the command again for the tests that a death cut off."""
        for number in _STOP_SIGNALS:
            signal.signal(number, self._cancel)
        while True:
            tried_before = len(self._handover.rechecked.read())
            unfinished_before = self._unfinished_runs()
            status = self._run_once()
            has_advanced = len(self._handover.rechecked.read()) > tried_before
            if self._is_cancelled or not has_advanced or self._unfinished_runs() == unfinished_before:
                return status

    def _run_once(self) -> int:
        self._child = subprocess.Popen(self._command, env=self._environment(), close_fds=False)
        status = self._child.wait()
        wrecks = black_box.recover(self._handover.scratch)
        for wreck in wrecks:
            self._complete(wreck)
        if status == 0 and any(wreck.pid == self._child.pid for wreck in wrecks):
            return 1  # A test has called os._exit(0).
        return status if status >= 0 else 128 - status

    def _cancel(self, number: int, _frame: FrameType | None) -> None:
        self._is_cancelled = True
        # A terminal sends Ctrl-C to the command as well.
        if self._child and not (number == signal.SIGINT and os.isatty(0)):
            self._child.send_signal(number)

    def _environment(self) -> dict[str, str]:
        """The SKIPPER_ variables are for any pytest run below the command."""
        handover = self._handover
        given = {
            "SKIPPER_EXEC_BATCH": handover.batch,
            "SKIPPER_REGISTRY": handover.registry,
            "SKIPPER_RESULTS": handover.results,
            "SKIPPER_MODE": handover.mode,
            "SKIPPER_TARGET": handover.target,
            "SKIPPER_SET": " ".join(handover.facts),
        }
        if handover.mode != "off":
            given[VARIABLE] = handover.encode()
            given["PYTHONPATH"] = os.pathsep.join(filter(None, (str(_STARTUP), os.environ.get("PYTHONPATH"))))
        return {**os.environ, **{name: value for name, value in given.items() if value}}

    def _complete(self, wreck: Wreck) -> None:
        import msgspec

        result = msgspec.json.decode(wreck.line, type=Result)
        lines, problem = b"", None
        if not wreck.was_running:
            lines = encode(result)
            problem = f"a process died in the set-up or teardown that follows {result.test}"
        elif not self._is_cancelled:  # Else the test is innocent.
            result = self._fatal(result, wreck)
            lines = encode(result)
            self._handover.notes.add(f"{result.test} {result.outcome}")
        if problem and not self._is_cancelled:
            self._handover.notes.add(problem)
        lines += encode(Exit(black_box.process_name(wreck.pid), clean=False, problem=problem))
        for path in wreck.paths:
            with contextlib.suppress(OSError), open(path, "ab") as file:
                file.write(lines)

    def _fatal(self, result: Result, wreck: Wreck) -> Result:
        if wreck.has_hung:
            why = f"The test took over {self._handover.timeout:g} s."
        else:
            why = "The process died while the test ran."
        outcome: Outcome = "hung" if wreck.has_hung else "crashed"
        return dataclasses.replace(result, outcome=outcome, failures=(Failure("call", (), why),))

    def _unfinished_runs(self) -> int:
        if not self._handover.rechecked_causes:
            return 0
        from skip_registry.results.reader import read_runs

        return sum(not run.finished for run in read_runs(self.result_files()))

    def result_files(self) -> list[Path]:
        return sorted(Path(self._handover.scratch).glob(f"*{SUFFIX}"))

    def print_summary(self) -> None:
        from skip_registry.results.reader import read_runs

        summary = Summary()
        selected, reported = set(), set()
        for run in read_runs(self.result_files()):
            selected.update(run.lost)
            for result in run.results:
                summary.count(Tally.of(result))
                reported.add(result.test)
        summary.lost = len(selected - reported)

        notes = list(dict.fromkeys(self._handover.notes.read()))
        for note in notes[:_MOST_NOTES]:
            summary.note(hanging("\n".join(map(one_line, note.splitlines()))))
        if notes[_MOST_NOTES:]:
            summary.note(f"and {count(len(notes) - _MOST_NOTES, 'more note')}; `skipper report` names the tests")
        results = [Path(self._handover.results)] if self._handover.results else []
        for line in summary.lines(results):
            print(line, file=sys.stderr)
