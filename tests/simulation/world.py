"""The truth: which tests exist at each commit, and which bug each of them runs into. Skipper never sees this."""

import enum
import random
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

TARGETS = {
    "a1": {"device": "npu", "chip": "Ascend910A"},
    "a2": {"device": "npu", "chip": "Ascend910B"},
    "x1": {"device": "xpu", "chip": "Max1100"},
}
#: The package that the machines upgrade. Its versions are whole numbers here, and "2.0" in results.
VENDOR = "vendor"

#: The class of each error with its bases, and its message. Bugs that share one differ only in the op's name.
ERRORS = (
    (("NotImplementedError", "RuntimeError"), "Could not run 'aten::{op}' with arguments from this backend."),
    (("RuntimeError",), "aten::{op} read a freed block at {address:#x}"),
    (("ValueError",), "aten::{op} does not support an input of {size} elements"),
)


class Kind(enum.Enum):
    FAILS = "fails"
    FLAKY = "fails now and then"
    CRASHES = "crashes"
    HANGS = "hangs"
    CORRUPTS = "passes, and then kills its process at exit"

    @property
    def is_fatal(self):
        return self not in (Kind.FAILS, Kind.FLAKY)


class Function(NamedTuple):
    """A test function. It keeps its number when it is renamed."""

    number: int
    file: str
    name: str
    #: One test for each, or just (None,) for a function that has no parameter.
    dtypes: tuple[str | None, ...]

    @property
    def selector(self):
        return f"{self.file}::{self.name}"

    def test_id(self, dtype):
        return f"{self.selector}[{dtype}]" if dtype else self.selector


class Case(NamedTuple):
    """A test, whatever it is called."""

    function: int
    dtype: str | None


@dataclass(frozen=True)
class Bug:
    number: int
    kind: Kind
    cases: frozenset[Case]
    targets: frozenset[str]
    #: A test that has several bugs stops at the one with the least depth.
    depth: float
    #: The first version of the vendor's package that has the bug.
    since: int = 0

    @property
    def op(self):
        """A name that no other bug has. It is all letters, as nothing in it may look like a value that varies."""
        return "".join("ba de fi go ku la me ni po ru".split()[int(digit)] for digit in f"{self.number:04}")

    @property
    def types(self):
        return (*ERRORS[self.number % len(ERRORS)][0], "Exception", "BaseException")

    def message(self, rng: random.Random):
        template = ERRORS[self.number % len(ERRORS)][1]
        return template.format(op=self.op, address=rng.getrandbits(44) | 1 << 46, size=rng.randrange(2, 5000))

    def __str__(self):
        return f"bug {self.number} (aten::{self.op}, {self.kind.value})"


@dataclass(frozen=True)
class Code:
    functions: tuple[Function, ...]
    bugs: tuple[Bug, ...]

    @cached_property
    def tests(self) -> dict[str, Case]:
        """Each test by its id, in the order in which pytest runs them."""
        tests = {}
        for function in sorted(self.functions, key=lambda function: function.file):
            for dtype in function.dtypes:
                tests[function.test_id(dtype)] = Case(function.number, dtype)
        return tests

    @cached_property
    def files(self):
        return sorted({function.file for function in self.functions})


@dataclass
class Drivers:
    """What the vendor's releases break and mend. This holds at every commit."""

    bugs: list[Bug] = field(default_factory=list)
    #: The version that mends a bug, by the bug's number and a target.
    cures: dict[tuple[int, str], int] = field(default_factory=dict)
    newest: int = 1

    def is_live(self, bug, target, version):
        cured_in = self.cures.get((bug.number, target), version + 1)
        return target in bug.targets and bug.since <= version < cured_in

    def blockers(self, code: Code, target: str, version: int) -> dict[Case, Bug]:
        """The bug at which each broken test stops."""
        blockers = {}
        for bug in sorted((*code.bugs, *self.bugs), key=lambda bug: bug.depth, reverse=True):
            if self.is_live(bug, target, version):
                blockers.update(dict.fromkeys(bug.cases, bug))
        return blockers


@dataclass(eq=False)
class Commit:
    number: int
    night: int
    message: str
    parents: tuple["Commit", ...]
    code: Code
    #: The registry's files.
    files: dict[str, bytes]
    by_update: bool = False

    def __post_init__(self):
        #: A bit for each earlier commit that this one holds.
        self.ancestors = 0
        for parent in self.parents:
            self.ancestors |= parent.ancestors | 1 << parent.number
        self.sha = f"{self.number:06x}".ljust(40, "c")

    @property
    def hour(self):
        return 23 if self.by_update else 12

    def follows(self, other: "Commit"):
        return bool(self.ancestors >> other.number & 1)

    def holds(self, other: "Commit"):
        return other is self or self.follows(other)

    def __repr__(self):
        return f"c{self.number}"
