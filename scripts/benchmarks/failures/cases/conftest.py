import os
import random

import numpy as np
import pytest
import torch


@pytest.fixture(autouse=True)
def seeded(request):
    """Each run has other inputs."""
    random.seed(os.environ["SEED"] + request.node.name)
    np.random.seed(random.randrange(2**32))
    torch.manual_seed(random.randrange(2**32))
