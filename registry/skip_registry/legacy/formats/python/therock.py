"""TheRock's `skip_tests = {section: {module: names}}`. A section is `common`, a system or a chip."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from skip_registry.legacy.formats.python.keywords import KEYWORD_SKIP, keyword_line
from skip_registry.legacy.formats.python.module import ListModule
from skip_registry.legacy.lines import Line, Note, Rejected
from skip_registry.model.condition import Clause
from skip_registry.model.pattern import literal

_FOR_ONE_RELEASE = re.compile(r"pytorch_(\d+\.\d+)")
_BY_CHIP = "a section became a chip, so set it: --skipper-set chip=NAME"


def read_section(key: ast.expr, by_module: ast.Dict, module: ListModule) -> Iterator[Line]:
    section = (module.text_of(key) or "").strip()
    if not section:
        yield Rejected(module.at(key), "the section's name isn't literal text")
        return
    stem = module.file.path.stem
    clause = _clause_for(section)
    if "chip" in clause:
        yield Note(module.at(key), _BY_CHIP, section)
    if release := _FOR_ONE_RELEASE.fullmatch(stem):
        clause["packages.torch"] = [release[1]]
    claim = replace(KEYWORD_SKIP, when=[clause] if clause else [])
    # A module only sorts the names. They all go to one -k, for every file.
    for names in by_module.values:
        for name in module.names_in(names):
            yield name if isinstance(name, Rejected) else keyword_line(name, None, claim, stem)


def _clause_for(section: str) -> Clause:
    if section == "common":
        return {}
    if section in ("windows", "linux"):
        return {"os": [section]}
    return {"chip": [f"*{literal(section)}*"]}
