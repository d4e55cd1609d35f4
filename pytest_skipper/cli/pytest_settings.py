"""The few pytest settings that the command needs, read by pytest itself and without running the project's code."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skip_registry.analysis.collection_rules import CONFIG_FILES as CONFIG_FILES
from skip_registry.analysis.collection_rules import PYTEST_DEFAULTS, CollectionRules

if TYPE_CHECKING:
    import pytest

#: These settings and variables could load the project's code, or stop pytest before it answers.
_CLEARED_SETTINGS = ("addopts", "required_plugins", "filterwarnings", "pythonpath")
_NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


class PytestSettings(NamedTuple):
    registry: Path | None = None
    cache: Path | None = None
    strict_marks: bool = False
    collection: CollectionRules = PYTEST_DEFAULTS


def pytest_settings(words: tuple[bytes, ...] = (b"skipper_registry", b"cache_dir")) -> PytestSettings:
    """Importing pytest takes longer than most commands do, so it is asked only if a file has one of the words."""
    text = _config_text()
    return _ask_pytest() if any(word in text for word in words) else PytestSettings()


def collection_rules() -> CollectionRules:
    """Where pytest would look for tests if it were started here."""
    return pytest_settings((b"python_files", b"norecursedirs")).collection


@cache
def _config_text() -> bytes:
    """Everything in the files that pytest could take its settings from."""
    contents = []
    for folder in (Path.cwd(), *Path.cwd().parents):
        for name in CONFIG_FILES:
            if os.path.isfile(folder / name):
                contents.append((folder / name).read_bytes())
    return b"\n".join(contents)


@cache
def _ask_pytest() -> PytestSettings:
    """Start pytest, and stop it as soon as it has read its settings."""
    from unittest import mock

    import pytest

    class Asking:
        answer = PytestSettings()

        def pytest_addoption(self, parser: pytest.Parser) -> None:
            parser.addini("skipper_registry", "")

        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config: pytest.Config) -> int:
            self.answer = _read(config)
            return 0

    asking = Asking()
    overrides = [f"--override-ini={name}=" for name in _CLEARED_SETTINGS]
    with mock.patch.dict(os.environ, _NO_PLUGINS):
        pytest.main(["--noconftest", "--assert=plain", "--capture=no", *overrides], plugins=[asking])
    return asking.answer


def _read(config: pytest.Config) -> PytestSettings:
    registry = config.getini("skipper_registry")
    cache_dir = os.path.expanduser(os.path.expandvars(config.getini("cache_dir")))
    strict = config.getini("xfail_strict")
    if strict is None:  # Since pytest 9 it follows `strict`.
        strict = config.getini("strict")
    return PytestSettings(
        registry=config.inipath.parent / registry if registry and config.inipath else None,
        cache=config.rootpath / cache_dir,
        strict_marks=bool(strict),
        collection=CollectionRules(tuple(config.getini("python_files")), tuple(config.getini("norecursedirs"))),
    )
