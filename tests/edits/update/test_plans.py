"""The edits that histories call for. In `nights.play`, a word is a commit and a letter is one run's outcome."""

import pytest

from skip_registry.model.failure import Failure
from skip_registry.signatures.first_learner import first_signature
from skip_registry.signatures.fitting import fits
from support.nights import CRASH, FAIL, OTHER, PASS, TWO_TARGETS, XPASS, failing

TRIAGE = "reason: No sort., owner: '@a', issue: 'https://example.org/1'"
SORT = f"- {{tests: test_a.py::test_x, match: 'aten::sort', {TRIAGE}}}"
GATHER = "- {tests: test_a.py::test_y, match: 'aten::gather', reason: No gather., owner: '@b'}"
CRASHES = f"- {{tests: test_a.py::test_x, action: skip, cause: crash, {TRIAGE}}}"


def triage(entry):
    return entry.reason, entry.owner, entry.issue


KEPT = ("No sort.", "@a", "https://example.org/1")


class ComebackSuite:
    @pytest.mark.parametrize("add", [False, True])
    @pytest.mark.parametrize("keeps_results", [False, True])
    def test_a_test_that_fails_again_comes_back_non_strict_with_its_triage(self, nights, add, keeps_results):
        nights.list(SORT, TWO_TARGETS)
        nights.play("P", "a1")
        nights.play("P", "a2")
        nights.update()
        nights.runs = nights.runs if keeps_results else []
        nights.play("F", "a1")
        assert "Brought back (1)" in nights.update(add=add)
        assert (triage(nights.entry(target="a1")), nights.entry(target="a1").strict) == (KEPT, False)
        assert nights.entry(target="a2") is None

    @pytest.mark.parametrize(("days", "letter"), [(31, "F"), (1, "O")])
    def test_not_after_a_month_nor_for_another_failure(self, nights, days, letter):
        nights.list(SORT)
        nights.play("P")
        nights.update()
        nights.runs = []
        nights.commit(days=days)
        nights.play(letter)
        assert "--add lists them" in nights.update()
        nights.update(add=True)
        assert (nights.entry().is_untriaged, nights.entry().strict, nights.entry().owner) == (True, True, None)

    def test_a_test_that_was_pruned_never_passed_so_it_needs_add_and_stays_strict(self, nights):
        nights.list(SORT)
        nights.run(test_y=PASS)
        assert "Gone (1)" in nights.update(prune=True)
        nights.run(test_x=FAIL, test_y=PASS)
        assert "--add lists them" in nights.update()
        nights.update(add=True)
        assert (triage(nights.entry()), nights.entry().strict) == (KEPT, True)

    def test_a_bug_that_another_hid_for_a_while_gets_its_entry_back(self, nights):
        nights.list(SORT)
        for letter in "OF":
            nights.play(letter)
            nights.update(accept_changed=True)
        assert (triage(nights.entry()), nights.entry().strict) == (KEPT, True)

    def test_a_skip_without_a_cause_says_nothing_about_a_later_failure(self, nights):
        nights.list(CRASHES.replace("crash", "untriaged"))
        nights.play("F PPP")
        nights.update()
        nights.play("F")
        assert "--add lists them" in nights.update()

    def test_each_target_gets_back_the_entry_that_it_had(self, nights):
        nights.list("- {tests: test_a.py::test_x, match: 'aten::sort', reason: Unknown.}", TWO_TARGETS)
        nights.play("P", "a1")
        nights.update()
        nights.list(SORT.replace("match", "when: {target: a2}, match"))
        nights.play("P", "a2")
        nights.update()
        for target in ("a1", "a2"):
            nights.play("F", target)
        nights.update()
        assert (nights.entry(target="a1").reason, triage(nights.entry(target="a2"))) == ("Unknown.", KEPT)

    def test_it_doesnt_come_back_on_a_machine_that_has_yet_to_run_it(self, nights):
        first, second = ["device=npu", "chip=A1"], ["device=npu", "chip=A2"]
        nights.list(SORT.replace("match", "when: {device: npu}, match"))
        nights.play("P", set=first)
        nights.update()
        nights.runs = []
        nights.run(set=second, test_y=PASS)
        nights.play("F", set=first)
        nights.update()
        assert (triage(nights.entry(set=first)), nights.entry(set=second)) == (KEPT, None)

    def test_a_crash_comes_back_as_its_skip(self, nights):
        nights.list(CRASHES)
        nights.play("PPP")
        nights.update()
        nights.play("C")
        nights.update()
        assert (nights.entry().cause, triage(nights.entry())) == ("crash", KEPT)

    def test_the_owner_of_its_file_comes_back_too(self, nights):
        nights.list(npu="owner: '@npu'\nwhen: {device: npu}\nentries: [{tests: test_x, match: sort, reason: R.}]")
        nights.play("P", set=["device=npu"])
        nights.update()
        nights.play("F", set=["device=npu"])
        nights.update()
        assert (nights.entry(set=["device=npu"]).owner, nights.entry()) == ("@npu", None)

    def test_a_revert_of_an_update_stands(self, nights):
        nights.list(SORT)
        nights.play("P")
        nights.update()
        nights.list(SORT)
        assert "listed again since this run" in nights.update()
        assert nights.entry()

    def test_an_old_failure_doesnt_undo_a_persons_fix(self, nights):
        nights.list()
        nights.play("F")
        nights.update(add=True)
        nights.list()
        assert "taken off their entries after they last failed" in nights.update(add=True)
        assert nights.entry() is None


