"""Selectors: the text that names tests in an entry, and the one definition of what each matches."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from skip_registry.model.names import CLASSIC_DTYPES, DEVICES
from skip_registry.model.pattern import glob, is_wild, literal, search
from skip_registry.model.test_id import TestId, split_params

#: Whose rules a selector's names follow: pytest's, those of torch's disabled-test list, or those of `pytest -k`.
Naming = Literal["pytest", "pytorch", "keyword"]
SelectorKey = tuple[str | None, tuple[str, ...], str | None, str | None]

MAX_LENGTH = 10_000
_PATH_ENDINGS = (".py", ".pyi", ".pyx", ".txt", ".rst", ".md", ".ipynb", ".yaml", ".yml", ".json", ".toml", "\\")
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
        if not _is_path(head):
            path, rest = None, text
        elif separator:
            path = _clean_path(head, holds_names=True)
        elif regex is None:
            return cls(text, _clean_path(head, holds_names=False), (), None)
        else:
            raise ValueError(f"params_regex needs a test, and {text!r} is a path.\nAdd ::test_name or ::*.")

        rest, params = split_params(rest)
        names = tuple(rest.split("::"))
        if "[" in rest and rest.rfind("[") > rest.rfind("]"):
            raise ValueError(f"{text!r} has no closing bracket.\nIf the id holds ' #' or ', ', quote this selector.")
        if "" in names or text != text.strip():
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
        path = self.path or ""
        # The path can have a wildcard that the text lacks, as a folder before :: stands for any file in it.
        if "*" not in self.text and "*" not in path:
            return False
        return any(map(is_wild, (path, *self.names, self.params or "")))

    @property
    def key(self) -> SelectorKey:
        """Equal for two spellings of one selector."""
        return self[1:]

    @property
    def names_cases(self) -> bool:
        """Whether it picks among a test's parameters."""
        return self.params is not None or self.regex is not None

    def matches(self, test: TestId, naming: Naming = "pytest") -> bool:
        if not self.may_be_in(test.path):
            return False
        if not self.names:
            return True
        if naming == "keyword":
            return self._matches_as_keyword(test)
        if naming == "pytorch" and len(self.names) == 2 and not self.names_cases:
            return self._matches_as_pytorch(test)
        if not self.names_cases:
            return self._matches_names(test, all_of_them=False)
        return test.params is not None and self._matches_case(test, test.params)

    def may_be_in(self, path: str) -> bool:
        """Whether this selector reaches into the file."""
        if self.path is None or self.path == path:
            return True
        if "*" not in self.path:
            is_folder_above = not self.path or path.startswith(self.path + "/")
            return is_folder_above and not self.names
        parts = path.split("/")
        depths = _depths_reached(self.path, parts)
        # Names belong to a file. Without them the selector may stop at a folder.
        return len(parts) in depths if self.names else bool(depths)

    def _matches_case(self, test: TestId, params: str) -> bool:
        if self.params is not None and not glob(self.params, params):
            return False
        if not self._matches_names(test, all_of_them=True):
            return False
        return self.regex is None or search(self.regex, params)

    def _matches_names(self, test: TestId, *, all_of_them: bool) -> bool:
        """Unless it must match `all_of_them`, the selector may stop at a class above the test."""
        if self.names == test.names and "*" not in self.text:
            return True
        # Without a path, the selector may begin at any of the test's names.
        starts = range(len(test.names)) if self.path is None else (0,)
        for names in test.spellings():
            for start in starts:
                left = _names_left(self.names, names[start:])
                if left == 0 or (left is not None and not all_of_them):
                    return True
        return False

    def _matches_as_keyword(self, test: TestId) -> bool:
        """`pytest -k` looks for its word in the name of the file, of each class and of the case, in any letter case."""
        wanted = f"*{TestId('', self.names, self.params)}*".lower()
        file = test.path.rpartition("/")[2]
        return any(glob(wanted, name.lower()) for name in (file, *test.names[:-1], test.case_name))

    def _matches_as_pytorch(self, test: TestId) -> bool:
        if len(test.names) < 2:
            return False
        wanted_class, wanted_method = self.names
        if not any(glob(wanted_method, method) for method in pytorch_methods(test.case_name)):
            return False
        # torch takes a class's name to be what follows the last dot, and compares only its start.
        start = _after_last_dot(wanted_class) + "*"
        return any(glob(start, _after_last_dot(name)) for name in (test.names[-2], *test.origin[1:]))


def pytorch_methods(method: str) -> list[str]:
    """The names that PyTorch's disabled-test list knows a method by: itself, and without `_device_dtype`."""
    without_dtype, _, dtype = method.rpartition("_")
    if dtype not in CLASSIC_DTYPES:
        return [method]
    without_device, _, device = without_dtype.rpartition("_")
    return [method, without_device if device in _DROPPED_DEVICES else without_dtype]


def _after_last_dot(name: str) -> str:
    return name.rpartition(".")[2]


def _depths_reached(pattern: str, parts: list[str]) -> set[int]:
    """Each number of a path's leading parts that the whole pattern can match."""
    depths = {0}
    for step in pattern.split("/"):
        if step == "**":
            depths = set(range(min(depths), len(parts) + 1))
        else:
            depths = {depth + 1 for depth in depths if depth < len(parts) and glob(step, parts[depth])}
        if not depths:
            break
    return depths


def _names_left(patterns: Sequence[str], names: Sequence[str]) -> int | None:
    """How many names remain once every pattern has matched one in turn, or None on a mismatch."""
    used = 0
    for position, name in enumerate(names):
        if used == len(patterns):
            return len(names) - position
        # A name that torch generated may hold "::", and was then parsed as several patterns.
        width = name.count("::") + 1
        if width > 1 and glob("::".join(patterns[used : used + width]), name):
            used = min(used + width, len(patterns))
        elif glob(patterns[used], name):
            used += 1
        else:
            return None
    return 0 if used == len(patterns) else None


def _is_path(head: str) -> bool:
    """Whether what comes before a selector's first :: is a path, and not a class or a test."""
    before_params = head.partition("[")[0]
    return "/" in before_params or head.endswith(_PATH_ENDINGS) or head == "**"


@lru_cache(maxsize=4096)
def _clean_path(text: str, *, holds_names: bool) -> str:
    """The path in its one spelling: with forward slashes, without `.`, and with each `**` a part of its own."""
    text = _with_forward_slashes(text)
    if text.startswith("/") or text[1:3] == ":/":
        raise ValueError(f"{text!r} is an absolute path.\nWrite it relative to the registry's root.")
    if holds_names and text.endswith("/"):
        text += "**"
    parts: list[str] = []
    for part in text.split("/"):
        if part == "**":
            parts.append(part)
        elif part.startswith("**"):
            parts += ["**", part[1:]]
        elif part.endswith("**"):
            parts += [part[:-1], "**"]
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)


def _with_forward_slashes(text: str) -> str:
    forward = re.sub(r"\\(?!\*)", "/", text)
    if forward != text and "\\*" in text:
        raise ValueError(f"in {text!r}, \\* could be a star or a folder and a wildcard.\nWrite folders with /.")
    return forward
