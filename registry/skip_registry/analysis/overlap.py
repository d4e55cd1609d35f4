"""Compares selectors by their text alone, for commands that have no run to ask."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from skip_registry.model.entry import Listing
from skip_registry.model.pattern import glob, pieces
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId

#: Stands for any text. Only a wildcard matches it.
ANY = "\0"


def as_test(selector: Selector) -> TestId:
    """A test that stands for all of the selector's: another selector matches it only by matching them all."""
    names = tuple(map(_blurred, selector.names))
    params = ANY if selector.regex is not None else selector.params and _blurred(selector.params)
    return TestId(_blurred_path(selector), names, params)


def _blurred(pattern: str) -> str:
    return ANY.join(pieces(pattern)) if "*" in pattern else pattern


def _blurred_path(selector: Selector) -> str:
    if selector.path is None:
        return f"{ANY}/{ANY}"
    path = _blurred(selector.path.replace("**", "*/*"))
    is_file = selector.names or path.endswith(".py")
    return path if is_file else f"{path}/{ANY}".lstrip("/")


def covers(wide: Listing, narrow: Listing, test: TestId) -> bool:
    """Whether one listing matches every test that another does. `test` stands for the narrow one."""
    selector = wide.selector
    if selector.names and wide.naming != narrow.naming and not test.origin:
        return False
    if selector.regex is not None and ANY in (test.params or ""):
        # Two different expressions can't be compared.
        return selector.regex == narrow.selector.regex and selector._replace(regex=None, params="*").matches(test)
    return selector.matches(test, wide.naming)


def inside(selector: Selector, listings: Iterable[Listing]) -> list[Listing]:
    """The listings all of whose tests the selector matches."""
    without_regex = selector._replace(regex=None)
    # Looking for a plain name in a listing's text turns most listings away cheaply.
    needed_text = selector.names[-1] if selector.names and "*" not in selector.text else ""
    found = []
    for listing in listings:
        other = listing.selector
        if needed_text in other.text and selector.regex in (None, other.regex):
            if without_regex.matches(as_test(other)):
                found.append(listing)
    return found


def may_overlap(first: Selector, second: Selector) -> bool:
    """False only if no test can match both selectors."""
    if first.params is not None and second.params is not None and not _may_meet(first.params, second.params):
        return False
    return _may_share_a_file(first, second) and _may_share_names(_roles(first), _roles(second))


def _may_share_a_file(first: Selector, second: Selector) -> bool:
    if first.path is None or second.path is None:
        return True
    if _only_file(first):
        return second.may_be_in(first.path)
    if _only_file(second):
        return first.may_be_in(second.path)
    return _one_starts_the_other(pieces(first.path)[0], pieces(second.path)[0])


def _only_file(selector: Selector) -> str | None:
    """The selector's path, if that is one file."""
    path = selector.path
    is_one_file = path and "*" not in path and (selector.names or path.endswith(".py"))
    return path if is_one_file else None


class _Roles(NamedTuple):
    """The class and the function that a selector names. None is for either that it leaves open."""

    cls: str | None = None
    function: str | None = None
    is_outside_classes: bool = False


def _roles(selector: Selector) -> _Roles:
    has_path = selector.path is not None
    match selector.names:
        case [name] if name.startswith("test"):
            return _Roles(function=name, is_outside_classes=has_path)
        case [name] if name.startswith("Test") and has_path:
            return _Roles(cls=name)
        case [cls, name] if name.startswith("test"):
            return _Roles(cls, name)
    return _Roles()


def _may_share_names(first: _Roles, second: _Roles) -> bool:
    if first.is_outside_classes or second.is_outside_classes:
        if first.cls or second.cls:
            return False
        # torch generates nothing from a function outside a class.
        return not (first.function and second.function) or _may_meet(first.function, second.function)
    if first.function and second.function and not _may_generate(first.function, second.function, "_*"):
        return False
    if first.cls and second.cls:
        return _may_generate(first.cls.replace("PRIVATEUSE1", "*"), second.cls.replace("PRIVATEUSE1", "*"), "*")
    return True


