"""Reads the tests that torch.testing generates, without importing torch.

`instantiate_device_type_tests` makes a class `Template + DEVICE` whose last base is the template. Each test is a
function `instantiated_test` that wraps the template's method and has its parameters as a default argument.
"""

import builtins
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from skip_registry.errors import SkipperError

UNEXPECTED_SUCCESS = "expected test to fail, but it passed"
_REPRO = "\n\nTo execute this test, run the following from the base repo dir"


class Generated(NamedTuple):
    origin: tuple[str, ...]
    device: str | None
    params: dict[str, Any]


def _layers(function: Any) -> Iterator[Any]:
    for _ in range(100):
        if hasattr(function, "__code__"):
            yield function
        if (function := getattr(function, "__wrapped__", None)) is None:
            return


def generated(cls: type, name: str) -> Generated | None:
    """Where a method came from, if torch generated it or its class."""
    if "torch.testing._internal.common_utils" not in sys.modules:
        return None
    device, classes = _device_and_classes(cls)
    method: Any = getattr(cls, name, None)
    for layer in _layers(method):
        if layer.__code__.co_name == "instantiated_test" and layer.__defaults__:
            return Generated((layer.__name__, *classes), device, layer.__defaults__[-1])
    if device is None:
        return None
    made_by = getattr(method, "__globals__", {}).get("__name__")
    if classes and name in vars(cls) and made_by == "torch.testing._internal.common_device_type":
        raise SkipperError(
            f"can't read the parameters of {cls.__name__}.{name}: this torch builds device-generic tests in a way "
            "that Skipper doesn't know. Upgrade pytest-skip-registry."
        )
    return Generated((name, *classes), device, {})


@cache
def _device_and_classes(cls: type) -> tuple[str | None, tuple[str, ...]]:
    bases = {base.__name__ for base in cls.__mro__}
    if "DeviceTypeTestBase" not in bases:
        return None, ()
    device = str(getattr(cls, "device_type", ""))
    if not device or device == "generic_device_type":
        return None, ()
    suffixes = [device.upper()]
    if "PrivateUse1TestBase" in bases or device == "privateuse1":
        # torch names the class for the device only after some setUpClass has run, so one file can have both forms.
        device = sys.modules["torch"]._C._get_privateuse1_backend_name()
        suffixes = ["PRIVATEUSE1", device.upper()]
    template = cls.__bases__[-1].__name__
    names = [template + suffix for suffix in suffixes]
    if cls.__name__ not in names:
        return device, ()
    return device, (template, *(name for name in names if name != cls.__name__))


def expects_failure(cls: type, name: str, device: str | None, dtype: Any) -> bool:
    """Whether `@expectedFailureCPU` or one of its kin turns this test's outcome around."""
    for layer in _layers(getattr(cls, name, None)):
        if layer.__code__.co_name == "efail_fn" and "self" in layer.__code__.co_freevars:
            decorator = layer.__closure__[layer.__code__.co_freevars.index("self")].cell_contents
            if decorator.device_type in (None, device) and getattr(decorator, "dtype", None) in (None, dtype):
                return True
    return False


def original(error: BaseException) -> BaseException:
    """The exception that the test raised, from under those that `@ops` and ExecuTorch's runner raise in its place."""
    while error.__cause__ and (
        hasattr(error, "_tracked_input") or (type(error) is RuntimeError and error.args == ("Test failure.",))
    ):
        error = error.__cause__
    return error


def without_repro(message: str) -> str:
    return message.partition(_REPRO)[0]


def child_errors(message: str) -> tuple[list[str], str] | None:
    """The exceptions' names and messages in the text by which MultiProcessTestCase reports its children's errors."""
    before, *children = re.split(r"(?m)^Process \d+ exited with error code \d+ and exception:\n", message)
    if before or not children:
        return None
    names, messages = [], []
    for child in children:
        last_traceback = without_repro(child.rpartition("Traceback (most recent call last):\n")[2])
        if found := re.search(r"(?ms)^([A-Za-z_][\w.]*)(?::.*|$)", last_traceback):
            name = found[1].rpartition(".")[2]
            names += [base.__name__ for base in getattr(getattr(builtins, name, None), "__mro__", ())[:-1]] or [name]
            messages.append(found[0].strip())
    return names, "\n".join(dict.fromkeys(messages))


def is_child_timeout(message: str) -> bool:
    return re.match(r"Process \d+ terminated or timed out after", message) is not None


class RankCrashed(Exception):
    """A process of a MultiProcessTestCase died."""


def watch_ranks(case: Any) -> None:
    """Have a MultiProcessTestCase check how every rank ended. By itself it looks only at the first."""
    check = type(case)._check_return_codes

    def check_every_rank(*args: Any) -> None:
        function = args[0] if len(args) > 1 else None
        # These two hold the tests that kill a rank on purpose.
        exempt = [*getattr(case, "skip_return_code_checks", ()), *getattr(case, "special_return_code_checks", ())]
        codes = [process.exitcode for process in case.processes]
        # When one rank raises, torch terminates the rest; when time runs out, it terminates them all.
        terminated = -15 if case.TEST_ERROR_EXIT_CODE in codes or None in codes else None
        distributed = sys.modules["torch.testing._internal.common_distributed"]
        ordinary = {0, None, terminated, case.TEST_ERROR_EXIT_CODE}
        ordinary |= {skip.exit_code for skip in distributed.TEST_SKIPS.values()}
        for rank, code in enumerate(codes):
            if code not in ordinary and function not in exempt:
                raise RankCrashed(f"rank {rank} died with exit code {code}")
        check(case, *args)

    case._check_return_codes = check_every_rank
