"""Names pytest's nodes in a way that doesn't depend on how pytest was started."""

from typing import Any

import pytest

from pytest_skipper.compat import other_plugins
from pytest_skipper.runtime.case import Case, case_of_test
from pytest_skipper.runtime.registry import AppliedRegistry
from skip_registry.model.test_id import TestId, split_params


def id_of(node: pytest.Item | pytest.Collector, registry: AppliedRegistry) -> TestId:
    name, params = split_params(node.name)
    names = [name]
    parent: Any = node.parent
    while parent is not None and not isinstance(parent, pytest.File):
        names.insert(0, parent.name)
        parent = parent.parent
    return TestId(registry.relative((parent or node).path), tuple(names), params)


def class_of(item: pytest.Item) -> type | None:
    """The class that a test is a method of."""
    parent = item.parent
    return parent.obj if isinstance(parent, pytest.Class) else None


def case_of_item(item: pytest.Item, registry: AppliedRegistry, *, ask_hooks: bool) -> Case:
    """`ask_hooks` says whether any plugin implements `pytest_skipper_test_facts`."""
    test = id_of(item, registry)
    callspec = getattr(item, "callspec", None)
    params = callspec.params if callspec else {}
    if params:
        test = other_plugins.without_repetition(test, params)
    supplied: dict[str, object] = {}
    if ask_hooks:
        for answer in reversed(item.ihook.pytest_skipper_test_facts(item=item)):
            supplied.update(answer)
    return case_of_test(registry, test, class_of(item), params, supplied)
