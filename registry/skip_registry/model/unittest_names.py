"""Reads the ways in which unittest and torch print a test's name."""

import re

_CLASS = r"(?P<cls>_*[A-Z]\w*)"
_METHOD = r"(?P<method>test[^\s]*)"
_MODULES = r"(?:[\w/]+\.)*?"
_SPELLINGS = (
    # unittest's own, and the keys of torch's list: test_add (__main__.TestNN), since Python 3.11 with .test_add too.
    rf"{_METHOD} +\({_MODULES}{_CLASS}(?:\.(?P=method))?\)",
    # What `python -m unittest` takes, and the command that torch prints: python test/test_nn.py TestNN.test_add.
    rf"(?:(?:.* )?python[\d.]* +)?(?:(?P<path>\S+\.py) +)?{_MODULES}{_CLASS}\.{_METHOD}",
)


def as_node_id(text: str) -> str:
    """`TestNN::test_add` for such a name, with its file if it gives one. Any other text comes back as it is."""
    for spelling in _SPELLINGS:
        name = re.fullmatch(spelling, text)
        if name and "::" not in text[: name.start("method")] and not text.endswith(".py"):
            parts = (name.groupdict().get("path"), name["cls"], name["method"])
            return "::".join(filter(None, parts))
    return text
