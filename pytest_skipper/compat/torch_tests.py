"""Reads the tests that torch.testing generates, without importing torch.

`instantiate_device_type_tests` makes a class `Template + DEVICE` whose last base is the template or, up to torch 2.7,
an empty stand-in for it. Each test is a function `instantiated_test` that wraps the template's method and has its
parameters as a default argument. Inductor's `copy_tests` puts a function `new_test` into a class that has a `device`.
"""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from skip_registry.errors import SkipperError
from skip_registry.model.fact import FactValue, each_value

#: How `expectedFailure` for a device, and the lists of expected failures under Dynamo and Inductor, report a pass.
_UNEXPECTED_SUCCESS = ("expected test to fail, but it passed", "Unexpected success, please remove `")
_MOST_DECORATORS = 100
DISTRIBUTED_MODULE = "torch.testing._internal.common_distributed"


class Generated(NamedTuple):
    """What torch made a test from."""

    #: The template's method, then the other names of the class.
    origin: tuple[str, ...]
    device: str | None
    params: dict[str, Any]


class _DeviceClass(NamedTuple):
    device: str
    #: The template's name, and the class's other name if it has two.
    other_names: tuple[str, ...] = ()


def generated(cls: type, name: str) -> Generated | None:
    """Where a method came from, if torch generated it or its class."""
    if "torch.testing._internal.common_utils" not in sys.modules:
        return None
    device_class = _device_class(cls)
    device = device_class.device if device_class else _device_of_copies(cls)
    classes = device_class.other_names if device_class else ()
    method = getattr(cls, name, None)
    if instantiated := _layer_named("instantiated_test", method):
        return Generated((instantiated.__name__, *classes), device, _parameters(instantiated))
    if device_class is None:
        return Generated((), device, {}) if device else None

    made_by = getattr(method, "__globals__", {}).get("__name__")
    if classes and name in vars(cls) and made_by == "torch.testing._internal.common_device_type":
        raise SkipperError(
            f"can't read the parameters of {cls.__name__}.{name}: this torch builds device-generic tests in a way "
            "that Skipper doesn't know. Upgrade pytest-skip-registry."
        )
    return Generated((name, *classes), device, {})


def _parameters(instantiated: Any) -> dict[str, Any]:
    params: dict[str, Any] = instantiated.__defaults__[-1]
    # `@dtypes` passes a tuple of several under this name.
    return params | {"dtype": params["dtypes"]} if "dtypes" in params else params


def _layers(function: Any) -> Iterator[Any]:
    """A function, and those that it wraps."""
    for _ in range(_MOST_DECORATORS):
        if hasattr(function, "__code__"):
            yield function
        function = getattr(function, "__wrapped__", None)
        if function is None:
            return


def _layer_named(name: str, function: Any) -> Any:
    """torch gives its wrappers the names of what they wrap, but their code keeps its own."""
    for layer in _layers(function):
        if layer.__code__.co_name == name and layer.__defaults__:
            return layer
    return None


@cache
def _device_class(cls: type) -> _DeviceClass | None:
    bases = {base.__name__ for base in cls.__mro__}
    device = getattr(cls, "device_type", None)
    if "DeviceTypeTestBase" not in bases or not isinstance(device, str) or device in ("", "generic_device_type"):
        return None
    suffixes = [device.upper()]
    if "PrivateUse1TestBase" in bases or device == "privateuse1":
        # torch names the class for the device only after some setUpClass has run, so one file can have both forms.
        device = sys.modules["torch"]._C._get_privateuse1_backend_name()
        suffixes = ["PRIVATEUSE1", device.upper()]
    last_base = cls.__bases__[-1].__name__
    for template in (last_base, last_base.removesuffix("_base")):
        names = [template + suffix for suffix in suffixes]
        if cls.__name__ in names:
            names.remove(cls.__name__)
            return _DeviceClass(device, (template, *names))
    return _DeviceClass(device)


@cache
def _device_of_copies(cls: type) -> str | None:
    """The device of a class that Inductor's `copy_tests` has filled. Any other class's `device` may mean anything."""
    device = getattr(cls, "device", None)
    if not isinstance(device, str):
        return None
    for base in cls.__mro__:
        for name, method in vars(base).items():
            if name.startswith("test_") and _layer_named("new_test", method):
                return device
    return None


def has_distributed_tests() -> bool:
    return DISTRIBUTED_MODULE in sys.modules


def swallows_failure(function: Any, device: FactValue | None, dtype: Any) -> bool:
    """Whether `@expectedFailureCPU` or one of its kin turns this test's outcome around."""
    for layer in _layers(function):
        code = layer.__code__
        if code.co_name == "efail_fn" and "self" in code.co_freevars:
            decorator = layer.__closure__[code.co_freevars.index("self")].cell_contents
            on_this_device = decorator.device_type in (None, *each_value(device))
            if on_this_device and getattr(decorator, "dtype", None) in (None, dtype):
                return True
    return False


def is_unexpected_success(error: BaseException) -> bool:
    """Whether torch raised this because a test that it expects to fail has passed."""
    if error.__cause__ is not None:
        from pytest_skipper.compat.torch_errors import original

        error = original(error)
    if type(error) not in (AssertionError, RuntimeError) or not error.args:
        return False
    message = error.args[0]
    return isinstance(message, str) and message.startswith(_UNEXPECTED_SUCCESS)
