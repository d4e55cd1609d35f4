"""What a source makes of each line of a legacy list. A line that means nothing, such as a comment, yields nothing."""

from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.model.selector import Selector


class Place(NamedTuple):
    """Where a line is. `source` is a file's name as it is shown, or an address."""

    source: str
    line: int

    def __str__(self) -> str:
        return f"{self.source}:{self.line}"


class Listed(NamedTuple):
    """A line that says something of tests."""

    place: Place
    selector: Selector
    claim: Claim
    #: Suggests the name of the registry's file that it belongs in.
    group: str
    #: A later line replaces this one, so the legacy tool never used it.
    is_superseded: bool = False


class Rejected(NamedTuple):
    """A line that was meant to say something of tests, and can't be imported."""

    place: Place
    cause: str


class Note(NamedTuple):
    """Something that the summary should tell. Notes with one topic are shown together."""

    place: Place
    topic: str
    detail: str


Line = Listed | Rejected | Note

#: The topic for a field, a name or a statement that may matter to the old tool, and that the import passed over.
NOT_READ = "this wasn't read"
#: The topic for a test that its list named in vain.
NOW_SKIPPED = (
    "these tests ran although the list names them, as their classes don't read it. "
    "They are skipped now, unless you `skipper remove` them"
)
#: The topic for a kind of machine that no run can detect.
BY_TARGET = "a platform became a target, so name it with --skipper-target (with commas, if a machine has several)"


def listed(place: Place, text: str, claim: Claim, group: str, regex: str | None = None) -> Listed | Rejected:
    """The line for a selector's text, or its rejection if the text isn't a selector."""
    try:
        return Listed(place, Selector.parse(text, regex), claim, group)
    except ValueError as error:
        return rejected_for(place, error)


def rejected_for(place: Place, error: ValueError) -> Rejected:
    """An error's later lines tell how to mend an entry, which is no help with a list."""
    return Rejected(place, str(error).partition("\n")[0])
