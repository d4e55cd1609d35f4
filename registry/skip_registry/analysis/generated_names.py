"""Reads what the name of a test that torch generated gives away."""

import re

from skip_registry.model.names import DEVICES, DTYPES
from skip_registry.model.test_id import TestId

_GENERATED_CLASS = re.compile(f"(.+?)({'|'.join(sorted(DEVICES)).upper()})")


def guess(test: TestId) -> tuple[TestId, dict[str, str]]:
    """The test with the origin and the facts that a name like TestNNCUDA::test_add_cuda_float32 gives away."""
    if len(test.names) < 2 or not (generated := _GENERATED_CLASS.fullmatch(test.names[-2])):
        return test, {}
    template, suffix = generated.groups()
    name = test.names[-1]
    stem, _, dtype = name.rpartition("_")
    function, _, device = (stem if dtype in DTYPES else name).rpartition("_")
    if device.upper() != suffix and (suffix != "PRIVATEUSE1" or device not in DEVICES):
        return test, {}
    classes = [template]
    if suffix == "PRIVATEUSE1" or device in ("npu", "mlu", "musa", "openreg"):
        classes += [template + "PRIVATEUSE1", template + device.upper()]
    facts = {"device": device} | ({"dtype": dtype} if dtype in DTYPES else {})
    return test._replace(origin=(function, *classes)), facts
