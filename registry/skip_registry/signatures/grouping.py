"""Sorts the failures of many tests into few signatures, without letting one bug pass for another."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.causes import says_dtype_is_missing, says_something_is_missing
from skip_registry.signatures.closeness import Closeness, read_closeness
from skip_registry.signatures.learning import common_reason, reason_for, signature_of
from skip_registry.signatures.masking import ANY_WORD, FIGURES, FINITE, INTEGER, Piece
from skip_registry.signatures.shape import Shape, shape_of, usable_part
from skip_registry.signatures.tolerances import bands
from skip_registry.signatures.variation import are_one_bug, common_shape

#: So many shapes that differ in one way show a common cause. Two may be chance.
_LEAST_VARIANTS = 3
#: More values than this are not spelled out.
_MOST_ALTERNATIVES = 8
#: The attempts at one test are compared in pairs, each with at most so many kinds of failure.
_MOST_COMPARED = 20
_SLOT = Piece("varying", "")


class Sighting(NamedTuple):
    """One test failing in one way."""

    test: str
    failure: Failure


@dataclass
class Grouping:
    """The signature that each failure is to be listed under."""

    signatures: dict[Sighting, Signature] = field(default_factory=dict)
    #: A first reason for each signature.
    reasons: dict[Signature, str] = field(default_factory=dict)

    def signature_of(self, test: str, failure: Failure) -> Signature:
        return self.signatures[Sighting(test, failure)]


Groups = dict[Shape, list[Sighting]]
#: Gives the positions of the pieces that may differ between failures with one cause.
SlotFinder = Callable[[Shape, list[Sighting]], list[int]]


def group_failures(attempts: Iterable[tuple[str, Sequence[Failure]]]) -> Grouping:
    """Each attempt is a test's id and all its failures. Attempts at one test should be of one build.

    They then show what varies by chance. Between builds, a difference may be another bug.
    """
    groups = _by_shape(attempts)
    groups = _join_variants(groups, _figures, least=2)
    groups = _join_callers_of_one_helper(groups)
    for find_slots in (_ops_that_lack_a_dtype, _echoes_of_the_test, _dtypes_in_one_place):
        groups = _join_variants(groups, find_slots)
    grouping = Grouping()
    for shape, sightings in groups.items():
        for band in _split_by_error(sightings) if shape.is_measured else [sightings]:
            failures = list(dict.fromkeys(sighting.failure for sighting in band))
            signature = signature_of(shape, failures)
            grouping.signatures |= dict.fromkeys(band, signature)
            is_joined = shape.pieces != shape_of(failures[0]).pieces
            reason = common_reason(shape, failures[0]) if is_joined else reason_for(failures[0])
            grouping.reasons.setdefault(signature, reason)
    return grouping


@dataclass
class _Bug:
    """The failures of one test that seem to be the same."""

    shape: Shape
    #: Numbers the attempts in which it was seen.
    attempts: set[int] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)


def _by_shape(attempts: Iterable[tuple[str, Sequence[Failure]]]) -> Groups:
    shapes: dict[Failure, Shape] = {}
    by_test: defaultdict[str, dict[Shape, _Bug]] = defaultdict(dict)
    for number, (test, failures) in enumerate(attempts):
        for failure in failures:
            if failure not in shapes:
                shapes[failure] = shape_of(failure)
            bug = by_test[test].setdefault(shapes[failure], _Bug(shapes[failure]))
            bug.attempts.add(number)
            bug.failures.append(failure)
    groups: Groups = defaultdict(list)
    for test, bugs in by_test.items():
        for bug in _join_attempts(bugs.values()):
            groups[bug.shape] += [Sighting(test, failure) for failure in dict.fromkeys(bug.failures)]
    return groups


def _join_attempts(bugs: Iterable[_Bug]) -> list[_Bug]:
    """Failures that one attempt had together are different bugs, however alike they look."""
    joined: list[_Bug] = []
    for bug in bugs:
        for earlier in joined[:_MOST_COMPARED]:
            if earlier.attempts.isdisjoint(bug.attempts) and are_one_bug(earlier.shape, bug.shape):
                earlier.shape = common_shape(earlier.shape, bug.shape)
                earlier.attempts |= bug.attempts
                earlier.failures += bug.failures
                break
        else:
            joined.append(bug)
    return joined


def _join_callers_of_one_helper(groups: Groups) -> Groups:
    """Where many tests fail in the same check of a helper, it is that check that they have in common."""
    callers: defaultdict[Shape, list[Shape]] = defaultdict(list)
    for shape, sightings in groups.items():
        callers[_at_the_check(shape, sightings)].append(shape)
    joined: Groups = defaultdict(list)
    for common, shapes in callers.items():
        tests = {groups[shape][0].test for shape in shapes}
        for shape in shapes:
            joined[common if len(tests) >= _LEAST_VARIANTS else shape] += groups[shape]
    return joined


def _at_the_check(shape: Shape, sightings: list[Sighting]) -> Shape:
    """The shape with the helper's statement in place of its caller's, if the message still says something."""
    failures = [sighting.failure for sighting in sightings]
    if not shape.at or not (shape.pieces or shape.is_measured) or not all(failure.in_helper for failure in failures):
        return shape
    first, *others = {failure.statements[-1] for failure in failures}
    return shape if others else shape._replace(at=usable_part(first))


def _join_variants(groups: Groups, find_slots: SlotFinder, least: int = _LEAST_VARIANTS) -> Groups:
    variants: defaultdict[Shape, list[Shape]] = defaultdict(list)
    for shape, sightings in groups.items():
        slots = find_slots(shape, sightings)
        pieces = tuple(_SLOT if position in slots else piece for position, piece in enumerate(shape.pieces))
        variants[shape._replace(pieces=pieces)].append(shape)
    joined: Groups = defaultdict(list)
    for template, shapes in variants.items():
        common = _filled(template, shapes) if len(shapes) >= least else None
        for shape in shapes:
            joined[common or shape] += groups[shape]
    return joined


def _filled(template: Shape, shapes: list[Shape]) -> Shape:
    pieces = list(template.pieces)
    for position, piece in enumerate(template.pieces):
        if piece == _SLOT:
            pieces[position] = _any_of({shape.pieces[position] for shape in shapes})
    return template._replace(pieces=tuple(pieces))


def _any_of(pieces: set[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces.pop()
    if pieces <= FIGURES:
        return FINITE if pieces <= {INTEGER, FINITE} else ANY_WORD
    if len(pieces) <= _MOST_ALTERNATIVES or all(piece.kind == "dtype" for piece in pieces):
        return Piece("varying", f"({'|'.join(sorted(piece.expression for piece in pieces))})")
    return Piece("varying", ".+") if any(" " in piece.text for piece in pieces) else ANY_WORD


def _figures(shape: Shape, sightings: list[Sighting]) -> list[int]:
    """A number is masked by how it is written, which may be 3 in one test and 3.5 in the next."""
    return [position for position, piece in enumerate(shape.pieces) if piece in FIGURES]


def _ops_that_lack_a_dtype(shape: Shape, sightings: list[Sighting]) -> list[int]:
    if not says_dtype_is_missing(shape.pieces):
        return []
    ops = [position for position, piece in enumerate(shape.pieces) if piece.kind == "op"]
    return ops or [position for position in _echoes(shape, sightings) if shape.pieces[position].kind != "dtype"]


def _echoes_of_the_test(shape: Shape, sightings: list[Sighting]) -> list[int]:
    """A message that repeats its test's op or dtype. But where it says that one is missing, that is the cause."""
    return [] if says_something_is_missing(shape.pieces) else _echoes(shape, sightings)


