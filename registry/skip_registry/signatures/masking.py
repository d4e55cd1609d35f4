"""Splits a line of a message into pieces, and puts an expression in place of each that varies from run to run."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from skip_registry.redaction import REDACTED
from skip_registry.signatures import vocabulary

Kind = Literal["word", "op", "dtype", "code", "mark", "varying"]


class Piece(NamedTuple):
    kind: Kind
    #: A regular expression if the kind is `varying`, and otherwise the message's own text.
    text: str

    @property
    def expression(self) -> str:
        return self.text if self.kind == "varying" else escape(self.text)


ANYTHING = Piece("varying", ".*")
#: Stands between two passages, which may be lines apart.
GAP = Piece("varying", "(?s:.*)")
OPTIONAL_WORD = Piece("varying", r"\S*")
ANY_WORD = Piece("varying", r"\S+")
SPACES = Piece("varying", r"\s+")
DIGITS = Piece("varying", r"\d+")
#: A figure that is whole may not be next time.
INTEGER = Piece("varying", r"[-\d.]+")
FINITE = Piece("varying", r"[-+.\de]+")
_WITH_COMMAS = Piece("varying", r"[\d,]+")
#: A long number may be a hash that happens to have no letter.
_LONG_NUMBER = Piece("varying", r"[-\w]+")
FIGURES = frozenset([INTEGER, FINITE, ANY_WORD, _WITH_COMMAS, _LONG_NUMBER])
_SHOWN = {SPACES: " ", GAP: " … "}

#: A figure this large was read from memory that nothing wrote, and next time it may be nan.
_GARBAGE = 1e9

_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)*(?:\ ?[AP]M)?(?:Z|\ ?[-+]\d\d:?\d\d|\ (?:UTC|GMT|[A-Z]{1,2}[SD]T))?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\ "
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_MOMENT = rf"""
    \d{{4}}[-/]\d\d[-/]\d\d(?:[T\ _-]{_TIME})?
  | (?:{_WEEKDAY})?(?:{_MONTH}\ +\d\d?,?|\d\d?\ {_MONTH})(?:\ \d{{4}})?(?:\ {_TIME}(?:\ \d{{4}})?)?
  | (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b
  | (?:[EWIF]\d{{3,4}}\ )?{_TIME}
"""
_UNIT = r"(?:[KMGTPEk]i?B|[KMGT]|[Bb]ytes?|B|[mnuµ]?s|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|hours?|h|m)\b"
_PATH_CHARACTER = r"[^\s'\"`,;:()\[\]<>]"

#: The first alternative that matches at a place wins, and `_READERS` turns it into pieces. An identifier is a UUID, an
#: address in memory, a version, a host, an address on a bus or a request's id. A temporary name is one of `tempfile`'s.
_TOKEN = rf"""(?x)
    (?P<secret>{REDACTED})
  | (?P<colour>\x1b\[[\d;]*m)
  | (?P<moment>\b(?:{_MOMENT}))
  | (?P<numbered>{vocabulary.BEFORE_CODE})(?P<number>{vocabulary.CODE_NUMBER})
  | (?P<code>\b{vocabulary.NAMED_CODE})
  | (?P<op>(?<![\w/]){vocabulary.OP})
  | (?P<dtype>\b{vocabulary.DTYPE})
  | (?P<name>\b{vocabulary.NAME_WITH_DIGITS}\b)
  | (?P<array>\b(?:tensor|array|Array|FakeTensor)\((?:[^()]|\([^()]*\))*\)?)
  | (?P<set>\{{(?![^{{}}]*['\w]:\ )[^{{}}]*(?:,[^{{}}]*\}}|$))
  | (?P<numbers>(?!\(-?\d*\))[\[(][-+\d.,ej\ \[\]()]*[\])]|(?<=\ )\(\)|\[\d+\ chars\])
  | (?P<quoted_path>(?<=['"])(?:[A-Za-z]:\\|~?/)[^'"\n]*[/\\][^'"\n]*(?=['"]))
  | (?P<path>
        (?:(?<![\w.:/)\]])|(?<=-[IL])|(?<=file://))
        (?:[A-Za-z]:\\|~?/|\.\./){_PATH_CHARACTER}+[/\\]{_PATH_CHARACTER}*
    )
  | (?P<identifier>
        \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b0x[0-9a-fA-F]+
      | \b\d+(?:\.\d+){{2,}}(?:[+a-z][\w.+]*)?
      | \b(?:runner|node|host|pod|worker|ip|agent|vm)-[\w-]+(?:\.[\w-]+)*
      | \b(?:localhost|[\w-]+(?:\.[\w-]+)+\.(?!(?:py|cpp|cc|cuh?|h|hpp):)[a-z]+)(?=:\d)
      | \[[0-9a-f]*:[0-9a-f]*:[0-9a-f:]+\]
      | \b[0-9A-Fa-f]{{4}}:[0-9A-Fa-f]{{2}}:[0-9A-Fa-f]{{2}}\.\d\b
      | (?i:(?<=request[\ _-]id[\ =])|(?<=request[\ _-]id:\ ))[\w=-]+
    )
  | (?P<quantity>(?<![\w.])(?:\d+(?:\.\d+)?\ ?{_UNIT}\ ?)*\d[\d,]*(?:\.\d*)?(?<!,)\ ?{_UNIT})
  | (?P<float>(?<![\w.])-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+)\b)
  | (?P<integer>(?<![\w.])-?\d+(?:,\d{{3}}\b)*\b)
  | (?P<temporary>\b(?:tmp|\w+[_-])[a-z0-9_]{{8}}(?=\.(?!(?:py|cpp|cc|cu|h|so)\b)[a-z]\w{{0,4}}\b(?![.(]\w))
      | \btmp[a-z0-9_]{{8}}\b)
  | (?P<word>\w+)
  | (?P<spaces>\s{{2,}}|[^\S ])
  | (?P<mark>.)
"""
#: Names in which the digits are not a counter.
_NUMBERED_NAME = (
    r"(?i:[a-z]*\dd[a-z]*|log(?:2|10|1p)|exp(?:2|m1)|atan2|relu6|i?[rh]?fft2"
    r"|i[01]e?|l[12](?:loss)?|mat[12]|col2im|im2col|c10d?|sm\d+)"
)
_TEMPORARY_FOLDER = r"(?i)[/\\](?:te?mp|shm/|pytest-|folders[/\\])"


def escape(text: str) -> str:
    """Unlike `re.escape`, this leaves spaces and hyphens alone, for the people who read the registry."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def text_of(pieces: Iterable[Piece]) -> str:
    """For people: an ellipsis stands for whatever varies."""
    text = "".join(_SHOWN.get(piece, "…") if piece.kind == "varying" else piece.text for piece in pieces)
    return re.sub("…(?: ?…)+", "…", text).strip()


def mask_passages(passages: Iterable[str]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for passage in passages:
        for piece in [GAP, *mask(passage)]:
            if pieces and {piece, pieces[-1]} <= {GAP, ANYTHING}:  # Two wildcards in a row are one.
                pieces[-1] = GAP if GAP in (piece, pieces[-1]) else ANYTHING
            else:
                pieces.append(piece)
    return tuple(pieces[1:])


def mask(text: str) -> list[Piece]:
    pieces: list[Piece] = []
    for token in re.finditer(_TOKEN, text):
        name = token.lastgroup or "mark"
        if name == "number":
            pieces += [*plain(token["numbered"]), Piece("code", token["number"])]
        else:
            pieces += _READERS[name](token[0])
    return pieces


def plain(text: str) -> list[Piece]:
    """The pieces of a text in which nothing varies."""
    return [Piece("word" if re.match(r"\w", part) else "mark", part) for part in re.findall(r"\w+|.", text)]


def _word(word: str) -> Iterator[Piece]:
    """A word is kept, but for its counters (`buf3`, `add_1`), unless it is a random name."""
    if word.isalpha() and not re.fullmatch("[a-f]{8,}", word):
        yield Piece("word", word)
        return
    parts = word.split("_")
    if any(map(_is_random, parts)):
        yield Piece("varying", r"\w+")
        return
    kept = ""
    for part in re.split("(_)", word):
        for run in [part] if re.fullmatch(_NUMBERED_NAME, part) else re.split(r"(\d+)", part):
            if run.isdigit():
                yield from [Piece("word", kept), DIGITS] if kept else [DIGITS]
                kept = ""
            else:
                kept += run
    if kept:
        yield Piece("word", kept)


def _is_random(part: str) -> bool:
    if re.fullmatch(r"[0-9a-f]{7,}|[0-9A-F]{8,}", part):
        return True
    if len(part) < 5 or part.isdigit() or re.fullmatch(rf"{_NUMBERED_NAME}|\d+(?:x\d+)+", part):
        return False
    digit_runs = len(re.findall(r"\d+", part))
    has_inner_digit = re.search(r"\d[a-z]", part) is not None and part.islower()
    return has_inner_digit or digit_runs > 2 or (digit_runs > 0 and len(part) >= 24)


def _path(path: str, folders: Piece) -> list[Piece]:
    """A file's name says what is missing or broken, and its folder only says where the run was."""
    name = re.split(r"[/\\]", path)[-1]
    if re.search(_TEMPORARY_FOLDER, path):
        extension = re.search(r"\.[a-z]\w{0,4}$", name)
        return [folders, *plain(extension[0])] if extension else [folders]
    return [folders, *mask(name)]


def _set(text: str) -> list[Piece]:
    """The order of a set follows the hash seed, so one item stands for all. Items of a cut set may be out of sight."""
    opening = [Piece("mark", "{"), ANYTHING]
    if not text.endswith("}") or "..." in text:
        return opening
    first = min(item.strip() for item in text[1:-1].split(","))
    return [*opening, *mask(first), ANYTHING]


def _numbers(text: str) -> list[Piece]:
    """A shape, an index or a list of values. Even its length may differ next time."""
    return [Piece("mark", text[0]), ANYTHING, Piece("mark", text[-1])]


def _integer(text: str) -> list[Piece]:
    if "," in text:
        return [_WITH_COMMAS]
    return [_LONG_NUMBER if len(text) >= 7 else INTEGER]


def _float(text: str) -> list[Piece]:
    return [ANY_WORD if abs(float(text)) >= _GARBAGE else FINITE]


_READERS: dict[str, Callable[[str], Iterable[Piece]]] = {
    "secret": lambda text: [ANYTHING],
    "colour": lambda text: [OPTIONAL_WORD],
    "moment": lambda text: [ANYTHING],
    "code": lambda text: [Piece("code", text)],
    "op": lambda text: [Piece("op", text)],
    "dtype": lambda text: [Piece("dtype", text)],
    "name": plain,
    "array": lambda text: [*plain(text[: text.index("(") + 1]), ANYTHING],
    "set": _set,
    "numbers": _numbers,
    "quoted_path": lambda text: _path(text, ANYTHING),
    "path": lambda text: _path(text, OPTIONAL_WORD),
    "identifier": lambda text: [ANY_WORD],
    "quantity": lambda text: [ANYTHING],
    "float": _float,
    "integer": _integer,
    "temporary": lambda text: [*mask(text[:-8]), Piece("varying", r"\w+")],
    "word": _word,
    "spaces": lambda text: [SPACES],
    "mark": lambda text: [Piece("mark", text)],
}
