"""Keeps pytest from rewriting the asserts in Skipper's own modules. It doesn't import pytest."""

import sys


def decline_rewriting(*packages: str) -> None:
    """pytest rewrites every package of a plugin, and has no public way to decline.

    Where the result can't be cached, as in a read-only image, that would add 70 ms to each run.
    """
    for finder in sys.meta_path:
        getattr(finder, "_must_rewrite", set()).difference_update(packages)