def _may_generate(first: str, second: str, suffix: str) -> bool:
    """Whether two patterns can name the same thing, or a template and what torch makes of it by adding a suffix."""
    return _may_meet(first, second) or _may_meet(first + suffix, second) or _may_meet(first, second + suffix)


def _may_meet(first: str, second: str) -> bool:
    """Whether some text fits both patterns."""
    one, other = pieces(first), pieces(second)
    if len(one) == 1:
        return glob(second, one[0])
    if len(other) == 1:
        return glob(first, other[0])
    ends_agree = one[-1].endswith(other[-1]) or other[-1].endswith(one[-1])
    return ends_agree and _one_starts_the_other(one[0], other[0])


def _one_starts_the_other(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def intersection(first: Selector, second: Selector) -> Selector | None:
    """A selector for tests that both match, made of the narrower of each part. None if we can't write one."""
    paths = dict.fromkeys([first.path, second.path])
    cases = dict.fromkeys([(first.params, first.regex), (second.params, second.regex)])
    class_and_method = [(*first.names, *second.names), (*second.names, *first.names)]
    chains = [first.names, second.names, *(names for names in class_and_method if _is_a_method(names))]
    for path, names, (params, regex) in product(paths, chains, cases):
        candidate = Selector(str(TestId(path or "", names, params)), path, names, params, regex)
        test = as_test(candidate)
        if all(regex == it.regex or it.regex is None for it in (first, second)):
            if all(it._replace(regex=None).matches(test) for it in (first, second)):
                return candidate
    return None


def _is_a_method(names: tuple[str, ...]) -> bool:
    return len(names) == 2 and not names[0].startswith("test") and not names[1].startswith("Test")


class OverlapIndex:
    """Finds the selectors that may overlap a given one, without comparing it with them all.

    Selectors are filed by each of their parts: file, class, function and parameters. A search goes through the part
    that leaves the fewest.
    """

    def __init__(self, selectors: Iterable[Selector]) -> None:
        self._shelves = [_Shelf() for _ in _Parts._fields]
        for selector in selectors:
            for shelf, part in zip(self._shelves, _parts(selector), strict=True):
                shelf.add(part, selector)

    def overlapping(self, selector: Selector) -> Iterator[Selector]:
        options = [shelf.near(part) for shelf, part in zip(self._shelves, _parts(selector), strict=True)]
        fewest = min(options, key=lambda groups: sum(map(len, groups)))
        return (other for other in chain.from_iterable(fewest) if may_overlap(selector, other))


class _Parts(NamedTuple):
    """Each part's text, as steps. Two texts can only meet if one's steps start the other's. A pattern has none."""

    file: Sequence[str]
    cls: Sequence[str]
    function: Sequence[str]
    params: Sequence[str]


def _parts(selector: Selector) -> _Parts:
    def plain(text: str | None) -> str:
        return "" if text is None or "*" in text else text

    roles = _roles(selector)
    file, function, params = _only_file(selector), plain(roles.function), plain(selector.params)
    return _Parts(
        file=(file,) if file else (),
        cls=plain(roles.cls).partition("PRIVATEUSE1")[0],
        function=tuple(function.split("_")) if function else (),
        params=(params,) if params else (),
    )


class _Shelf:
    """Selectors by one of their parts."""

    def __init__(self) -> None:
        self._equal_to: defaultdict[Sequence[str], list[Selector]] = defaultdict(list)
        self._starting_with: defaultdict[Sequence[str], list[Selector]] = defaultdict(list)

    def add(self, steps: Sequence[str], selector: Selector) -> None:
        self._equal_to[steps].append(selector)
        for length in range(len(steps) + 1):
            self._starting_with[steps[:length]].append(selector)

    def near(self, steps: Sequence[str]) -> list[list[Selector]]:
        """Groups that hold each selector whose steps start these, or start with these."""
        shorter = [self._equal_to.get(steps[:length], []) for length in range(len(steps))]
        return [*shorter, self._starting_with.get(steps, [])]
