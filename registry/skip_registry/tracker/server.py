"""Which GitHub to ask, as whom, and about which repository. It is told by the variables that Actions sets."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from skip_registry.errors import SkipperError
from skip_registry.model.issue import Issue

_PUBLIC_SITE = "https://github.com"
_PUBLIC_API = "https://api.github.com"
_REPOSITORY = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Server:
    #: These two end without a slash.
    site: str
    api: str
    #: The project's own, as `owner/name` in lower case, if it is known.
    repository: str | None
    token: str | None = field(repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], remotes_on: Callable[[str], Collection[str]]) -> "Server":
        """Without GITHUB_REPOSITORY, the repository is that of the git remotes on this server, if they agree.

        The name of a remote elsewhere may be a stranger's here, or that of a public mirror.
        """
        site = (environment.get("GITHUB_SERVER_URL") or _PUBLIC_SITE).rstrip("/")
        api = environment.get("GITHUB_API_URL") or (_PUBLIC_API if site == _PUBLIC_SITE else f"{site}/api/v3")
        repository = environment.get("GITHUB_REPOSITORY") or None
        if repository is None and len(remotes := remotes_on(urlsplit(site).hostname or "")) == 1:
            (repository,) = remotes
        token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
        if not re.fullmatch(r"[!-~]*", token):  # An HTTP library's complaint would quote it.
            raise SkipperError("the token in GITHUB_TOKEN or GH_TOKEN has a space or another stray character in it.")
        return cls(site, api.rstrip("/"), repository and checked_repository(repository), token or None)

    @property
    def host(self) -> str:
        return urlsplit(self.site).netloc.lower().removeprefix("www.")

    def own_repository(self) -> str:
        if self.repository is None:
            raise SkipperError("which repository is this? Set GITHUB_REPOSITORY to OWNER/NAME.")
        return self.repository

    def locate(self, citation: str) -> Issue | None:
        """The issue on this server that an entry cites, with all of its parts. None if it is none of this server's."""
        issue = Issue.parse(citation)
        if issue is None or issue.host not in (None, self.host):
            return None
        repository = issue.repository or self.repository
        if repository is None or not _REPOSITORY.fullmatch(repository):
            return None
        return Issue(self.host, repository, issue.number)

    def url_of(self, issue: Issue) -> str:
        return f"{self.site}/{issue.repository}/issues/{issue.number}"


def checked_repository(text: str) -> str:
    if not _REPOSITORY.fullmatch(text):
        raise SkipperError(f"{text!r} is not a repository on GitHub. Write it as OWNER/NAME.")
    return text.lower()
