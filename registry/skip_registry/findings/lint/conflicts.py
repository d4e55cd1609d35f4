"""Rules about two selectors that name the same tests."""

from collections.abc import Iterator

from skip_registry.analysis.conflicts import Conflict, Kind
from skip_registry.analysis.merges import find_merges
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule


@rule("duplicate", "error")
def duplicate(context: Context) -> Iterator[Violation]:
    """A selector is listed twice to the same effect, so removing one copy would enable nothing.

    Remove one, or use `--fix`.
    """
    for conflict in _whole(context, "duplicate"):
        first = context.registry.location(conflict.wide)
        yield _violation(conflict, f"{conflict.narrow.selector} is already listed at {first}. Remove one of the two.")


@rule("redundant", "error", spares_untriaged=True)
def redundant(context: Context) -> Iterator[Violation]:
    """A wider selector already does all that this one does, wherever it applies.

    Remove it, or narrow the wider one. `--fix` removes it when that changes no decision and loses no issue or owner.
    """
    for conflict in _whole(context, "redundant"):
        message = f"{conflict.narrow.selector} adds nothing to {_wider(context, conflict)}. Remove it."
        yield _violation(conflict, message)


@rule("masked-xfail", "error", spares_untriaged=True)
def masked_xfail(context: Context) -> Iterator[Violation]:
    """A skip covers this xfail's tests, so they never run and no fix is noticed.

    Put them under the skip's `except`, or remove the xfail.
    """
    for conflict in _whole(context, "masked"):
        if conflict.narrow.entry.action == "xfail":
            yield _violation(conflict, _masked(context, conflict))


@rule("masked-pass", "error", spares_untriaged=True)
def masked_pass(context: Context) -> Iterator[Violation]:
    """A skip or an xfail covers the tests that this entry says will pass, and overrules it.

    Put them under the other entry's `except`, or remove this one.
    """
    for conflict in _whole(context, "masked"):
        if conflict.narrow.entry.action == "pass":
            yield _violation(conflict, _masked(context, conflict))


@rule("void-signature", "error", spares_untriaged=True)
def void_signature(context: Context) -> Iterator[Violation]:
    """An unsigned xfail covers this signed entry's tests, so any failure is accepted.

    Sign or narrow the wider entry.
    """
    for conflict in _whole(context, "void"):
        yield _violation(conflict, _void(context, conflict))


@rule("overlap", "advice")
def overlap(context: Context) -> Iterator[Violation]:
    """Two wildcards overlap, so that for some known tests one masks the other or voids its signature.

    If that isn't meant, add an `except`.
    """
    for conflict in context.conflicts:
        if conflict.is_partial:
            describe = _masked if conflict.kind == "masked" else _void
            yield _violation(conflict, describe(context, conflict))


@rule("mergeable", "advice")
def mergeable(context: Context) -> Iterator[Violation]:
    """Several entries differ only in their tests and conditions, and could be written in fewer lines.

    `--fix` merges them, so that each selector is listed once, under all of its conditions. An entry with a comment is
    left alone.
    """
    registry = context.registry
    # To remove a pointless selector may be all that is needed, and another rule says so.
    has_a_conflict = {conflict.narrow.entry.number for conflict in context.conflicts if conflict.is_removable}
    for merge in find_merges(registry):
        first, *others = merge.entries
        if has_a_conflict.isdisjoint(entry.number for entry in merge.entries):
            more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
            message = f"this entry says the same as {registry.entry_location(first)}{more}. `--fix` merges them."
            yield Violation(others[0], message, fix="merge")


def _whole(context: Context, kind: Kind) -> list[Conflict]:
    return [conflict for conflict in context.conflicts if conflict.kind == kind and not conflict.is_partial]


def _masked(context: Context, conflict: Conflict) -> str:
    narrow = conflict.narrow
    what_happens = "never runs" if narrow.entry.action == "xfail" else "never applies"
    verb = "skips it" if conflict.wide.entry.is_skip else "expects it to fail"
    return (
        f"the {narrow.entry.action} of {narrow.selector} {what_happens}: {_wider(context, conflict)} {verb}. "
        "Add it to that entry's `except`."
    )


def _void(context: Context, conflict: Conflict) -> str:
    return (
        f"the signature for {conflict.narrow.selector} is void: {_wider(context, conflict)} accepts any failure. "
        "Sign or narrow that."
    )


def _wider(context: Context, conflict: Conflict) -> str:
    return f"{conflict.wide.selector} at {context.registry.location(conflict.wide)}"


def _violation(conflict: Conflict, message: str) -> Violation:
    if extent := conflict.extent:
        message += f" This holds for {extent.affected:,} of its {extent.known:,} known tests, such as {extent.example}."
    return Violation(conflict.narrow, message, fix="drop" if conflict.is_removable else None)
