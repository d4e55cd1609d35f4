"""What each known decorator means."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

from skip_registry.analysis.claim import MARK_PHASES, PLATFORMS, ROCM, Claim, with_comment
from skip_registry.analysis.decorators.predicates import (
    ALWAYS,
    Predicate,
    Unstatable,
    Way,
    any_of,
    conjunction,
    constant,
    negation,
    translate,
)
from skip_registry.analysis.outline import Definition, last_name
from skip_registry.model.condition import Condition, merged

#: Decorators of torch and its backends that take no condition, by name.
_FIXED: dict[str, tuple[str, Predicate]] = {
    "skipIfRocm": ("skip", any_of(ROCM)),
    "skipIfXpu": ("skip", any_of(PLATFORMS["xpu"])),
    "skipIfHpu": ("skip", any_of([{"accelerator": ["hpu"]}])),
    "skipIfWindows": ("skip", any_of(PLATFORMS["windows"])),
    "skipIfTorchDynamo": ("skip", any_of(PLATFORMS["dynamo"])),
    "skipIfTorchInductor": ("skip", any_of(PLATFORMS["inductor"])),
    "skipCUDAIfRocm": ("skip", conjunction(any_of([{"device": ["cuda"]}]), any_of(ROCM))),
    "xfailIfTorchDynamo": ("xfail", any_of(PLATFORMS["dynamo"])),
    "xfailIfWindows": ("xfail", any_of(PLATFORMS["windows"])),
    "xfailIfLinux": ("xfail", [Way({"os": ["linux"]}, ROCM)]),
    "xfailIfROCm": ("xfail", any_of([{"has": ["rocm"]}])),
    "xfailIfS390X": ("xfail", any_of([{"machine": ["s390x"]}])),
    "xfailIfPy312Plus": ("xfail", any_of([{"python": [">=3.12"]}])),
}
_PER_DEVICE = re.compile(r"(skip|expectedFailure)(CPU|CUDA|XPU|HPU|MPS|XLA|Meta|Lazy)(If)?")
LOOKS_DISABLING = re.compile(r"(?i)skip|xfail|expectedFailure|SupportedDevices")

Qualify = Callable[[ast.expr], str]


class Decorator:
    def __init__(self, node: ast.expr, qualify: Qualify, strict_marks: bool) -> None:
        self.qualify, self.strict_marks = qualify, strict_marks
        self.args = node.args if isinstance(node, ast.Call) else []
        self.keywords = {it.arg: it.value for it in node.keywords} if isinstance(node, ast.Call) else {}
        function = node.func if isinstance(node, ast.Call) else node
        self.qualified = qualify(function).replace("unittest.case.", "unittest.")
        self.name = self.qualified.rpartition(".")[2] or last_name(function)

    def claims(self, subject: Definition, custom: Mapping[str, Mapping[str, Any]]) -> list[Claim] | None:
        """None if the decorator disables nothing. Raises Unstatable if it does, and has to stay."""
        if mapped := custom.get(self.qualified) or custom.get(self.name):
            claim = Claim(mapped["action"], when=mapped["when"] or [], unless=mapped["unless"] or [])
            return [self._with_reason(claim, 0)]
        if not LOOKS_DISABLING.search(self.name):
            return None
        if None in self.keywords or any(isinstance(it, ast.Starred) for it in self.args):
            raise Unstatable("its arguments are unpacked")
        claim, predicate = self._meaning(subject)
        if not predicate:
            raise Unstatable("its condition is never true")
        alike: dict[str, tuple[Condition, Condition]] = {}
        for when, unless in predicate:
            alike.setdefault(repr(unless), ([], unless))[0].append(when)
        return [claim._replace(when=merged(w) if all(w) else [], unless=merged(u)) for w, u in alike.values()]

    def _meaning(self, subject: Definition) -> tuple[Claim, Predicate]:
        match self.qualified:
            case "unittest.skip" | "pytest.mark.skip":
                return self._with_reason(Claim(), 0), ALWAYS
            case "unittest.skipIf":
                return self._with_reason(Claim(), 1), self._condition()
            case "unittest.skipUnless":
                return self._with_reason(Claim(), 1), negation(self._condition())
            case "unittest.expectedFailure":
                return Claim("xfail"), ALWAYS
            case "pytest.mark.skipif":
                return self._with_reason(Claim(), None), self._conditions()
            case "pytest.mark.xfail":
                return self._with_reason(self._xfail_mark(), None), self._conditions()
        if self.qualified.startswith(("torch.", "torch_npu.", "habana_frameworks.", "intel_extension_for_pytorch.")):
            if found := self._torch_meaning(subject):
                return found
        raise Unstatable("it is a requirement, or a decorator that the manifest's `decorators` doesn't map")

    def _torch_meaning(self, subject: Definition) -> tuple[Claim, Predicate] | None:
        if self.name in _FIXED and len(self.args) <= 1 and "condition" not in self.keywords:
            action, predicate = _FIXED[self.name]
            return self._with_reason(Claim(action), 0), predicate
        if self.name == "xfailIf":
            return Claim("xfail"), self._condition()
        if isinstance(subject, ast.ClassDef):
            return None
        if self.name == "skipIfMPS":
            fact = "device" if any(it.arg == "device" for it in subject.args.args) else "accelerator"
            return Claim(), any_of([{fact: ["mps"]}])
        if self.name == "SupportedDevices" and self.args and isinstance(chips := constant(self.args[0]), list | tuple):
            # It compares the first 10 characters of the chip's name: 12 for an Ascend910_, and 9 for an Ascend950.
            starts = [
                f"{it}*" if re.fullmatch(r"Ascend(950|910_..|(?!950|910_)....)", str(it)) else str(it) for it in chips
            ]
            return Claim(reason=f"Only supported on {', '.join(map(str, chips))}."), [Way({}, [{"chip": starts}])]
        if found := _PER_DEVICE.fullmatch(self.name):
            device = any_of([{"device": [found[2].lower()]}])
            if found[1] == "skip":
                return self._with_reason(Claim(), 1), conjunction(device, self._condition() if found[3] else ALWAYS)
            if found[2] != "Meta":  # That one also skips under Dynamo.
                return Claim("xfail"), device
        return None

    def _xfail_mark(self) -> Claim:
        if "run" in self.keywords and not constant(self.keywords["run"]):
            raise Unstatable("an xfail that isn't run has no equal in the registry")
        raises = self.keywords.get("raises")
        types = raises.elts if isinstance(raises, ast.Tuple) else [raises] if raises else []
        names = [self.qualify(it).rpartition(".")[2] or last_name(it) for it in types if not isinstance(it, ast.Call)]
        if len(names) < len(types) or not all(re.fullmatch(r"_?[A-Z]\w*[a-z]\w*", name) for name in names):
            raise Unstatable("its `raises` isn't the name of an exception")
        strict = constant(self.keywords["strict"]) if "strict" in self.keywords else self.strict_marks
        names = ["OSError" if name in ("IOError", "EnvironmentError") else name for name in names]
        return Claim("xfail", strict=bool(strict), during=MARK_PHASES, raises=names)

    def _condition(self) -> Predicate:
        node = self.args[0] if self.args else self.keywords.get("condition")
        return translate(node or ast.Constant(None), self.qualify)

    def _conditions(self) -> Predicate:
        """A pytest mark applies if any of its conditions holds, or if it has none."""
        nodes = [self.keywords["condition"]] if "condition" in self.keywords else self.args
        return [way for node in nodes for way in translate(node, self.qualify)] if nodes else ALWAYS

    def _with_reason(self, claim: Claim, position: int | None) -> Claim:
        positional = self.args[position : position + 1] if position is not None else []
        node = self.keywords.get("reason") or self.keywords.get("msg") or next(iter(positional), None)
        if node is None:
            return claim
        text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ast.unparse(node)
        return with_comment(claim, [text])
