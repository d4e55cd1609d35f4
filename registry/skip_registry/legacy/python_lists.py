"""Lists that are literals in Python source. The source is parsed and never run."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from skip_registry.analysis.claim import MARK_PHASES, Claim, with_comment
from skip_registry.analysis.outline import last_name, parse
from skip_registry.errors import InvalidInput, Problem
from skip_registry.legacy.items import Found, Note, Rejected, files_in, item, read_text
from skip_registry.model.condition import Condition
from skip_registry.model.pattern import literal

_PATTERN_LISTS = {"skip_patterns": Claim(), "xfail_patterns": Claim("xfail", during=MARK_PHASES, strict=False)}
_SEQUENCES = (ast.List, ast.Tuple, ast.Set)


def python(paths: list[Path], root: Path, flow_is_set: bool) -> Iterator[Found]:
    for path in files_in(paths, ".py"):
        found = list(_Module(path, root, flow_is_set).read())
        if not found and path in paths:
            message = "there is no skip_dict, skip_tests, skip_patterns or xfail_patterns here.\nName another file."
            raise InvalidInput([Problem(read_text(path)[0], 1, message)])
        yield from found


class _Module:
    def __init__(self, path: Path, root: Path, flow_is_set: bool) -> None:
        self.path, self.root, self.flow_is_set = path, root, flow_is_set
        self.file, text = read_text(path)
        self.lines = re.split(r"\r\n?|\n", text)
        try:
            self.tree = parse(text.encode())
        except SyntaxError as error:
            problem = Problem(self.file, error.lineno or 1, f"this is not valid Python: {error.msg}.\nMend it first.")
            raise InvalidInput([problem]) from None
        self.assigned = {
            last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
            for node in self.tree.body
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        }

    def read(self) -> Iterator[Found]:
        for name, value in self.assigned.items():
            if "skip" in name.lower() and isinstance(value, ast.Dict):
                for key, member in zip(value.keys, value.values, strict=True):
                    is_section = isinstance(self._resolve(member), ast.Dict)
                    yield from self._section(key, member) if is_section else self._file(key, member)
        passed = set()
        for function, call in self._calls():
            for keyword in call.keywords:
                if keyword.arg in _PATTERN_LISTS:
                    passed.add(last_name(keyword.value))
                    yield from self._patterns(keyword.arg, keyword.value, self._flows(function, call))
        for name in _PATTERN_LISTS.keys() & self.assigned.keys() - passed:
            yield from self._patterns(name, self.assigned[name], [])

    def _file(self, key: ast.expr | None, names: ast.expr) -> Iterator[Found]:
        """torch-xpu-ops: {file: names or None}."""
        if key is None or not (name := self._text(key).replace("\\", "/")).endswith(".py"):
            yield Rejected(self.file, names.lineno, "the key isn't the name of a test file")
        elif isinstance(names, ast.Constant) and names.value is None:
            yield Rejected(self.file, key.lineno, f"None runs all of {name}, so there is nothing to list")
        else:
            beside = Path(os.path.normpath(self.path.resolve().parent / name))
            if beside.is_file() and beside.is_relative_to(self.root):
                where = literal(beside.relative_to(self.root).as_posix())
            else:  # The runner's working directory isn't known, so the file may be in any folder.
                where = "**/" + literal(re.sub(r"^(.*\0|[./]*/)+/*", "", name))
            yield from self._names(names, f"{where}::{{}}", Claim(naming="keyword"), Path(name).stem)

    def _section(self, key: ast.expr | None, modules: ast.expr) -> Iterator[Found]:
        """TheRock: {section: {module: names}}. The module only sorts the names, which go to one -k for all."""
        section = self._text(key) if key else "\0"
        if "\0" in section:
            yield Rejected(self.file, modules.lineno, "the section's name isn't literal text")
            return
        when: Condition = []
        if section in ("windows", "linux"):
            when = [{"os": [section]}]
        elif section != "common":
            when = [{"chip": [f"*{literal(section)}*"]}]
            yield Note(
                self.file, modules.lineno, "a section became a chip, so set it: --skipper-set chip=NAME", section
            )
        if version := re.fullmatch(r"pytorch_(\d+\.\d+)", self.path.stem):
            when = [(when or [{}])[0] | {"packages.torch": [version[1]]}]
        for names in self._resolve(modules).values:  # type: ignore[attr-defined]
            yield from self._names(names, "{}", Claim(naming="keyword", when=when), self.path.stem)

    def _patterns(self, kind: str, names: ast.expr, flows: list[str]) -> Iterator[Found]:
        """ExecuTorch: substrings of a test's name without its parameters, for each flow."""
        claim = _PATTERN_LISTS[kind]._replace(when=[{"flow": flows}] if flows else [])
        for found in self._names(names, "*{}*", claim, self.path.stem):
            if flows or self.flow_is_set or isinstance(found, Rejected):
                yield found
            else:
                yield Rejected(found.file, found.line, "the source doesn't show its flow; give it with --set flow=NAME")

    def _calls(self) -> Iterator[tuple[ast.FunctionDef | None, ast.Call]]:
        for statement in self.tree.body:
            function = statement if isinstance(statement, ast.FunctionDef) else None
            yield from ((function, node) for node in ast.walk(statement) if isinstance(node, ast.Call))

    def _flows(self, function: ast.FunctionDef | None, call: ast.Call) -> list[str]:
        """A flow's name is its first argument: a literal, or the one that callers pass to the function around it."""
        name = next((it.value for it in call.keywords if it.arg == "name"), call.args[0] if call.args else None)
        if isinstance(name, ast.Constant):
            return [flow] if (flow := str(name.value).strip()) else []
        if name and function and function.args.args and last_name(name) == function.args.args[0].arg:
            callers = [(outer, it) for outer, it in self._calls() if last_name(it) == function.name]
            flows = [self._flows(None, it) for _, it in callers]
            return sorted({flow for some in flows for flow in some}) if all(flows) else []
        return []

    def _names(self, node: ast.expr, form: str, claim: Claim, group: str) -> Iterator[Found]:
        node = self._resolve(node)
        comment: list[str] = []
        previous_end = node.lineno
        for element in node.elts if isinstance(node, _SEQUENCES) else [node]:
            above = [line.strip() for line in self.lines[previous_end : element.lineno - 1]]
            if above:
                comment = [
                    line.lstrip("#") for line in above if line.startswith("#") and not re.match(r"#\s*[\"']", line)
                ]
            previous_end = element.end_lineno or element.lineno
            beside = self.lines[previous_end - 1].encode()[element.end_col_offset :].decode().partition("#")[2]
            name = self._text(element)
            if "\0" in name or not name.strip():
                yield Rejected(self.file, element.lineno, f"{ast.unparse(element)[:80]} isn't literal text")
            elif self._is_fused(element):
                yield Rejected(self.file, element.lineno, f"a missing comma fuses two names into {name!r}")
            elif re.search(r"\s|::", name.strip()):
                yield Rejected(self.file, element.lineno, f"{name!r} isn't a single name")
            else:
                said = with_comment(claim, [beside] if beside.strip() else comment)
                # A substring may stop inside a parameter id.
                text = literal(name.strip()) + "*]" * (name.rfind("[") > name.rfind("]"))
                yield item(self.file, element.lineno, form.replace("{}", text), said, group)

    def _is_fused(self, node: ast.expr) -> bool:
        later = self.lines[node.lineno : node.end_lineno]
        return any(re.match(r"\s*[\"'][Tt]est", line) for line in later)

    def _resolve(self, node: ast.expr) -> ast.expr:
        return self.assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def _text(self, node: ast.expr) -> str:
        """A string's value, with NUL for each part that only running the code would give."""
        if isinstance(node, ast.JoinedStr):
            parts = (self._resolve(it.value) if isinstance(it, ast.FormattedValue) else it for it in node.values)
            return "".join(
                it.value if isinstance(it, ast.Constant) and isinstance(it.value, str) else "\0" for it in parts
            )
        node = self._resolve(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "\0"
