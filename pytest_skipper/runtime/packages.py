"""The versions of the installed distributions, which tell one build from another.

They are read from the names of the distributions' folders. Reading their metadata takes 100 times as long.
"""

import os
import sys

from skip_registry.results.schema import package_name


def installed_packages() -> dict[str, str]:
    """Each distribution's version. Where one is installed twice, the first on `sys.path` counts, as for an import."""
    packages: dict[str, str] = {}
    for entry in sys.path:
        folder = entry or os.curdir
        for name in _names_in(folder):
            if name.endswith((".dist-info", ".egg-info")):
                package, version = _identify(folder, name)
                if version:
                    packages.setdefault(package_name(package), version)
    return dict(sorted(packages.items()))


def package_version(name: str) -> str | None:
    """The version that the results' header records, so that a run and its replay agree."""
    if version := installed_packages().get(package_name(name)):
        return version
    from importlib import metadata  # It also finds what isn't in a folder, as in a zip file.

    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _identify(folder: str, name: str) -> tuple[str, str | None]:
    """The package and version in `name-version-tags.suffix`. `setup.py develop` leaves the version out of it."""
    package, _, rest = name.rpartition(".")[0].partition("-")
    version = rest.partition("-")[0]
    return package, version or _declared_version(os.path.join(folder, name))


def _declared_version(info: str) -> str | None:
    file = os.path.join(info, "PKG-INFO") if os.path.isdir(info) else info
    try:
        with open(file, encoding="utf-8", errors="replace") as lines:
            return next((line.partition(":")[2].strip() for line in lines if line.startswith("Version:")), None)
    except OSError:
        return None
