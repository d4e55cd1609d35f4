import pytest

from support.github_server import GitHub


@pytest.fixture
def github(project):
    with GitHub() as server:
        project.env.pop("GH_TOKEN", None)
        project.env |= server.environment
        yield server
