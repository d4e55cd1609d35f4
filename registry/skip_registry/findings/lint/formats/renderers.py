"""The formats that `--format` can name."""

from collections.abc import Callable

from skip_registry.findings.lint.formats.github import as_annotations
from skip_registry.findings.lint.formats.plain import as_json, as_text
from skip_registry.findings.lint.formats.sarif import as_sarif
from skip_registry.findings.lint.rule import LintReport

RENDERERS: dict[str, Callable[[LintReport], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_annotations,
    "sarif": as_sarif,
}
