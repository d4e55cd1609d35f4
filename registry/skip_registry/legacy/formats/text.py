"""Lists of node ids, as array-api-tests, pytest-skip, pytest-quarantine, pytest-xfaillist and Keras read them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from skip_registry.analysis.claim import Claim
from skip_registry.legacy.formats.commented_lines import SUFFIXES, CommentedLine, commented_lines
from skip_registry.legacy.formats.substrings import ending_anywhere
from skip_registry.legacy.lines import BY_TARGET, Line, Listed, Note, Place, Rejected, listed, rejected_for
from skip_registry.legacy.request import ListFile, Request, files_in
from skip_registry.model.entry import Action
from skip_registry.model.pattern import check_regex, literal
from skip_registry.model.selector import Selector, SelectorKey
from skip_registry.wording import shown

_DEFAULT_FOLDER = "default"
#: pytest-xfaillist's file. Its marks are always strict.
_STRICT_LIST = "xfails.list"
#: Keras looks for each line of this file anywhere in a test's id.
_SUBSTRING_LIST = "excluded_concrete_tests.txt"

_STARTS_OF_OTHER_FORMATS = tuple("{}[]<>\"'")
_REGEX_MARKER = "@regexp"
_WITH_REGEX = re.compile(r'(.+)\[r"(.*?)"\]@regexp')
_MATCHES_ANY = ("", ".*", "^.*", ".*$", "^.*$")
_LEADING_FLAGS = re.compile(r"(?s)(\(\?[aiLmsux]+\))?(.*)")

_WIDER = "a folder, a file or a class disables every test in it, although pytest-skip would pass such a line over"
_WHOLE_NAMES = "names are matched whole. If the list's tool took them for parts of an id, import with --substrings"


def read(request: Request) -> Iterator[Line]:
    for path in request.paths():
        if (path / _DEFAULT_FOLDER).is_dir():
            yield from _read_platforms(path, request)
        else:
            yield from _read_files(path, request)


def _read_files(path: Path, request: Request) -> Iterator[Line]:
    for file in files_in(path, *SUFFIXES):
        yield from _read_file(ListFile(file), request)


def _read_file(file: ListFile, request: Request) -> Iterator[Line]:
    name = file.path.name.lower()
    # The lines under one comment share a claim.
    explained_by = cache(_claim_of_file(name, request).explained_by)
    by_substring = request.substrings or name == _SUBSTRING_LIST
    group = file.path.stem
    for line in commented_lines(file):
        found = _read_line(line, explained_by(line.comment), group, by_substring=by_substring)
        yield found
        if isinstance(found, Listed) and not by_substring and (topic := _doubt_about(found.selector)):
            yield Note(line.place, topic, line.text)


def _claim_of_file(name: str, request: Request) -> Claim:
    by_name: Action = "xfail" if "xfail" in name or "quarantine" in name else "skip"
    if (request.action or by_name) == "skip":
        return Claim()
    is_always_strict = name == _STRICT_LIST and request.strict is None
    return Claim.xfail_mark(strict=is_always_strict or request.strictness())


def _read_line(line: CommentedLine, claim: Claim, group: str, *, by_substring: bool) -> Listed | Rejected:
    test, regex = line.text.removesuffix(_REGEX_MARKER), None
    if test != line.text and (marked := _WITH_REGEX.fullmatch(line.text)):
        try:
            test, regex = marked[1], _anchored(check_regex(marked[2]))
        except ValueError as error:
            return rejected_for(line.place, error)
    if test.startswith(_STARTS_OF_OTHER_FORMATS) and not by_substring:
        return Rejected(line.place, "this isn't a node id")
    if second := re.search(r"\s\S+\.py::", test):
        mistake = "two ids are joined on one line" if "::" in test[: second.start()] else "text comes before the id"
        return Rejected(line.place, f"{mistake}, so it disabled nothing")
    after_id = test.rpartition("]")[2].rpartition(".py")[2]
    if re.search(r"\s", after_id):
        return Rejected(line.place, "text follows the id, so it disabled nothing")
    return listed(line.place, _as_substring(test) if by_substring else literal(test), claim, group, regex)


def _anchored(expression: str) -> str | None:
    """pytest-skip matches from the start of the parameters, and params_regex searches. None stands for any."""
    if expression in _MATCHES_ANY:
        return None
    flags, rest = _LEADING_FLAGS.findall(expression)[0]
    return f"{flags}^(?:{rest})" if "|" in rest else f"{flags}^{rest.removeprefix('^')}"


def _as_substring(text: str) -> str:
    """The selector for the tests whose id holds the text."""
    head = text.partition("::")[0].partition("[")[0]
    if "/" not in head and not head.endswith(".py"):
        return "*" + ending_anywhere(text)
    return "**/*" + (literal(text) if text.endswith(("/", ".py")) else ending_anywhere(text))


def _doubt_about(selector: Selector) -> str | None:
    """The tools that read such lists disagree about these lines."""
    if not selector.names or not selector.names[-1].startswith("test"):
        return _WIDER
    if selector.path is None and len(selector.names) > 1:
        return _WHOLE_NAMES
    return None


def _read_platforms(top: Path, request: Request) -> Iterator[Line]:
    """A platform's folder replaces `default/`. A test that several share is listed once."""
    platforms = sorted(path.name for path in top.iterdir() if path.is_dir() and not path.name.startswith("."))
    targets = [name for name in platforms if name != _DEFAULT_FOLDER]
    for file in sorted(top.iterdir()):
        if file.suffix.lower() in SUFFIXES:
            yield Rejected(Place(shown(file), 1), "the file is in no platform's folder")
    yield Note(Place(shown(top), 1), BY_TARGET, f"{', '.join(targets)}; any other target gets what default/ listed")

    lines_of: defaultdict[tuple[SelectorKey, Action], list[Listed]] = defaultdict(list)
    platforms_of: defaultdict[tuple[SelectorKey, Action], set[str]] = defaultdict(set)
    for platform in platforms:
        for line in _read_files(top / platform, request):
            if isinstance(line, Listed):
                key = line.selector.key, line.claim.action
                lines_of[key].append(line)
                platforms_of[key].add(platform)
            else:
                yield line

    for key, lines in lines_of.items():
        claim = _confined(_best_explained(lines), platforms_of[key], targets)
        for line in lines:
            yield line._replace(claim=claim)


def _best_explained(lines: list[Listed]) -> Claim:
    return max((line.claim for line in lines), key=lambda claim: (bool(claim.reason), bool(claim.issue)))


def _confined(claim: Claim, platforms: set[str], targets: list[str]) -> Claim:
    if _DEFAULT_FOLDER not in platforms:
        return replace(claim, when=[{"target": sorted(platforms)}])
    spared = [name for name in targets if name not in platforms]
    return replace(claim, unless=[{"target": spared}]) if spared else claim
