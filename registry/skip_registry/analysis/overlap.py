"""What can be told from names and conditions alone, for commands that have no run to ask."""

from collections.abc import Iterable

from skip_registry.model.entry import Listing
from skip_registry.model.pattern import glob, pieces
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId

#: Stands for any text. Only a wildcard matches it.
ANY = "\0"


def as_test(selector: Selector) -> TestId:
    """A test that stands for all of the selector's: another selector matches it only by matching them all."""

    def blur(pattern: str) -> str:
        return ANY.join(pieces(pattern)) if "*" in pattern else pattern

    path = ANY if selector.path is None else blur(selector.path.replace("**", "*/*"))
    if selector.path is None or not (selector.names or path.endswith(".py")):
        path = f"{path}/{ANY}".lstrip("/")
    params = ANY if selector.regex is not None else selector.params and blur(selector.params)
    return TestId(path, tuple(map(blur, selector.names)), params)


def covers(wide: Listing, narrow: Listing, test: TestId) -> bool:
    """Whether one listing matches every test that another does. `test` stands for the narrow one."""
    selector = wide.selector
    if selector.names and wide.naming != narrow.naming and not test.origin:
        return False
    if selector.regex is not None and ANY in (test.params or ""):
        return selector.regex == narrow.selector.regex and selector._replace(regex=None, params="*").matches(test)
    return selector.matches(test, wide.naming)


def may_overlap(first: Selector, second: Selector) -> bool:
    """False only if no test can match both selectors."""
    if first.path is not None and second.path is not None:
        for one, other in ((first, second), (second, first)):
            if "*" not in (one.path or "") and as_test(one).path == one.path and not other.may_be_in(one.path or ""):
                return False
        starts = [pieces(selector.path or "")[0] for selector in (first, second)]
        if not (starts[0].startswith(starts[1]) or starts[1].startswith(starts[0])):
            return False
    if first.params is not None and second.params is not None and not _may_meet(first.params, second.params):
        return False
    (first_class, first_function), (second_class, second_function) = _roles(first), _roles(second)
    if "" in (first_class, second_class):  # One is a function outside any class, which torch never generates from.
        is_in_a_class = first_class or second_class
        return not is_in_a_class and not (
            first_function and second_function and not _may_meet(first_function, second_function)
        )
    if first_function and second_function and not _may_generate(first_function, second_function, "_*"):
        return False
    if first_class and second_class:
        return _may_generate(first_class.replace("PRIVATEUSE1", "*"), second_class.replace("PRIVATEUSE1", "*"), "*")
    return True


def _roles(selector: Selector) -> tuple[str | None, str | None]:
    """The class and the function that a selector names. None is for either that it leaves open, "" for no class."""
    match selector.names:
        case [name] if name.startswith("test"):
            return None if selector.path is None else "", name
        case [name] if name.startswith("Test") and selector.path is not None:
            return name, None
        case [cls, name] if name.startswith("test"):
            return cls, name
    return None, None


def _may_generate(first: str, second: str, suffix: str) -> bool:
    return _may_meet(first, second) or _may_meet(first + suffix, second) or _may_meet(first, second + suffix)


def _may_meet(first: str, second: str) -> bool:
    """Whether some text fits both patterns."""
    one, other = pieces(first), pieces(second)
    if len(one) == 1 or len(other) == 1:
        return glob(second, one[0]) if len(one) == 1 else glob(first, other[0])
    return (one[0].startswith(other[0]) or other[0].startswith(one[0])) and (
        one[-1].endswith(other[-1]) or other[-1].endswith(one[-1])
    )


def inside(selector: Selector, listings: Iterable[Listing]) -> list[Listing]:
    """The listings all of whose tests the selector matches."""
    plain = selector._replace(regex=None)
    last = selector.names[-1] if selector.names and not selector.is_wild and "*" not in selector.text else ""
    return [
        listing
        for listing in listings
        if last in listing.selector.text
        and (selector.regex is None or selector.regex == listing.selector.regex)
        and plain.matches(as_test(listing.selector))
    ]
