"""The kinds of value in registry files, as people type them."""

import datetime
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, StringConstraints

from skip_registry.model.pattern import check_regex
from skip_registry.model.selector import Selector
from skip_registry.wording import did_you_mean

FORMAT_VERSION = 1


def one_or_many(item: Any) -> Any:
    """A non-empty list, which may be written as its only item."""
    return Annotated[
        list[item],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=item | list[item]),
    ]


def as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


def lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _version(value: Any) -> int:
    if not re.fullmatch(r"\d{1,9}(\.0)?", str(value)) or float(value) < 1:
        raise ValueError(f"the format's version must be a whole number.\nWrite version: {FORMAT_VERSION}.")
    if float(value) > FORMAT_VERSION:
        raise ValueError(
            f"format version {value} is newer than this Skipper, which reads up to {FORMAT_VERSION}.\n"
            "Upgrade pytest-skip-registry."
        )
    return FORMAT_VERSION


def parse_date(value: Any) -> datetime.date:
    """Any spelling that isn't ambiguous."""
    text = str(value).strip()
    try:
        readings = _readings_of_date(text)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} is not a date.\nWrite it as YYYY-MM-DD.") from None
    if len(readings) > 1:
        raise ValueError(f"the date {text!r} is ambiguous.\nWrite it as YYYY-MM-DD.")
    return readings.pop()


def _readings_of_date(text: str) -> set[datetime.date]:
    if year_first := re.match(r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)(?:日|$|[T ])", text):
        return {datetime.date(*map(int, year_first.groups()))}
    from dateutil.parser import parse

    # The two readings differ if the order is ambiguous, or if a default has to fill in a missing part.
    month_first = parse(text[:100], default=datetime.datetime(2000, 1, 1), ignoretz=True)
    day_first = parse(text[:100], dayfirst=not text.isdigit(), default=datetime.datetime(2004, 3, 3), ignoretz=True)
    return {month_first.date(), day_first.date()}


def _exception_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"{name!r} is not an exception's name.\nList several as [A, B], and put text under match.")
    return name


def parse_selector(value: Any) -> Selector:
    if type(value) is str and value:
        return Selector.parse(value)
    if not isinstance(value, dict):
        raise ValueError("a selector is missing here.\nName a test, and quote this if it starts with # or [.")
    keys = ("test", "params_regex")
    for key in value:
        if key not in keys and re.fullmatch(r"(?!test_)[a-z_]+", key):
            raise ValueError(f"unknown key {key!r} in a selector. {did_you_mean(key, keys)}")
        if key not in keys:
            raise ValueError(f"YAML reads the selector {key!r}… as a mapping, because it holds ': '.\nQuote this.")
    if not all(isinstance(value.get(key), str) and value[key] for key in keys):
        raise ValueError("this form of selector needs both test and params_regex.\nQuote the expression.")
    return Selector.parse(value["test"], check_regex(value["params_regex"]))


def selector_data(selector: Selector) -> Any:
    """The inverse of `parse_selector`."""
    return selector.text if selector.regex is None else {"test": selector.text, "params_regex": selector.regex}


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Version = Annotated[int, PlainValidator(_version, json_schema_input_type=Annotated[int, Field(ge=1, le=1)])]
Date = Annotated[datetime.date, PlainValidator(parse_date, json_schema_input_type=datetime.date)]
Regex = Annotated[str, StringConstraints(min_length=1), AfterValidator(check_regex)]
ExceptionName = Annotated[Text, AfterValidator(_exception_name)]
