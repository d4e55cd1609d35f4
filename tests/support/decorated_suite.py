"""A module with one of each kind of decorator."""

SUITE = '''\
"""A module."""
import os
import sys
import unittest
from unittest import expectedFailure as known, skipIf

import pytest as pt

HAS_GPU = False


class TestOld(unittest.TestCase):
    # About this test.
    @unittest.skip("skip now")
    def test_skipped(self):
        assert False

    @known
    def test_expected(self):
        assert False

    @skipIf(sys.platform == "win32" or sys.version_info >= (3, 10), "New Python, see https://example.org/1")
    def test_conditional(self):
        assert False

    @unittest.skipIf(not HAS_GPU, "needs a GPU")
    def test_requirement(self):
        assert False

    @unittest.skipUnless(os.getenv("MODE") == "full", "Too slow")
    def test_unless(self):
        pass


@pt.mark.skip(reason="The whole class crashes.")
class TestGone:
    def test_a(self):
        assert False


@pt.mark.xfail(raises=KeyError, strict=True)
def test_signed():
    raise KeyError


@pt.mark.parametrize("n", [1, pt.param(2, marks=pt.mark.xfail(reason="Two.")), pt.param(3, marks=[pt.mark.skip])])
def test_cases(n):
    assert n == 1
'''
