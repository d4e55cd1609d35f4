import pytest

from support.isolated import NOTE, load_few_plugins


@pytest.fixture
def project(project):
    load_few_plugins(project)
    project.write("notes.py", NOTE)
    return project
