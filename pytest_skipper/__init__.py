"""The pytest plugin of Skipper, and the `skipper` command.

PYTEST_DONT_REWRITE: under `skipper exec` this package is imported before pytest starts, which would then warn.
"""

from pytest_skipper.compat.assert_rewriting import decline_rewriting

decline_rewriting(__name__, "skip_registry")
