"""The fixtures that all tests share."""

import importlib.util
from pathlib import Path

import pytest

from support.project import Project


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")


@pytest.fixture
def checkout():
    return Path(__file__).parent.parent


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not importlib.util.find_spec("torch"):
        pytest.skip("needs torch")
