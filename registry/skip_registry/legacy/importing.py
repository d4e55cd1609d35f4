"""Files what an importer found in the registry, and accounts for every line."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from skip_registry.analysis.claim import Claim
from skip_registry.edits.document import Data
from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import FILE_SIZE, Filing
from skip_registry.edits.render import entry_data
from skip_registry.errors import SkipperError
from skip_registry.escaping import one_line
from skip_registry.legacy import python_lists, text_lists, torch_json
from skip_registry.legacy.items import Found, Item, Note, Rejected
from skip_registry.model.condition import Clause, both, merged
from skip_registry.model.entry import NO_REASON
from skip_registry.model.selector import Selector
from skip_registry.wording import count, did_you_mean

FORMATS = ("pytorch-json", "ascend-json", "text", "dynamo-dir", "waives", "python")
#: A group with fewer tests than this shares a file with the other small ones.
_OWN_FILE = FILE_SIZE // 10
_MOST_DETAILS = 5

TRIAGE = """\
Imported entries are untriaged: lint counts them as debt. To triage the skips, on each target run
  skipper run --skipped --repeat 3 && skipper update
which removes the tests that pass, turns failures into signed xfails, and leaves crashes and hangs as skips."""


@dataclass
class Account:
    imported: int = 0
    merged: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        total = self.imported + self.merged + len(self.rejected)
        yield (
            f"{count(total, 'line')} read: {self.imported:,} imported, {self.merged:,} merged as duplicates, "
            f"{len(self.rejected):,} rejected."
        )
        yield from (one_line(f"{file}:{line}: rejected: {cause}") for file, line, cause in self.rejected)
        topics: defaultdict[str, dict[str, Note]] = defaultdict(dict)
        for note in self.notes:
            topics[note.topic].setdefault(note.detail, note)
        for topic, notes in topics.items():
            yield f"Note: {topic}:"
            yield from (
                "  " + one_line(f"{it.file}:{it.line}: {it.detail}") for it in [*notes.values()][:_MOST_DETAILS]
            )
            if len(notes) > _MOST_DETAILS:
                yield f"  … and {len(notes) - _MOST_DETAILS:,} more"
        if self.imported:
            yield TRIAGE


def read_lists(form: str, paths: list[Path], root: Path, extra: Clause, action: str | None) -> Iterable[Found]:
    match form:
        case "pytorch-json":
            return torch_json.pytorch_json(paths)
        case "ascend-json":
            return torch_json.ascend_json(paths)
        case "text":
            return text_lists.text(paths, action)
        case "dynamo-dir":
            return text_lists.dynamo_dir(paths)
        case "waives":
            return text_lists.waives(paths)
        case "python":
            return python_lists.python(paths, root, flow_is_set="flow" in extra)
    raise SkipperError(f"unknown format {form!r}. {did_you_mean(form, FORMATS)}")


def file_items(draft: Draft, found: Iterable[Found], folder: str, extra: Clause) -> Account:
    """Add the items that the registry lacks, under `folder`. `extra` is ANDed with each one's conditions."""
    registry, account = draft.registry, Account()
    meanings = [_meaning(entry.action, entry.naming, entry.when, entry.unless) for entry in registry.entries]
    present = {(it.selector.key, meanings[it.entry.number]) for it in registry.listings if not it.excluded}
    shapes: dict[int, tuple[Claim, Data, str] | None] = {}
    kept: list[tuple[Item, Data]] = []
    for it in found:
        if not isinstance(it, Item):
            (account.rejected if isinstance(it, Rejected) else account.notes).append(it)  # type: ignore[arg-type]
            continue
        if id(it.claim) not in shapes:  # Each value keeps its claim alive, so an id is never used twice.
            shapes[id(it.claim)] = _shape(it.claim, extra)
        if (shape := shapes[id(it.claim)]) is None:
            del shapes[id(it.claim)]
            account.rejected.append(Rejected(it.file, it.line, "its platforms and --set exclude each other"))
        elif it.superseded or (it.selector.key, shape[2]) in present:
            account.merged += 1
        else:
            present.add((it.selector.key, shape[2]))
            kept.append((it, shape[1]))
    account.imported = len(kept)
    _file(draft, kept, folder)
    return account


def _shape(claim: Claim, extra: Clause) -> tuple[Claim, Data, str] | None:
    when = both(claim.when, [extra]) if extra else merged(claim.when)
    if extra and not when:
        return None
    reason = claim.reason or f"{NO_REASON}{'; see the issue' if claim.issue else ''}."
    data = entry_data(**claim._replace(when=when, reason=reason)._asdict(), cause="untriaged")
    return claim, data, _meaning(claim.action, claim.naming, when, claim.unless)


def _meaning(*parts: object) -> str:
    return repr(parts)


def _file(draft: Draft, kept: list[tuple[Item, Data]], folder: str) -> None:
    sizes = Counter(it.group.lower() for it, _ in kept)
    has_large_groups = len(kept) > FILE_SIZE or len(sizes) <= 20
    groups: dict[tuple[str, str], tuple[Data, list[Selector]]] = {}
    labels: dict[int, str] = {}
    for it, data in kept:
        is_small = not has_large_groups or (len(sizes) > 20 and sizes[it.group.lower()] < _OWN_FILE)
        stem = "tests" if is_small else re.sub(r"[^\w-]+", "_", it.group).strip("_").lower()[:60] or "tests"
        label = labels.get(id(data)) or labels.setdefault(id(data), repr((data["reason"], data)))
        groups.setdefault((stem, label), (data, []))[1].append(it.selector)
    filing = Filing(draft)
    for (stem, _), (data, selectors) in sorted(groups.items()):
        filing.file_under(f"{folder}/{stem}", data, selectors)
    filing.flush()
    if any("flow" in str(data.get("when")) for data, _ in groups.values()):
        draft.declare_axis("flow", "test_runner.name")
