"""The compiled registry never gives an answer that its files don't."""

import os

import pytest

from skip_registry.model.test_id import TestId
from skip_registry.store import remembered_digest
from skip_registry.store.cache import open_compiled
from skip_registry.store.loader import load


@pytest.fixture
def opened(project, tmp_path, monkeypatch):
    """Opens the project's registry as if its files had been written long ago."""
    monkeypatch.setattr(remembered_digest, "_SETTLING_NANOSECONDS", -(10**9))
    return lambda: open_compiled(project.path / "skiplists", tmp_path)


def lists(compiled, name):
    return bool(compiled.index.matching(TestId("test_a.py", (name,))))


def test_an_edit_is_seen_even_if_it_keeps_the_size_and_the_time(project, opened):
    project.registry("- {tests: test_a, reason: R.}")
    file = project.path / "skiplists/known.yaml"
    before = file.stat()
    assert lists(opened(), "test_a") and lists(opened(), "test_a")
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(file.read_bytes().replace(b"test_a", b"test_b"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert lists(opened(), "test_b") and not lists(opened(), "test_a")

    file.unlink()
    assert not lists(opened(), "test_b")


def test_a_file_that_has_just_changed_is_read(project, tmp_path):
    project.registry("- {tests: test_a, reason: R.}")
    os.utime(project.path / "skiplists/known.yaml", (2**32, 2**32))
    open_compiled(project.path / "skiplists", tmp_path)
    assert not list(tmp_path.glob("digest-*"))


def test_a_run_keeps_its_registry_while_another_replaces_the_cache(project, opened):
    project.registry(f"- {{tests: [{', '.join(f'test_{n}' for n in range(2000))}], reason: R.}}")
    opened()
    running = opened()
    project.registry("- {tests: test_other, reason: R.}")
    assert lists(opened(), "test_other")
    assert all(lists(running, f"test_{n}") for n in range(2000)) and not lists(running, "test_other")


def test_an_entrys_listings_are_those_that_were_written(project, opened):
    project.registry("""
        - {tests: [test_b, "test_*[int8]", test_a.py], except: test_c, reason: R., within: {abs: 0.5}}
        - {tests: TestA::test_x, naming: pytorch, reason: R.}
    """)
    opened()
    compiled = opened()
    assert list(map(compiled.listings_of, compiled.all_entries())) == load(project.path / "skiplists").listed
