"""The few pytest settings that the command needs, read by pytest itself and without running the project's code."""

import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

CONFIG_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class PytestSettings(NamedTuple):
    registry: Path | None = None
    cache: Path | None = None
    strict_marks: bool = False


@cache
def pytest_settings(words: tuple[bytes, ...] = (b"skipper_registry", b"cache_dir")) -> PytestSettings:
    """Importing pytest takes longer than most commands do, so it is asked only if a file has one of the words."""
    cwd = Path.cwd()
    files = (folder / name for folder in (cwd, *cwd.parents) for name in CONFIG_FILES)
    texts = (file.read_bytes() for file in files if os.path.isfile(file))
    return _ask_pytest() if any(word in text for text in texts for word in words) else PytestSettings()


def _ask_pytest() -> PytestSettings:
    from unittest import mock

    import pytest

    answer = [PytestSettings()]

    class Asking:
        def pytest_addoption(self, parser: pytest.Parser) -> None:
            parser.addini("skipper_registry", "")

        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config: Any) -> int:
            registry = config.getini("skipper_registry")
            strict = config.getini("xfail_strict")
            if strict is None:  # Since pytest 9 it follows `strict`.
                strict = config.getini("strict")
            cache = config.rootpath / os.path.expanduser(os.path.expandvars(config.getini("cache_dir")))
            answer.append(PytestSettings(config.inipath.parent / registry if registry else None, cache, bool(strict)))
            return 0

    quiet = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    cleared = (f"--override-ini={name}=" for name in ("addopts", "required_plugins", "filterwarnings", "pythonpath"))
    with mock.patch.dict(os.environ, quiet):
        pytest.main(["--noconftest", "--assert=plain", "--capture=no", *cleared], plugins=[Asking()])
    return answer[-1]
