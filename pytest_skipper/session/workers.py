"""What a pytest-xdist worker tells the controller before each test, so that its death is that test's result."""

from collections.abc import Generator

import pytest

from pytest_skipper.session.outbox import Outbox
from pytest_skipper.session.stash import case_of


class Announcements:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        if case := case_of(item):
            self._outbox.started(case.registry.key, item.nodeid, case.result("crashed"))
        return (yield)
