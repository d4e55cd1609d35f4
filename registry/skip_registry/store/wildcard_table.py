"""Narrows thousands of selectors with wildcards down to the few that may match a test.

Each is filed under the rarest fragment of its literal text, and a test asks for every fragment of its id. The
selector's longest literal is kept beside it, which turns away nearly all tests that merely share the fragment.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypedDict

#: A listing, in whatever form the index keeps it.
Stored = Any

_FRAGMENT_LENGTH = 6
#: Roughly how many times more ids hold a fragment for each character that it is shorter.
_SHORTNESS_PENALTY = 8


class WildcardTable(TypedDict):
    #: The lengths that the fragments have.
    lengths: list[int]
    #: By fragment, each selector's longest literal and its listing.
    filed: dict[str, list[tuple[str, Stored]]]


def build(members: list[tuple[list[str], Stored]]) -> WildcardTable:
    """Each member comes with the texts that the id of every test that it matches must hold."""
    fragments_of_each = [_fragments_of_literals(literals) for literals, _ in members]
    frequency: Counter[str] = Counter()
    for fragments in fragments_of_each:
        frequency.update(fragments)

    def commonness(fragment: str) -> tuple[int, str]:
        return frequency[fragment] * _SHORTNESS_PENALTY ** (_FRAGMENT_LENGTH - len(fragment)), fragment

    filed: dict[str, list[tuple[str, Stored]]] = {}
    for (literals, stored), fragments in zip(members, fragments_of_each, strict=True):
        rarest = min(fragments, key=commonness)
        filed.setdefault(rarest, []).append((max(literals, key=len), stored))
    return {"lengths": sorted(set(map(len, filed))), "filed": filed}


def candidates(table: WildcardTable, text: str) -> list[Stored]:
    """The members that may match a test. `text` holds all of the test's names, in lower case."""
    filed = table["filed"]
    found = []
    for length in table["lengths"]:
        for fragment in filed.keys() & _fragments(text, length):
            found += [stored for literal, stored in filed[fragment] if literal in text]
    return found


def members(table: WildcardTable) -> Iterator[Stored]:
    for filed_together in table["filed"].values():
        for _, stored in filed_together:
            yield stored


def _fragments_of_literals(literals: list[str]) -> set[str]:
    fragments = set()
    for literal in literals:
        fragments |= _fragments(literal, min(len(literal), _FRAGMENT_LENGTH))
    return fragments


def _fragments(text: str, length: int) -> set[str]:
    return {text[start : start + length] for start in range(len(text) - length + 1)}
