"""The few methods of `unittest` that `skipper exec` wraps, in a process that has imported it."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from pytest_skipper import probes
from pytest_skipper.compat import unittest_internals
from pytest_skipper.unittest import naming
from pytest_skipper.unittest.handover import Handover
from pytest_skipper.unittest.imports import Imports
from pytest_skipper.unittest.process import Process
from pytest_skipper.unittest.script import running_script
from pytest_skipper.unittest.suite_run import SuiteRun
from skip_registry.errors import SkipperError


def install() -> None:
    handover = Handover.from_environment()
    # A process that outlives the command is on its own.
    if handover and os.path.isdir(handover.scratch):
        # If torch is there, it may be what is importing unittest. The probes then wait until it is whole.
        if "torch" not in sys.modules:
            probes.install()
        _Patches(handover).apply()


class _Patches:
    """`_active` is the outermost run. A suite that a test runs by itself is that test's business, and is left alone."""

    def __init__(self, handover: Handover) -> None:
        self._handover = handover
        self._process = Process(handover)
        self._imports = Imports(self._process)
        self._active: SuiteRun | None = None

    def apply(self) -> None:
        _wrap(unittest.TestSuite, "run", self._run_suite)
        _wrap(unittest.TestCase, "__call__", self._call_test)
        _wrap(unittest.TestLoader, "loadTestsFromModule", self._load_module)
        _wrap(unittest.TestLoader, "loadTestsFromName", self._load_name)
        _wrap(unittest.TestLoader, unittest_internals.DISCOVERY_STEP, self._discover_file)
        if script := running_script():
            with _errors_as_exit():
                self._imports.watch_script(script)

    def _may_start(self, result: object) -> bool:
        """In a pytest run, such as torch's `--use-pytest` starts, the plugin applies the registry."""
        is_unittests_own = isinstance(result, unittest.TestResult)
        return is_unittests_own and self._is_outermost

    @property
    def _is_outermost(self) -> bool:
        return self._active is None and "pytest_skipper.plugin" not in sys.modules

    def _run(self, suite: object, result: unittest.TestResult, run_suite: Callable[[], object]) -> None:
        if self._process.pid != os.getpid():  # A launcher has forked a worker.
            self._process = Process(self._handover)
        probes.install()
        with _errors_as_exit():
            self._active = SuiteRun(self._process, self._imports, suite, result)
            try:
                self._active.run(run_suite)
            finally:
                self._active = None

    def _run_suite(self, run: Any, suite: unittest.TestSuite, result: Any, debug: bool = False) -> Any:
        if debug or not self._may_start(result):
            return run(suite, result, debug)
        self._run(suite, result, partial(run, suite, result))
        return result

    def _call_test(self, call: Any, test: unittest.TestCase, result: Any = None, **options: Any) -> Any:
        active = self._active
        if self._may_start(result):  # The runner was given one test, and no suite.
            self._run(test, result, partial(test, result, **options))
        elif active and result is active.result and not active.is_in_a_test:
            active.run_test(test, partial(call, test, result, **options))
        else:
            return call(test, result, **options)
        return result

    def _load_module(self, load: Any, loader: Any, module: ModuleType, *arguments: Any, **options: Any) -> Any:
        if module is sys.modules.get("__main__"):
            self._imports.note_script_imported()
        suite = load(loader, module, *arguments, **options)
        naming.note_module(suite, module)
        return suite

    def _load_name(self, load: Any, loader: Any, name: str, module: ModuleType | None = None) -> Any:
        with self._importing(None if module else name) as may_load:
            suite = load(loader, name, module) if may_load else loader.suiteClass()
        if found_in := naming.module_in(name, module):
            naming.note_module(suite, found_in)
        return suite

    def _discover_file(self, discover: Any, loader: Any, path: str, pattern: str, *arguments: Any) -> Any:
        with self._importing(unittest_internals.discovered_module(loader, path, pattern)) as may_load:
            return discover(loader, path, pattern, *arguments) if may_load else unittest_internals.NOTHING_DISCOVERED

    @contextmanager
    def _importing(self, name: str | None) -> Iterator[bool]:
        """Gives whether the loader may go on to the module with this name, if there is one to import."""
        if name is None or not self._is_outermost:
            yield True
            return
        with _errors_as_exit(), self._imports.ahead_of_loader(name) as may_load:
            yield may_load


def _wrap(cls: type, name: str, wrapper: Callable[..., Any]) -> None:
    """Calls of the method go to the wrapper, which gets the original first."""
    original = getattr(cls, name)

    def method(*arguments: Any, **options: Any) -> Any:
        return wrapper(original, *arguments, **options)

    setattr(cls, name, method)


@contextmanager
def _errors_as_exit() -> Iterator[None]:
    try:
        yield
    except SkipperError as error:
        raise SystemExit(f"Skipper can't apply its registry.\n{error}") from None
