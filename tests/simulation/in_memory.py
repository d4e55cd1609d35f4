"""Drives `update` within this process, with the model in git's place."""

import re
from functools import partial
from pathlib import Path

from simulation import records
from simulation.rulings import Rulings
from skip_registry.analysis.source import Sources
from skip_registry.edits.update import Options, plan_update
from skip_registry.results.evidence import NoGit, RegistryChange
from skip_registry.store.loader import load


class InMemory:
    """A checkout of which only the test modules are on the disk."""

    def __init__(self, folder: Path, team):
        self.folder, self.team = folder.resolve(), team
        self.runs = {}
        self._functions = None
        self._registries = {}
        (self.folder / "skiplists").mkdir(parents=True, exist_ok=True)

    def run(self, job):
        self.runs[job] = records.record(job, self.team.habits)

    def forget(self, job):
        del self.runs[job]

    def update(self, jobs):
        """The registry's files after an update from these jobs' results, and the commit's message."""
        habits, head = self.team.habits, self.team.head
        if head.code.functions != self._functions:
            self._functions = head.code.functions
            records.write_tests(self.folder, head.code)
            self._sources = Sources(self.folder)
        options = Options(add=habits.add, accept_changed=habits.accept_changed, prune=habits.prune)
        # It is the reader that drops a file's second copy, so only the nights on disk check that.
        runs = [self.runs[job] for job in dict.fromkeys(jobs)]
        git = ModelGit(self)
        update = plan_update(self.registry_at(head), runs, git, options, sources=self._sources, source_history=git)
        files = update.registry.snapshot
        if files == head.files:
            return head.files, ""
        return dict(sorted(files.items())), update.commit_message()

    def registry_at(self, commit):
        digest = Rulings.of(commit.files).registry.digest
        if digest not in self._registries:
            self._registries[digest] = load(self.folder / "skiplists", commit.files)
        return self._registries[digest]


class ModelGit(NoGit):
    """Answers the questions about commits, about the registry's past and about the tests' source."""

    def __init__(self, checkout: InMemory):
        self._checkout, self._team = checkout, checkout.team
        self.head = self._team.head.sha
        self.top = checkout.folder

    def knows(self, commit):
        return commit != records.FOREIGN_COMMIT

    def parents(self, commits):
        head = self._team.head
        waiting = set(filter(self.knows, commits))
        parents = {}
        for commit in reversed(self._team.commits):
            if head.holds(commit):
                parents[commit.sha] = [parent.sha for parent in commit.parents]
            waiting.discard(commit.sha)
            if not waiting and head.sha in parents:
                break
        return parents

    def registry_changes(self, since):
        changes = []
        for commit, parent in self._steps_back():
            time = records.time_of(commit.night, commit.hour)
            if time < since:
                break
            if commit.files is not parent.files:
                before, after = (partial(self._checkout.registry_at, it) for it in (parent, commit))
                changes.append(RegistryChange(commit.sha, time, commit.message, before, after))
        return changes

    def renamed_to(self, path):
        files_now = {function.number: function.file for function in self._team.head.code.functions}
        for _, parent in self._steps_back():
            for function in parent.code.functions:
                if function.file == path and files_now.get(function.number, path) != path:
                    return files_now[function.number]
        return None

    def last_words_with(self, path, words):
        for commit, parent in self._steps_back():
            if commit.code.functions != parent.code.functions:
                words_then = frozenset(re.findall(r"\w+", records.source_of(path, parent.code)))
                if words <= words_then:
                    return words_then
        return None

    def _steps_back(self):
        """Each commit on the main branch with its first parent, newest first."""
        commit = self._team.head
        while commit.parents:
            yield commit, commit.parents[0]
            commit = commit.parents[0]
