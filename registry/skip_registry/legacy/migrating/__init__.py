"""Moves known-bug decorators from the tests' source into the registry. The source is parsed and never run."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.decorators.predicates import Unstatable
from skip_registry.analysis.decorators.scanning import Bug, Kept, Scan, scan
from skip_registry.analysis.modules import Modules
from skip_registry.analysis.source import python_files
from skip_registry.edits.draft import Draft
from skip_registry.edits.transaction import Change
from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.escaping import one_line
from skip_registry.legacy.account import TRIAGE
from skip_registry.legacy.importing import import_lines
from skip_registry.legacy.lines import Listed, Place
from skip_registry.legacy.migrating.comments import Comment, Comments
from skip_registry.legacy.migrating.exceptions import exception_names
from skip_registry.legacy.migrating.importers import Importers
from skip_registry.legacy.migrating.obstacles import Obstacles, is_script
from skip_registry.legacy.migrating.stripping import strip
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.redaction import redact
from skip_registry.wording import count, shown

_FOLDER = "migrated"


@dataclass
class Migration:
    changes: list[Change] = field(default_factory=list)
    moved: int = 0
    #: The decorators that stay, by the reason why.
    kept: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The changed files that have a `__main__` block.
    scripts: list[Path] = field(default_factory=list)

    def summary(self) -> Iterator[str]:
        for why, decorators in self.kept.items():
            yield f"Left in the source, because {why}:"
            yield from (f"  {one_line(redact(decorator))}" for decorator in decorators)
        stayed = sum(map(len, self.kept.values()))
        yield f"{count(self.moved, 'decorator')} moved from {count(len(self.changes), 'file')}; {stayed:,} left."
        if self.moved:
            yield "They now apply under pytest. Start any other runner with `skipper exec -- COMMAND`."
        if self.scripts:
            example = f"skipper exec -- python {one_line(shown(self.scripts[0]))}"
            yield (
                f"{count(len(self.scripts), 'changed file')} can be started with `python`, which would now run "
                f"these tests. Start each like this instead:\n  {example}"
            )
        if self.moved:
            yield TRIAGE


def migrate(draft: Draft, paths: list[Path], *, strict_marks: bool) -> Migration:
    """Add the entries to the draft, and return the changes to the source. Raises if any file can't be done."""
    files = _files_in(paths, draft.registry.root)
    mover = _Mover(draft, files, strict_marks)
    problems = []
    for file in files:
        try:
            mover.move_from(file)
        except SyntaxError as error:
            message = f"this Python can't parse the file: {error.msg}.\nMend it or leave it out. Nothing was changed."
            problems.append(Problem(shown(file), error.lineno or 1, message))
    if problems:
        raise InvalidInput(problems)
    import_lines(draft, mover.lines, _FOLDER, {})
    return mover.migration


def _files_in(paths: list[Path], root: Path) -> list[Path]:
    files: set[Path] = set()
    for path in paths:
        files.update(map(Path.resolve, python_files(path) if path.is_dir() else [path]))
    for file in files:
        if not file.is_relative_to(root):
            raise SkipperError(f"{shown(file)} is outside the registry's root, {shown(root)}.")
    return sorted(files)


class _Mover:
    def __init__(self, draft: Draft, files: list[Path], strict_marks: bool) -> None:
        self._root = draft.registry.root
        self._mapped = draft.registry.manifest.decorators
        self._strict_marks = strict_marks
        self._modules = Modules(self._root)
        self._importers = Importers(self._root, files)
        self.migration = Migration()
        self.lines: list[Listed] = []

    def move_from(self, file: Path) -> None:
        source = file.read_bytes()
        found = scan(source, self._mapped, strict_marks=self._strict_marks, path=file)
        moving, kept = self._sort_out(found, file)
        for it in sorted(kept, key=lambda it: it.node.lineno):
            self.migration.kept[it.why].append(f"{shown(file)}:{it.node.lineno}: {it.text}")
        if not moving:
            return

        comments = Comments(source)
        leaving_lines: set[int] = set()
        for bug in moving:
            comment = Comment() if bug.case else comments.of(bug.decorator.node, bug.owners[-1])
            leaving_lines.update(comment.leaving_lines)
            self._list(bug, comment, file)
        stripped = strip(found.module, {bug.decorator.node for bug in moving}, leaving_lines)
        self.migration.changes.append(Change(file, source, stripped))
        self.migration.moved += len(moving)
        if is_script(found.module):
            self.migration.scripts.append(file)

    def _sort_out(self, found: Scan, file: Path) -> tuple[list[Bug], list[Kept]]:
        """The decorators that can be moved, each with its `raises`, and those that can't."""
        moving, kept = [], list(found.others)
        obstacles = Obstacles(found.module, self._modules, self._mapped)
        for bug in found.bugs:
            try:
                if why := obstacles.to_moving(bug) or self._importers.obstacle(file, bug.names[0]):
                    raise Unstatable(why)
                moving.append(self._with_raises(bug, found))
            except Unstatable as error:
                kept.append(Kept(bug.decorator.node, str(error)))
        return moving, kept

    def _with_raises(self, bug: Bug, found: Scan) -> Bug:
        raises = bug.decorator.keywords.get("raises")
        if raises is None or not bug.decorator.is_xfail_mark:
            return bug
        names = exception_names(raises, found.module, self._modules)
        claims = [replace(claim, signature=claim.signature._replace(raises=names)) for claim in bug.claims]
        return bug._replace(claims=claims)

    def _list(self, bug: Bug, comment: Comment, file: Path) -> None:
        path = file.relative_to(self._root).as_posix()
        selector = Selector.of(TestId(path, bug.names, bug.case.id if bug.case else None))
        group = posixpath.dirname(path) or "tests"
        for claim in bug.claims:
            self.lines.append(Listed(Place(shown(file), bug.line), selector, _with(comment, claim), group))


def _with(comment: Comment, claim: Claim) -> Claim:
    """The claim with the comment after its own reason. Its own issue wins over the comment's."""
    if not comment.text:
        return claim
    said = Claim(reason=comment.text) if claim.issue else Claim().explained_by([comment.text])
    if said.reason.lower() in claim.reason.lower():
        reason = claim.reason
    else:
        separator = " " if claim.reason.endswith((".", "!", "?")) else ". "
        reason = separator.join(filter(None, (claim.reason, said.reason)))
    return replace(claim, reason=reason, issue=claim.issue or said.issue)
