"""Reads what the name of a test that torch generated gives away."""

import re
from functools import lru_cache

from skip_registry.model.names import DEVICES, DTYPES
from skip_registry.model.test_id import TestId

_GENERATED_CLASS = re.compile(f"(.+?)({'|'.join(sorted(DEVICES)).upper()})")
#: These register as torch's out-of-tree device, so their classes also go by the suffix PRIVATEUSE1.
OUT_OF_TREE = ("npu", "mlu", "musa", "openreg")


def guess(test: TestId) -> tuple[TestId, dict[str, str]]:
    """The test with the origin and the facts that a name like TestNNCUDA::test_add_cuda_float32 gives away."""
    generated = _as_generated_class(test.names[-2]) if len(test.names) > 1 else None
    if generated is None:
        return test, {}
    template, suffix = generated.groups()

    name = test.names[-1]
    without_dtype, _, dtype = name.rpartition("_")
    function, _, device = (without_dtype if dtype in DTYPES else name).rpartition("_")
    is_private = suffix == "PRIVATEUSE1" and device in DEVICES
    if device.upper() != suffix and not is_private:
        return test, {}

    classes = [template]
    if is_private or device in OUT_OF_TREE:
        classes += [template + "PRIVATEUSE1", template + device.upper()]
    facts = {"device": device}
    if dtype in DTYPES:
        facts["dtype"] = dtype
    return TestId(test.path, test.names, test.params, (function, *classes)), facts


@lru_cache(maxsize=1024)  # Thousands of tests share a class.
def _as_generated_class(name: str) -> re.Match[str] | None:
    return _GENERATED_CLASS.fullmatch(name)
