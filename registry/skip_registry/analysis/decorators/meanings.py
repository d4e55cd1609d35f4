"""What each known decorator means."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.decorators.conditions import REQUIREMENT, constant, translate, translate_any
from skip_registry.analysis.decorators.predicates import (
    ALWAYS,
    Predicate,
    Unstatable,
    Way,
    any_of,
    conjunction,
    is_requirement,
    negation,
)
from skip_registry.analysis.modules import Module, called
from skip_registry.analysis.syntax import Definition, last_name
from skip_registry.analysis.torch_platforms import PLATFORMS, ROCM
from skip_registry.model.condition import Condition, ConditionKey, condition_key, merged
from skip_registry.model.entry import Action

LOOKS_DISABLING = re.compile(r"(?i)skip|xfail|expectedFailure|SupportedDevices")
TORCH_PACKAGES = ("torch.", "torch_npu.", "habana_frameworks.", "intel_extension_for_pytorch.")

#: The `action`, `when` and `unless` that the manifest gives each of a project's own decorators.
Mapped = Mapping[str, Mapping[str, Any]]


class _Meaning(NamedTuple):
    action: Action
    predicate: Predicate
    #: Which positional argument is the reason, if any can be.
    reason_at: int | None = None


#: Decorators of torch and its backends that take no condition, by name.
_WITHOUT_CONDITION = {
    "skipIfRocm": _Meaning("skip", any_of(ROCM), 0),
    "skipIfXpu": _Meaning("skip", any_of(PLATFORMS["xpu"]), 0),
    "skipIfHpu": _Meaning("skip", any_of([{"accelerator": ["hpu"]}]), 0),
    "skipIfWindows": _Meaning("skip", any_of(PLATFORMS["windows"]), 0),
    "skipIfTorchDynamo": _Meaning("skip", any_of(PLATFORMS["dynamo"]), 0),
    "skipIfTorchInductor": _Meaning("skip", any_of(PLATFORMS["inductor"]), 0),
    "skipCUDAIfRocm": _Meaning("skip", conjunction(any_of([{"device": ["cuda"]}]), any_of(ROCM)), 0),
    "xfailIfTorchDynamo": _Meaning("xfail", any_of(PLATFORMS["dynamo"]), 0),
    "xfailIfWindows": _Meaning("xfail", any_of(PLATFORMS["windows"]), 0),
    "xfailIfLinux": _Meaning("xfail", [Way({"os": ["linux"]}, ROCM)], 0),
    "xfailIfROCm": _Meaning("xfail", any_of([{"has": ["rocm"]}]), 0),
    "xfailIfS390X": _Meaning("xfail", any_of([{"machine": ["s390x"]}]), 0),
    "xfailIfPy312Plus": _Meaning("xfail", any_of([{"python": [">=3.12"]}]), 0),
}
_PER_DEVICE = re.compile(r"(?P<kind>skip|expectedFailure)(?P<device>CPU|CUDA|XPU|HPU|MPS|XLA|Meta|Lazy)(?P<if>If)?")


class Decorator:
    """A decorator as it is written, or a mark in `pytest.param`."""

    def __init__(self, node: ast.expr, module: Module) -> None:
        self.node = node
        self._module = module
        self.arguments = node.args if isinstance(node, ast.Call) else []
        self.keywords = {it.arg: it.value for it in node.keywords} if isinstance(node, ast.Call) else {}
        #: The dotted name that it was imported by. It is empty for one that the module defines itself.
        self.qualified = module.qualify(called(node)).replace("unittest.case.", "unittest.")
        self.name = self.qualified.rpartition(".")[2] or last_name(node)

    @property
    def is_xfail_mark(self) -> bool:
        return self.qualified == "pytest.mark.xfail"

    def mapping_in(self, mapped: Mapped) -> Mapping[str, Any] | None:
        return mapped.get(self.qualified) or mapped.get(self.name)

    def claims(self, subject: Definition, mapped: Mapped, *, strict_marks: bool) -> list[Claim]:
        """It is empty if the decorator disables nothing. Raises Unstatable if it does, and has to stay."""
        if mapping := self.mapping_in(mapped):
            claim = Claim(mapping["action"], when=mapping["when"] or [], unless=mapping["unless"] or [])
            return [claim.explained_by(self._reason(0))]
        if not LOOKS_DISABLING.search(self.name):
            return []
        if None in self.keywords or any(isinstance(argument, ast.Starred) for argument in self.arguments):
            raise Unstatable("its arguments are unpacked")

        meaning = self._standard_meaning() or self._torch_meaning(subject)
        if meaning is None:
            raise Unstatable("it is a requirement, or a decorator that the manifest's `decorators` doesn't map")
        if not meaning.predicate:
            raise Unstatable("its condition is never true")
        if meaning.action == "skip" and is_requirement(meaning.predicate):
            raise Unstatable(REQUIREMENT)
        claim = self._xfail_mark(strict_marks) if self.is_xfail_mark else Claim(meaning.action)
        return _under(meaning.predicate, claim.explained_by(self._reason(meaning.reason_at)))

    def _standard_meaning(self) -> _Meaning | None:
        match self.qualified:
            case "unittest.skip" | "pytest.mark.skip":
                return _Meaning("skip", ALWAYS, 0)
            case "unittest.skipIf":
                return _Meaning("skip", self._condition(), 1)
            case "unittest.skipUnless":
                return _Meaning("skip", negation(self._condition()), 1)
            case "unittest.expectedFailure":
                return _Meaning("xfail", ALWAYS)
            case "pytest.mark.skipif":
                return _Meaning("skip", self._conditions_of_mark())
            case "pytest.mark.xfail":
                return _Meaning("xfail", self._conditions_of_mark())
        return None

    def _torch_meaning(self, subject: Definition) -> _Meaning | None:
        if not self.qualified.startswith(TORCH_PACKAGES):
            return None
        if self.name in _WITHOUT_CONDITION and len(self.arguments) <= 1 and "condition" not in self.keywords:
            return _WITHOUT_CONDITION[self.name]
        if self.name == "xfailIf":
            return _Meaning("xfail", self._condition())
        if isinstance(subject, ast.ClassDef):
            return None
        if self.name == "skipIfMPS":
            takes_a_device = any(parameter.arg == "device" for parameter in subject.args.args)
            return _Meaning("skip", any_of([{"device" if takes_a_device else "accelerator": ["mps"]}]))
        return self._per_device_meaning()

    def _per_device_meaning(self) -> _Meaning | None:
        name = _PER_DEVICE.fullmatch(self.name)
        if name is None or self.name == "expectedFailureMeta":  # That one also skips under Dynamo.
            return None
        on_device = any_of([{"device": [name["device"].lower()]}])
        if name["kind"] == "expectedFailure":
            return None if name["if"] else _Meaning("xfail", on_device)
        return _Meaning("skip", conjunction(on_device, self._condition() if name["if"] else ALWAYS), 1)

    def _xfail_mark(self, strict_marks: bool) -> Claim:
        """Its `raises` is left to whoever moves it, as that may take other modules to understand."""
        if "run" in self.keywords and not constant(self.keywords["run"]):
            raise Unstatable("an xfail that isn't run has no equal in the registry")
        strict = constant(self.keywords["strict"]) if "strict" in self.keywords else strict_marks
        return Claim.xfail_mark(strict=bool(strict))

    def _condition(self) -> Predicate:
        node = self.arguments[0] if self.arguments else self.keywords.get("condition")
        if node is None:
            raise Unstatable(REQUIREMENT)
        return translate(node, self._module)

    def _conditions_of_mark(self) -> Predicate:
        """A pytest mark applies if any of its conditions holds, or if it has none."""
        nodes = [self.keywords["condition"]] if "condition" in self.keywords else self.arguments
        return translate_any(nodes, self._module) if nodes else ALWAYS

    def _reason(self, position: int | None) -> list[str]:
        node = self.keywords.get("reason") or self.keywords.get("msg")
        if node is None and position is not None and position < len(self.arguments):
            node = self.arguments[position]
        if node is None:
            return []
        match self._module.value_of(node):
            case ast.Constant(str(text)):
                return [text]
        return [ast.unparse(node)]


def _under(predicate: Predicate, claim: Claim) -> list[Claim]:
    """One claim for each `unless` among the predicate's ways."""
    ways_by_unless: dict[ConditionKey, list[Way]] = {}
    for way in predicate:
        ways_by_unless.setdefault(condition_key(way.unless), []).append(way)
    claims = []
    for ways in ways_by_unless.values():
        clauses: Condition = [way.when for way in ways]
        when = merged(clauses) if all(clauses) else []
        claims.append(replace(claim, when=when, unless=merged(ways[0].unless)))
    return claims
