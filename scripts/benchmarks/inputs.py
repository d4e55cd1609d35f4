"""Seeded inputs: test names like those of a PyTorch backend, and lists, registries and results that hold them."""

import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.measuring import write

ASCEND_SIZE = 32_068
DTYPES = "bool int8 int32 int64 float16 bfloat16 float32 float64 complex64".split()
WORDS = "add conv fft grad inplace linalg masked mul norm out pool reduce refs scatter sparse special view".split()

#: A class and a method.
Name = tuple[str, str]


def names(size: int) -> list[Name]:
    rng = random.Random(size)
    found: dict[Name, None] = {}
    while len(found) < size:
        cls = f"Test{rng.choice(WORDS).title()}{rng.randrange(max(size // 1400, 1))}xNPU"
        found[cls, f"test_{'_'.join(rng.sample(WORDS, 5))}_npu_{rng.choice(DTYPES)}"] = None
    return sorted(found)


def test_id(name: Name) -> str:
    return f"test/test_{name[0].lower()}.py::{name[0]}::{name[1]}"


def ascend_json(path: Path, listed: Iterable[Name]) -> Path:
    keys = (f'  "{method} (__main__.{cls})": ["", [""]]' for cls, method in listed)
    return write(path, "{\n" + ",\n".join(keys) + "\n}\n")


def registry(project: Path, selectors: Sequence[str], per_entry: int, files: int, keys: str = "raises: E") -> None:
    write(project / "skiplists/skipper.yaml", "version: 1\n")
    entries = [
        f"  - tests:\n{''.join(f'      - {json.dumps(it)}{chr(10)}' for it in selectors[start : start + per_entry])}"
        f"    reason: Kernel {start} is wrong in every case.\n    {keys}\n"
        for start in range(0, len(selectors), per_entry)
    ]
    for number in range(files):
        write(project / f"skiplists/part{number}.yaml", "version: 1\nentries:\n" + "".join(entries[number::files]))


def results(path: Path, header: dict[str, object], tests: Sequence[str], lines: Iterable[dict[str, object]]) -> None:
    """One finished run."""
    collection = {"tests": tests, "files": sorted({test.partition("::")[0] for test in tests})}
    start = [{"run": {"version": 1, "id": path.stem, **header}}, {"collection": collection}]
    records = [*start, *lines, {"end": {"finished": True}}]
    write(path, "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
