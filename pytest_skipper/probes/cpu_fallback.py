"""Listens for the warnings that NPU, XPU and MPS give when they run an op on the CPU.

Silence proves nothing, so a test without a warning stays unobserved. With one it counts as partly run on the device.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pytest_skipper.probes import BackendUsage
from skip_registry.model.fact import FactValue, each_value

# With PYTORCH_DEBUG_XPU_FALLBACK=1, XPU's text runs straight on from the op's name, with no closing quote.
_NAMED = r"(?s).*The operator '([\w:.]+?)(?:'.*?| ?)on the (NPU|XPU|MPS) backend and will fall back to run on the CPU"
_UNNAMED = r"(?s).*Aten Op fallback from XPU to CPU"

#: NPU warns once for each op whatever torch is told, so what it said in earlier tests has to be remembered.
_warned: dict[str, tuple[str, str]] = {}


@contextmanager
def watch(op_under_test: FactValue | None, usage: BackendUsage) -> Iterator[None]:
    def report(op: str, device: str) -> None:
        usage.ran()
        usage.fell_back(op, f"ran on the CPU instead of the {device}")

    def showing(warning: Any) -> None:
        if named := re.match(_NAMED, str(warning.message)):
            op = named[1]
            report(op, named[2])
            if named[2] == "NPU":
                _warned[op.rpartition("::")[2].partition(".")[0]] = op, named[2]
        elif re.match(_UNNAMED, str(warning.message)):
            report("", "XPU")
        show(warning)

    def recall() -> None:
        for name in each_value(op_under_test):
            for spelling in (name.replace(".", "_"), name.rpartition(".")[2]):
                if spelling in _warned:
                    report(*_warned[spelling])

    with warnings.catch_warnings(), ExitStack() as stack:
        stack.callback(recall)
        # A filter that turns warnings into errors keeps its effect; one that hides them would blind the probe.
        if not any(action == "error" for action, *_ in warnings.filters):
            for pattern in (_NAMED, _UNNAMED):
                warnings.filterwarnings("always", pattern)
        show = warnings._showwarnmsg  # type: ignore[attr-defined]
        stack.callback(setattr, warnings, "_showwarnmsg", show)
        warnings._showwarnmsg = showing  # type: ignore[attr-defined]
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_warn_always, torch.is_warn_always_enabled())
            torch.set_warn_always(True)
        yield
