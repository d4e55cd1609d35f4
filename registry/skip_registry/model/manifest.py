"""What a registry's manifest says: where the tests are, the project's facts and targets, and its policy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple


class Policy(NamedTuple):
    """The project's rules for entries, fallback and evidence. The docs of the format explain each."""

    require: Sequence[str]
    max_skips: int | None
    forbid_decorators: bool
    fallback: Literal["report", "fail"]
    accept_partial: Sequence[str]
    strict_passes: int
    skip_passes: int
    flaky_passes: int
    min_examples: int
    sample: int


class Manifest(NamedTuple):
    #: The folder that selectors' paths start from, relative to the registry's. `package` takes its place.
    root: str
    package: str | None
    #: Each declared fact's values; none means that it takes any.
    axes: dict[str, list[str]]
    #: Where in a test's parameters a declared fact is found.
    axis_params: dict[str, str]
    #: The facts of each declared target.
    targets: dict[str, dict[str, str]]
    #: The `action`, `when` and `unless` that each of the project's own decorators stands for.
    decorators: dict[str, dict[str, Any]]
    policy: Policy
