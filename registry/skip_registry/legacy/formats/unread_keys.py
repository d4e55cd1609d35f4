"""Finds the tests that torch's list names in vain: their classes never read it, and an entry applies to any class."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skip_registry.analysis.source import Sources
from skip_registry.legacy.lines import NOW_SKIPPED, Listed, Note
from skip_registry.legacy.written_tests import WrittenTests

_METHOD = re.compile(r"def (test\w*)")
_CLASS = re.compile(r"class (\w+)")


def unread_keys(lines: list[Listed], root: Path) -> Iterator[Note]:
    sources = Sources(root)
    if not sources.modules:
        return
    by_method: defaultdict[str, list[Listed]] = defaultdict(list)
    for line in lines:
        by_method[line.selector.names[-1]].append(line)

    written = WrittenTests(sources)
    for file in sources.modules:
        if not _may_be_named(sources.text(file), by_method):
            continue
        for test in written.methods_in(file):
            naming = [line for line in by_method.get(test.names[-1], ()) if line.selector.matches(test, "pytorch")]
            if naming and written.reads_torchs_list(test) is False and not written.is_template(test):
                yield Note(naming[0].place, NOW_SKIPPED, str(test))


def _may_be_named(source: str, by_method: dict[str, list[Listed]]) -> bool:
    """A quick look, which spares parsing most of a suite."""
    if "TestCase" not in source:
        return False
    classes = _CLASS.findall(source)
    for method in by_method.keys() & _METHOD.findall(source):
        for line in by_method[method]:
            if any(cls.startswith(line.selector.names[0].strip("*")) for cls in classes):
                return True
    return False
