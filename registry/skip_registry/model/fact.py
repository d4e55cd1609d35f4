"""What each built-in fact is. Code that needs a list of facts derives it from the table here.

A fact is something that a condition can ask about: the device, a dtype, a package's version. The members of a family
have flattened names, such as `packages.torch`, and so do capabilities, such as `has.rocm`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from skip_registry.model.names import BACKENDS, CAPABILITIES, DEVICES, DTYPE_SYNONYMS, DTYPES

#: A fact has one value, or several at once: a test with two dtypes, a machine that answers to two targets.
#: A condition on a fact with several values holds if any of them meets it.
FactValue = str | tuple[str, ...]
#: Facts by their flattened names. None is for a fact that is known not to be set.
FactValues = Mapping[str, FactValue | None]


def _device_type(value: str) -> str:
    return value.lower().partition(":")[0]


def _dtype_name(value: str) -> str:
    return value.lower().removeprefix("torch.")


class Fact(NamedTuple):
    """One row of the table of facts."""

    name: str
    #: Whom it describes. Where both a test and its run have a value, the test's wins.
    about: Literal["test", "run", "both"]
    #: Whether a run can find the value by itself. Any fact of a run can also be set.
    is_detected: bool = False
    #: When results hold it: always, whenever it differs from `default`, or only if a condition asked for it.
    recorded: Literal["always", "when set", "when asked"] = "when asked"
    default: str | None = None
    #: The values that it takes, to which a manifest can add. None means any.
    values: frozenset[str] | None = None
    #: How a condition's value is compared with the fact's. A `text` is taken whole, commas included.
    compared_as: Literal["name", "pattern", "version", "text", "parameter"] = "name"
    #: A condition asks for costlier facts last, if at all. They may import torch or start a device.
    cost: int = 0
    #: A family maps names to values in a condition: `packages: {torch: ">=2.9"}`.
    is_family: bool = False
    #: Whether a manifest may give it more values, or a test parameter to read it from.
    can_be_axis: bool = True
    #: Brings a value to its one spelling, before `synonyms` are looked up.
    spell: Callable[[str], str] = str.lower
    synonyms: Mapping[str, str] = {}

    @property
    def is_per_test(self) -> bool:
        return self.about != "run"

    @property
    def is_per_run(self) -> bool:
        return self.about != "test"

    @property
    def names_a_device(self) -> bool:
        return self.spell is _device_type


_TABLE = (
    Fact("device", "both", recorded="when set", default="cpu", values=DEVICES, spell=_device_type),
    Fact("backend", "both", is_detected=True, recorded="when set", values=BACKENDS),
    Fact("accelerator", "run", is_detected=True, values=DEVICES - {"cpu"}, cost=1, spell=_device_type),
    Fact("dtype", "test", recorded="when set", values=DTYPES, spell=_dtype_name, synonyms=DTYPE_SYNONYMS),
    Fact("target", "run", recorded="when set", can_be_axis=False, spell=str),
    Fact("chip", "run", is_detected=True, compared_as="pattern", cost=2, spell=str),
    Fact(
        "os",
        "run",
        is_detected=True,
        recorded="always",
        values=frozenset({"linux", "macos", "windows", "freebsd", "aix"}),
        synonyms={"darwin": "macos", "mac": "macos", "win": "windows", "win32": "windows"},
    ),
    Fact(
        "machine",
        "run",
        is_detected=True,
        recorded="always",
        synonyms={"amd64": "x86_64", "x64": "x86_64", "arm64": "aarch64"},
    ),
    Fact("python", "run", is_detected=True, recorded="always", compared_as="version", can_be_axis=False, spell=str),
    Fact("op", "test", recorded="when set", spell=str),
    Fact("has", "run", is_detected=True, values=CAPABILITIES, cost=2),
    Fact("packages", "run", is_detected=True, compared_as="version", is_family=True, can_be_axis=False, spell=str),
    Fact("params", "test", compared_as="parameter", is_family=True, can_be_axis=False, spell=str),
    Fact("env", "run", is_detected=True, compared_as="text", is_family=True, can_be_axis=False, spell=str),
)

#: The built-in facts by name. Those that explain a failure best come first.
FACTS = {fact.name: fact for fact in _TABLE}
#: Stands for any fact that a manifest declares under `axes`.
AXIS = Fact("axis", "both")

#: The value of each fact whose absence from results means something.
DEFAULTS = {fact.name: fact.default for fact in _TABLE if fact.recorded == "when set"}
#: The facts that cost nothing to find, and that every run records.
ALWAYS_RECORDED = tuple(fact.name for fact in _TABLE if fact.recorded == "always")
FAMILIES = tuple(fact.name for fact in _TABLE if fact.is_family)


def fact_named(name: str) -> Fact:
    """The table's row for a flattened name. A member of a family has the family's row."""
    return FACTS.get(name.partition(".")[0], AXIS)


def is_version(name: str) -> bool:
    return fact_named(name).compared_as == "version"


def canonical(name: str, value: str) -> str:
    """The one spelling of a value: `CUDA:1` is `cuda`, and `torch.half` is `float16`."""
    fact = fact_named(name)
    spelled = fact.spell(value)
    return fact.synonyms.get(spelled, spelled)


def each_value(value: FactValue | None) -> tuple[str, ...]:
    """A fact's values, whether it has none, one or several."""
    if value is None:
        return ()
    return (value,) if isinstance(value, str) else value


def fact_value(values: Iterable[str]) -> FactValue | None:
    """The inverse of `each_value`. A value that is repeated counts once."""
    distinct = tuple(dict.fromkeys(values))
    if len(distinct) == 1:
        return distinct[0]
    return distinct or None


def show_value(value: FactValue | None) -> str:
    """A value as messages print it, and as `--set` takes it."""
    return "not set" if value is None else ",".join(each_value(value))
