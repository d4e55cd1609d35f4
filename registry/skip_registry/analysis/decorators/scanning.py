"""Finds the decorators that disable tests in a module, and what each would be in the registry."""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.decorators.meanings import LOOKS_DISABLING, Decorator
from skip_registry.analysis.decorators.predicates import Unstatable
from skip_registry.analysis.outline import INSTANTIATORS, Definition, in_scope, last_name, parse
from skip_registry.model.condition import Clause, both

#: These make tests under names of their own, which a selector for the written name would miss.
_RENAMING = re.compile(r"(?i)parameterized|^(expand|ddt|data|file_data|idata|product|params|named_parameters)$")


class Found(NamedTuple):
    """A decorator, or a mark in `pytest.param`, with its claims or the reason why it has to stay."""

    node: ast.expr
    names: tuple[str, ...]
    claims: Sequence[Claim] = ()
    #: For a mark in `pytest.param` that only the case's id tells apart.
    params: str | None = None
    why: str = ""

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def text(self) -> str:
        return "@" + ast.unparse(self.node)[:120]


@dataclass
class Scan:
    tree: ast.Module
    #: Those whose meaning the registry can state. One with a `why` can't be moved all the same.
    bugs: list[Found] = field(default_factory=list)
    others: list[Found] = field(default_factory=list)


def scan(source: bytes, custom: Mapping[str, Mapping[str, Any]], *, strict_marks: bool = False) -> Scan:
    """Raises SyntaxError."""
    words = "|".join([LOOKS_DISABLING.pattern, *(re.escape(name.rpartition(".")[2]) for name in custom)])
    if not re.search(words.encode(), source):
        return Scan(ast.Module([], []))
    return _Scanner(parse(source), custom, strict_marks).result