class CauseSuite:
    def test_a_new_cause_inherits_nothing(self, nights):
        nights.list(SORT)
        nights.play("O")
        assert "--accept-changed" in nights.update(add=True)
        nights.update(accept_changed=True)
        assert triage(nights.entry()) == ("NotImplementedError: no kernel for aten::gather", None, None)

    def test_a_move_on_one_target_leaves_the_other_alone(self, nights):
        nights.list(f"{SORT}\n{GATHER}", TWO_TARGETS)
        nights.run("a1", test_x=OTHER, test_y=OTHER)
        assert "Moved to another cause (1)" in nights.update(accept_changed=True)
        assert [nights.entry(target=name).owner for name in ("a1", "a2")] == ["@b", "@a"]

    def test_a_test_stays_on_an_entry_that_one_of_its_failures_still_fits(self, nights):
        nights.list(f"{SORT}\n{GATHER}")
        nights.run(test_x={**FAIL, "failures": FAIL["failures"] + OTHER["failures"]}, test_y=OTHER)
        nights.update(accept_changed=True)
        assert {listing.entry.owner for listing in nights.decision().applied} == {"@a", "@b"}

    @pytest.mark.parametrize(
        "entries",
        [
            "- {tests: test_y, raises: NotImplementedError, reason: Other., owner: '@b'}",
            "- {tests: test_y, match: sort, reason: One., owner: '@b'}\n- {tests: test_z, match: sort, reason: Two.}",
        ],
    )
    def test_a_vague_or_an_ambiguous_entry_isnt_joined(self, nights, entries):
        nights.list(entries)
        nights.run(test_x=FAIL, test_y=FAIL, test_z=FAIL)
        nights.update(add=True)
        assert (nights.entry().is_untriaged, nights.entry().owner) == (True, None)

    def test_a_triaged_entry_is_joined_before_the_tests_own_untriaged_one(self, nights):
        own = "- {tests: test_x, match: 'aten::gather', cause: untriaged, reason: R., when: {target: a2}}"
        nights.list(f"{own}\n{GATHER}", TWO_TARGETS)
        nights.run("a1", test_x=OTHER)
        nights.update(add=True)
        assert nights.entry(target="a1").owner == "@b"

    def test_a_failure_that_waited_on_a_removed_entrys_condition_is_added_at_once(self, nights):
        nights.list("- {tests: test_x, match: sort, reason: R., when: {chip: A1}}")
        nights.run(set=["device=cpu"], test_x=OTHER)
        nights.run(set=["device=xpu", "chip=A1"], test_x=PASS)
        said = nights.update(add=True)
        assert "Removed (1)" in said and "Added (1)" in said

    def test_a_second_target_joins_the_firsts_entry_and_leaves_its_file(self, nights):
        nights.list("", TWO_TARGETS)
        nights.run("a1", test_x=FAIL)
        nights.update(add=True)
        assert "a1.yaml" in nights.registry.snapshot
        nights.run("a2", test_x=FAIL)
        nights.update(add=True)
        assert [entry.file for entry in nights.registry.entries] == ["common.yaml"]
        assert nights.entry(target="a1") == nights.entry(target="a2")

    def test_a_test_whose_rename_goes_unnoticed_still_joins_its_entry(self, nights):
        nights.list(SORT)
        nights.run(test_quite_another_name=FAIL)
        nights.update(add=True, prune=True)
        assert [triage(listing.entry) for listing in nights.registry.listings] == [KEPT]

    def test_a_fuzzed_test_keeps_the_bugs_that_other_seeds_found(self, nights):
        nights.list(SORT)
        nights.run(test_x={**OTHER, "failures": (OTHER["failures"][0]._replace(fuzzed=True),)})
        nights.update(accept_changed=True)
        assert {listing.entry.owner for listing in nights.decision().applied} == {"@a", None}

    def test_counts_are_of_tests(self, nights):
        nights.list("", TWO_TARGETS)
        for target in ("a1", "a2"):
            nights.run(target, test_x=FAIL)
        assert nights.update(add=True) == "Added (1):\n  test_a.py::test_x on a1: 1 failed; on a2: 1 failed"

    @pytest.mark.parametrize(("story", "strict"), [("P F", True), ("PF", False), ("P F P F", False), ("P F P", None)])
    def test_an_unlisted_test_is_added_as_it_behaves(self, nights, story, strict):
        nights.list()
        nights.play(story)
        nights.update(add=True)
        assert (nights.entry() and nights.entry().strict) is strict

    def test_a_test_that_now_skips_itself_isnt_added(self, nights):
        nights.list()
        nights.play("F S")
        assert nights.update(add=True) == ""

    @pytest.mark.parametrize(("entries", "own"), [("", ""), (CRASHES, "No sort. ")])
    def test_a_culprits_reason_names_its_victim(self, nights, entries, own):
        nights.list(entries)
        blame = "It makes test_a.py::test_y crash later in the same process."
        death = {"outcome": "crashed", "failures": (Failure("call", (), blame),)}
        nights.run(test_x=[PASS, death], test_y=[{"outcome": "unconfirmed"}, PASS])
        nights.update(add=True)
        assert (nights.entry().reason, nights.entry("test_y")) == (own + blame, None)


