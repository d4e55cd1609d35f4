"""A case is one test that can fail through any of several bugs. Each bug's name is its label."""

import pytest


def bugs(*names):
    return pytest.mark.parametrize("bug", names, ids="bug={}".format)


def torch_bugs(*names):
    """For a method of one of torch's test classes."""
    from torch.testing._internal.common_utils import parametrize

    return parametrize("bug", names, name_fn="bug={}".format)
