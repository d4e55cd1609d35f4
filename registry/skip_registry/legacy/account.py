"""What became of every line of an import, and the summary that tells it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from skip_registry.escaping import one_line
from skip_registry.legacy.lines import NOT_READ, NOW_SKIPPED, Note, Rejected
from skip_registry.redaction import redact
from skip_registry.wording import count

_MOST_DETAILS = 5
#: Of most topics a few examples are enough. In these, a person may have to act on each note.
_SHOWN_IN_FULL = (NOT_READ, NOW_SKIPPED)

TRIAGE = """\
Imported entries are untriaged: lint counts them as debt. To triage the skips, on each target run
  skipper run --skipped --repeat 3 && skipper update
which removes the tests that pass, turns failures into signed xfails, and leaves crashes and hangs as skips."""


@dataclass
class Account:
    imported: int = 0
    #: The lines that the registry, or another line, says already.
    merged: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    has_new_skips: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether the registry has none of the list's lines, even now."""
        return not (self.imported or self.merged)

    def summary(self) -> Iterator[str]:
        total = self.imported + self.merged + len(self.rejected)
        yield (
            f"{count(total, 'line')} read: {self.imported:,} imported, {self.merged:,} merged as duplicates, "
            f"{len(self.rejected):,} rejected."
        )
        for rejected in self.rejected:
            yield _printable(f"{rejected.place}: rejected: {rejected.cause}")
        yield from self._notes_by_topic()
        if self.has_new_skips:
            yield TRIAGE

    def _notes_by_topic(self) -> Iterator[str]:
        by_topic: defaultdict[str, dict[str, Note]] = defaultdict(dict)
        for note in self.notes:
            by_topic[note.topic].setdefault(note.detail, note)
        for topic, by_detail in by_topic.items():
            notes = list(by_detail.values())
            yield f"Note: {topic}:"
            shown = notes if topic in _SHOWN_IN_FULL else notes[:_MOST_DETAILS]
            for note in shown:
                yield "  " + _printable(f"{note.place}: {note.detail}")
            if len(notes) > len(shown):
                yield f"  … and {len(notes) - len(shown):,} more"


def _printable(text: str) -> str:
    return one_line(redact(text))