class SkipSuite:
    @pytest.mark.parametrize(
        ("cause", "story", "action", "keeps_triage"),
        [
            ("crash", "C F", "xfail", False),
            ("crash", "CF", "skip", True),
            ("crash", "C F C F", "skip", True),
            ("untriaged", "F", "xfail", True),
            ("untriaged", "C", "skip", True),
        ],
    )
    def test_a_recheck_triages_a_skip(self, nights, cause, story, action, keeps_triage):
        nights.list(CRASHES.replace("crash", cause))
        nights.play(story)
        nights.update()
        assert (nights.entry().action, triage(nights.entry()) == KEPT) == (action, keeps_triage)

    def test_an_untriaged_skips_failure_counts_although_another_test_then_killed_the_process(self, nights):
        nights.list("- {tests: [test_x, test_y], action: skip, cause: untriaged, reason: R.}")
        nights.run(test_x=FAIL, test_y=[PASS] * 3, clean=False)
        nights.update()
        assert [nights.decision(name).action for name in ("test_x", "test_y")] == ["xfail", "skip"]

    def test_a_failure_from_before_the_skip_doesnt_lift_it(self, nights):
        nights.list()
        nights.play("F")
        nights.list(CRASHES)
        nights.update()
        assert nights.entry().is_skip

    def test_a_skip_without_a_reason_joins_the_entry_that_fits(self, nights):
        nights.list(f"- {{tests: test_x, action: skip, cause: untriaged, reason: No reason given.}}\n{GATHER}")
        nights.run(test_x=OTHER, test_y=OTHER)
        nights.update()
        assert nights.entry() == nights.entry("test_y")

    def test_a_selector_whose_tests_are_all_excepted_goes(self, nights):
        nights.list("- {tests: test_, naming: keyword, action: skip, cause: untriaged, reason: R.}")
        nights.run(test_x=FAIL, test_y=[PASS] * 3)
        nights.update()
        assert [listing.selector.text for listing in nights.registry.listings] == ["test_a.py::test_x"]


