"""Reads the tests' source without running it, to tell where a selector's tests could be."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from skip_registry.analysis.collection_rules import (
    CONFIG_FILES,
    PYTEST_DEFAULTS,
    UNKNOWN_RULES,
    CollectionRules,
    walk_python_files,
)
from skip_registry.model.pattern import pieces
from skip_registry.model.selector import Selector

_WORD = re.compile(r"\w+")
_TEST_DEFINITION = re.compile(r"(?:def|class) +(\w*[Tt]est\w*)")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t][^\n(#]*(?:\([^)]*\))?")
#: The shortest name that a longer one is taken to be generated from.
_SHORTEST_STEM = len("test_")


def python_files(top: Path) -> list[Path]:
    """The Python files in a folder, less those in folders that pytest leaves out by default."""
    return list(walk_python_files(top, PYTEST_DEFAULTS.enters, follow_links=False))


class Sources:
    """The Python files under a registry's root, by their paths from it.

    A file is a test module if any of the `rules` takes it for one. The `entered` folders are searched whatever the
    rules say, as pytest searches a folder that is named on its command line. Nothing is read until it is needed.
    """

    def __init__(
        self, root: Path, rules: Iterable[CollectionRules] = (UNKNOWN_RULES,), entered: Iterable[Path] = ()
    ) -> None:
        self.root = root
        self.rules = frozenset(rules)
        self._entered = frozenset(entered)
        self._variants = {(self.rules, self._entered): self}
        self._holders: dict[tuple[str | None, tuple[str, ...]], list[str]] = {}
        self._exists: dict[str, bool] = {}
        self._has_other_rules: dict[Path, bool] = {}

    def as_searched(self, rules: Iterable[CollectionRules], searched_files: Iterable[str]) -> Sources:
        """The same source, as runs saw it that had these rules and searched these files."""
        folders = {os.path.dirname(file) for file in searched_files}
        entered: set[Path] = set()
        for folder in folders:
            entered.update((self.root / folder, *(self.root / folder).parents))
        rules = frozenset(rules)
        left_out = frozenset(folder for folder in entered if not any(rule.enters(folder) for rule in rules))
        if (rules, left_out) not in self._variants:
            self._variants[rules, left_out] = Sources(self.root, rules, left_out)
        return self._variants[rules, left_out]

    @cached_property
    def files(self) -> list[str]:
        paths = walk_python_files(self.root, self._enters, follow_links=True)
        return [path.relative_to(self.root).as_posix() for path in paths]

    @cached_property
    def modules(self) -> list[str]:
        """The files that pytest would search for tests."""
        return [file for file in self.files if self._is_module(self.root / file)]

    def _enters(self, folder: Path) -> bool:
        return folder in self._entered or any(rule.enters(folder) for rule in self.rules)

    def _is_module(self, file: Path) -> bool:
        if any(rule.collects(file) for rule in self.rules):
            return True
        return self._follows_other_rules(file.parent) and UNKNOWN_RULES.collects(file)

    def _follows_other_rules(self, folder: Path) -> bool:
        """Whether the folder is in a project of its own, whose `python_files` is none of those that we know."""
        if folder == self.root:
            return False
        if folder not in self._has_other_rules:
            settings = "".join(_read(folder / name) for name in CONFIG_FILES)
            differs = "python_files" in settings and not any(_are_set_in(settings, rule) for rule in self.rules)
            self._has_other_rules[folder] = differs or self._follows_other_rules(folder.parent)
        return self._has_other_rules[folder]

    def exists(self, path: str) -> bool:
        if path not in self._exists:
            self._exists[path] = os.path.exists(self.root / path)
        return self._exists[path]

    def text(self, file: str) -> str:
        return _read(self.root / file)

    def modules_under(self, folder: str) -> list[str]:
        """The root itself is the empty path."""
        return self.holders(Selector(f"{folder}/", folder, (), None)) if folder else self.modules

    def holders(self, selector: Selector) -> list[str]:
        """The modules that could hold one of the selector's tests."""
        path = selector.path
        if path and "*" not in path and (selector.names or not os.path.isdir(self.root / path)):
            return [path] if self.exists(path) else []
        key = path, selector.names[:1]
        if key not in self._holders:
            naming = self.mentioning(selector.names[0]) if selector.names else []
            # A name that no source spells out may be made up at run time, in any module.
            candidates = naming or self.modules
            self._holders[key] = [module for module in candidates if selector.may_be_in(module)]
        return self._holders[key]

    def mentioning(self, pattern: str) -> list[str]:
        """The modules that hold or may inherit the name, or a name that it could be generated from."""
        start, *after_wildcards = pieces(pattern)
        if after_wildcards and not start:
            return self.modules
        words = _stems(start)
        if after_wildcards:
            words += [word for word in self._words.known if word.startswith(start)]
        modules: set[str] = set()
        for word in words:
            modules |= self._words.modules_with(word)
        return sorted(modules)

    @cached_property
    def _words(self) -> _WordIndex:
        return _WordIndex(self)


class _WordIndex:
    """Where each word with `test` in it occurs, and which files import which."""

    def __init__(self, sources: Sources) -> None:
        self._modules = set(sources.modules)
        self._mentioned_in: defaultdict[str, set[str]] = defaultdict(set)
        self._defined_in: defaultdict[str, set[str]] = defaultdict(set)
        #: By each word of an import statement.
        self._imported_in: defaultdict[str, set[str]] = defaultdict(set)
        self._heirs: dict[str, set[str]] = {}
        for file in sources.files:
            self._add(file, sources.text(file))
        self.known = self._mentioned_in.keys() | self._defined_in.keys()

    def _add(self, file: str, text: str) -> None:
        for name in _TEST_DEFINITION.findall(text):
            self._defined_in[name].add(file)
        for word in _WORD.findall(" ".join(_IMPORT.findall(text))):
            self._imported_in[word].add(file)
        if file in self._modules:
            for word in set(_WORD.findall(text)):
                if "test" in word.lower():
                    self._mentioned_in[word].add(file)

    def modules_with(self, word: str) -> set[str]:
        modules = set(self._mentioned_in.get(word, ()))
        for file in self._defined_in.get(word, ()):
            modules |= self._heirs_of(file)
        return modules

    def _heirs_of(self, file: str) -> set[str]:
        """The modules that import the file, directly or not. Its tests can be theirs without being named there."""
        if file not in self._heirs:
            reached = {file}
            waiting = [file]
            while waiting:
                importers = self._imported_in.get(_import_name(waiting.pop()), set()) - reached
                reached |= importers
                waiting += importers
            self._heirs[file] = reached & self._modules
        return self._heirs[file]


def _import_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def _stems(name: str) -> list[str]:
    """The name, and each start of it that ends a word: TestNN for TestNNCUDA, and test_add for test_add_cuda."""
    stems = []
    for end in range(_SHORTEST_STEM, len(name) + 1):
        ends_a_word = name[end - 1] == "_" or not name[end : end + 1].islower()
        if ends_a_word:
            stems.append(name[:end])
    return stems


def _are_set_in(settings: str, rules: CollectionRules) -> bool:
    return rules.python_files is not None and all(pattern in settings for pattern in rules.python_files)


def _read(path: Path) -> str:
    """A file that isn't there, such as the end of a broken link, has no text."""
    return path.read_text("utf-8", errors="replace") if os.path.isfile(path) else ""
