"""Lists that are literals in Python source: those of torch-xpu-ops, TheRock and ExecuTorch."""

import ast
from collections.abc import Iterator

from skip_registry.legacy.formats.python import executorch, therock, xpu_ops
from skip_registry.legacy.formats.python.module import SOUNDS_LIKE_A_LIST, ListModule
from skip_registry.legacy.lines import Line
from skip_registry.legacy.request import ListFile, Request


def read(request: Request) -> Iterator[Line]:
    for path in request.files(".py"):
        module = ListModule(ListFile(path))
        yield from _read_dicts(module, request)
        yield from executorch.read_flows(module, flow_is_set="flow" in request.settings)
        yield from module.unread_notes()


def _read_dicts(module: ListModule, request: Request) -> Iterator[Line]:
    for name, value in module.assigned.items():
        if not isinstance(value, ast.Dict) or not SOUNDS_LIKE_A_LIST.search(name):
            continue
        if _maps_ids_to_reasons(name, value, module):
            message = f"{name} maps node ids to reasons.\nImport it with `skipper import nodeid-map`."
            raise module.file.error(value.lineno, message)
        if "skip" not in name.lower() or name in executorch.names_passed_to_flows(module):
            continue
        module.mark_read(name)
        for key, member in zip(value.keys, value.values, strict=True):
            section = module.resolve(member)
            if key is not None and isinstance(section, ast.Dict):
                yield from therock.read_section(key, section, module)
            else:
                yield from xpu_ops.read_file(key, member, module, request)


def _maps_ids_to_reasons(name: str, mapping: ast.Dict, module: ListModule) -> bool:
    keys = [module.text_of(key) or "" for key in mapping.keys]
    if any(".py::" in key for key in keys):
        return True
    # In torch-xpu-ops, a string in the place of a tuple is one whose comma was forgotten.
    has_only_text = all(module.text_of(value) is not None for value in mapping.values)
    return has_only_text and name != "skip_dict" and any(key.endswith((".py", "/")) for key in keys)
