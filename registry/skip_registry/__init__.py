"""A registry of known test failures, per device and backend. It needs neither pytest nor torch.

The names in `__all__` are the public API, which docs/api.md describes. Each is imported when it is first used, as every
pytest run imports this package. Everything else may change in any release.

PYTEST_DONT_REWRITE: under `skipper exec` this package is imported before pytest starts, which would then warn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skip_registry.api import decide, open_registry, read_results
    from skip_registry.decision import Decision
    from skip_registry.errors import InvalidInput, SkipperError
    from skip_registry.model.entry import Entry, Listing
    from skip_registry.model.failure import Failure
    from skip_registry.model.result import Fallback, Result
    from skip_registry.model.signature import Signature
    from skip_registry.model.test_id import TestId
    from skip_registry.results.run import Run
    from skip_registry.store.registry import Registry

#: The module that defines each public name.
_HOMES = {
    "decide": "api",
    "open_registry": "api",
    "read_results": "api",
    "Decision": "decision",
    "InvalidInput": "errors",
    "SkipperError": "errors",
    "Entry": "model.entry",
    "Listing": "model.entry",
    "Failure": "model.failure",
    "Fallback": "model.result",
    "Result": "model.result",
    "Signature": "model.signature",
    "TestId": "model.test_id",
    "Run": "results.run",
    "Registry": "store.registry",
}

__all__ = [
    "Decision",
    "Entry",
    "Failure",
    "Fallback",
    "InvalidInput",
    "Listing",
    "Registry",
    "Result",
    "Run",
    "Signature",
    "SkipperError",
    "TestId",
    "decide",
    "open_registry",
    "read_results",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
