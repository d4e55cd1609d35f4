"""Rules that the manifest's policy asks for. Under a ratchet they hold for what is new, and only for that."""

from collections.abc import Iterator

from skip_registry.analysis.decorators.scanning import scan
from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.implication import implies
from skip_registry.analysis.overlap import as_test, covers
from skip_registry.findings.lint.core import RULES, Context, Finding
from skip_registry.model.entry import Listing
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.registry import Registry
from skip_registry.store.yaml_reader import line_of
from skip_registry.wording import shown


def policy(context: Context) -> Iterator[Finding]:
    registry, rules = context.registry, context.registry.manifest.policy
    if not rules.require and rules.max_skips is None:
        return
    triaged = [listing for entry in context.triaged for listing in registry.tests(entry)]
    held = triaged
    # The change that starts a registry is the one that imports its debt.
    if context.base and context.base.snapshot:
        held = [it for it in registry.listings if not it.excluded and _is_new(it, context.base)]
    for listing in {listing.entry.number: listing for listing in reversed(held)}.values():
        entry = listing.entry
        present = entry._asdict() | {"signature": entry.is_signed or entry.action != "xfail"}
        if lacking := [name for name in rules.require if not present[name]]:
            where = entry if held is triaged else listing
            yield context.finding("required-field", where, f"the policy requires {' and '.join(lacking)}. Add it.")
    skips = sum(it.entry.is_skip for it in triaged)
    if held is not triaged:
        skips += sum(it.entry.is_skip and it.entry.cause == "untriaged" for it in held)
    if rules.max_skips is not None and skips > rules.max_skips and any(it.entry.is_skip for it in held):
        line = line_of(registry.documents[MANIFEST], ("policy", "max_skips"))
        message = f"{skips:,} skips are over the budget of {rules.max_skips:,}. Turn some into xfails, or fix them."
        yield Finding("skip-budget", RULES["skip-budget"], registry.shown(MANIFEST), line, message)


def _is_new(listing: Listing, base: Registry) -> bool:
    """Whether the listing disables more than the base did. Moving, narrowing or triaging a test doesn't."""
    test, entry = as_test(listing.selector), listing.entry
    test = guess(test)[0] if listing.naming == "pytest" else test
    earlier = [
        old
        for old in base.index.candidates(test)
        if not old.excluded
        and (covers(old, listing, test) or (old.naming != "pytest" and old.selector.matches(test, old.naming)))
    ]
    return not any((old.entry.is_skip or not entry.is_skip) and implies(entry, old.entry) for old in earlier)


def ad_hoc_skips(context: Context) -> Iterator[Finding]:
    registry = context.registry
    if not (context.forbid_decorators or registry.manifest.policy.forbid_decorators):
        return
    for file in context.sources.modules:
        source, before = (registry.root / file).read_bytes(), context.base_source(file)
        if source == before:
            continue
        try:
            found = scan(source, registry.manifest.decorators).bugs
            old = {(bug.names, bug.text) for bug in scan(before or b"", registry.manifest.decorators).bugs}
        except SyntaxError:
            continue
        for bug in found:
            if (bug.names, bug.text) not in old:
                message = f"{bug.text} disables a test outside the registry. Move it with `skipper migrate`."
                yield Finding("ad-hoc-skip", RULES["ad-hoc-skip"], shown(registry.root / file), bug.line, message)
