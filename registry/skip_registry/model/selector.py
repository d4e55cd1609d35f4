"""Selectors: the text that names tests in an entry, and the one definition of what each matches."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from skip_registry.model.names import CLASSIC_DTYPES, DEVICES
from skip_registry.model.pattern import glob, is_wild, literal, pieces, search
from skip_registry.model.test_id import TestId, split_params

#: Whose rules a selector's names follow: pytest's, those of torch's disabled-test list, or those of `pytest -k`.
Naming = Literal["pytest", "pytorch", "keyword"]
SelectorKey = tuple[str | None, tuple[str, ...], str | None, str | None]

MAX_LENGTH = 10_000
_FILE_SUFFIXES = (".py", ".pyi", ".pyx", ".txt", ".rst", ".md", ".ipynb", ".yaml", ".yml", ".json", ".toml")
#: torch drops a device's name only if `get_device_type_test_bases` has it: CPU, CUDA and out-of-tree devices.
_DROPPED_DEVICES = DEVICES - {"meta", "mps", "xpu", "hpu", "xla", "lazy"}


class Selector(NamedTuple):
    """A parsed selector. `path`, `names` and `params` are wildcard patterns, and no path means any file."""

    text: str
    path: str | None
    names: tuple[str, ...]
    params: str | None
    regex: str | None = None

    def __str__(self) -> str:
        return self.text if self.regex is None else f"{self.text}[/{self.regex}/]"

    @classmethod
    def parse(cls, text: str, regex: str | None = None) -> "Selector":
        """Raises ValueError, with the remedy in its message."""
        if len(text) > MAX_LENGTH:
            raise ValueError(f"a selector may have at most {MAX_LENGTH:,} characters.\nShorten it with *.")
        head, separator, rest = text.partition("::")
        if _is_path(head):
            path: str | None = _clean_path(head, holds_names=bool(separator))
            if not separator:
                if regex is not None:
                    raise ValueError(f"params_regex needs a test, and {text!r} is a path.\nAdd ::test_name or ::*.")
                return cls(text, path, (), None)
        else:
            path, rest = None, text
        rest, params = split_params(rest)
        names = tuple(rest.split("::"))
        if "[" in rest and rest.rfind("[") > rest.rfind("]"):
            raise ValueError(f"{text!r} has no closing bracket.\nIf the id holds ' #' or ', ', quote this selector.")
        if "" in names or (text[-1].isspace() or text[0].isspace()):
            raise ValueError(f"{text!r} has an empty name or a stray space.\nWrite it as path::Class::test[params].")
        if params is not None and regex is not None:
            raise ValueError(f"{text!r} has parameters and a params_regex.\nKeep one of the two.")
        return cls(text, path, names, params, regex)

    @classmethod
    def of(cls, test: TestId) -> "Selector":
        """The selector that names just this test."""
        text = literal(str(test))
        return cls.parse(text if not test.path or _is_path(test.path) else f"./{text}")

    @property
    def is_wild(self) -> bool:
        may_be = "*" in self.text or "*" in (self.path or "")  # A folder before :: stands for any file in it.
        return may_be and any(map(is_wild, (self.path or "", *self.names, self.params or "")))

    @property
    def key(self) -> SelectorKey:
        """Equal for two spellings of one selector."""
        return self[1:]

    def matches(self, test: TestId, naming: str = "pytest") -> bool:
        if not self.may_be_in(test.path):
            return False
        if not self.names:
            return True
        if naming == "keyword":
            words = (test.path.rpartition("/")[2], *test.names[:-1], str(TestId("", test.names[-1:], test.params)))
            return any(glob(f"*{TestId('', self.names, self.params)}*".lower(), word.lower()) for word in words)
        if naming == "pytorch" and len(self.names) == 2 and self.params is None and self.regex is None:
            return _matches_as_pytorch(self.names, test)
        names_a_case = self.params is not None or self.regex is not None
        if names_a_case and (test.params is None or not (self.params is None or glob(self.params, test.params))):
            return False
        if self.names == test.names and "*" not in self.text:
            return self.regex is None or search(self.regex, test.params or "")
        starts = range(len(test.names)) if self.path is None else (0,)
        for names in test.spellings():
            for start in starts:
                left = _names_left(self.names, names[start:])
                if left == 0 or (left is not None and not names_a_case):
                    return self.regex is None or search(self.regex, test.params or "")
        return False

    def may_be_in(self, path: str) -> bool:
        """Whether this selector reaches into the file."""
        if self.path is None or self.path == path:
            return True
        if "*" not in self.path:
            return not self.names and (not self.path or path.startswith(self.path + "/"))
        folders = path.split("/")
        depths = {0}
        for part in self.path.split("/"):
            if part == "**":
                depths = set(range(min(depths), len(folders) + 1))
            elif not (depths := {d + 1 for d in depths if d < len(folders) and glob(part, folders[d])}):
                return False
        return len(folders) in depths or not self.names


def pytorch_methods(method: str) -> list[str]:
    """The names that PyTorch's disabled-test list knows a method by: itself, and without `_device_dtype`."""
    rest, _, dtype = method.rpartition("_")
    if dtype not in CLASSIC_DTYPES:
        return [method]
    shorter, _, device = rest.rpartition("_")
    return [method, shorter if device in _DROPPED_DEVICES else rest]


def _matches_as_pytorch(wanted: tuple[str, ...], test: TestId) -> bool:
    if len(test.names) < 2:
        return False
    method = test.names[-1] if test.params is None else f"{test.names[-1]}[{test.params}]"
    # torch takes a class's name to be what follows the last dot, and compares only its start.
    start = wanted[0].rpartition(".")[2] + "*"
    return any(glob(wanted[1], name) for name in pytorch_methods(method)) and any(
        glob(start, cls.rpartition(".")[2]) for cls in (test.names[-2], *test.origin[1:])
    )


def _names_left(patterns: Sequence[str], names: Sequence[str]) -> int | None:
    """How many names remain once every pattern has matched one in turn, or None on a mismatch."""
    used = 0
    for position, name in enumerate(names):
        if used == len(patterns):
            return len(names) - position
        width = name.count("::") + 1
        if width > 1 and glob("::".join(patterns[used : used + width]), name):
            used = min(used + width, len(patterns))
        elif glob(patterns[used], name):
            used += 1
        else:
            return None
    return 0 if used == len(patterns) else None


def _is_path(head: str) -> bool:
    return "/" in head.partition("[")[0] or head.endswith((*_FILE_SUFFIXES, "\\")) or head == "**"


@lru_cache(maxsize=4096)
def _clean_path(text: str, *, holds_names: bool) -> str:
    if "\\" in text:
        if "\\*" in text and re.search(r"\\(?!\*)", text):
            raise ValueError(f"in {text!r}, \\* could be a star or a folder and a wildcard.\nWrite folders with /.")
        text = re.sub(r"\\(?!\*)", "/", text)
    if text.startswith("/") or text[1:3] == ":/":
        raise ValueError(f"{text!r} is an absolute path.\nWrite it relative to the registry's root.")
    if holds_names and text.endswith("/"):
        text += "**"
    parts: list[str] = []
    for part in text.split("/"):
        if part != "**" and "**" in part and pieces(part)[:2] == ["", ""]:
            parts += ["**", part[1:]]
        elif part.endswith("**") and part != "**":
            parts += [part[:-1], "**"]
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)
