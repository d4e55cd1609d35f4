"""Lint's findings as the workflow commands that GitHub Actions turns into annotations."""

import os
from functools import cache
from pathlib import Path

from skip_registry.findings.lint.rule import LintReport

_COMMANDS = {"error": "error", "advice": "notice"}


def as_annotations(report: LintReport) -> str:
    lines = []
    for finding in report.findings:
        properties = f"file={_property(path_in_repository(finding.file))},line={finding.line},title={finding.rule}"
        lines.append(f"::{_COMMANDS[finding.severity]} {properties}::{_data(finding.message)}")
    return "\n".join(lines)


@cache
def path_in_repository(file: str) -> str:
    """GitHub finds a file by its path from the top of the repository, wherever the command was started."""
    path = Path(os.path.abspath(file))
    for folder in path.parents:
        if os.path.exists(folder / ".git"):
            return path.relative_to(folder).as_posix()
    return file


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
