"""Applies the entries that are about a module's import: to the script that is run, and to what the loader imports."""

import os
import sys
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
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
from pytest_skipper.unittest.script import is_under_main_guard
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


class _FailedImports:
    """A finder that raises a module's error again. To run the module a second time could end in another way."""

    def __init__(self) -> None:
        self.errors: dict[str, BaseException] = {}

    def find_spec(self, name: str, *_arguments: object) -> None:
        if name in self.errors:
            raise self.errors[name]


class Imports:
    """Imports happen before any suite runs, so their results wait here for the next one."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._results: list[ImportResult] = []
        #: The script, while it is being imported.
        self._script: Case | None = None
        self._failed = _FailedImports()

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
            is_importing = self._script and traceback and not is_under_main_guard(traceback)
            if is_importing and isinstance(error, Exception) and self._end_script(case, _failed(case, error)):
                os._exit(0)  # No hook can change the exit status in any other way.
            print_error(kind, error, traceback)

        sys.excepthook = hook

    def note_script_imported(self) -> None:
        """Its tests are being loaded or run, so no later error is one of its import."""
        if self._script:
            self._keep_success(self._script)
            self._script = None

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

    @contextmanager
    def ahead_of_loader(self, name: str) -> Iterator[bool]:
        """Import the modules along a dotted name. Gives False if one isn't imported, as the registry foresees.

        Inside the block, the loader meets any other failure, and reports it in its own way.
        """
        sys.meta_path.insert(0, self._failed)
        try:
            yield self._load(name)
        finally:
            sys.meta_path.remove(self._failed)

    def _load(self, name: str) -> bool:
        parts = name.split(".")
        for length in range(1, len(parts) + 1):
            module = ".".join(parts[:length])
            if module not in sys.modules and not self._load_module(module):
                return False
        return True

    def _load_module(self, name: str) -> bool:
        file = _file_of(name)
        case = file and self._process.module_case(file)
        if not case:
            return True
        if _is_kept_from_import(case):
            self._keep(case, case.result("not_run"))
            return False
        try:
            import_module(name)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # Discovery takes even a `sys.exit(0)` for a failed import.
            return self._keep_error(name, case, error)
        self._keep_success(case)
        return True

    def _keep_error(self, name: str, case: Case, error: BaseException) -> bool:
        """Returns whether the loader is to report it."""
        if not isinstance(error, unittest.SkipTest):
            result = _failed(case, error)
            self._keep(case, result)
            if result.verdict in ("xfailed", "still_failing"):
                return False
        self._failed.errors[name] = error
        return True

    def _keep_success(self, case: Case) -> None:
        # An entry that is also about the module's tests is judged by them.
        if case.decision.disables and any(it.entry.during == ("import",) for it in case.decision.deciding):
            self._keep(case, case.result("passed"))

    def _keep(self, case: Case, result: Result) -> None:
        self._results.append(ImportResult(ModuleImport(case.id), case, result))

    def take_results(self) -> list[ImportResult]:
        """For the suite that is about to run."""
        self.note_script_imported()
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
    except (Exception, SystemExit):
        return None
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None
