"""`skipper remove`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption, Settings, Target, Unset
from skip_registry.errors import SkipperError


def remove(
    tests: Annotated[list[str], typer.Argument(help="Selectors.")],
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Take tests off the list. With facts, only off the entries that can apply under them."""
    from skip_registry.edits import manual
    from skip_registry.escaping import one_line

    with project.editing(project.existing(registry)) as draft:
        facts = project.chosen_facts(draft.registry, target, settings, unset)
        lines = []
        for text in tests:
            selector = project.parse_test(text, draft.registry.root)
            test, own = project.identify(draft.registry, selector)
            if not (touched := manual.remove(draft, selector, test, {**facts, **own})):
                raise SkipperError(f"no entry applies to {selector}, so nothing was changed. Try `skipper explain`.")
            for listing in touched:
                what = f"removed {listing.selector}" if draft.drops(listing) else f"excepted {selector}"
                lines.append(one_line(f"{draft.registry.location(listing)}: {what}"))
        project.finish(draft, dry_run)
    if not dry_run:
        print("\n".join(lines))
