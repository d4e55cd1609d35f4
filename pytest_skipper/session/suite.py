"""A registry as one run applies it: it names each collected test, gathers its facts and asks for the decision."""

import enum
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_skipper.compat import torch_tests
from pytest_skipper.runtime import checkout
from pytest_skipper.runtime.machine import Machine, installed_packages
from pytest_skipper.settings import Settings
from skip_registry.decision import Decision, decide
from skip_registry.model.entry import Listing
from skip_registry.model.fact import ALWAYS_RECORDED, DEFAULTS, FactValue, canonical, each_value, fact_value, show_value
from skip_registry.model.target import target_facts
from skip_registry.model.test_id import TestId, split_params
from skip_registry.model.vocabulary import Vocabulary
from skip_registry.store.cache import open_compiled
from skip_registry.store.discovery import has_manifest
from skip_registry.store.snapshot import find_root
from skip_registry.wording import count, shown

_NO_PARAMS: dict[str, Any] = {}


class Case:
    """A collected test, with its facts and its decision."""

    __slots__ = ("decision", "facts", "id", "params", "suite", "test")

    def __init__(
        self, suite: "Suite", test: TestId, facts: dict[str, FactValue | None], params: dict[str, Any]
    ) -> None:
        self.suite, self.test, self.id, self.params = suite, test, str(test), params
        #: The test's own facts, and each fact of the run that a condition asked for and its header doesn't hold.
        self.facts = facts
        self.decision: Decision = decide(suite.index, test, self.fact)

    def fact(self, name: str) -> FactValue | None:
        if name in self.facts:
            return self.facts[name]
        if name in self.suite.facts:
            return self.suite.facts[name]
        family, _, member = name.partition(".")
        value: FactValue | None
        if family == "params":
            value = _text(self.params[member]) if member in self.params else None
        elif family == "has":
            value = self.suite.machine.has(member, each_value(self.fact("device") or "cpu")[0])
        else:
            value = self.suite.machine.fact(name)
            if value is None and name in DEFAULTS:
                return DEFAULTS[name]
        self.facts[name] = value
        return value


class Suite:
    def __init__(self, config: pytest.Config, settings: Settings, folder: Path) -> None:
        self.config, self.settings, self.folder = config, settings, folder
        compiled = open_compiled(folder, cache_folder(config))
        self.manifest, self.index = compiled.manifest, compiled.index
        self._digest, self._entries = compiled.digest, compiled.entry_count
        self.root = find_root(folder, self.manifest)
        fixed = target_facts(self.manifest, settings.target, settings.facts)
        self.machine = Machine(config, fixed)
        found = {name: self.machine.find(name) for name in ("device", "backend", *ALWAYS_RECORDED)}
        #: The facts that the header shows and the results record.
        self.facts = fixed | {name: value for name, value in found.items() if value}
        self._vocabulary = Vocabulary(self.manifest.axes)
        sources = {fact: fact for fact in ("device", "backend", "dtype", "op")} | self.manifest.axis_params
        self._sources = [(fact, *source.split(".")) for fact, source in sources.items()]
        self._paths: dict[Path, str] = {}
        self._shown = shown(folder)

    def describe(self) -> str:
        registry = f"{self._shown} ({count(self._entries, 'entry')})" if has_manifest(self.folder) else "no registry"
        facts = " ".join(f"{name}={show_value(value)}" for name, value in self.facts.items())
        return f"{registry}, mode {self.settings.mode}, {facts}"

    def location(self, listing: Listing) -> str:
        return f"{self._shown}/{listing.location}"

    @cached_property
    def header(self) -> dict[str, Any]:
        """The first line of this run's results."""
        top, commit = checkout.top_and_commit(self.folder.parent)
        return {
            "registry": Path(os.path.relpath(self.folder.resolve(), top or self.config.rootpath)).as_posix(),
            "digest": self._digest,
            "commit": commit,
            # Only results that are kept meet those of other runs, and git has to look at every file for this.
            "edits": checkout.uncommitted(self.folder) if commit and self.settings.results else None,
            "facts": self.facts,
            "packages": installed_packages(),
        }

    @cached_property
    def key(self) -> str:
        """Tells the recorder which file a message is for. Remote workers can differ in their facts."""
        return f"{self.header['registry']} {self.facts}"

    def relative(self, path: Path) -> str:
        if path not in self._paths:
            # A link that leads out of the root keeps its own name.
            real = path.resolve()
            inside = path if not real.is_relative_to(self.root) and path.is_relative_to(self.root) else real
            self._paths[path] = os.path.relpath(inside, self.root).replace(os.sep, "/")
        return self._paths[path]

    def identify(self, node: pytest.Item | pytest.Collector) -> tuple[TestId, torch_tests.Generated | None]:
        name, params = split_params(node.name)
        names = [name]
        parent: Any = node.parent
        while parent is not None and not isinstance(parent, pytest.File):
            names.append(parent.name)
            parent = parent.parent
        cls = node.cls if len(names) > 1 and isinstance(node, pytest.Function) else None
        made = cls and torch_tests.generated(cls, node.originalname)  # type: ignore[union-attr]
        path = self.relative((parent or node).path)
        return TestId(path, tuple(reversed(names)), params, made.origin if made else ()), made or None

    def module_case(self, path: Path) -> Case:
        return Case(self, TestId(self.relative(path)), {}, _NO_PARAMS)

    def case(self, item: pytest.Item, supplied: bool) -> Case:
        """The item's case. `supplied` says whether any plugin implements pytest_skipper_test_facts."""
        test, made = self.identify(item)
        callspec = getattr(item, "callspec", None)
        params = callspec.params if callspec else _NO_PARAMS
        facts = dict(self._late_facts)
        if made:
            params = params | made.params
            if "dtypes" in params:
                params["dtype"] = params["dtypes"]
        if params:
            facts.update(self._read_params(params))
        if made and made.device:
            facts["device"] = made.device
        if supplied:
            for answer in reversed(item.ihook.pytest_skipper_test_facts(item=item)):
                facts.update((name, canonical(name, str(value))) for name, value in answer.items())
        return Case(self, test, facts, params)

    @cached_property
    def _late_facts(self) -> dict[str, FactValue | None]:
        """The device and backend from a conftest.py that was loaded after the header was written."""
        names = [name for name in ("device", "backend") if name not in self.facts]
        return {name: value for name in names if (value := self.machine.fact(name))}

    def _read_params(self, params: dict[str, Any]) -> Iterator[tuple[str, FactValue | None]]:
        for fact, param, *attributes in self._sources:
            if (value := params.get(param)) is None:
                continue
            for attribute in attributes:
                value = getattr(value, attribute, None)
            if value is None:
                continue
            if fact == "op" and hasattr(value, "full_name"):
                yield fact, fact_value((value.full_name, value.name))
                continue
            several = value if fact == "dtype" and isinstance(value, tuple | list) else [value]
            spelled = [canonical(fact, _text(one)) for one in several]
            if known := [text for text in spelled if self._vocabulary.holds(fact, text)]:
                yield fact, fact_value(known)


def cache_folder(config: pytest.Config) -> Path | None:
    """Skipper's folder in pytest's cache, unless there is no cache or it can't be written."""
    if not getattr(config, "cache", None):
        return None
    try:
        if pytest.version_tuple < (8, 2):  # Only `set` gives a new cache its .gitignore there.
            config.cache.set("skipper/used", True)
        return config.cache.mkdir("skipper")
    except OSError:
        return None


def _text(value: Any) -> str:
    """A parameter's value as a condition spells it."""
    if isinstance(value, enum.Enum):
        return value.name
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else str(value)
