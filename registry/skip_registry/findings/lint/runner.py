"""Runs every rule."""

from skip_registry.errors import InvalidInput
from skip_registry.findings.lint import conditions, conflicts, entries, exceptions, issues, policy, signatures, tests
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Finding, Line, LintReport, Rule, Violation
from skip_registry.memory import without_gc
from skip_registry.model.entry import Listing
from skip_registry.store.registry import Registry
from skip_registry.store.yaml_reader import line_of
from skip_registry.wording import shown

#: In the order of docs/lint.md.
RULES: tuple[Rule, ...] = (
    entries.invalid,
    conflicts.duplicate,
    conflicts.redundant,
    conflicts.masked_xfail,
    conflicts.masked_pass,
    conflicts.void_signature,
    exceptions.idle_except,
    conditions.unreachable,
    tests.missing_test,
    tests.unmatched,
    entries.expired,
    signatures.secret,
    issues.closed_issue,
    entries.placeholder_reason,
    policy.required_field,
    policy.skip_budget,
    policy.ad_hoc_skip,
    conflicts.overlap,
    conflicts.mergeable,
    exceptions.all_excepted,
    tests.broad_selector,
    entries.unsigned_xfail,
    signatures.weak_signature,
)


def lint(context: Context) -> LintReport:
    registry = context.registry
    findings: list[Finding] = []
    with without_gc():
        for rule in RULES:
            findings += [_finding(registry, rule, violation) for violation in rule.check(context)]
    findings.sort(key=lambda finding: (finding.file, finding.line, finding.rule))
    debt = sum(len(registry.tests(entry)) for entry in registry.entries if entry.is_untriaged)
    return LintReport(findings, debt)


def report_invalid(error: InvalidInput) -> LintReport:
    rule = entries.invalid
    return LintReport([Finding(rule.name, rule.severity, it.file, it.line, it.message) for it in error.problems])


def _finding(registry: Registry, rule: Rule, violation: Violation) -> Finding:
    where = violation.where
    if isinstance(where, Line):
        return Finding(rule.name, rule.severity, shown(where.path), where.number, violation.message)
    listing = where if isinstance(where, Listing) else None
    entry = where.entry if isinstance(where, Listing) else where
    line = line_of(registry.typed[entry.number], (violation.key,)) if violation.key else where.line
    severity = "advice" if rule.spares_untriaged and entry.is_untriaged else rule.severity
    return Finding(rule.name, severity, registry.shown(entry.file), line, violation.message, violation.fix, listing)
