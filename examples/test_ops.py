"""A device-generic suite over torch's OpInfo database: two devices and two backends in one process."""

import torch
from comparing import check_op
from torch.testing._internal import common_device_type
from torch.testing._internal.common_device_type import DeviceTypeTestBase, instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase, parametrize

NAMES = "add cov geqrf histogram linalg.lstsq masked_select matmul nonzero softmax sort unique".split()


class MetaTestBase(DeviceTypeTestBase):
    """torch has no test base for the meta device, so the suite adds one as an out-of-tree backend would."""

    device_type = "meta"


common_device_type.device_type_test_bases.append(MetaTestBase)


class TestOps(TestCase):
    @ops([op for op in op_db if op.full_name in NAMES], allowed_dtypes=(torch.float32, torch.bfloat16))
    @parametrize("backend", ["eager", "aot_eager"])
    def test_op(self, device, dtype, op, backend):
        check_op(self, op, device, dtype, backend, fullgraph=True)


instantiate_device_type_tests(TestOps, globals(), only_for=("cpu", "meta"))
