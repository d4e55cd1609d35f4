"""The results' format, for writing and for reading.

A file is JSON Lines. A `Result` is a line of its own keys. Every other record is an object under one key, which names
its kind. The types are plain dataclasses, so that a test run can write them without importing the decoder.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from skip_registry.model.fact import FactValue, FactValues, fact_value, show_value
from skip_registry.model.result import Result

RESULTS_VERSION = 1
SUFFIX = ".jsonl"


@dataclass
class Header:
    """The first line: which registry, code and machine the run was made with."""

    version: int
    #: Unique, and sorts by time.
    id: str
    #: The registry's path from the top of the checkout.
    registry: str = ""
    #: Of the registry's content.
    digest: str = ""
    commit: str | None = None
    #: A digest of the uncommitted edits to tracked files outside the registry.
    edits: str | None = None
    facts: dict[str, FactValue] = field(default_factory=dict)
    #: The version of each installed distribution.
    packages: dict[str, str] = field(default_factory=dict)
    #: pytest's settings of these names, which say where it looked for tests. None if they aren't known.
    python_files: list[str] | None = None
    norecursedirs: list[str] | None = None
    #: The registry's whole path, less a home folder. It tells nested checkouts apart, and projects outside git.
    location: str | None = None
    #: What git said, if it refused to name the commit.
    git_refusal: str | None = None


@dataclass
class Collection:
    """What the runner found. A long collection takes several lines, which add up."""

    tests: list[str] = field(default_factory=list)
    deselected: list[str] = field(default_factory=list)
    #: For the tests that torch generated.
    origins: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: The modules that were imported and searched for tests.
    files: list[str] = field(default_factory=list)
    #: The classes in those modules that node arguments kept pytest from opening.
    closed: list[str] = field(default_factory=list)


@dataclass
class Exit:
    """How one process that ran tests ended. Results name it in `process`."""

    process: str
    #: It finished its work, and then exited by itself with the status that it meant to.
    clean: bool
    #: What went wrong, if no test's result accounts for it. A run with a problem is not green.
    problem: str | None = None


@dataclass
class End:
    """The last line. Without it the run is unfinished."""

    finished: bool


Record = Header | Collection | Exit | End
#: The key that each kind of record stands under.
RECORD_TYPES: dict[str, type[Record]] = {"run": Header, "collection": Collection, "exit": Exit, "end": End}
_RECORD_KEYS = {kind: key for key, kind in RECORD_TYPES.items()}

#: A result holds several values of these facts as one text with commas. Any other fact's are a list.
_STORED_WITH_COMMAS = ("dtype", "op")

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode
_RESULT_KEYS = Result.__slots__
_result_values = attrgetter(*_RESULT_KEYS)


def encode(record: Record | Result) -> bytes:
    """One line of a results file."""
    data = _result_data(record) if isinstance(record, Result) else {_RECORD_KEYS[type(record)]: vars(record)}
    return f"{_to_json(data)}\n".encode(errors="replace")


def _result_data(result: Result) -> dict[str, Any]:
    """Empty keys are left out. Only for `examples` does 0 say something."""
    data = {key: value for key, value in zip(_RESULT_KEYS, _result_values(result), strict=True) if value}
    if result.examples == 0:
        data["examples"] = 0
    if result.facts:
        data["facts"] = _stored_facts(result.facts)
    return data


def _stored_facts(facts: FactValues) -> FactValues:
    for fact in _STORED_WITH_COMMAS:
        if isinstance(facts.get(fact), tuple):
            facts = {**facts, fact: show_value(facts[fact])}
    return facts


def read_facts(stored: Mapping[str, FactValue | None]) -> dict[str, FactValue | None]:
    """A result's facts, from the form that they are stored in."""
    facts = dict(stored)
    for fact in _STORED_WITH_COMMAS:
        value = facts.get(fact)
        if isinstance(value, str):
            facts[fact] = fact_value(value.split(","))
    return facts


def package_name(spelled: str) -> str:
    """A distribution's name as the header spells it."""
    return spelled.lower().replace("_", "-").replace(".", "-")
