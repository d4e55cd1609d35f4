"""The results' format."""

import msgspec


class Header(msgspec.Struct):
    version: int
    id: str
    registry: str = ""
    digest: str = ""
    commit: str | None = None
    edits: str | None = None
    facts: dict[str, str] = {}
    packages: dict[str, str] = {}


class Collection(msgspec.Struct):
    """What pytest found. A long collection takes several lines."""

    tests: list[str] = []
    deselected: list[str] = []
    origins: dict[str, tuple[str, ...]] = {}
    #: The modules that were imported and searched for tests.
    files: list[str] = []
    #: The classes in those modules that node arguments kept pytest from opening.
    closed: list[str] = []


class End(msgspec.Struct):
    finished: bool
