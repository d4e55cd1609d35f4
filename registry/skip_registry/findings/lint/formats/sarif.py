"""Lint's findings as SARIF 2.1.0, with every property that GitHub's code scanning requires."""

import hashlib
import json
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from skip_registry.findings.lint.formats.github import path_in_repository
from skip_registry.findings.lint.rule import Finding, LintReport, Rule
from skip_registry.findings.lint.runner import RULES
from skip_registry.store.yaml_reader import split_lines

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "advice": "note"}
#: Code scanning refuses a run with more.
_MOST_RESULTS = 25_000


def as_sarif(report: LintReport) -> str:
    from importlib import metadata  # It is slow to import, and no other format needs it.

    findings = report.findings
    if len(findings) > _MOST_RESULTS:
        errors_first = sorted(findings, key=lambda finding: finding.severity != "error")
        findings = errors_first[:_MOST_RESULTS]
    driver = {
        "name": "Skipper",
        "version": metadata.version("pytest-skip-registry"),
        "rules": [_rule(rule) for rule in RULES],
    }
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": _results(findings)}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: Rule) -> dict[str, Any]:
    paragraphs = rule.paragraphs
    return {
        "id": rule.name,
        "shortDescription": {"text": paragraphs[0]},
        "fullDescription": {"text": " ".join(paragraphs)},
        "help": {"text": " ".join(paragraphs), "markdown": "\n\n".join(paragraphs)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _results(findings: list[Finding]) -> list[dict[str, Any]]:
    lines_of = cache(_read_lines)
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        path = path_in_repository(finding.file)
        text = "".join(lines_of(finding.file)[finding.line - 1 : finding.line]).rstrip()
        # An alert is known by its line's text, so that it stays the same alert when lines are added above it.
        identity = json.dumps([finding.rule, path, text.strip()])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        seen[digest] += 1
        location = {"artifactLocation": {"uri": quote(path, errors="replace")}, "region": _region(finding.line, text)}
        results.append(
            {
                "ruleId": finding.rule,
                "level": _LEVELS[finding.severity],
                "message": {"text": _plain_message(finding.message)},
                "locations": [{"physicalLocation": location}],
                "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
            }
        )
    return results


def _read_lines(file: str) -> list[str]:
    try:
        return split_lines(Path(file).read_bytes().decode("utf-8-sig", errors="replace"))
    except OSError:
        return []


def _region(line: int, text: str) -> dict[str, int]:
    indent = len(text) - len(text.lstrip())
    return {"startLine": line, "startColumn": indent + 1, "endLine": line, "endColumn": len(text) + 1}


def _plain_message(text: str) -> str:
    """In a SARIF message, square brackets make links and braces make placeholders."""
    without_links = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return without_links.replace("{", "{{").replace("}", "}}")