class _Scanner:
    def __init__(self, tree: ast.Module, custom: Mapping[str, Mapping[str, Any]], strict_marks: bool) -> None:
        self.custom, self.strict_marks = custom, strict_marks
        self.result = Scan(tree)
        self.imported: dict[str, str] = {}
        self.seen: set[ast.expr] = set()
        self._bind(tree)
        self.references = _references(tree)
        self._visit(tree.body, (), "")
        for node in ast.walk(tree):
            for mark in (
                _marks(node) if isinstance(node, ast.Call | ast.Assign) else getattr(node, "decorator_list", ())
            ):
                if mark not in self.seen and LOOKS_DISABLING.search(
                    self.qualify(getattr(mark, "func", mark)) or last_name(mark)
                ):
                    self.result.others.append(Found(mark, (), why="it isn't directly on a test or on one of its cases"))

    def _bind(self, tree: ast.Module) -> None:
        """Learn what each module-level name was imported as. A name that is bound in two ways is nobody's."""
        meanings: dict[str, set[str]] = {}
        for node in in_scope(tree.body):
            bound: list[tuple[str, str]] = []
            if isinstance(node, ast.Import):
                bound = [
                    (it.asname, it.name) if it.asname else (top := it.name.split(".")[0], top) for it in node.names
                ]
            elif isinstance(node, ast.ImportFrom):
                bound = [
                    (it.asname or it.name, f"{'.' * node.level}{node.module or ''}.{it.name}") for it in node.names
                ]
            elif isinstance(node, ast.Assign):
                bound = [(it.id, self.qualify(node.value)) for it in node.targets if isinstance(it, ast.Name)]
            elif isinstance(node, Definition):
                bound = [(node.name, "")]
            for name, meaning in bound:
                meanings.setdefault(name, set()).add(meaning)
                self.imported[name] = meaning if len(meanings[name]) == 1 else ""

    def qualify(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute) and (owner := self.qualify(node.value)):
            return f"{owner}.{node.attr}"
        return self.imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _visit(self, body: Sequence[ast.stmt], outer: tuple[str, ...], obstacle: str) -> None:
        definitions = [node for node in in_scope(body) if isinstance(node, Definition)]
        times = Counter(node.name for node in definitions)
        for node in definitions:
            names = (*outer, node.name)
            why = obstacle or self._obstacle(node, is_redefined=times[node.name] > 1)
            for decorator in node.decorator_list:
                self._consider(decorator, node, Found(decorator, names, why=why))
                if self.qualify(getattr(decorator, "func", decorator)) == "pytest.mark.parametrize":
                    self._cases(decorator, node, Found(decorator, names, why=why))  # type: ignore[arg-type]
            if isinstance(node, ast.ClassDef):
                self._visit(node.body, names, why)

    def _obstacle(self, node: Definition, *, is_redefined: bool) -> str:
        """Why a selector for this definition wouldn't reach just the tests that its decorators do."""
        if isinstance(node, ast.ClassDef) and not (node.name.startswith("Test") or node.bases):
            return "it is in a mixin, whose tests run under other classes"
        if not isinstance(node, ast.ClassDef) and not node.name.startswith("test"):
            return "it is on a function that isn't a test"
        if is_redefined:
            return "its test or class is defined more than once"
        if node.name in self.references:
            return "its test or class is inherited from, or used elsewhere in the file"
        decorators = (self.qualify(getattr(it, "func", it)) or last_name(it) for it in node.decorator_list)
        if getattr(node, "keywords", None) or any(
            _RENAMING.search(part) for it in decorators for part in it.split(".")
        ):
            return "tests are generated from it under other names"
        return ""

    def _consider(self, node: ast.expr, subject: Definition, found: Found, case: Clause | None = None) -> None:
        self.seen.add(node)
        try:
            claims = Decorator(node, self.qualify, self.strict_marks).claims(subject, self.custom)
        except Unstatable as error:
            self.result.others.append(found._replace(node=node, why=str(error)))
            return
        if claims:
            claims = [it._replace(when=both(it.when, [case])) if case else it for it in claims]
            self.result.bugs.append(found._replace(node=node, claims=claims))

    def _cases(self, call: ast.Call, subject: Definition, found: Found) -> None:
        match call:
            case ast.Call(args=[ast.Constant(str(text)), ast.List(rows) | ast.Tuple(rows), *_]):
                columns = [name.strip() for name in text.split(",") if name.strip()]
                is_single = len(columns) == 1 and "," not in text
            case ast.Call(args=[ast.List(given) | ast.Tuple(given), ast.List(rows) | ast.Tuple(rows), *_]):
                columns, is_single = [str(_spelled(name)) for name in given], False
            case _:
                return
        table = [self._row(row, is_single) for row in rows]
        for row, values in zip(rows, table, strict=True):
            if marks := _marks(row):
                others = [other for other in table if other is not values]
                case = _telling_values(columns, values, others) if len(values) == len(columns) else None
                params = None if case else self._id(row, subject)
                why = found.why or ("" if case or params else "no literal value or id tells its case from the others")
                for mark in marks:
                    self._consider(mark, subject, found._replace(params=params, why=why), case)

    def _row(self, row: ast.expr, is_single: bool) -> list[str | None]:
        if isinstance(row, ast.Call) and self.qualify(row.func) == "pytest.param":
            return list(map(_spelled, row.args))
        return [_spelled(row)] if is_single else list(map(_spelled, getattr(row, "elts", ())))

    def _id(self, row: ast.expr, subject: Definition) -> str | None:
        """The case's id, if it is given and nothing else can add to it."""
        given = next((_spelled(it.value) for it in getattr(row, "keywords", ()) if it.arg == "id"), None)
        marks = [it for it in subject.decorator_list if last_name(it) == "parametrize"]
        if isinstance(subject, ast.ClassDef) or len(marks) > 1 or not isinstance(marks[0], ast.Call):
            return None
        fixtures = [
            it.arg for it in subject.args.args if it.arg != "self" and it.arg not in ast.unparse(marks[0].args[0])
        ]
        return given if given and given.isascii() and "\\" not in given and not fixtures else None


def _marks(node: ast.AST) -> list[ast.expr]:
    """The marks in `pytest.param(…, marks=…)` or in `pytestmark = …`."""
    if isinstance(node, ast.Assign):
        values = [node.value] if last_name(node.targets[0]) == "pytestmark" else []
    else:
        values = [it.value for it in getattr(node, "keywords", ()) if it.arg == "marks"]
    return [mark for it in values for mark in (it.elts if isinstance(it, ast.List | ast.Tuple) else [it])]


def _spelled(node: ast.expr) -> str | None:
    """A literal scalar as the `params` fact spells it."""
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
    is_scalar = value is None or isinstance(value, str | int | float)
    return str(value) if is_scalar and str(value) and str(value) == str(value).strip() else None


def _telling_values(columns: list[str], row: list[str | None], others: list[list[str | None]]) -> Clause | None:
    """The row's literal values, if every other row certainly differs from it in one of them."""
    for other in others:
        pairs = zip(row, other, strict=False)
        if not any(mine and theirs and mine.lower() != theirs.lower() for mine, theirs in pairs):
            return None
    return {f"params.{column}": [value] for column, value in zip(columns, row, strict=True) if value} or None


def _references(tree: ast.Module) -> set[str]:
    """The names that the module uses, other than in ways that leave a class's tests as they are."""
    harmless: set[ast.AST] = set()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and last_name(node) in (*INSTANTIATORS, "super"):
            harmless.update(node.args[:1])
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
            if isinstance(node.ctx, ast.Load) and not node.attr.startswith(("test", "__")):
                harmless.add(node.value)
        elif isinstance(node, ast.Name) and node not in harmless:
            names.add(node.id)
    return names
