"""`skipper add`."""

import contextlib
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption
from skip_registry.errors import InvalidInput, SkipperError
from skip_registry.wording import count, shown

Text = str | None
Texts = list[str] | None


def add(
    tests: Annotated[list[str], typer.Argument(help="Selectors, such as test/test_nn.py::TestNN::test_add.")],
    reason: Annotated[str, typer.Option(help="What is wrong.")],
    action: Annotated[Text, typer.Option(help="xfail or skip. Default: xfail, or skip with a cause.")] = None,
    cause: Annotated[Text, typer.Option(help="crash, hang, slow, unsupported or untriaged.")] = None,
    raises: Annotated[Texts, typer.Option(help="An exception's name. Repeatable.")] = None,
    match: Annotated[Text, typer.Option(help="A regular expression for the message.")] = None,
    during: Annotated[Texts, typer.Option(help="call, setup, teardown or import. Repeatable.")] = None,
    strict: Annotated[bool, typer.Option(help="--no-strict is for a flaky test.")] = True,
    when: Annotated[
        Texts, typer.Option("--when", "--set", metavar="KEY=VALUE", help="A condition. Repeatable.")
    ] = None,
    unless: Annotated[Texts, typer.Option(metavar="KEY=VALUE", help="Where it doesn't apply. Repeatable.")] = None,
    except_: Annotated[Texts, typer.Option("--except", metavar="TEST", help="A test to leave out. Repeatable.")] = None,
    issue: Annotated[Text, typer.Option(help="Where the fix is tracked.")] = None,
    owner: Annotated[Text, typer.Option(help="Who will fix it.")] = None,
    expires: Annotated[Text, typer.Option(metavar="DATE", help="After this day lint fails.")] = None,
    file: Annotated[str, typer.Option(help="The file, within the registry.")] = "known.yaml",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """List tests as known failures."""
    from skip_registry.edits.filing import Filing
    from skip_registry.edits.render import entry_data
    from skip_registry.model.target import parse_clause
    from skip_registry.store.values import parse_date

    with contextlib.suppress(ValueError):  # Validation reports a bad date.
        expires = expires and parse_date(expires).isoformat()
    with project.editing(project.existing(registry)) as draft:
        manifest, root = draft.registry.manifest, draft.registry.root
        entry = entry_data(
            **{"except": [project.parse_test(test, root).text for test in except_ or ()]},
            action=(action or ("xfail" if cause in (None, "untriaged") else "skip")).lower(),
            reason=reason,
            cause=cause,
            strict=strict,
            raises=raises,
            match=match,
            during=during,
            when=[parse_clause(when, manifest)] if when else None,
            unless=[parse_clause(unless, manifest)] if unless else None,
            issue=issue,
            owner=owner,
            expires=expires,
        )
        name = file.replace("\\", "/").removeprefix(f"{shown(draft.registry.folder)}/")
        filing = Filing(draft)
        filing.file(name, entry, [project.parse_test(test, root) for test in tests])
        filing.flush()
        try:
            changes = project.finish(draft, dry_run)
        except InvalidInput as error:
            raise SkipperError("\n".join(it.message.replace("\n", "\n  ") for it in error.problems)) from None
    if not dry_run:
        print(f"Listed {count(len(tests), 'test')} in {shown(changes[0].path)}." if changes else "Already listed.")
