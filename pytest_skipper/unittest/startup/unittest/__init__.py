"""Found in place of the standard `unittest`. It loads that one under the same name, and then brings Skipper in.

Unlike a `sitecustomize`, it hides no file of the project's, and never runs in a process that doesn't import `unittest`.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any, NoReturn


def _load_the_real_one() -> Any:
    startup = os.path.dirname(os.path.dirname(__file__))
    # A command under two `skipper exec`s, from two installations, has two such folders.
    ending = os.path.join("pytest_skipper", "unittest", os.path.basename(startup))
    spec = PathFinder.find_spec("unittest", [folder for folder in sys.path if not folder.endswith(ending)])
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'unittest'", name="unittest")
    sys.modules["unittest"] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _refuse_to_run(*_arguments: object, **_options: object) -> NoReturn:
    """Without the registry, tests that are known to crash would run."""
    raise SystemExit(f"skipper exec: install pytest-skip-registry for {sys.executable}, which runs the tests.")


_unittest = _load_the_real_one()
try:
    from skip_registry.memory import without_gc

    with without_gc():  # Imports make many objects, and next to no garbage.
        from pytest_skipper.unittest.patches import install
except ModuleNotFoundError:
    _unittest.TestSuite.run = _refuse_to_run
else:
    install()
