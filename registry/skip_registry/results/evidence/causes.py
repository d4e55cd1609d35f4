"""Tells whether two attempts went wrong in the same way."""

from collections.abc import Hashable

from skip_registry.model.result import Result
from skip_registry.signatures.causes import cause_of


def causes_of(result: Result) -> set[Hashable]:
    """A key for each way in which the attempt failed. A death leaves no error to tell it from another."""
    if result.outcome != "failed":
        return {result.outcome}
    return {cause_of(failure) for failure in result.failures}
