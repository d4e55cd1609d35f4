"""`skipper list`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import Entries, Format, RegistryOption, Settings, Target, Unset, choose


def list_(
    pattern: Annotated[str | None, typer.Argument(help="A selector. Default: everything.")] = None,
    entries: Entries = None,
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    action: Annotated[str | None, typer.Option(help="xfail, skip, allow or pass.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only entries with this cause.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only entries with this owner.")] = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """List what is disabled, as text or json."""
    from skip_registry.findings import listing
    from skip_registry.model.entry import ACTIONS, CAUSES

    form = choose("format", form, ("text", "json"))
    wanted = listing.Wanted(
        action=action and choose("action", action, ACTIONS),
        cause=cause and choose("cause", cause, CAUSES),
        owner=owner,
    )
    loaded = project.open_registry(registry)
    facts = project.chosen_facts(loaded, target, settings, unset)
    groups = listing.select(loaded, project.named_entries(loaded, entries) or loaded.entries, facts, wanted)
    if pattern:
        from pytest_skipper.cli.named_tests import identify, parse_selector

        selector = parse_selector(pattern, loaded.root)
        groups = listing.related_to(selector, identify(loaded, selector).test, groups, loaded)

    if form == "json":
        print(listing.as_json(groups, loaded))
    else:
        print(listing.as_text(groups, loaded, has_facts=bool(facts)), end="")
