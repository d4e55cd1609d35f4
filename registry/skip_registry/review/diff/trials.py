"""Tries every value that some conditions tell apart, and says in words for which of them something held."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, product

from skip_registry.model.condition import Clause, questions
from skip_registry.model.fact import is_version
from skip_registry.model.version import specifiers

_MOST_TRIALS = 4096

#: None stands for any value that no condition names.
Value = str | None
#: One value for each fact that is tried, in their order.
Trial = tuple[Value, ...]
#: Some values for each fact. It stands for every trial that takes one of each.
_Block = tuple[frozenset[Value], ...]


class Trials:
    """The combinations of values for the facts that the clauses ask about, less the facts that are known."""

    def __init__(self, clauses: Iterable[Clause], known: Collection[str]) -> None:
        named: defaultdict[str, list[Value]] = defaultdict(list)
        for clause in clauses:
            for fact, values in questions(clause):
                named[fact] += _versions_around(values) if is_version(fact) else values
        self._values: dict[str, list[Value]] = {}
        for fact in sorted(named.keys() - set(known)):
            others = [] if fact == "python" else [None]  # Python always has a version.
            self._values[fact] = list(dict.fromkeys([*named[fact], *others]))

    def __iter__(self) -> Iterator[Trial]:
        return islice(product(*self._values.values()), _MOST_TRIALS)

    def facts_of(self, trial: Trial) -> dict[str, Value]:
        """A pattern such as `Ascend910*` is tried as the shortest text that fits it."""
        return {fact: value and value.replace("*", "") for fact, value in zip(self._values, trial, strict=True)}

    def describe(self, trials: Iterable[Trial]) -> list[str]:
        """Phrases that together stand for just these trials. A fact whose value makes no difference is left out."""
        blocks = set(map(_as_block, trials))
        for position in range(len(self._values)):
            blocks = _joined_at(position, blocks)
        return sorted(map(self._describe_block, blocks))

    def _describe_block(self, block: _Block) -> str:
        phrases = []
        for (fact, tried), values in zip(self._values.items(), block, strict=True):
            if len(values) < len(tried):
                phrases.append(_describe_fact(fact, values, tried))
        return " and ".join(phrases)


def _versions_around(ranges: list[str]) -> list[str]:
    """Each version that the ranges name, with the one before it and the one after."""
    versions = []
    for text in ranges:
        for _, version in specifiers(text):
            release = re.split(r"[^\d.]", version)[0]
            *start, last = map(int, re.findall(r"\d+", release) or ["0"])
            versions += [".".join(map(str, [*start, near])) for near in (last - 1, last, last + 1) if near >= 0]
    return versions


def _as_block(trial: Trial) -> _Block:
    return tuple(frozenset([value]) for value in trial)


def _joined_at(position: int, blocks: set[_Block]) -> set[_Block]:
    """Join the blocks that differ only in the values of one fact."""
    joined: defaultdict[tuple[_Block, _Block], frozenset[Value]] = defaultdict(frozenset)
    for block in blocks:
        joined[block[:position], block[position + 1 :]] |= block[position]
    return {(*before, values, *after) for (before, after), values in joined.items()}


def _describe_fact(fact: str, values: frozenset[Value], tried: list[Value]) -> str:
    includes_others = None in values
    if fact.startswith("has."):
        return f"{'lacks' if includes_others else 'has'} {fact.removeprefix('has.')}"
    named = [value for value in tried if value is not None]
    if includes_others:
        return f"{fact} is not {' or '.join(value for value in named if value not in values)}"
    return f"{fact} is {' or '.join(value for value in named if value in values)}"
