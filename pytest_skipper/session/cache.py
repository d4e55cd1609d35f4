"""Skipper's folder in pytest's cache."""

from pathlib import Path

import pytest


def cache_folder(config: pytest.Config) -> Path | None:
    """None if there is no cache, or it can't be written."""
    if not getattr(config, "cache", None):
        return None
    try:
        if pytest.version_tuple < (8, 2):  # Only `set` gives a new cache its .gitignore there.
            config.cache.set("skipper/used", True)
        return config.cache.mkdir("skipper")
    except OSError:
        return None
