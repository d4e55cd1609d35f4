"""Closes the issues that Skipper opened, once their tests are fixed on every branch that was named."""

from collections.abc import Iterator, Mapping, Sequence

from skip_registry.escaping import code, one_line
from skip_registry.model.issue import Issue
from skip_registry.store.registry import Registry
from skip_registry.tracker.client import Client
from skip_registry.tracker.comparison import Drift
from skip_registry.tracker.fixes import cited_in

#: Lets a run that was killed between commenting and closing know its comment again.
_MARK = "<!-- skipper closing -->"


def close_issues(
    closable: Sequence[Drift], branches: Mapping[str, Registry], client: Client, *, commit: str | None, dry_run: bool
) -> Iterator[str]:
    """Yields a line for each issue. `commit` is the one whose registry was compared."""
    server = client.server
    cited_on = {name: cited_in(registry, server) for name, registry in branches.items()}
    for drift in closable:
        assert drift.remote is not None
        issue = Issue(server.host, server.repository, drift.remote.number)
        citing = [name for name, cited in cited_on.items() if issue in cited]
        if citing:
            yield one_line(f"Left {drift.issue} open: {', '.join(citing)} still cites it.")
        elif drift.remote.state_reason == "reopened":
            yield f"Left {drift.issue} open: somebody has reopened it."
        elif dry_run:
            yield one_line(f"Would close {drift.issue}: {drift.detail}.")
        else:
            if not any(_MARK in comment.body for comment in client.comments(issue)):
                client.add_comment(issue, _comment(drift, list(branches), commit))
            client.close(issue)
            yield one_line(f"Closed {drift.issue}: {drift.detail}.")


def _comment(drift: Drift, branches: list[str], commit: str | None) -> str:
    lines = ["Closed by `skipper issues --close`.", "", f"- Evidence: {code(drift.detail)}"]
    lines.append(f"- No entry cites this issue at {commit}." if commit else "- No entry cites this issue.")
    if others := [name for name in branches if name != "HEAD"]:
        lines.append(f"- Nor does one on {', '.join(map(code, others))}.")
    return "\n".join([*lines, "", _MARK])
