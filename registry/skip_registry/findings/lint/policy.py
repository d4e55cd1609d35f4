"""Rules that the manifest's policy asks for. With `--base` they hold for what is new, and only for that."""

from collections.abc import Iterator

from skip_registry.analysis.decorators.scanning import scan
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Line, Violation, rule
from skip_registry.model.entry import Entry
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.yaml_reader import line_of


@rule("required-field", "error")
def required_field(context: Context) -> Iterator[Violation]:
    """The entry lacks something that `policy.require` names.

    Add it.
    """
    required = context.registry.manifest.policy.require
    reported: set[int] = set()
    for listing in context.held_to_policy if required else ():
        entry = listing.entry
        if entry.number in reported:
            continue
        reported.add(entry.number)
        if lacking := [name for name in required if not _has(entry, name)]:
            # Under a ratchet the entry may be old, so the line to show is that of its new selector.
            where = listing if context.is_ratchet else entry
            yield Violation(where, f"the policy requires {' and '.join(lacking)}. Add it.")


def _has(entry: Entry, name: str) -> bool:
    if name == "signature":
        return entry.is_signed or entry.action != "xfail"
    return bool(getattr(entry, name))


@rule("skip-budget", "error")
def skip_budget(context: Context) -> Iterator[Violation]:
    """Triaged skips list more selectors than `policy.max_skips`.

    Turn some into xfails, or fix them.
    """
    registry = context.registry
    budget = registry.manifest.policy.max_skips
    if budget is None:
        return
    held = [listing for listing in context.held_to_policy if listing.entry.is_skip]
    triaged = sum(len(registry.tests(entry)) for entry in context.triaged if entry.is_skip)
    skips = triaged + sum(listing.entry.is_untriaged for listing in held)
    if held and skips > budget:
        line = line_of(registry.documents[MANIFEST], ("policy", "max_skips"))
        message = f"{skips:,} skips are over the budget of {budget:,}. Turn some into xfails, or fix them."
        yield Violation(Line(registry.folder / MANIFEST, line), message)


@rule("ad-hoc-skip", "error")
def ad_hoc_skip(context: Context) -> Iterator[Violation]:
    """With `--forbid-decorators` or `policy.forbid_decorators`: a decorator disables a test where no report sees it.

    Move it with `skipper migrate`. Requirements, such as `skipIf(not HAS_GPU)`, are allowed, and with `--base` so are
    the decorators that were already there.
    """
    manifest = context.registry.manifest
    if not (context.forbid_decorators or manifest.policy.forbid_decorators):
        return
    for file in context.sources.modules:
        path = context.registry.root / file
        source = path.read_bytes()
        source_before = context.base.read_source(file) if context.base else None
        if source == source_before:
            continue
        try:
            bugs = scan(source, manifest.decorators).bugs
            bugs_before = scan(source_before or b"", manifest.decorators).bugs
        except SyntaxError:
            continue
        already_there = {(bug.names, bug.text) for bug in bugs_before}
        for bug in bugs:
            if (bug.names, bug.text) not in already_there:
                message = f"{bug.text} disables a test outside the registry. Move it with `skipper migrate`."
                yield Violation(Line(path, bug.line), message)
