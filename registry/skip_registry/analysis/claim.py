"""What a legacy list or a decorator says of a test, before it becomes an entry."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from skip_registry.analysis.issue_mentions import find_issue
from skip_registry.model.condition import Condition
from skip_registry.model.entry import NO_REASON, Action, Entry
from skip_registry.model.selector import Naming
from skip_registry.model.signature import Signature
from skip_registry.redaction import redact

#: pytest's own xfail mark accepts any failure, in a fixture too.
LIKE_A_MARK = Signature(during=("setup", "call", "teardown"))
#: unittest's `expectedFailure` accepts any failure of the test's body.
LIKE_UNITTEST = Signature()


@dataclass(frozen=True, eq=False)
class Claim:
    """An entry's keys, less its tests. A long list is imported fastest if its lines share their claims."""

    action: Action = "skip"
    reason: str = ""
    issue: str | None = None
    strict: bool = True
    signature: Signature = LIKE_UNITTEST
    when: Condition = field(default_factory=list)
    unless: Condition = field(default_factory=list)
    naming: Naming = "pytest"
    #: The list holds for every test on a machine, whichever device the test itself uses.
    is_about_machine: bool = False

    @classmethod
    def xfail_mark(cls, *, strict: bool) -> Claim:
        return cls("xfail", strict=strict, signature=LIKE_A_MARK)

    def explained_by(self, comment: Iterable[str]) -> Claim:
        """This claim with the comment as its reason, and with the issue that the comment mentions."""
        text = " ".join(" ".join(comment).split())
        mention = find_issue(text)
        if mention is None:
            return replace(self, reason=text)
        before, after = text[: mention.start()].strip(), text[mention.end() :].strip(" .")
        # A reason still reads well without a link at its start or end. It doesn't without a number.
        if not (before and after) and ("://" in mention[0] or not (before or after)):
            text = before or text[mention.end() :].lstrip(" .:,-")
        return replace(self, reason=text, issue=mention[0])

    def as_entry(self) -> Entry:
        """The untriaged entry that says the same, with its text redacted. It is in no file yet."""
        no_reason = f"{NO_REASON}; see the issue." if self.issue else f"{NO_REASON}."
        return Entry(
            number=-1,
            file="",
            line=0,
            action=self.action,
            reason=redact(self.reason) or no_reason,
            cause="untriaged",
            strict=self.strict,
            signature=self.signature,
            issue=redact(self.issue) if self.issue else None,
            owner=None,
            expires=None,
            naming=self.naming,
            file_when=[],
            when=self.when,
            unless=self.unless,
        )
