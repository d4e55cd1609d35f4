"""The fix that scripts/demo applies, as a conftest.py: a meta kernel for geqrf."""

import torch

library = torch.library.Library("aten", "IMPL", "Meta")


def geqrf(matrices):
    *batch, rows, columns = matrices.shape
    return matrices.new_empty(*batch, columns, rows).mT, matrices.new_empty(*batch, min(rows, columns))


library.impl("geqrf", geqrf)
