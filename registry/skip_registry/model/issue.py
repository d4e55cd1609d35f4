"""The issue that an entry cites, however it was spelt."""

import re
from typing import NamedTuple

_URL = re.compile(
    r"https?://(?:www\.)?(?P<host>[^/\s]+)/(?P<repository>[^/\s]+/[^/\s]+)/(?:issues|pull)/(?P<number>\d{1,12})/?(?:[?#].*)?",
    re.IGNORECASE,
)
_SHORT = re.compile(r"(?:(?P<repository>[\w.-]+/[\w.-]+)#|#|GH-)?(?P<number>\d{1,12})", re.IGNORECASE)


class Issue(NamedTuple):
    """An issue in GitHub's scheme. A part that the spelling leaves out is None, and means the project's own."""

    host: str | None
    #: As `owner/name`, in lower case.
    repository: str | None
    number: int

    @classmethod
    def parse(cls, text: str) -> "Issue | None":
        """Reads a URL, `owner/name#412`, `#412`, `GH-412` or `412`. None is for another tracker's spelling."""
        spelling = _URL.fullmatch(text.strip()) or _SHORT.fullmatch(text.strip())
        if spelling is None:
            return None
        parts = {name: part.lower() for name, part in spelling.groupdict().items() if part}
        return cls(parts.get("host"), parts.get("repository"), int(parts["number"]))