def _dtypes_in_one_place(shape: Shape, sightings: list[Sighting]) -> list[int]:
    """One op that fails for many dtypes, or one check that does."""
    names_an_op = any(piece.kind == "op" for piece in shape.pieces) or _echoes(shape, sightings, kinds=("word",))
    if not (shape.at or names_an_op):
        return []
    return [position for position, piece in enumerate(shape.pieces) if piece.kind == "dtype"]


def _echoes(shape: Shape, sightings: list[Sighting], kinds: tuple[str, ...] = ("word", "op", "dtype")) -> list[int]:
    """The positions of the pieces that occur in the name of every test with this shape."""
    names = {_spaced(sighting.test.rpartition("::")[2]) for sighting in sightings}
    positions = []
    for position, piece in enumerate(shape.pieces):
        if piece.kind in kinds:
            word = _spaced(re.sub(r"^(?:\w+::|(?:aten|torch)\.|aclnn)|\.(?:default|Tensor)$", "", piece.text))
            if word.strip() and all(word in name for name in names):
                positions.append(position)
    return positions


def _spaced(name: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', name.lower()))} "


def _split_by_error(sightings: list[Sighting]) -> Iterator[list[Sighting]]:
    """Tests go by their worst error, so that each has one limit."""
    by_test: defaultdict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_test[sighting.test].append(sighting)
    tests = list(by_test.values())
    for band in bands([_worst_error(of_test) for of_test in tests]):
        yield [sighting for position in sorted(band) for sighting in tests[position]]


def _worst_error(sightings: list[Sighting]) -> Closeness:
    error = read_closeness("\n".join(sighting.failure.text for sighting in sightings))
    assert error is not None
    return error
