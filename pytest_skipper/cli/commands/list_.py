"""`skipper list`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import Format, RegistryOption, Settings, Target, Unset, choose


def list_(
    pattern: Annotated[str | None, typer.Argument(help="A selector. Default: everything.")] = None,
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    action: Annotated[str | None, typer.Option(help="xfail or skip.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only entries with this cause.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only entries with this owner.")] = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """List what is disabled, as text or json."""
    from skip_registry.analysis.overlap import inside
    from skip_registry.findings import listing
    from skip_registry.model.entry import CAUSES

    form = choose("format", form, ("text", "json"))
    action, cause = action and choose("action", action, ("xfail", "skip")), cause and choose("cause", cause, CAUSES)
    loaded = project.open_registry(registry)
    listings = loaded.listings
    if pattern:
        selector = project.parse_test(pattern, loaded.root)
        wider = loaded.index.matching(project.identify(loaded, selector)[0])
        named = set(map(id, [*inside(selector, listings), *wider]))
        listings = [it for it in listings if id(it) in named]
    facts = project.chosen_facts(loaded, target, settings, unset)
    rows = listing.rows(loaded, listings, facts, {"action": action, "cause": cause, "owner": owner})
    print(listing.as_json(rows) if form == "json" else listing.as_text(rows, narrowed=bool(facts)), end="")
