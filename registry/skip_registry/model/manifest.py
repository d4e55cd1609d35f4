"""What a registry's manifest says: where the tests are, the project's facts and targets, and its policy."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Policy(NamedTuple):
    require: Sequence[str]
    max_skips: int | None
    forbid_decorators: bool
    fallback: str
    accept_partial: Sequence[str]
    strict_passes: int
    skip_passes: int
    flaky_passes: int
    min_examples: int


class Manifest(NamedTuple):
    root: str
    package: str | None
    #: Each declared fact's values; none means that it takes any.
    axes: dict[str, list[str]]
    #: Where in a test's parameters a declared fact is found.
    axis_params: dict[str, str]
    targets: dict[str, dict[str, str]]
    decorators: dict[str, dict[str, Any]]
    policy: Policy
