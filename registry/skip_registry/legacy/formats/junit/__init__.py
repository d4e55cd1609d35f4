"""JUnit XML from a run without Skipper. Its failures become signed xfails, and its passes remove nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from skip_registry.analysis.claim import LIKE_A_MARK, Claim
from skip_registry.analysis.modules import Modules
from skip_registry.legacy.formats.junit.document import Case, Complaint, read_cases
from skip_registry.legacy.formats.junit.failures import failure_of, shows_its_phase
from skip_registry.legacy.formats.junit.names import Named, Names
from skip_registry.legacy.lines import Line, Note, Place, Rejected, listed
from skip_registry.legacy.request import Request
from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.grouping import Grouping, group_failures

_UNEXPECTED_SUCCESS = re.compile(r"\[XPASS\(strict\)\]|(?:Failed: )?Unexpected success")
#: An xfail would run such a test again, and end the next run in the same way.
_CRASH = re.compile(r"(?:failed on setup with .)?(?:worker '[\w-]+' crashed while|.*: running the test CRASHED)")
_HANG = re.compile(r"Failed: Timeout \(?>")

_PASSES = Claim("pass", "The source expects a failure, and the test passed.")
_CRASHED = Claim("skip", "It crashed its process.")
_HUNG = Claim("skip", "It ran out of time.")

_IN_ANY_FILE = "the report doesn't show which file these are in, so they apply in any"
_FLAKY = "these tests also passed, so their xfails aren't strict"


@dataclass
class _Test:
    """All that the reports say of one test."""

    place: Place
    named: Named
    #: The failures of each attempt that had any.
    attempts: list[list[Failure]] = field(default_factory=list)
    has_passed: bool = False
    phase_is_known: bool = True
    #: What it is to be listed as, if it did something else than fail.
    claim: Claim | None = None


def read(request: Request) -> Iterator[Line]:
    names = Names(request.root)
    modules = Modules(request.root)
    tests: dict[Named, _Test] = {}
    for path in request.files(".xml"):
        # One attempt can take several cases: one for its teardown, and one for each subtest.
        cases_of: defaultdict[Named, list[Case]] = defaultdict(list)
        for case in read_cases(path):
            if case.complaints or not case.was_skipped:
                cases_of[names.of(case)].append(case)
        for named, cases in cases_of.items():
            _add_attempt(tests.setdefault(named, _Test(cases[0].place, named)), cases, modules)

    attempts = []
    for test in tests.values():
        attempts += [(test.named.selector_text, failures) for failures in test.attempts]
    xfails = _Xfails(group_failures(attempts))
    for test in tests.values():
        yield from _lines_for(test, xfails)


def _add_attempt(test: _Test, cases: list[Case], modules: Modules) -> None:
    complaints = [complaint for case in cases for complaint in case.complaints]
    failures = []
    for complaint in complaints:
        if claim := _claim_if_not_a_failure(complaint):
            test.claim = test.claim if test.claim and test.claim.action == "skip" else claim
        else:
            failures.append(failure_of(complaint, modules, _phase_of(test.named)))
            is_method = len(test.named.names) > 1
            test.phase_is_known &= not is_method or shows_its_phase(complaint)
    if failures:
        test.attempts.append(failures)
    test.has_passed |= not complaints


def _claim_if_not_a_failure(complaint: Complaint) -> Claim | None:
    for pattern, claim in ((_UNEXPECTED_SUCCESS, _PASSES), (_CRASH, _CRASHED), (_HANG, _HUNG)):
        if pattern.match(complaint.message):
            return claim
    return None


def _phase_of(named: Named) -> str:
    if named.fixture:
        return "setup"
    return "call" if named.names else "import"


class _Xfails:
    """The claims for failures. Tests with one cause share theirs."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self._claims: dict[tuple[Signature, bool], Claim] = {}

    def claims_for(self, test: _Test) -> list[Claim]:
        claims = []
        for failures in test.attempts:
            for failure in failures:
                signature = self._grouping.signature_of(test.named.selector_text, failure)
                reason = self._grouping.reasons[signature]
                if not test.phase_is_known:
                    signature = signature._replace(during=LIKE_A_MARK.during)
                claim = Claim("xfail", reason, strict=not test.has_passed, signature=signature)
                claims.append(self._claims.setdefault((signature, claim.strict), claim))
        return list(dict.fromkeys(claims))


def _lines_for(test: _Test, xfails: _Xfails) -> Iterator[Line]:
    named, text = test.named, test.named.selector_text
    is_skipped = test.claim is not None and test.claim.action == "skip"
    claims = [test.claim] if test.claim and (is_skipped or not test.attempts) else xfails.claims_for(test)
    if not claims:
        return
    if not text or (named.fixture or "").startswith("tearDown"):
        yield Rejected(test.place, f"the failure of {named.fixture or 'this case'} belongs to no one test")
        return
    group = PurePosixPath(named.path).stem if named.path else named.names[0]
    for claim in claims:
        yield listed(test.place, text, claim, group)
    if named.path is None:
        yield Note(test.place, _IN_ANY_FILE, named.names[0])
    if not claims[0].strict:
        yield Note(test.place, _FLAKY, text)