class BuildSuite:
    @pytest.mark.parametrize(
        ("old", "new", "later"),
        [("1.0", "2.0", "2.1"), ("2.9.0+cpu", "2.9.0+cu130", None), ("2.9.dev1", "2.9", None), (None, "1.0", "1.1")],
    )
    @pytest.mark.parametrize("is_listed", [False, True])
    def test_one_package_that_separates_builds_becomes_a_condition(self, nights, old, new, later, is_listed):
        nights.list(SORT if is_listed else "")
        builds = [{"numpy": "2.0", **({"my-vendor": version} if version else {})} for version in (old, new, later)]
        nights.run(test_x=FAIL if is_listed else PASS, packages=builds[0])
        nights.run(test_x=PASS if is_listed else FAIL, packages=builds[1])
        nights.update(add=True)
        applies = [bool(nights.entry(packages=build)) for build in builds[: 3 if later else 2]]
        assert applies == [is_listed, not is_listed, not is_listed][: len(applies)]

    def test_the_entrys_own_range_still_holds(self, nights):
        nights.list("- {tests: test_x, when: {packages: {v: '>=2'}}, match: sort, reason: R.}", TWO_TARGETS)
        for target in ("a1", "a2"):
            nights.run(target, test_x=OTHER, packages={"v": "2.0"})
            nights.run(target, test_x=FAIL, packages={"v": "3.0"})
        nights.update(accept_changed=True)
        entries = [nights.entry(target="a1", packages={"v": version}) for version in ("1.0", "2.0", "3.0")]
        assert [entry and entry.is_untriaged for entry in entries] == [None, True, False]

    @pytest.mark.parametrize(
        "when", ["{packages: {v: ['<5', '>=5']}}", "[{packages: {v: '<5'}}, {packages: {v: '>=5'}}]"]
    )
    def test_a_range_that_was_fixed_leaves_the_others(self, nights, when):
        nights.list(f"- {{tests: test_x, when: {when}, reason: R.}}", "targets: {a1: {device: xpu}}")
        nights.run("a1", test_x=PASS, packages={"v": "5.0"})
        nights.update()
        assert nights.registry.entries[0].when == [{"packages.v": ["<5"]}]

    @pytest.mark.parametrize("selector", ["test_a.py::test_x", "test_a.py"])
    def test_an_upgrade_out_of_an_entry_is_no_fix_for_the_old_build(self, nights, selector):
        unless = "{target: a1, packages: {v: '>=10'}}"
        nights.list(f"- {{tests: {selector}, unless: {unless}, match: sort, reason: R.}}", TWO_TARGETS)
        nights.play("F", "a1", packages={"v": "9"})
        nights.play("P", "a1", packages={"v": "11"})
        nights.play("P", "a2", packages={"v": "9"})
        nights.update()
        assert [bool(nights.entry(target=name, packages={"v": "9"})) for name in ("a1", "a2")] == [True, False]

    @pytest.mark.parametrize("selector", ["test_a.py::test_x", "test_a.py"])
    def test_an_old_build_that_still_runs_shows_its_own_fix(self, nights, selector):
        unless = "{target: a1, packages: {v: '>=10'}}"
        nights.list(f"- {{tests: {selector}, unless: {unless}, match: sort, reason: R.}}", TWO_TARGETS)
        nights.run("a1", test_x=FAIL, packages={"v": "5"})
        nights.run("a1", test_x=FAIL, packages={"v": "9"})
        nights.commit()
        for target, version in [("a1", "9"), ("a1", "11"), ("a2", "9")]:
            nights.run(target, test_x=PASS, packages={"v": version})
        nights.update()
        assert [nights.entry(target=name, packages={"v": "9"}) for name in ("a1", "a2")] == [None, None]

    def test_builds_that_disagreed_dont_make_their_heir_flaky(self, nights):
        nights.list(SORT)
        nights.run(test_x=PASS, packages={"v": "11"})
        nights.run(test_x=FAIL, packages={"v": "9"})
        nights.play("P P", packages={"v": "12"})
        nights.update()
        assert nights.entry(packages={"v": "12"}) is None

    def test_two_packages_that_could_are_no_edit(self, nights):
        nights.list(SORT)
        nights.run(test_x=FAIL, packages={"a": "1", "b": "1"})
        nights.run(test_x=PASS, packages={"a": "2", "b": "2"})
        before = nights.text
        assert "no single package separates them" in nights.update()
        assert nights.text == before

    @pytest.mark.parametrize(
        ("when", "had", "other"),
        [
            ("chip: 'Ascend910*'", {"set": ["chip=Ascend910B"]}, {"set": ["chip=Ascend910A"]}),
            ("packages: {v: ['<8', '>=8']}", {"packages": {"v": "10.0"}}, {"packages": {"v": "7.0"}}),
            ("python: '>=3.10'", {"set": ["python=3.11.7"]}, {"set": ["python=3.13.1"]}),
            ("packages: {torch: '>=2'}", {"packages": {"torch": "2.9.0.dev1"}}, {"packages": {"torch": "2.8.0"}}),
        ],
    )
    def test_without_targets_a_run_speaks_for_the_values_it_had(self, nights, when, had, other):
        nights.list(f"- {{tests: test_x, when: {{{when}}}, reason: R.}}")
        nights.run(test_x=PASS, **had)
        nights.update()
        assert (bool(nights.entry(**had)), bool(nights.entry(**other))) == (False, True)

    def test_with_targets_it_speaks_for_its_target(self, nights):
        nights.list("- {tests: test_x, when: {chip: 'A*'}, reason: R.}", TWO_TARGETS)
        nights.run("a1", test_x=PASS)
        nights.run("a2", test_x=PASS)
        nights.update()
        assert nights.registry.entries == []


