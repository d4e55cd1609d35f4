"""The options of `add` and `edit`, one for each key of an entry."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skip_registry.errors import InvalidInput, SkipperError
from skip_registry.wording import hanging

if TYPE_CHECKING:
    from skip_registry.edits.render import Data
    from skip_registry.store.registry import Registry

_Text = str | None
_Texts = list[str] | None

Action = Annotated[_Text, typer.Option(help="xfail, skip, allow or pass. A skip's cause implies skip.")]
Cause = Annotated[_Text, typer.Option(help="crash, hang, slow, unsupported or untriaged.")]
Raises = Annotated[_Texts, typer.Option(help="An exception's name. Repeatable.")]
Match = Annotated[_Text, typer.Option(help="A regular expression for the message.")]
At = Annotated[_Text, typer.Option(help="Text in a statement of your code on the traceback.")]
Within = Annotated[_Texts, typer.Option(metavar="abs=N|rel=N", help="The largest error. Repeatable.")]
During = Annotated[_Texts, typer.Option(help="call, setup, teardown or import. Repeatable.")]
Strict = Annotated[bool | None, typer.Option("--strict/--no-strict", help="--no-strict is for a flaky test.")]
When = Annotated[_Texts, typer.Option("--when", "--set", metavar="KEY=VALUE", help="A condition. Repeatable.")]
Unless = Annotated[_Texts, typer.Option(metavar="KEY=VALUE", help="Where it doesn't apply. Repeatable.")]
Except = Annotated[_Texts, typer.Option("--except", metavar="TEST", help="A test to leave out. Repeatable.")]
Issue = Annotated[_Text, typer.Option(help="Where the fix is tracked.")]
Owner = Annotated[_Text, typer.Option(help="Who will fix it.")]
Expires = Annotated[_Text, typer.Option(metavar="DATE", help="After this day lint fails.")]
Naming = Annotated[_Text, typer.Option(help="Whose rules the selectors follow: pytest, pytorch or keyword.")]


#: The keys that an entry may leave out.
OPTIONAL = "except action cause strict raises match at within during when unless issue owner expires naming".split()


def given(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Of a command's parameters, those that are keys of an entry and that were given."""
    named = {name.rstrip("_"): value for name, value in parameters.items()}
    keys = {key: named[key] for key in ("tests", "reason", *OPTIONAL) if named[key] not in (None, [])}
    if keys.get("cause", "untriaged").lower() != "untriaged":
        keys.setdefault("action", "skip")
    return keys


def typed(keys: Mapping[str, Any], registry: Registry) -> Data:
    """The keys as they would be typed. None is for one that was given its default, or no text."""
    from skip_registry.edits.render import key_data

    try:
        return {key: key_data(key, _parse(key, value, registry)) for key, value in keys.items()}
    except ValueError as error:
        raise SkipperError(hanging(str(error))) from None


@contextmanager
def problems_as_usage_errors() -> Iterator[None]:
    """A problem's line would be one of a file that was never written, so only its message is shown."""
    try:
        yield
    except InvalidInput as error:
        messages = dict.fromkeys(hanging(problem.message) for problem in error.problems)
        raise SkipperError("\n".join(messages)) from None


def _parse(key: str, value: Any, registry: Registry) -> Any:
    from pytest_skipper.cli.named_tests import parse_selector
    from skip_registry.model.signature import Tolerance
    from skip_registry.model.target import parse_clause
    from skip_registry.store.values import parse_date

    if value == "":
        return None
    match key:
        case "tests" | "except":
            return [parse_selector(test, registry.root).text for test in value]
        case "when" | "unless":
            return [parse_clause(value, registry.manifest)]
        case "within":
            return Tolerance(**_bounds(value))
        case "expires":
            return parse_date(value).isoformat()
        case "action" | "cause" | "naming":
            return value.lower()
    return value


def _bounds(options: list[str]) -> dict[str, float]:
    bounds = {}
    for text in ",".join(options).strip("{}").split(","):
        bound = re.fullmatch(r"\s*(abs|rel)\s*[=:]\s*((\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?)\s*", text.lower())
        if bound is None:
            raise ValueError(f"{text!r} is not a limit for within.\nWrite it like abs=0.01 or rel=5e-2.")
        bounds[bound[1]] = float(bound[2])
    return bounds
