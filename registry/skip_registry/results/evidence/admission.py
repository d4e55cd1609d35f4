"""The rules that results have to meet: whose they are, where they were made, when, and whether the test ran."""

from pathlib import Path, PurePosixPath

from skip_registry.model.fact import FactValue, each_value, show_value
from skip_registry.model.manifest import Manifest
from skip_registry.results.evidence.git import Git
from skip_registry.results.evidence.history import History
from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.evidence.set_aside import SetAside
from skip_registry.results.run import Run
from skip_registry.results.schema import Header
from skip_registry.store.discovery import has_manifest
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import digest
from skip_registry.wording import shown

_OR_TRUST = "or give `update` --trust."
_NO_REGISTRY = digest({})


class Ownership:
    """A result belongs to one registry. A worktree or a clone holds the same one."""

    def __init__(self, folder: Path, git: Git) -> None:
        self._folder = folder.resolve()
        self._git = git
        # Many runs record the same paths, and each answer takes a look at the disk.
        self._from_top: dict[str, Path] = {}
        self._found: dict[str, Path | None] = {}

    def check(self, run: Run) -> SetAside | None:
        if other := self._other_registry(run.header):
            return SetAside(run, "whose", f"it was made for another registry, {other}", "Use it in that project.")
        return None

    def _other_registry(self, header: Header) -> str | None:
        top = self._git.top
        if top and header.commit and header.registry:
            # Within one repository, a registry is known by its path.
            if header.registry not in self._from_top:
                self._from_top[header.registry] = (top / header.registry).resolve()
            if self._from_top[header.registry] != self._folder:
                return header.registry
            if self._git.knows(header.commit):
                return None
        recorded = header.location or header.registry
        if recorded not in self._found:
            self._found[recorded] = _find_here(recorded, self._folder)
        found = self._found[recorded]
        if found is None or found == self._folder:
            return None
        # A copy beside this checkout may be a clone or an export of it. Its commit or its digest will tell.
        is_nested = top is None or found.is_relative_to(top) or top.is_relative_to(found.parent)
        return shown(found) if is_nested else None


def _find_here(recorded: str, folder: Path) -> Path | None:
    """The registry on this machine whose path ends most like a recorded one, which may be from another machine."""
    parts = PurePosixPath(recorded).parts
    for start in range(len(parts)):
        for parent in folder.parents:
            candidate = parent.joinpath(*parts[start:])
            if candidate == folder or has_manifest(candidate):
                return candidate.resolve()
    return None


def check_where(run: Run, manifest: Manifest) -> SetAside | None:
    """With targets declared, only a run that names one speaks for it."""
    if not manifest.targets:
        return None
    names = each_value(run.header.facts.get("target"))
    remedy = f"Run with --skipper-target and one of {', '.join(manifest.targets)}."
    if not names:
        return SetAside(run, "where", "it names no target", remedy)
    for name in names:
        if name not in manifest.targets:
            return SetAside(run, "where", f"its target {name} isn't declared", remedy)
    for fact, value in _declared_facts(manifest, names).items():
        actual = run.header.facts.get(fact)
        if actual is not None and not set(each_value(value)) & set(each_value(actual)):
            cause = f"it had {fact}={show_value(actual)}, and target {run.target} has {show_value(value)}"
            return SetAside(run, "where", cause, "Run with the facts that the target declares.")
    return None


def _declared_facts(manifest: Manifest, names: tuple[str, ...]) -> dict[str, FactValue]:
    facts: dict[str, FactValue] = {}
    for name in names:
        facts.update(manifest.targets[name])
    return facts


def check_when(run: Run, registry: Registry, git: Git, lineage: Lineage) -> SetAside | None:
    """A run counts if HEAD descends from its commit or, with no commit known, if the registry hasn't changed."""
    commit = run.header.commit
    if commit and git.refusal:
        cause = f"git won't say whether HEAD descends from its commit {commit[:12]} ({git.refusal})"
        return SetAside(run, "when", cause, f"{_remedy_for_refusal(git.refusal)}, {_OR_TRUST}")
    if commit and git.head:
        return None if lineage.leads_to_head(commit) else _off_this_branch(run, commit, git)
    if _had_this_registry(run.header, registry):
        return None
    if run.cut_off and not run.results:
        return SetAside(run, "when", "it was cut off before it recorded anything", "Run the tests again.")
    if refusal := run.header.git_refusal:
        cause = f"git wouldn't name its commit ({refusal}), and the registry has changed since"
        return SetAside(run, "when", cause, f"{_remedy_for_refusal(refusal)} where the tests run, {_OR_TRUST}")
    unknown = "there is no git history here to find its commit in" if commit else "no commit is known for it"
    cause = f"{unknown}, and the registry has changed since"
    return SetAside(run, "when", cause, f"Run the tests again, {_OR_TRUST}")


def check_edits(run: Run, git: Git, is_exception: bool) -> SetAside | None:
    """A run with uncommitted edits tested code that may never have been merged.

    But some CI patches its checkout for every run. So this asks only if edits are the exception on the run's target.
    """
    commit, edits = run.revision
    if not (edits and commit and git.head and is_exception) or git.edits_since(commit) == edits:
        return None
    cause = "it had uncommitted edits that this checkout doesn't have"
    return SetAside(run, "when", cause, f"Commit them and run the tests again, {_OR_TRUST}")


def _had_this_registry(header: Header, registry: Registry) -> bool:
    """`skipper init` changes nothing for a run that was made before there was a registry."""
    return header.digest == registry.digest or (header.digest == _NO_REGISTRY and not registry.entries)


def _off_this_branch(run: Run, commit: str, git: Git) -> SetAside:
    if git.is_shallow:
        cause = f"this clone is shallow, so git can't say whether HEAD descends from its commit {commit[:12]}"
        remedy = "Run `git fetch --unshallow` (`fetch-depth: 0` in actions/checkout)"
    elif git.knows(commit):
        cause = f"its commit {commit[:12]} is not HEAD or an ancestor of it"
        remedy = "Merge or check out that commit, run the tests again"
    else:
        cause = f"its commit {commit[:12]} is not in this repository"
        remedy = "Pull that commit, run the tests again"
    return SetAside(run, "when", cause, f"{remedy}, {_OR_TRUST}")


def _remedy_for_refusal(refusal: str) -> str:
    if "dubious ownership" in refusal:
        return "Add the checkout to git's safe.directory"
    return "Make `git status` work"


def check_latest(history: History) -> SetAside | None:
    """Why a disabled test's latest result can't end its entry, if it looks as though it should."""
    if history.runs[-1] in history.outdated:
        cause = "the test has been taken off its entry and listed again since this run"
        return SetAside(history.runs[-1], "when", cause, f"Run the test again, {_OR_TRUST}")
    if history.latest is None or not history.decision.disables:
        return None
    run, result = history.latest
    if result.verdict == "passed":
        return SetAside(run, "when", "it passed before it was listed", "Run the test again.")
    is_rechecked = history.decision.action == "skip" and result.outcome in ("passed", "failed")
    if not is_rechecked or history.can_lift_a_skip(history.latest):
        return None
    if not history.body_ran(result):
        return SetAside(run, "ran", "it failed before its body ran, and so may still crash or hang", "Mend its set-up.")
    cause = "its process isn't known to have exited cleanly, so it may still crash or hang"
    return SetAside(run, "ran", cause, "Recheck it with `skipper run --skipped`.")
