"""Applies the entries that are about a module's import: to the script that is run, and to what the loader imports."""

import os
import sys
import unittest
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.display import display
from pytest_skipper.unittest.process import Process
from pytest_skipper.unittest.recording import Recording
from skip_registry.model.result import Result


class ModuleImport(unittest.TestCase):
    """Gives a module's import a line in the runner's output."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def id(self) -> str:
        return f"{self._path.removesuffix('.py').replace('/', '.')}.import"

    def __str__(self) -> str:
        return f"import ({self._path})"


class ImportResult(NamedTuple):
    stand_in: ModuleImport
    case: Case
    result: Result


class Imports:
    """Imports happen before any suite runs, so their results wait here for the next one."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._results: list[ImportResult] = []
        self._script: Case | None = None

    def watch_script(self, file: Path) -> None:
        """The script is being imported right now, and has got as far as importing unittest."""
        case = self._process.module_case(file)
        if case is None:
            return
        if _is_kept_from_import(case):
            self._end_script(case, case.result("not_run"))
            raise SystemExit(0)
        self._script = case
        print_error = sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
            if self._script and isinstance(error, Exception) and self._end_script(case, _failed(case, error)):
                os._exit(0)  # No hook can change the exit status in any other way.
            print_error(kind, error, traceback)

        sys.excepthook = hook

    def _end_script(self, case: Case, result: Result) -> bool:
        """Records the only result that this process will have. Returns whether the registry accounts for it."""
        recording = Recording(self._process)
        recording.add_result(case, result)
        recording.end(finished=True)
        shown = display(case, result)
        if shown.status in ("skipped", "xfailed"):
            sys.stdout.flush()
            print(f"{ModuleImport(case.id)} ... {shown.status}: {shown.text}", file=sys.stderr, flush=True)
            return True
        if shown.text:
            self._process.handover.notes.add(f"{case.id}\n{shown.text}")
        return False

    def load(self, name: str) -> bool:
        """Import the modules along a dotted name. False if one isn't imported, as the registry foresees."""
        parts = name.split(".")
        for length in range(1, len(parts) + 1):
            module = ".".join(parts[:length])
            if module not in sys.modules and not self._load_module(module):
                return False
        return True

    def _load_module(self, name: str) -> bool:
        file = _file_of(name)
        case = file and self._process.module_case(file)
        if not case or not case.decision.applied:
            return True
        if _is_kept_from_import(case):
            self._keep(case, case.result("not_run"))
            return False
        try:
            import_module(name)
        except unittest.SkipTest:
            return True  # The loader will meet it too, and report it.
        except Exception as error:
            result = _failed(case, error)
            self._keep(case, result)
            return result.verdict not in ("xfailed", "still_failing")
        self._keep_success(case)
        return True

    def _keep_success(self, case: Case) -> None:
        # An entry that is also about the module's tests is judged by them.
        if case.decision.disables and any(it.entry.during == ("import",) for it in case.decision.deciding):
            self._keep(case, case.result("passed"))

    def _keep(self, case: Case, result: Result) -> None:
        self._results.append(ImportResult(ModuleImport(case.id), case, result))

    def take_results(self) -> list[ImportResult]:
        """A suite is about to run, so the script's own import has succeeded."""
        if self._script:
            self._keep_success(self._script)
            self._script = None
        results, self._results = self._results, []
        return results


def _is_kept_from_import(case: Case) -> bool:
    return case.decision.action == "skip" and case.is_withheld


def _failed(case: Case, error: BaseException) -> Result:
    attempt = Attempt(case)
    attempt.add_error(error, "import")
    return attempt.result()


def _file_of(module: str) -> Path | None:
    """None if the name is that of a class or a test, or if a package above it can't be imported."""
    try:
        spec = find_spec(module)
    except Exception:
        return None
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None
