"""What a run's header says about the code that it tests, so that its results count for that code and no other."""

import os
from pathlib import Path
from typing import TypedDict

from pytest_skipper.runtime.packages import installed_packages
from skip_registry.results.checkout import GitRefused, find_checkout, uncommitted_edits


class HeaderFields(TypedDict):
    """The fields of `Header` that don't come from the registry's content or from the test runner."""

    registry: str
    location: str
    commit: str | None
    edits: str | None
    git_refusal: str | None
    packages: dict[str, str]


def header_fields(folder: Path, rootdir: Path, *, with_edits: bool) -> HeaderFields:
    """Describe the registry in `folder` and the code around it. Outside git, its path starts from `rootdir`.

    git has to look at every file to find uncommitted edits, which is worth it only for results that are kept.
    """
    folder = folder.resolve()
    checkout = find_checkout(folder.parent)
    commit, refusal, edits = checkout.head, checkout.refusal, None
    if commit and with_edits:
        try:
            edits = uncommitted_edits(folder)
        except GitRefused as error:
            commit, refusal = None, str(error)
    return HeaderFields(
        registry=Path(os.path.relpath(folder, checkout.top or rootdir)).as_posix(),
        location=_without_home(folder),
        commit=commit,
        edits=edits,
        git_refusal=refusal and refusal.partition(" at '")[0],  # The path that follows may be a home folder.
        packages=installed_packages(),
    )


def _without_home(folder: Path) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return folder.relative_to(home if folder.is_relative_to(home) else folder.anchor).as_posix()
