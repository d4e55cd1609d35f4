"""The labelled pairs of failures in scripts/benchmarks/failures."""


def test_the_benchmark_meets_its_goals_on_the_part_that_was_set_aside(checkout, monkeypatch):
    monkeypatch.syspath_prepend(checkout / "scripts")
    from benchmarks.failures import scoring

    rows = list(scoring.measure(None))
    assert len(scoring.read_pairs()) >= 300
    assert [row.is_met for row in rows] == [True, True], rows
