"""A Python module that holds lists as literals. It is parsed, and never run."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from skip_registry.analysis.issue_mentions import comment_text
from skip_registry.analysis.syntax import in_scope, last_name, parse
from skip_registry.legacy.lines import NOT_READ, Note, Place, Rejected
from skip_registry.legacy.request import ListFile

#: Stands for a part of a string that only running the code would give.
UNKNOWN_PART = "\0"
SOUNDS_LIKE_A_LIST = re.compile(r"(?i)skip|fail|disable|exclude|flaky")

_SEQUENCES = ast.List | ast.Tuple | ast.Set
_CHANGING_METHODS = ("add", "append", "extend", "insert", "pop", "remove", "setdefault", "update")
_COMMENTED_OUT = re.compile(r"#+\s*[\"']")
_STARTS_A_NAME = re.compile(r"\s*[\"'][Tt]est")
_MOST_QUOTED = 80


class Name(NamedTuple):
    """One string in a list, with the comment that explains it."""

    place: Place
    text: str
    comment: tuple[str, ...]


class ListModule:
    def __init__(self, file: ListFile) -> None:
        self.file = file
        self._lines = file.text.split("\n")
        try:
            self.tree = parse(file.text.encode())
        except SyntaxError as error:
            raise file.error(error.lineno or 1, f"this is not valid Python: {error.msg}.\nMend it first.") from None
        #: The last value that each name is given at the top level.
        self.assigned: dict[str, ast.expr] = {}
        for statement in self.tree.body:
            match statement:
                case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self.assigned[name] = value
        self._read: set[str] = set()

    def at(self, node: ast.expr | ast.stmt) -> Place:
        return self.file.at(node.lineno)

    def resolve(self, node: ast.expr) -> ast.expr:
        """The value that a name stands for. Any other expression is itself."""
        if not isinstance(node, ast.Name) or node.id not in self.assigned:
            return node
        self.mark_read(node.id)
        return self.assigned[node.id]

    def partial_text_of(self, node: ast.expr) -> str:
        """A string's value, with UNKNOWN_PART for each part that isn't a literal."""
        node = self.resolve(node)
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        return "".join(map(self._literal_text, parts))

    def _literal_text(self, part: ast.expr) -> str:
        match self.resolve(part.value) if isinstance(part, ast.FormattedValue) else part:
            case ast.Constant(str(text)):
                return text
        return UNKNOWN_PART

    def text_of(self, node: ast.expr | None) -> str | None:
        """A string's value, if all of it is known."""
        text = UNKNOWN_PART if node is None else self.partial_text_of(node)
        return None if UNKNOWN_PART in text else text

    def value_of(self, node: ast.expr) -> Any:
        """Raises ValueError if only running the code would tell."""
        if (text := self.text_of(node)) is not None:
            return text
        try:
            return ast.literal_eval(self.resolve(node))
        except TypeError as error:
            raise ValueError(error) from None

    def names_in(self, node: ast.expr, comment: tuple[str, ...] = ()) -> Iterator[Name | Rejected]:
        """The strings in a sequence. A comment explains its own line, or else those under it up to the next gap."""
        node = self.resolve(node)
        if not isinstance(node, _SEQUENCES):
            yield self._name(node, comment)
            return
        previous_end = node.lineno
        for element in node.elts:
            if element.lineno > previous_end + 1:
                comment = self._comment_between(previous_end, element.lineno, comment)
            previous_end = element.end_lineno or element.lineno
            yield self._name(element, self._comment_beside(element) or comment)

    def _name(self, node: ast.expr, comment: tuple[str, ...]) -> Name | Rejected:
        place, text = self.at(node), (self.text_of(node) or "").strip()
        if not text:
            return Rejected(place, f"{ast.unparse(node)[:_MOST_QUOTED]} isn't literal text")
        if any(map(_STARTS_A_NAME.match, self._lines[node.lineno : node.end_lineno])):
            return Rejected(place, f"a missing comma fuses two names into {text!r}")
        return Name(place, text, comment)

    def comment_above(self, node: ast.expr) -> tuple[str, ...]:
        """The comment that ends on the line before the node."""
        start = node.lineno - 1
        while start > 0 and self._lines[start - 1].lstrip().startswith("#"):
            start -= 1
        return self._comment_between(start, node.lineno, ())

    def _comment_between(self, after: int, before: int, earlier: tuple[str, ...]) -> tuple[str, ...]:
        lines = [line.strip() for line in self._lines[after : before - 1]]
        if all(map(_COMMENTED_OUT.match, lines)):
            return earlier
        return tuple(comment_text(line) for line in lines if line.startswith("#") and not _COMMENTED_OUT.match(line))

    def _comment_beside(self, node: ast.expr) -> tuple[str, ...]:
        line = self._lines[(node.end_lineno or node.lineno) - 1]
        rest = line.encode()[node.end_col_offset :].decode(errors="replace")
        comment = re.fullmatch(r"[^\"'#]*(#.*)", rest)
        return (comment_text(comment[1]),) if comment else ()

    def mark_read(self, name: str) -> None:
        self._read.add(name)

    def unread_notes(self) -> Iterator[Note]:
        """The lists that nothing read, and the statements that change one that was."""
        for name, value in self.assigned.items():
            if name not in self._read and SOUNDS_LIKE_A_LIST.search(name) and not isinstance(value, ast.Constant):
                yield Note(self.at(value), NOT_READ, name)
        for node in in_scope(self.tree.body):
            if isinstance(node, ast.stmt) and (changed := self._changed_by(node)) in self._read:
                yield Note(self.at(node), NOT_READ, f"a change to {changed}: {ast.unparse(node)[:_MOST_QUOTED]}")

    def _changed_by(self, statement: ast.stmt) -> str:
        match statement:
            case ast.Assign([target, *_], value) if value is not self.assigned.get(last_name(target)):
                return _base_name(target)
            case ast.AugAssign(target) | ast.Delete([target, *_]):
                return _base_name(target)
            case ast.Expr(ast.Call(ast.Attribute(target, method))) if method in _CHANGING_METHODS:
                return _base_name(target)
        return ""


def _base_name(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript):
        target = target.value
    return last_name(target)
