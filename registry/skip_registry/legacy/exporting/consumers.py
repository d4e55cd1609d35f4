"""The tools that an export is written for, and what each can match. Each follows that tool's own code."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from skip_registry.escaping import one_line
from skip_registry.legacy.written_tests import WrittenTests
from skip_registry.model.entry import Entry
from skip_registry.model.selector import Selector, pytorch_methods
from skip_registry.model.test_id import TestId

NEEDS_RESULTS = "name results that collected all of its tests"
_LEADING_FLAGS = re.compile(r"\(\?[aiLmsux]+\)")


class Inexpressible(Exception):
    """The consumer would match no line for this test, and the message says why."""


class Consumer(Protocol):
    def line_for(self, test: TestId, regex: str | None = None) -> str:
        """Raises Inexpressible. An empty path stands for any file."""

    def check_selector(self, selector: Selector, naming: str) -> None:
        """Raises Inexpressible unless the selector can be written without knowing its tests."""

    def doubt_about(self, test: TestId) -> str | None:
        """Why the consumer might not match the test's line after all."""

    def also_matched(self, lines: Iterable[str], others: Iterable[TestId]) -> Iterator[TestId]:
        """The tests that a line matches by some looser rule than their id."""

    def text(self, lines: Mapping[str, Entry]) -> str: ...


class Torch:
    """`check_if_enable`, which the `setUp` of torch's own TestCase calls."""

    def __init__(self, written: WrittenTests) -> None:
        self._written = written

    def line_for(self, test: TestId, regex: str | None = None) -> str:
        if len(test.names) != 2 or test.params is not None or regex is not None:
            raise Inexpressible("PyTorch's format names only methods of classes, without pytest's parameters")
        cls, method = test.names
        if len(f"{method} {cls}".split()) > (2 if cls else 1):
            raise Inexpressible(f"torch splits a key at any space, so it can't match {method!r}")
        if cls and self._written.reads_torchs_list(test) is False:
            raise Inexpressible(
                f"{cls} doesn't run the setUp of torch's own TestCase, which is what reads the list; "
                "run it with `skipper exec`"
            )
        return f"{method} (__main__.{cls})"

    def check_selector(self, selector: Selector, naming: str) -> None:
        # A key with no class matches its method in every class.
        if naming == "pytorch" and selector.names[:1] == ("*",):
            selector = Selector.parse(selector.text.replace("*", "Any", 1))
        _check_has_no_wildcard(selector, naming)
        if len(selector.names) < 2:
            raise Inexpressible(f"PyTorch's format needs a class and a method; {NEEDS_RESULTS}")

    def doubt_about(self, test: TestId) -> str | None:
        if test.names[0] and self._written.reads_torchs_list(test) is None:
            return "only classes that derive from torch's TestCase read the list, and the source doesn't show that of"
        return None

    def also_matched(self, lines: Iterable[str], others: Iterable[TestId]) -> Iterator[TestId]:
        lines_by_method = defaultdict(list)
        for line in lines:
            lines_by_method[line.partition(" ")[0]].append(line)
        for test in others:
            if self._is_matched(test, lines_by_method) and self._written.reads_torchs_list(test) is not False:
                yield test

    def _is_matched(self, test: TestId, lines_by_method: Mapping[str, list[str]]) -> bool:
        if len(test.names) != 2 or test.params is not None:
            return False
        cls = test.names[0].rpartition(".")[2]
        for method in pytorch_methods(test.names[1]):
            for line in lines_by_method.get(method, ()):
                if cls.startswith(line.removesuffix(")").rpartition(".")[2]):
                    return True
        return False

    def text(self, lines: Mapping[str, Entry]) -> str:
        members = [f"  {json.dumps(key)}: {json.dumps([lines[key].issue or '', []])}" for key in sorted(lines)]
        return "{\n" + ",\n".join(members) + "\n}\n"


class PytestSkip:
    """pytest-skip compares a line with a test's whole id and with its name, each with and without its parameters."""

    def line_for(self, test: TestId, regex: str | None = None) -> str:
        if not test.names:
            raise Inexpressible("a text list can't keep a module from being imported")
        line = str(test)
        if regex is not None:
            line += f'[r"{_searching(regex)}"]@regexp'
        elif line.endswith("@regexp"):
            raise Inexpressible("a text list can't hold an id that ends in @regexp")
        if line != line.strip() or line.startswith("#") or "\n" in line or "\r" in line:
            raise Inexpressible(f"a text list can't hold the id {line!r}")
        return line

    def check_selector(self, selector: Selector, naming: str) -> None:
        _check_has_no_wildcard(selector, naming)
        if not selector.names or not selector.names[-1].startswith("test"):
            raise Inexpressible(f"a text list can't name a folder, a file or a class; {NEEDS_RESULTS}")
        if naming == "pytorch" or (selector.path is None and len(selector.names) > 1):
            raise Inexpressible(f"a text list needs the test's file; {NEEDS_RESULTS}")

    def doubt_about(self, test: TestId) -> str | None:
        return None

    def also_matched(self, lines: Iterable[str], others: Iterable[TestId]) -> Iterator[TestId]:
        return iter(())

    def text(self, lines: Mapping[str, Entry]) -> str:
        blocks: defaultdict[str, str] = defaultdict(str)
        for line, entry in sorted(lines.items()):
            comment = one_line(f"# {entry.reason} {entry.issue or ''}".rstrip())
            blocks[comment] += f"{line}\n"
        return "\n".join(f"{comment}\n{block}" for comment, block in blocks.items())


def _check_has_no_wildcard(selector: Selector, naming: str) -> None:
    if selector.is_wild or naming == "keyword":
        raise Inexpressible(f"the format has no wildcards; {NEEDS_RESULTS}")


def _searching(regex: str) -> str:
    """pytest-skip matches from the start of the parameters, and params_regex searches. Flags must stay in front."""
    flags = _LEADING_FLAGS.match(regex)
    end = flags.end() if flags else 0
    return f"{regex[:end]}.*?(?:{regex[end:]})"
