"""Listens for the warnings that NPU, XPU and MPS give when they run an op on the CPU.

Silence proves nothing, so a test without a warning stays unobserved. With one it counts as partly run on the device.
"""

import re
import sys
import warnings
from typing import Any

from pytest_skipper.probes import BackendUsage

# With PYTORCH_DEBUG_XPU_FALLBACK=1, XPU's text runs straight on from the op's name, with no closing quote.
_NAMED = re.compile(
    r"(?s).*The operator '([\w:.]+?)(?:'.*?| ?)on the (NPU|XPU|MPS) backend and will fall back to run on the CPU"
)
_UNNAMED = re.compile(r"(?s).*Aten Op fallback from XPU to CPU")
_FILTERS = [("always", pattern, Warning, None, 0) for pattern in (_NAMED, _UNNAMED)]
_warnings: Any = warnings  # Its stubs leave out the hook that shows a warning.

#: NPU warns once for each op whatever torch is told, so what it said in earlier tests has to be remembered.
_warned: dict[str, tuple[str, str]] = {}


class Watch:
    def __init__(self, op_under_test: str | None, usage: BackendUsage) -> None:
        self.filtering = warnings.catch_warnings()
        self.op_under_test, self.usage = op_under_test, usage

    def __enter__(self) -> None:
        self.filtering.__enter__()
        # A filter that turns warnings into errors keeps its effect; one that hides them would blind the probe.
        if "error" not in [action for action, *_ in warnings.filters]:
            _warnings.filters[:0] = _FILTERS
        self.show, _warnings._showwarnmsg = _warnings._showwarnmsg, self.showing
        self.torch = sys.modules.get("torch")
        if self.torch:
            self.warned_always = self.torch.is_warn_always_enabled()
            self.torch.set_warn_always(True)

    def __exit__(self, *exc_info: Any) -> None:
        if self.torch:
            self.torch.set_warn_always(self.warned_always)
        _warnings._showwarnmsg = self.show
        self.filtering.__exit__(*exc_info)
        for name in self.op_under_test.split(",") if self.op_under_test else ():
            for spelling in (name.replace(".", "_"), name.rpartition(".")[2]):
                if spelling in _warned:
                    self.report(*_warned[spelling])

    def showing(self, warning: Any) -> None:
        if named := _NAMED.match(str(warning.message)):
            op, device = named.groups()
            self.report(op, device)
            if device == "NPU":
                _warned[op.rpartition("::")[2].partition(".")[0]] = op, device
        elif _UNNAMED.match(str(warning.message)):
            self.report("", "XPU")
        self.show(warning)

    def report(self, op: str, device: str) -> None:
        self.usage.ran()
        self.usage.fell_back(op, f"ran on the CPU instead of the {device}")
