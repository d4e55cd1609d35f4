"""A GitHub on loopback, for the few requests that Skipper makes.

Each reply and each request's content is checked against the models that githubkit generates from GitHub's OpenAPI
description. If GITHUB_OPENAPI names that description's JSON file, they are checked against the file too.
"""

import json
import os
import re
import threading
import time
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import jsonschema
from githubkit_schemas.latest import models

TOKEN = "token-of-the-tests"
SITE = "https://github.example"
WHEN = "2026-01-01T00:00:00Z"
ISSUES, ISSUE = "/repos/{owner}/{repo}/issues", "/repos/{owner}/{repo}/issues/{issue_number}"
COMMENTS = f"{ISSUE}/comments"
#: For each operation, the names of the models of its request's content and of its reply.
MODELS = {
    ("GET", ISSUES): (None, "Issue"),
    ("POST", ISSUES): ("ReposOwnerRepoIssuesPostBody", "Issue"),
    ("GET", ISSUE): (None, "Issue"),
    ("PATCH", ISSUE): ("ReposOwnerRepoIssuesIssueNumberPatchBody", "Issue"),
    ("GET", COMMENTS): (None, "IssueComment"),
    ("POST", COMMENTS): ("ReposOwnerRepoIssuesIssueNumberCommentsPostBody", "IssueComment"),
}


@dataclass
class StoredIssue:
    repository: str
    number: int
    title: str = "A bug"
    body: str | None = None
    state: str = "open"
    state_reason: str | None = None
    labels: list = field(default_factory=list)
    author: str = "someone"
    is_pull_request: bool = False
    comments: list = field(default_factory=list)

    @property
    def url(self):
        return f"{SITE}/{self.repository}/issues/{self.number}"


@dataclass
class Reply:
    status: int
    content: object
    headers: dict = field(default_factory=dict)


def complaint(status, message, **headers):
    return Reply(status, {"message": message}, {name.replace("_", "-"): value for name, value in headers.items()})


def secondary_limit():
    return complaint(429, "You have exceeded a secondary rate limit.", retry_after="0")


def primary_limit(seconds):
    reset = str(int(time.time() + seconds))
    return complaint(403, "API rate limit exceeded.", x_ratelimit_remaining="0", x_ratelimit_reset=reset)


#: In place of a reply: close the connection before carrying the request out, or after.
DROP, DROP_AFTER = "drop", "drop after"