class OtherActionsSuite:
    def test_an_unexpected_success_gets_a_pass_for_as_long_as_it_needs_one(self, nights):
        nights.list()
        nights.run(test_x=XPASS, test_y=XPASS, test_z=XPASS)
        assert "their source expects a failure" in nights.update()
        nights.update(add=True)
        nights.commit()
        nights.run(test_x=XPASS, test_y=PASS, test_z={"outcome": "excused"})
        nights.update()
        assert [nights.decision(name).action for name in ("test_x", "test_y", "test_z")] == ["pass", None, None]

    def test_a_fixed_skip_becomes_a_pass_where_the_source_expects_a_failure(self, nights):
        nights.list(CRASHES)
        nights.run(test_x=[XPASS] * 3)
        nights.update()
        assert nights.entry().action == "pass"

    @pytest.mark.parametrize(
        ("on_a2", "is_closed"),
        [
            (PASS, True),
            (OTHER, True),
            ({"outcome": "skipped"}, True),
            (FAIL, False),
            (None, False),
            (CRASH, False),
            ({"outcome": "not_run"}, False),
            (failing("busy", phase="setup"), False),
        ],
    )
    def test_an_allow_goes_when_no_target_runs_into_it(self, nights, on_a2, is_closed):
        nights.list("- {tests: test_a.py, action: allow, match: 'aten::sort', reason: R.}", TWO_TARGETS)
        nights.run("a1", test_x=FAIL, test_y=PASS)
        nights.commit()
        nights.run("a1", test_x=PASS, test_y=PASS)
        if on_a2:
            nights.run("a2", test_x=PASS, test_y=on_a2)
        nights.update()
        assert (nights.registry.entries == []) is is_closed

    def test_a_test_that_wasnt_run_keeps_an_allow(self, nights):
        nights.list("- {tests: test_a.py, action: allow, match: 'aten::sort', reason: R.}")
        nights.run(test_x=PASS).collection.deselected.append("test_a.py::test_y")
        assert nights.update() == ""


class TighteningSuite:
    CODE = failing("call aclnnSort failed, error code is 161002", "RuntimeError")
    OTHER_CODE = failing("call aclnnSort failed, error code is 507018", "RuntimeError")

    def list_as_released(self, nights, match=None, manifest=""):
        match = match or first_signature(self.CODE["failures"][0]).match
        nights.list(f"- {{tests: test_x, raises: RuntimeError, match: '{match}', {TRIAGE}}}", manifest)

    def hides_the_other_code(self, nights, **where):
        return fits(nights.entry(**where).signature, self.OTHER_CODE["failures"][0])

    def test_what_the_first_learner_wrote_is_tightened(self, nights):
        self.list_as_released(nights)
        nights.run(test_x=self.CODE)
        assert "tighter signature" in nights.update()
        assert not self.hides_the_other_code(nights) and triage(nights.entry()) == KEPT

    def test_a_failure_that_was_stored_without_statements_doesnt_loosen_it_again(self, nights):
        nights.list(f"- {{tests: test_x, raises: AssertionError, match: assert False, {TRIAGE}}}")
        bare = Failure("call", ("AssertionError",), "assert False")
        nights.run(test_x={"outcome": "failed", "failures": (bare,)})
        assert nights.update() == ""
        nights.list(f"- {{tests: test_x, raises: AssertionError, at: assert ok, {TRIAGE}}}")
        assert nights.update(accept_changed=True) == ""

    def test_what_a_person_wrote_is_not(self, nights):
        self.list_as_released(nights, r"error code is \d+")
        nights.run(test_x=self.CODE)
        assert nights.update() == ""

    def test_it_waits_for_every_target(self, nights):
        self.list_as_released(nights, manifest=TWO_TARGETS)
        nights.run("a1", test_x=self.CODE)
        assert nights.update() == ""
        nights.run("a2", test_x=self.CODE)
        nights.update()
        assert not self.hides_the_other_code(nights, target="a2") and len(nights.registry.entries) == 1


