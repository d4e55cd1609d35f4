"""Moves known-bug decorators from the tests' source into the registry. The source is parsed and never run."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skip_registry.analysis.decorators.scanning import Found, scan
from skip_registry.analysis.source import python_files
from skip_registry.edits.draft import Draft
from skip_registry.edits.transaction import Change
from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.escaping import one_line
from skip_registry.legacy.importing import TRIAGE, file_items
from skip_registry.legacy.items import Item
from skip_registry.legacy.stripping import strip
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.wording import count, shown


@dataclass
class Migration:
    changes: list[Change] = field(default_factory=list)
    moved: int = 0
    #: By the reason why each stays.
    kept: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def lines(self) -> Iterator[str]:
        for why, places in self.kept.items():
            yield f"Left in the source, because {why}:"
            yield from (f"  {one_line(place)}" for place in places)
        stayed = sum(map(len, self.kept.values()))
        yield f"{count(self.moved, 'decorator')} moved from {count(len(self.changes), 'file')}; {stayed:,} left."
        if self.moved:
            yield "They now apply only under pytest. For other runners, see `skipper export`."
            yield TRIAGE


def migrate(draft: Draft, paths: list[Path], *, strict_marks: bool) -> Migration:
    """Add the entries to the draft, and return the changes to the source. Raises if any file can't be done."""
    root = draft.registry.root
    files = sorted({file.resolve() for path in paths for file in (python_files(path) if path.is_dir() else [path])})
    users = _Users(root, files)
    migration, items, problems = Migration(), [], []
    for file in files:
        if not file.is_relative_to(root):
            raise SkipperError(f"{shown(file)} is outside the registry's root, {shown(root)}.")
        source, path = file.read_bytes(), file.relative_to(root).as_posix()
        try:
            found = scan(source, draft.registry.manifest.decorators, strict_marks=strict_marks)
            bugs = [bug._replace(why=bug.why or users.obstacle(file, bug)) for bug in found.bugs]
            if moving := [bug for bug in bugs if not bug.why]:
                migration.changes.append(Change(file, source, strip(source, found.tree, {bug.node for bug in moving})))
        except SyntaxError as error:
            message = f"this Python can't parse the file: {error.msg}.\nMend it or leave it out. Nothing was changed."
            problems.append(Problem(shown(file), error.lineno or 1, message))
            continue
        for it in sorted([*found.others, *(bug for bug in bugs if bug.why)], key=lambda it: it.line):
            migration.kept[it.why].append(f"{shown(file)}:{it.line}: {it.text}")
        migration.moved += len(moving)
        group = os.path.dirname(path) or "tests"
        for bug in moving:
            selector = Selector.of(TestId(path, bug.names, bug.params))
            items += [Item(shown(file), bug.line, selector, claim, group) for claim in bug.claims]
    if problems:
        raise InvalidInput(problems)
    file_items(draft, items, "migrated", {})
    return migration


class _Users:
    """Finds the modules that import a test or its class, and so would lose its decorator without getting its entry."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self.root, self.files = root, files

    @cached_property
    def _importers(self) -> dict[str, list[tuple[Path, str]]]:
        """For each word in an import statement, the files that have it, with their text."""
        importers = defaultdict(list)
        for file in {*self.files, *python_files(self.root)}:
            text = file.read_text("utf-8", errors="replace")
            statements = re.findall(r"(?m)^[ \t]*(?:from|import)[ \t][^\n(#]*(?:\([^)]*\))?", text)
            for word in set(re.findall(r"\w+", " ".join(statements))):
                importers[word].append((file, text))
        return importers

    def obstacle(self, file: Path, bug: Found) -> str:
        module = file.parent.name if file.stem == "__init__" else file.stem
        for other, text in self._importers.get(module, ()):
            if other != file and re.search(rf"\b{re.escape(bug.names[0])}\b|\b{re.escape(module)}\s+import\s+\*", text):
                return "another module imports its test or class"
        return ""
