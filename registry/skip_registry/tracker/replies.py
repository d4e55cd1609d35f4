"""The parts of GitHub's replies that are read. Their names are those of the REST API."""

import msgspec


class User(msgspec.Struct):
    login: str
    type: str = "User"


class Label(msgspec.Struct):
    name: str = ""


class RemoteIssue(msgspec.Struct):
    number: int
    html_url: str
    title: str
    state: str
    state_reason: str | None = None
    body: str | None = None
    labels: list[str | Label] = []
    user: User | None = None
    author_association: str = "NONE"
    #: GitHub lists pull requests among issues, and only they have this key.
    pull_request: dict[str, object] | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_pull_request(self) -> bool:
        return self.pull_request is not None

    def has_label(self, wanted: str) -> bool:
        names = [label if isinstance(label, str) else label.name for label in self.labels]
        return wanted.casefold() in map(str.casefold, names)


class Comment(msgspec.Struct):
    body: str = ""


class Complaint(msgspec.Struct):
    message: str = ""
