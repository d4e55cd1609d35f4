"""The few requests that Skipper makes of GitHub's REST API, through githubkit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

import githubkit
import httpx
import msgspec
from githubkit.exception import GitHubException, RateLimitExceeded, RequestError, RequestFailed
from githubkit.typing import RetryOption

from skip_registry.errors import SkipperError
from skip_registry.escaping import one_line
from skip_registry.model.issue import Issue
from skip_registry.redaction import redact
from skip_registry.tracker.replies import Comment, Complaint, RemoteIssue, User
from skip_registry.tracker.server import Server

T = TypeVar("T")

PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30
_MOST_RETRIES = 2
_MOST_REDIRECTS = 5
#: For a rate limit that lasts longer, it is better to fail than to hold up a job.
_LONGEST_WAIT = timedelta(minutes=5)
#: GitHub asks for this between requests that change something.
_SECONDS_BETWEEN_WRITES = 1.0


class Unavailable(SkipperError):
    """GitHub has answered, but not with what was asked for."""


@contextmanager
def connect(server: Server) -> Iterator["Client"]:
    github = githubkit.GitHub(
        server.token,
        base_url=server.api,
        user_agent="pytest-skip-registry",
        follow_redirects=False,  # The client follows them itself, and only within the API.
        http_cache=False,
        timeout=_TIMEOUT_SECONDS,
        auto_retry=_retry,
    )
    with github:
        yield Client(server, github)


class Client:
    """Any failure is a SkipperError. No request goes anywhere but to the server's API."""

    def __init__(self, server: Server, github: githubkit.GitHub[Any]) -> None:
        self.server = server
        self._github = github
        self._next_write = 0.0

    def issue(self, issue: Issue) -> RemoteIssue:
        """Follows one that was transferred. Raises Unavailable if it was deleted, or can't be read."""
        return _decode(self._read(self._url_of(issue)), RemoteIssue)

    def pages_of_issues(self, repository: str, **filters: str) -> Iterator[list[RemoteIssue]]:
        """Newest first, with pull requests among them. A page is fetched only when it is asked for."""
        for response in self._pages(f"{self.server.api}/repos/{repository}/issues", filters):
            yield _decode(response, list[RemoteIssue])

    def issues(self, repository: str, **filters: str) -> list[RemoteIssue]:
        """An issue that is opened meanwhile pushes another onto a second page, which counts once all the same."""
        by_number = {}
        for page in self.pages_of_issues(repository, **filters):
            by_number.update({issue.number: issue for issue in page if not issue.is_pull_request})
        return list(by_number.values())

    def comments(self, issue: Issue) -> Iterator[Comment]:
        for response in self._pages(f"{self._url_of(issue)}/comments", {}):
            yield from _decode(response, list[Comment])

    @cached_property
    def login(self) -> str | None:
        """Whose token it is. An app's token, such as a workflow's, is nobody's."""
        try:
            return _decode(self._read(f"{self.server.api}/user"), User).login
        except Unavailable:
            return None

    def open_issue(self, title: str, body: str, label: str) -> RemoteIssue:
        url = f"{self.server.api}/repos/{self.server.own_repository()}/issues"
        return _decode(self._write("POST", url, {"title": title, "body": body, "labels": [label]}), RemoteIssue)

    def add_comment(self, issue: Issue, body: str) -> None:
        self._write("POST", f"{self._url_of(issue)}/comments", {"body": body})

    def close(self, issue: Issue) -> None:
        self._write("PATCH", self._url_of(issue), {"state": "closed", "state_reason": "completed"})

    def _url_of(self, issue: Issue) -> str:
        return f"{self.server.api}/repos/{issue.repository}/issues/{issue.number}"

    def _pages(self, url: str, filters: dict[str, str]) -> Iterator[httpx.Response]:
        page = str(httpx.URL(url, params={**filters, "per_page": PAGE_SIZE}))
        seen = set()
        while page not in seen:
            seen.add(page)
            response = self._read(page)
            yield response
            if "next" not in response.links:
                return
            page = _resolved(response.links["next"]["url"], response)
        raise SkipperError("GitHub's pages lead in a circle.")

    def _read(self, url: str) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS):
            response = self._send("GET", url)
            if not response.has_redirect_location:
                return response
            url = _resolved(response.headers["location"], response)
        raise Unavailable("GitHub redirects in a circle.")

    def _write(self, method: str, url: str, content: dict[str, object]) -> httpx.Response:
        if self.server.token is None:
            raise SkipperError("writing to GitHub takes a token. Set GITHUB_TOKEN or GH_TOKEN.")
        time.sleep(max(self._next_write - time.monotonic(), 0))
        response = self._send(method, url, content)
        self._next_write = time.monotonic() + _SECONDS_BETWEEN_WRITES
        if response.has_redirect_location:
            raise SkipperError(f"{self.server.repository} has moved. Set GITHUB_REPOSITORY to its new name.")
        return response

    def _send(self, method: str, url: str, content: object = None) -> httpx.Response:
        if not str(httpx.URL(url)).startswith(str(httpx.URL(f"{self.server.api}/"))):
            raise Unavailable(f"GitHub points to {_quoted(url)}, outside its API, and that isn't followed.")
        try:
            return self._github.request(method, url, json=content).raw_response
        except RateLimitExceeded as error:
            minutes = round(error.retry_after.total_seconds() / 60)
            remedy = "" if self.server.token else " A token in GITHUB_TOKEN raises the limit."
            raise SkipperError(f"GitHub's rate limit is reached. Try again in {minutes} min.{remedy}") from None
        except RequestFailed as error:
            raise _refusal(error.response.raw_response) from None
        except RequestError as error:
            raise SkipperError(f"{self.server.api} can't be reached: {_quoted(str(error.exc))}") from None
        except ValueError as error:  # githubkit reads a rate limit's headers as whole numbers.
            raise _not_github(url, error) from None


