"""The pytest plugin of Skipper, and the `skipper` command.

PYTEST_DONT_REWRITE: under `skipper exec` this package is imported before pytest starts, which would then warn.
"""

from typing import TYPE_CHECKING

from pytest_skipper.compat.assert_rewriting import decline_rewriting

if TYPE_CHECKING:
    from pytest_skipper.probes.usage import BackendUsage

__all__ = ["BackendUsage"]

decline_rewriting(__name__, "skip_registry")


def __getattr__(name: str) -> object:
    """The type that a hook is handed is imported on first use, as every pytest run imports this package."""
    if name != "BackendUsage":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pytest_skipper.probes.usage import BackendUsage

    return BackendUsage
