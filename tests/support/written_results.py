"""Result files written directly, for cases that would take many real runs."""

from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.results.schema import RESULTS_VERSION, Collection, End, Header, encode
from skip_registry.results.writer import new_id
from skip_registry.store.snapshot import digest, read_snapshot

_LISTED_VERDICTS = {"passed": "newly_passing", "failed": "xfailed", "not_run": "skipped", "skipped": "not_exercised"}
_VERDICTS = {"passed": "passed", "skipped": "skipped", "unconfirmed": "not_exercised"}


def attempt(test, outcome="passed", message="", *, listed=False, facts=None, **fields):
    verdict = _LISTED_VERDICTS[outcome] if listed else _VERDICTS.get(outcome, "failed")
    result = Result(test, outcome, verdict, facts, entries=("known.yaml:3",) if listed else (), **fields)
    if outcome == "failed":
        result.failures = (Failure("call", ("RuntimeError", "Exception"), message),)
    return result


def write_run(project, results, **facts):
    """One finished run in results/, made with the project's registry as it is now."""
    header = Header(RESULTS_VERSION, new_id(), "skiplists", digest(read_snapshot(project.path / "skiplists")))
    header.facts = facts
    collection = Collection(list(dict.fromkeys(result.test for result in results)))
    project.write(f"results/{header.id}.jsonl", b"".join(map(encode, [header, collection, *results, End(True)])))