class GitHub:
    """`script` holds what is to happen to the next requests of a method, in place of their replies."""

    def __init__(self):
        self.issues = {}
        #: By repository and number: the issue that it was transferred to, or a Reply.
        self.gone = {}
        self.script = {"GET": [], "POST": [], "PATCH": []}
        self.requests = []
        self.tokens_seen = set()
        self.may_set_labels = True
        self.faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"github": self}))
        self.api = f"http://127.0.0.1:{self._server.server_port}/api/v3"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert self.faults == []

    @property
    def environment(self):
        own = {"GITHUB_REPOSITORY": "acme/npu", "GITHUB_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        return {"GITHUB_API_URL": self.api, "GITHUB_SERVER_URL": SITE, **own}

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    def add(self, repository="acme/npu", **fields):
        of_repository = self.issues.setdefault(repository, [])
        of_repository.append(StoredIssue(repository, len(of_repository) + 1, **fields))
        return of_repository[-1]

    def answer(self, method, path, query, content):
        if path == "/user":
            return None, complaint(403, "Resource not accessible by integration")
        repository, number, comments = re.fullmatch(
            r"/repos/([^/]+/[^/]+)/issues(?:/(\d+))?(/comments)?", path
        ).groups()
        operation = (method, COMMENTS if comments else ISSUE if number else ISSUES)
        check_request(operation, query, content)
        if repository not in self.issues and repository != "acme/npu":
            return operation, complaint(404, "Not Found")
        if number is None:
            return operation, self._list(path, repository, query) if method == "GET" else self._open(
                repository, content
            )
        return operation, self._about_issue(method, repository, int(number), bool(comments), content)

    def _list(self, path, repository, query):
        labels = set(filter(None, query.get("labels", "").split(",")))
        matching = [
            issue
            for issue in reversed(self.issues.get(repository, []))
            if query.get("state", "open") in (issue.state, "all")
            and labels <= set(issue.labels)
            and (repository, issue.number) not in self.gone
        ]
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        reply = Reply(200, [self._issue_data(issue) for issue in matching[size * (page - 1) : size * page]])
        if size * page < len(matching):
            reply.headers["link"] = f'<{self.api}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return reply

    def _open(self, repository, content):
        if len(content["title"]) > 256 or len(content["body"]) > 65_536:
            return complaint(422, "Validation Failed")
        labels = content["labels"] if self.may_set_labels else []
        issue = self.add(repository, title=content["title"], body=content["body"], labels=labels, author="ci[bot]")
        return Reply(201, self._issue_data(issue))

    def _about_issue(self, method, repository, number, is_about_comments, content):
        if gone := self.gone.get((repository, number)):
            if isinstance(gone, Reply):
                return gone
            return complaint(301, "Moved Permanently", location=self._issue_data(gone)["url"])
        if number > len(self.issues.get(repository, ())):
            return complaint(404, "Not Found")
        issue = self.issues[repository][number - 1]
        if is_about_comments and method == "GET":
            return Reply(200, [self._comment_data(issue, body) for body in issue.comments])
        if is_about_comments:
            issue.comments.append(content["body"])
            return Reply(201, self._comment_data(issue, content["body"]))
        if method == "PATCH":
            issue.state, issue.state_reason = content["state"], content["state_reason"]
        return Reply(200, self._issue_data(issue))

    def _issue_data(self, issue):
        url = f"{self.api}/repos/{issue.repository}/issues/{issue.number}"
        data = dict.fromkeys(("url", "repository_url", "labels_url", "comments_url", "events_url"), url)
        data |= dict.fromkeys(("assignee", "milestone", "closed_at")) | {"created_at": WHEN, "updated_at": WHEN}
        data |= {key: getattr(issue, key) for key in ("number", "title", "body", "state", "state_reason")}
        data |= {"id": issue.number, "node_id": "I", "html_url": issue.url, "locked": False, "comments": 0}
        data |= {"labels": [{"name": name} for name in issue.labels], "user": self._user_data(issue.author)}
        data |= {"author_association": "NONE", "assignees": []}
        if issue.is_pull_request:
            data["pull_request"] = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), url)
        return data

    def _comment_data(self, issue, body):
        data = {"id": 1, "node_id": "C", "body": body, "user": self._user_data("ci[bot]")}
        data |= dict.fromkeys(("url", "html_url", "issue_url"), issue.url)
        return data | {"created_at": WHEN, "updated_at": WHEN, "author_association": "NONE"}

    def _user_data(self, login):
        links = "avatar events followers following gists html organizations received_events repos starred subscriptions"
        data = {f"{name}_url": f"{SITE}/user" for name in links.split()} | {"url": f"{SITE}/user", "gravatar_id": ""}
        kind = "Bot" if login.endswith("[bot]") else "User"
        return data | {"login": login, "id": 1, "node_id": "U", "type": kind, "site_admin": False}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # One packet for a reply, or each would wait for an acknowledgement.

    def log_message(self, *_):
        pass

    def handle_request(self):
        github, method = self.github, self.command
        address = urlsplit(self.path)
        content = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        github.requests.append(f"{method} {self.path}")
        github.tokens_seen.add(self.headers.get("authorization"))
        scripted = github.script[method].pop(0) if github.script[method] else None
        reply = scripted
        if self.headers.get("authorization") not in (None, f"token {TOKEN}"):
            reply = complaint(401, "Bad credentials")
        elif scripted in (None, DROP_AFTER):
            try:
                path = address.path.removeprefix("/api/v3")
                operation, reply = github.answer(method, path, dict(parse_qsl(address.query)), content)
                if operation:
                    check_reply(operation, reply)
            except Exception as fault:
                github.faults.append(fault)
                raise
        if scripted in (DROP, DROP_AFTER):
            self.close_connection = True
        else:
            self.send(reply)

    def send(self, reply):
        body = json.dumps(reply.content).encode()
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = handle_request


def check_request(operation, query, content):
    if model := MODELS[operation][0]:
        assert content.keys() <= getattr(models, model).model_fields.keys()
        getattr(models, model).model_validate(content)
    if described := description_of(operation):
        assert query.keys() <= {resolved(parameter)["name"] for parameter in described["parameters"]}
        if content is not None:
            validate(content, described["requestBody"])


def check_reply(operation, reply):
    model = getattr(models, MODELS[operation][1] if reply.status < 300 else "BasicError")
    for item in reply.content if isinstance(reply.content, list) else [reply.content]:
        model.model_validate(item)
    if described := description_of(operation):
        validate(reply.content, resolved(described["responses"][str(reply.status)]))


@cache
def openapi():
    def with_null_types(schema):
        """OpenAPI 3.0 has `nullable` where JSON Schema has the type null."""
        return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") is True else schema

    file = os.environ.get("GITHUB_OPENAPI")
    return file and json.loads(Path(file).read_text("utf-8"), object_hook=with_null_types)


def description_of(operation):
    method, path = operation
    return openapi() and openapi()["paths"][path][method.lower()]


def resolved(part):
    kind, name = part.get("$ref", "//").split("/")[-2:]
    return openapi()["components"][kind][name] if name else part


def validate(content, described):
    schema = described["content"]["application/json"]["schema"]
    jsonschema.Draft7Validator({"allOf": [schema], "components": openapi()["components"]}).validate(content)
