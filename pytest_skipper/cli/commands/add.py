"""`skipper add`."""

from typing import Annotated

import typer

from pytest_skipper.cli import entry_keys as keys
from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption
from skip_registry.wording import count, shown


def add(
    tests: Annotated[list[str], typer.Argument(help="Selectors, such as test/test_nn.py::TestNN::test_add.")],
    reason: Annotated[str, typer.Option(help="What is wrong.")],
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
    file: Annotated[str, typer.Option(help="The file, within the registry.")] = "known.yaml",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """List tests as known failures. The default action is xfail."""
    given = keys.given(locals())

    from pytest_skipper.cli.named_tests import parse_selector
    from skip_registry.edits.filing import Filing

    with project.editing(project.existing(registry)) as draft:
        typed = keys.typed(given, draft.registry)
        entry = {key: value for key, value in typed.items() if value is not None and key != "tests"}
        name = file.replace("\\", "/").removeprefix(f"{shown(draft.registry.folder)}/")
        filing = Filing(draft)
        filing.file(name, entry, [parse_selector(test, draft.registry.root) for test in tests])
        filing.flush()
        with keys.problems_as_usage_errors():
            changes = project.finish(draft, dry_run)
    if not dry_run:
        print(f"Listed {count(len(tests), 'test')} in {shown(changes[0].path)}." if changes else "Already listed.")
