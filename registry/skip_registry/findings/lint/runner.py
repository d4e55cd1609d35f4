"""Runs every rule."""

from skip_registry.errors import InvalidInput
from skip_registry.findings.lint import conflicts, entries, policy, tests
from skip_registry.findings.lint.core import RULES, Context, Finding, Rule
from skip_registry.memory import without_gc

_CHECKS: tuple[Rule, ...] = (
    entries.expired,
    entries.placeholder_reasons,
    entries.unsigned_xfails,
    entries.unreachable,
    conflicts.conflicts,
    conflicts.idle_exceptions,
    tests.missing_tests,
    tests.broad_selectors,
    policy.policy,
    policy.ad_hoc_skips,
)


def lint(context: Context) -> list[Finding]:
    with without_gc():
        findings = [finding for check in _CHECKS for finding in check(context)]
    return sorted(findings, key=lambda finding: (finding.file, finding.line, finding.rule))


def invalid(error: InvalidInput) -> list[Finding]:
    return [Finding("invalid", RULES["invalid"], *problem) for problem in error.problems]
