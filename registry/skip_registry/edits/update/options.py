"""What a person can allow `update` to do, beyond shrinking the registry."""

from typing import NamedTuple


class Options(NamedTuple):
    #: List the failures that have no entry.
    add: bool = False
    #: Move a test that fails in another way to the entry of its new cause.
    accept_changed: bool = False
    #: Replace or remove the selectors that match nothing.
    prune: bool = False
    #: Waive the rules on commits and on health.
    trust: bool = False
