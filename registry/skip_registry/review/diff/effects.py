"""How two decisions for one test differ."""

from typing import Literal, get_args

from skip_registry.analysis.implication import accepts_all_of
from skip_registry.decision import Decision
from skip_registry.model.signature import Signature

#: From what hides the most to what hides the least.
Kind = Literal[
    "newly disabled",
    "xfail to skip",
    "strict to non-strict",
    "signature changed",
    "failure now allowed",
    "allowed failure changed",
    "failure no longer allowed",
    "no longer expected to pass",
    "now expected to pass",
    "non-strict to strict",
    "skip to xfail",
    "enabled again",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


def kinds_of_change(old: Decision, new: Decision) -> list[Kind]:
    """Empty if the two decisions have the same effect."""
    if old.disables and new.disables:
        return _between_disabled(old, new)
    if new.disables:
        return ["newly disabled"]
    if old.disables:
        return ["enabled again"]
    return [*_of_pass(old, new), *_of_allow(old, new)]


def _between_disabled(old: Decision, new: Decision) -> list[Kind]:
    if old.action != new.action:
        return ["xfail to skip" if new.action == "skip" else "skip to xfail"]
    if new.action == "skip":
        return []
    kinds: list[Kind] = []
    if old.strict != new.strict:
        kinds.append("strict to non-strict" if old.strict else "non-strict to strict")
    if not _excuse_the_same(old, new):
        kinds.append("signature changed")
    return kinds


def _of_pass(old: Decision, new: Decision) -> list[Kind]:
    if (old.action == "pass") == (new.action == "pass"):
        return []
    return ["now expected to pass" if new.action == "pass" else "no longer expected to pass"]


def _of_allow(old: Decision, new: Decision) -> list[Kind]:
    if _excuse_the_same(old, new):
        return []
    if not old.expecting:
        return ["failure now allowed"]
    return ["allowed failure changed" if new.expecting else "failure no longer allowed"]


def _excuse_the_same(old: Decision, new: Decision) -> bool:
    before, after = _simple_signatures(old), _simple_signatures(new)
    return all(_is_among(after, it) for it in before) and all(_is_among(before, it) for it in after)


def _is_among(signatures: set[Signature], wanted: Signature) -> bool:
    return any(accepts_all_of(signature, wanted) for signature in signatures)


def _simple_signatures(decision: Decision) -> set[Signature]:
    """Each has one phase and at most one exception, so that splitting an entry in two is no change."""
    simple = set()
    for listing in decision.expecting:
        signature = listing.entry.signature
        exceptions: list[tuple[str, ...]] = [(name,) for name in signature.raises]
        for raises in exceptions or [signature.raises]:
            simple.update({signature._replace(raises=raises, during=(phase,)) for phase in signature.during})
    return simple
