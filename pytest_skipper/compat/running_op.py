"""Names the op that is falling back, by looking at the stack.

The dispatcher doesn't tell `_to_cpu` which op it serves. torch's profiler knows, but only one profiler can run at a
time and code can tell that it does, so it would change tests. A look at the stack changes nothing. torch has one C++
function for calling each op, `at::_ops::add_out::call`, and exports them all.
"""

import ctypes
import re
import sys
from functools import cache
from types import FrameType
from typing import Any

from pytest_skipper.compat import moved

#: The op's frame is about 20 deep. A vendor's wrappers add a few.
_MAX_FRAMES = 40
_OP_SYMBOL = re.compile(r"_ZN2at4_ops\d+(\w+?)(?:4call|10redispatch)E")
_TO_CPU = "aten::_to_cpu"
_INTERPRETER = "Python"


def running_op() -> str:
    """The op that called `_to_cpu`, such as `aten::add.out`, or an empty string if the stack doesn't show it."""
    try:
        return _op_called_from_cpp() or _op_called_from_python()
    except moved.Moved as error:
        moved.report(str(error), "ops that fall back aren't named")
        return ""


def _op_called_from_cpp() -> str:
    is_past_to_cpu = False
    for address in _return_addresses():
        function = _function_at(address)
        if function == _TO_CPU:
            is_past_to_cpu = True
        elif is_past_to_cpu and function:
            return "" if function == _INTERPRETER else function
    return ""


def _op_called_from_python() -> str:
    """`torch.ops.vision.nms(...)` enters the dispatcher directly, and leaves no C++ frame with the op's name."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("pytest_skipper."):
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__") != "torch._ops":
        return ""
    op = frame.f_locals.get("self")
    if isinstance(op, moved.find("torch._ops.OpOverload")):
        return str(op.name())
    return str(getattr(op, "_qualified_op_name", ""))


class _SymbolInfo(ctypes.Structure):
    """`Dl_info` of dlfcn.h."""

    _fields_ = (
        ("file", ctypes.c_char_p),
        ("file_address", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("symbol_address", ctypes.c_void_p),
    )


@cache
def _libc() -> Any:
    """The C library, if it can walk the stack. Those of Windows and musl can't."""
    if sys.platform == "win32":
        return None
    libc = ctypes.PyDLL(None)
    return libc if hasattr(libc, "backtrace") and hasattr(libc, "dladdr") else None


def _return_addresses() -> list[int]:
    """The native stack, innermost frame first."""
    if (libc := _libc()) is None:
        return []
    addresses = (ctypes.c_void_p * _MAX_FRAMES)()
    depth = libc.backtrace(addresses, _MAX_FRAMES)
    return addresses[:depth]  # type: ignore[return-value]


@cache
def _function_at(address: int) -> str | None:
    """The op whose calling function holds the address, or `_INTERPRETER`, or None for any other code."""
    info = _SymbolInfo()
    _libc().dladdr(ctypes.c_void_p(address), ctypes.byref(info))
    symbol = (info.symbol or b"").decode(errors="replace")
    if symbol.startswith(("Py", "_Py")):
        return _INTERPRETER
    found = _OP_SYMBOL.match(symbol)
    return _ops_by_cpp_name().get(found[1]) if found else None


@cache
def _ops_by_cpp_name() -> dict[str, str]:
    ops = moved.find("torch._C._dispatch_get_all_op_names")()
    return {op.removeprefix("aten::").replace(".", "_"): op for op in ops if op.startswith("aten::")}
