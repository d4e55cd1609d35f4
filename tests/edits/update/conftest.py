import pytest

from support.nights import Nights


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)
