"""The pytest plugin of Skipper, and the `skipper` command."""

from pytest_skipper.compat.assert_rewriting import decline_rewriting

decline_rewriting(__name__, "skip_registry")
