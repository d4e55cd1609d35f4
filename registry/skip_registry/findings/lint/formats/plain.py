"""Lint's findings for a terminal, and for a program."""

import json
from collections import Counter

from skip_registry.escaping import one_line
from skip_registry.findings.lint.rule import Finding, LintReport
from skip_registry.wording import count

#: For each rule. Errors are always shown in full.
_MOST_ADVICE = 10


def as_text(report: LintReport) -> str:
    lines = []
    advice: Counter[str] = Counter()
    for finding in report.findings:
        if finding.severity == "advice":
            advice[finding.rule] += 1
        if finding.severity == "error" or advice[finding.rule] <= _MOST_ADVICE:
            lines += _lines(finding)
    for rule, number in advice.items():
        if number > _MOST_ADVICE:
            lines.append(f"… and {number - _MOST_ADVICE:,} more of [{rule}]; --format json lists them all")
    return "\n".join([*lines, _totals(report)])


def _lines(finding: Finding) -> list[str]:
    first, *remedy = map(one_line, finding.message.split("\n"))
    heading = f"{one_line(finding.file)}:{finding.line}: {finding.severity}: {first} [{finding.rule}]"
    return [heading, *(f"  {line}" for line in remedy)]


def _totals(report: LintReport) -> str:
    errors = len(report.errors)
    text = f"{count(errors, 'error')}, {len(report.findings) - errors:,} advice"
    if report.fixable:
        text += f", {len(report.fixable):,} fixable with --fix"
    if report.debt:
        text += f". Debt: {count(report.debt, 'untriaged test')}"
    return f"{text}."


def as_json(report: LintReport) -> str:
    findings = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "file": finding.file,
            "line": finding.line,
            "message": finding.message,
            "fixable": finding.fix is not None,
        }
        for finding in report.findings
    ]
    return json.dumps({"findings": findings, "untriaged": report.debt}, indent=2)
