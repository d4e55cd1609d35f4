"""Changes YAML through ruamel.yaml, which keeps comments and quotes but not every space. It is slow on a long text."""

from typing import Any

from skip_registry.edits.list_changes import Insertion, list_changes
from skip_registry.edits.render import node, round_trip_yaml


def parse(lines: list[str]) -> Any:
    return round_trip_yaml().load("".join(lines).replace("\r\n", "\n"))


def patch(tree: Any, old: Any, new: Any, key: str | None = None) -> Any:
    """The tree of a key's old value, changed to stand for the new one."""
    if old == new:
        return tree
    # Changing what an anchor shares would change its other uses too.
    if not _has_anchor(tree):
        if isinstance(old, dict) and isinstance(new, dict):
            return _patch_mapping(tree, old, new, key)
        if isinstance(old, list) and isinstance(new, list):
            return _patch_list(tree, old, new)
    return node(new, key)


def _has_anchor(tree: Any) -> bool:
    anchor = getattr(tree, "anchor", None)
    return bool(anchor and anchor.value)


def _patch_mapping(tree: Any, old: dict[str, Any], new: dict[str, Any], key: str | None) -> Any:
    for name in old.keys() - new.keys():
        del tree[name]
    for name, value in new.items():
        under = key if key == "within" else name
        if name not in old:
            tree[name] = node(value, under)
        elif value != old[name]:
            tree[name] = patch(tree[name], old[name], value, under)
    return tree


def _patch_list(tree: Any, old: list[Any], new: list[Any]) -> Any:
    # From the end, so that the positions still hold.
    for change in reversed(list(list_changes(old, new))):
        if isinstance(change, Insertion):
            tree.insert(change.position, node(change.item))
        else:
            del tree[change.position]
    return tree
