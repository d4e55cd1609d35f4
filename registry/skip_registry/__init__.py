"""A registry of known test failures, per device and backend. It needs neither pytest nor torch.

The names in `__all__` are the public API, which docs/api.md describes. Each is imported when it is first used, as every
pytest run imports this package. Everything else may change in any release.

PYTEST_DONT_REWRITE: under `skipper exec` this package is imported before pytest starts, which would then warn.
"""
