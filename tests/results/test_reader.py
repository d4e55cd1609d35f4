"""Reading results: what is shared, and what is redacted."""

from skip_registry.model.failure import Failure
from skip_registry.model.result import Fallback, Result
from skip_registry.results.evidence import NoGit, weigh
from skip_registry.results.reader import read_runs
from skip_registry.results.schema import Header, encode
from skip_registry.store.loader import load


def store(folder, name, *results):
    (folder / f"{name}.jsonl").write_bytes(b"".join(map(encode, [Header(1, name), *results])))


def test_brief_reading_shares_routine_results_and_keeps_what_can_matter(tmp_path):
    tricky = (Failure("call", ("E",), 'text with ,"duration":1.5 and ,"process":"gw0"'),)
    for number in range(2):
        particulars = {"duration": 1e-05 + number, "process": f"gw{number}"}
        store(
            tmp_path,
            f"run{number}",
            Result("a.py::test_plain", "passed", "passed", **particulars),
            Result("a.py::test_known", "failed", "xfailed", failures=tricky, **particulars),
            Result("a.py::test_fixed", "passed", "newly_passing", **particulars),
        )
    first, second = read_runs([tmp_path], brief=True)
    assert [ours is theirs for ours, theirs in zip(first.results, second.results, strict=True)] == [True, True, False]
    assert second.results[1].failures == tricky
    assert [result.process for result in second.results] == [None, None, "gw1"]
    assert [result.process for result in read_runs([tmp_path])[1].results] == ["gw1"] * 3


def test_stored_secrets_are_redacted_and_an_old_signature_that_quotes_one_still_fits(tmp_path, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "s3cr3t-value")
    messages = ["fine"] * 150 + ["can't reach https://bob:hunter22@example.org/x", "denied for s3cr3t-value"]
    results = [
        Result(f"a.py::test_{number}", "failed", "xfailed", failures=(Failure("call", ("OSError",), message),))
        for number, message in enumerate(messages)
    ]
    results.append(Result("a.py::test_b", "passed", "passed", fallbacks=(Fallback("add", "/home/bob/x/y.py"),)))
    store(tmp_path, "run", *results)
    runs = read_runs([tmp_path], brief=True)
    assert not any(secret in repr(runs[0].results) for secret in ("hunter22", "s3cr3t", "bob"))
    assert runs[0].results[0].failures[0].message == "fine"

    entries = b"version: 1\nentries: [{tests: test_150, match: 'bob:hunter22', reason: R.}]"
    registry = load(tmp_path / "skiplists", {"a.yaml": entries, "skipper.yaml": b"version: 1"})
    (history,) = weigh(registry, runs, NoGit(), trust=True).histories["a.py::test_150"]
    assert history.standing == "known_failure"
