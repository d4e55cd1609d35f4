"""The conditions under which torch's test tools set each flag. A list's platform, or a decorator, stands for one."""

from collections.abc import Iterable

from skip_registry.model.condition import Condition

ROCM: Condition = [{"env.PYTORCH_TEST_WITH_ROCM": ["1"]}, {"has": ["rocm"]}]
_DYNAMO: Condition = [{"backend": ["aot_eager", "dynamo", "inductor"]}]

PLATFORMS: dict[str, Condition] = {
    "mac": [{"os": ["macos"]}],
    "macos": [{"os": ["macos"]}],
    "win": [{"os": ["windows"]}],
    "windows": [{"os": ["windows"]}],
    "linux": [{"os": ["linux"]}],
    "rocm": ROCM,
    "xpu": [{"accelerator": ["xpu"]}],
    "asan": [{"env.PYTORCH_TEST_WITH_ASAN": ["1"]}],
    "dynamo": _DYNAMO,
    "dynamo_wrapped": _DYNAMO,
    "inductor": [{"backend": ["inductor"]}],
    "slow": [{"env.PYTORCH_TEST_WITH_SLOW": ["1"]}],
}


def on_any_platform(platforms: Iterable[str]) -> Condition:
    """torch drops the platforms that it doesn't know. If none is left, the test is disabled everywhere."""
    condition: Condition = []
    for platform in sorted(platforms):
        condition += [clause for clause in PLATFORMS.get(platform, ()) if clause not in condition]
    return condition
