"""`skipper edit`."""

from typing import Annotated

import typer

from pytest_skipper.cli import entry_keys as keys
from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption, choose
from skip_registry.errors import SkipperError


def edit(
    entry: Annotated[str, typer.Argument(help="file:line, or an issue's URL or '#number' for all that cite it.")],
    tests: Annotated[list[str] | None, typer.Option(metavar="TEST", help="In place of its tests. Repeatable.")] = None,
    reason: Annotated[str | None, typer.Option(help="What is wrong.")] = None,
    action: keys.Action = None,
    cause: keys.Cause = None,
    raises: keys.Raises = None,
    match: keys.Match = None,
    at: keys.At = None,
    within: keys.Within = None,
    during: keys.During = None,
    strict: keys.Strict = None,
    when: keys.When = None,
    unless: keys.Unless = None,
    except_: keys.Except = None,
    issue: keys.Issue = None,
    owner: keys.Owner = None,
    expires: keys.Expires = None,
    naming: keys.Naming = None,
    clear: Annotated[list[str] | None, typer.Option(metavar="KEY", help="A key to remove. Repeatable.")] = None,
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Set or clear keys of an entry. A value replaces the key's old one."""
    given = keys.given(locals())

    from skip_registry.edits.revision import revise

    cleared = [choose("key to clear", key, keys.OPTIONAL) for key in clear or ()]
    if not given and not cleared:
        raise SkipperError("there is nothing to change. Give a key's option, such as --owner, or --clear KEY.")
    if both := given.keys() & cleared:
        raise SkipperError(f"{min(both)} can't be both set and cleared.")

    lines = []
    with project.editing(project.existing(registry)) as draft:
        typed = keys.typed(given, draft.registry) | dict.fromkeys(cleared)
        for found in project.named_entries(draft.registry, [entry]):
            changed = revise(draft, found, typed)
            outcome = f"changed {', '.join(changed)}" if changed else "nothing to change"
            lines.append(f"{draft.registry.entry_location(found)}: {outcome}")
        with keys.problems_as_usage_errors():
            project.finish(draft, dry_run)
    if not dry_run:
        print("\n".join(lines))
