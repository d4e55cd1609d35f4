"""Hides a probe's code from Dynamo, which would otherwise try to compile it along with the test's."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pytest_skipper.compat import moved
from pytest_skipper.compat.importing import when_imported

Returned = TypeVar("Returned")


def untraced(function: Callable[[Any], Returned]) -> Callable[[Any], Returned]:
    """Wrap a function of one argument, so that Dynamo sees neither it nor what it calls.

    `torch.compiler.disable` does the same, but it imports Dynamo, which takes a second.
    """
    set_eval_frame = moved.find("torch._C._dynamo.eval_frame.set_eval_frame")

    def run_untraced(argument: Any) -> Returned:
        prior = set_eval_frame(None)
        try:
            return function(argument)
        finally:
            set_eval_frame(prior)

    def skip_wrapper(_dynamo: Any) -> None:
        # If this name has moved, compat/dynamo.py says so. Dynamo then looks at the wrapper and passes it over.
        with suppress(moved.Moved):
            moved.find("torch._dynamo.eval_frame.skip_code")(run_untraced.__code__)

    when_imported("torch._dynamo", skip_wrapper)
    return run_untraced
