"""A regular expression means what it means to Python's `re`."""

import random
import re
import warnings

import pytest

from skip_registry.model.pattern import check_regex, search

PARTS = [
    *"ae1,{}[]^-:|*+?.() ",
    "{e}",
    "{e<=1}",
    "{1,2}",
    "{,2}",
    "{2}",
    "[:digit:]",
    r"\{",
    r"\[",
    r"\]",
    r"\d",
    "\\\\",
]


@pytest.mark.parametrize("seed", range(10))
def test_a_search_agrees_with_re(seed):
    rng = random.Random(seed)
    compared = 0
    for _ in range(400):
        expression = "".join(rng.choices(PARTS, k=rng.randint(1, 6)))
        try:
            check_regex(expression)
        except ValueError:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            compiled = re.compile(expression)
        for text in (expression, "".join(rng.choices(PARTS, k=4)), "a1", "ee]", "d]"):
            assert search(expression, text) == bool(compiled.search(text)), (expression, text)
            compared += 1
    assert compared > 500


def test_a_message_that_lost_its_f_prefix_hides_no_other_failure(project):
    project.write("test_a.py", 'def test_a(): raise RuntimeError("launch failed: out of memory")')
    project.registry("- {tests: test_a, match: 'launch failed: {e}', reason: R.}")
    assert project.pytest(expect=1).tally == "1 failed"
