"""A report for a program."""

import json
from collections.abc import Iterator

from skip_registry.findings.report import Report
from skip_registry.findings.report_items import AboutTest, Citation, Failing, FellBack, NewlyPassing, Unfinished
from skip_registry.results.evidence import SetAside
from skip_registry.signatures.fitting import describe

Data = dict[str, object]


def as_json(report: Report) -> str:
    totals = report.totals
    data = {
        "newly_passing": list(map(_newly_passing, report.newly_passing)),
        "changed_failures": list(map(_failing, report.changed_failures)),
        "new_failures": list(map(_failing, report.new_failures)),
        "fell_back": list(map(_fell_back, report.fell_back)),
        "not_exercised": list(map(_about_test, report.not_exercised)),
        "flaky": list(map(_failing, report.flaky)),
        "unmatched": [{"selector": selector, "file": at.file, "line": at.line} for selector, at in report.unmatched],
        "unfinished": list(_unfinished(report.unfinished)),
        "problems": [trouble._asdict() for trouble in report.problems],
        "missing_targets": [{"target": target} for target in report.missing_targets],
        "not_counted": list(map(_set_aside, report.set_aside)),
        "summary": {
            "runs": totals.runs,
            "targets": totals.targets,
            "tests": totals.tests,
            "verdicts": totals.verdicts,
            "passes": totals.passes,
        },
    }
    return json.dumps(data, indent=2)


def _about_test(item: AboutTest) -> Data:
    """The first entry's keys stand beside the test's, and those of all entries are under `entries`."""
    entries = list(map(_citation, item.citations))
    listed = {**entries[0], "entries": entries} if entries else {}
    return {"test": item.test, **listed, "targets": item.targets, "counts": item.counts}


def _citation(citation: Citation) -> Data:
    data: Data = {"file": citation.file, "line": citation.line}
    if entry := citation.entry:
        data["reason"] = entry.reason
        if not entry.is_skip:
            data["expected"] = describe(entry.signature)
    return data


def _newly_passing(item: NewlyPassing) -> Data:
    return _about_test(item) | {
        "passes_on": item.targets,
        "fails_on": item.fails_on,
        "fixed_on": item.fixed_on,
        "passes": item.passes,
        "passes_needed": item.passes_needed,
        "usage": item.usage,
    }


def _failing(item: Failing) -> Data:
    data = _about_test(item)
    data |= {"failure": str(item.failure or item.cause.label), "outcome": item.outcome, "cause": item.cause.label}
    if item.difference:
        data["difference"] = item.difference
    return data


def _fell_back(item: FellBack) -> Data:
    fallbacks = [fallback._asdict() for fallback in item.fallbacks]
    return _about_test(item) | {"listed": item.listed, "usage": item.usage, "fallbacks": fallbacks}


def _unfinished(runs: list[Unfinished]) -> Iterator[Data]:
    for run in runs:
        where: Data = {"results": run.file, "targets": [run.target]}
        yield where | {"lost": len(run.lost), "partial": run.partial}
        for test in run.lost:
            yield {"test": test, **where}


def _set_aside(item: SetAside) -> Data:
    return {
        "results": item.run.file,
        "rule": item.rule,
        "cause": item.cause,
        "remedy": item.remedy,
        "tests": item.tests,
    }
