"""Reads the test cases of a JUnit XML file, with their lines."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from skip_registry.errors import InvalidInput, Problem
from skip_registry.legacy.lines import Place
from skip_registry.store.snapshot import read_limited
from skip_registry.wording import shown

_ROOTS = ("testsuites", "testsuite", "testcase")


@dataclass
class Complaint:
    """A `<failure>` or an `<error>`."""

    #: The exception's class, which xmlrunner gives and pytest doesn't.
    type: str
    message: str
    text: str = ""


@dataclass
class Case:
    place: Place
    classname: str
    name: str
    file: str
    complaints: list[Complaint] = field(default_factory=list)
    was_skipped: bool = False


def read_cases(path: Path) -> list[Case]:
    return _Reader(shown(path)).read(read_limited(path))


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._cases: list[Case] = []
        #: The names of the elements that are open, outermost first.
        self._open: list[str] = []
        #: The pieces of text in the complaint that is open, if one is.
        self._pieces: list[str] | None = None
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.EntityDeclHandler = self._refuse_entity

    def read(self, content: bytes) -> list[Case]:
        try:
            self._parser.Parse(content, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            why = str(error).partition(": line")[0] if content.strip() else "the file is empty"
            raise self._error(f"this is not valid XML: {why}.\nA run that was cut short leaves such a file.") from None
        return self._cases

    def _error(self, message: str) -> InvalidInput:
        return InvalidInput([Problem(self._file, self._parser.CurrentLineNumber, message)])

    def _refuse_entity(self, *_: object) -> None:
        raise self._error("the file declares an entity, which no test runner does.\nRemove the declaration.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag not in _ROOTS:
            raise self._error(f"this is not JUnit XML: it starts with <{tag}>.\nName another file.")
        is_in_case = self._open[-1:] == ["testcase"]
        self._open.append(tag)
        if tag == "testcase":
            place = Place(self._file, self._parser.CurrentLineNumber)
            classname, name, file = (attributes.get(key, "").strip() for key in ("classname", "name", "file"))
            self._cases.append(Case(place, classname, name, file))
        elif is_in_case and tag == "skipped":
            self._cases[-1].was_skipped = True
        elif is_in_case and tag in ("failure", "error"):
            self._cases[-1].complaints.append(Complaint(attributes.get("type", ""), attributes.get("message", "")))
            self._pieces = []

    def _text(self, text: str) -> None:
        if self._pieces is not None:
            self._pieces.append(text)

    def _end(self, _: str) -> None:
        self._open.pop()
        if self._pieces is not None and self._cases[-1].complaints:
            self._cases[-1].complaints[-1].text = "".join(self._pieces)
        self._pieces = None