def _retry(error: GitHubException, retries: int) -> RetryOption:
    """Only a request that changes nothing is sent again after a failure: one that does may have taken effect."""
    if retries >= _MOST_RETRIES:
        return RetryOption(False)
    if isinstance(error, RateLimitExceeded):
        # githubkit takes a wait of no time to mean a minute, and GitHub's times are whole seconds.
        return RetryOption(error.retry_after <= _LONGEST_WAIT, error.retry_after + timedelta(seconds=1))
    if isinstance(error, RequestFailed):
        is_passing = error.response.status_code >= 500 and error.request.method == "GET"
    else:
        cause = getattr(error, "exc", None)
        is_passing = isinstance(cause, httpx.TransportError) and cause.request.method == "GET"
    return RetryOption(is_passing, timedelta(seconds=0.5 * 2**retries))


def _refusal(response: httpx.Response) -> SkipperError:
    status = response.status_code
    try:
        words = _quoted(_decode(response, Complaint).message)
    except SkipperError:
        words = response.reason_phrase
    if status == 401:
        return SkipperError(f"GitHub refuses the token ({words}). Check GITHUB_TOKEN or GH_TOKEN.")
    message = f"GitHub answers {status} ({words}) for {response.url.path}."
    if response.request.method != "GET":
        return SkipperError(f"{message} The token needs the permission `issues: write`." if status < 410 else message)
    if status == 404:
        return Unavailable(f"{message} It doesn't exist, or the token may not read it.")
    return Unavailable(message) if status in (403, 410, 451) else SkipperError(message)


def _decode(response: httpx.Response, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(response.content, type=kind)
    except msgspec.DecodeError as error:
        raise _not_github(str(response.url), error) from None


def _resolved(link: str, response: httpx.Response) -> str:
    try:
        return str(response.url.join(link))
    except (httpx.InvalidURL, ValueError) as error:
        raise _not_github(str(response.url), error) from None


def _not_github(url: str, error: Exception) -> SkipperError:
    return SkipperError(f"{url} didn't answer as GitHub's API does: {_quoted(str(error))}.")


def _quoted(text: str) -> str:
    return one_line(redact(text))[:200]