def test_a_test_that_is_newer_than_the_results_isnt_gone(nights):
    nights.list()
    nights.run(test_y=PASS)
    nights.list(SORT)
    assert nights.update(prune=True) == ""
    nights.run(test_y=PASS)
    assert "Gone (1)" in nights.update(prune=True)


def test_an_entry_follows_a_rename_only_to_where_the_test_still_fails(nights):
    nights.list("- {tests: test_a.py::test_convolution, match: sort, reason: R.}", TWO_TARGETS)
    nights.run("a1", test_convolution=FAIL)
    nights.commit()
    nights.run("a1", test_convolutions=FAIL)
    nights.run("a2", test_convolutions=PASS)
    assert "Renamed (1)" in nights.update(prune=True)
    assert [bool(nights.entry("test_convolutions", name)) for name in ("a1", "a2")] == [True, False]


def test_an_entry_follows_a_rename_only_to_the_cases_that_still_fail(nights):
    nights.list("- {tests: test_a.py::test_convolution, match: sort, reason: R.}")
    nights.run(**{"test_convolution[a]": FAIL, "test_convolution[b]": FAIL})
    nights.commit()
    nights.run(**{"test_convolutions[a]": FAIL, "test_convolutions[b]": PASS})
    assert "Renamed (1)" in nights.update(prune=True)
    assert [bool(nights.entry(f"test_convolutions[{case}]")) for case in "ab"] == [True, False]


def test_a_rename_takes_no_pass_off_an_entry_that_the_new_name_has(nights):
    old = "- {tests: test_a.py::test_convolution, match: sort, reason: R.}"
    new = "- {tests: test_a.py::test_convolutions, match: sort, reason: R., when: {target: a2}}"
    nights.list(old, f"{TWO_TARGETS}\npolicy: {{strict_passes: 2}}")
    nights.run("a1", test_convolution=FAIL)
    nights.list(f"{old}\n{new}")
    nights.run("a1", test_convolutions=FAIL)
    nights.run("a2", test_convolutions=PASS)
    assert "Renamed (1)" in nights.update(prune=True)
    assert nights.decision("test_convolutions", "a2").disables


@pytest.mark.parametrize(("reason", "stays_strict"), [("R.", True), ("Something else.", False)])
def test_a_rename_doesnt_loosen_the_same_entry_under_the_new_name(nights, reason, stays_strict):
    old = "- {tests: test_a.py::test_convolution, match: sort, reason: R., strict: false}"
    new = f"- {{tests: test_a.py::test_convolutions, match: sort, reason: {reason}, when: {{target: a2}}}}"
    nights.list(old, TWO_TARGETS)
    nights.run("a1", test_convolution=FAIL)
    nights.list(f"{old}\n{new}")
    for target in ("a1", "a2"):
        nights.run(target, test_convolutions=FAIL)
    assert "Renamed (1)" in nights.update(prune=True)
    assert not nights.entry("test_convolutions", "a1").strict
    assert nights.decision("test_convolutions", "a2").strict is stays_strict


def test_a_commit_message_mentions_nobody_and_closes_no_issue(nights):
    nights.list("- {tests: test_x, reason: R.}")
    nights.run(**{"test_x[@octocat fixes #1]": PASS})
    nights.update()
    assert "octocat" in nights.changes[-1].message
    assert "@octocat" not in nights.changes[-1].message and "#1" not in nights.changes[-1].message


def test_one_edited_run_doesnt_show_that_its_target_is_always_patched(nights):
    nights.list(SORT, TWO_TARGETS)
    nights.play("F", "a1")
    nights.run("a2", test_x=PASS, edits="patch")
    assert "uncommitted edits" in nights.update()
    assert nights.entry(target="a2")
    nights.play("P", "a2", edits="patch")
    nights.update()
    assert nights.entry(target="a2") is None
