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


def with_backend_from_environment(condition: Condition) -> Condition:
    """The same condition, for a test whose own `backend` parameter would hide the run's. torch ignores that one."""
    exact: Condition = []
    for clause in condition:
        if "backend" not in clause:
            exact.append(clause)
            continue
        others = {fact: values for fact, values in clause.items() if fact != "backend"}
        for backend in clause["backend"]:
            exact.append(others | {f"env.PYTORCH_TEST_WITH_{backend.upper()}": ["1"]})
    return exact


def has_backend_parameter(generated_name: str) -> bool:
    """torch names a case after its parameters, as in test_add_backend_eager."""
    return "_backend_" in generated_name


def on_any_platform(platforms: Iterable[str]) -> Condition:
    """torch drops the platforms that it doesn't know. If none is left, the test is disabled everywhere."""
    condition: Condition = []
    for platform in sorted(platforms):
        condition += [clause for clause in PLATFORMS.get(platform, ()) if clause not in condition]
    return condition
