"""One renderer for each of lint's output formats."""

import json
from collections import Counter
from urllib.parse import quote

from skip_registry.escaping import one_line
from skip_registry.findings.lint.core import RULES, Finding
from skip_registry.wording import count

_MOST_ADVICE = 10


def as_text(findings: list[Finding], debt: int) -> str:
    lines = []
    advice: Counter[str] = Counter()
    for finding in findings:
        advice[finding.rule] += finding.severity == "advice"
        if finding.severity == "error" or advice[finding.rule] <= _MOST_ADVICE:
            first, *remedy = map(one_line, finding.message.split("\n"))
            lines.append(f"{one_line(finding.file)}:{finding.line}: {finding.severity}: {first} [{finding.rule}]")
            lines += [f"  {line}" for line in remedy]
    lines += [
        f"… and {number - _MOST_ADVICE:,} more of [{rule}]; --format json lists them all"
        for rule, number in advice.items()
        if number > _MOST_ADVICE
    ]
    total = f"{count(len(findings) - advice.total(), 'error')}, {advice.total():,} advice"
    if fixable := sum(finding.fix is not None for finding in findings):
        total += f", {fixable:,} fixable with --fix"
    return "\n".join([*lines, f"{total}. Debt: {count(debt, 'untriaged test')}." if debt else f"{total}."])


def as_json(findings: list[Finding], debt: int) -> str:
    items = [dict(zip(Finding._fields, it[:-1], strict=False), fixable=it.fix is not None) for it in findings]
    return json.dumps({"findings": items, "untriaged": debt}, indent=2)


def as_github(findings: list[Finding], debt: int) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def setting(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    return "\n".join(
        f"::{'error' if it.severity == 'error' else 'notice'} file={setting(it.file)},line={it.line},title={it.rule}"
        f"::{data(it.message)}"
        for it in findings
    )


def as_sarif(findings: list[Finding], debt: int) -> str:
    levels = {"error": "error", "advice": "note"}
    rules = [{"id": rule, "defaultConfiguration": {"level": levels[severity]}} for rule, severity in RULES.items()]
    results = [
        {
            "ruleId": it.rule,
            "level": levels[it.severity],
            # In a SARIF message, square brackets make links.
            "message": {"text": it.message.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")},
            "locations": [
                {"physicalLocation": {"artifactLocation": {"uri": quote(it.file)}, "region": {"startLine": it.line}}}
            ],
        }
        for it in findings
    ]
    run = {"tool": {"driver": {"name": "Skipper", "rules": rules}}, "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


RENDERERS = {"text": as_text, "json": as_json, "github": as_github, "sarif": as_sarif}
