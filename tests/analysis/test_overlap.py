"""The index of overlaps, against comparing every pair."""

from itertools import product

from skip_registry.analysis.overlap import OverlapIndex, may_overlap
from skip_registry.model.selector import Selector

PATHS = ["", "a.py::", "d/b.py::", "d/*.py::"]
CLASSES = ["", "TestA::", "TestACUDA::", "TestAPRIVATEUSE1::", "TestB::", "Test*::"]
FUNCTIONS = ["test_x", "test_x_cuda", "test_xy", "test_*", "test_x[1]", "test_x[2]", "test_x[*]", "TestA"]


def test_the_index_finds_exactly_the_selectors_that_may_overlap():
    texts = ["a.py", "d/", "**/b.py", *map("".join, product(PATHS, CLASSES, FUNCTIONS))]
    selectors = [Selector.parse(text) for text in texts]
    index = OverlapIndex(selectors)
    for selector in selectors:
        assert set(index.overlapping(selector)) == {other for other in selectors if may_overlap(selector, other)}
