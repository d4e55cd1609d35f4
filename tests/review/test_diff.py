"""`skipper diff`, over real commits."""

TARGETS = "targets: {cpu: {device: cpu}, gpu: {device: cuda}}"
SKIP = "action: skip, cause: crash"


def changes(project, *arguments):
    found = project.skipper("diff", "--format", "json", *arguments).json["changes"]
    return [(it["target"], it["kind"], it["test"]) for it in found]


def test_diff_says_what_happens_on_each_target(project):
    project.registry("- {tests: [test_a, test_b, test_c, test_d], reason: R.}", TARGETS)
    project.commit()
    entries = f"""
        - {{tests: test_a, unless: {{device: cpu}}, reason: R.}}
        - {{tests: test_b, {SKIP}, when: {{device: cuda}}, reason: R.}}
        - {{tests: [test_c, test_b], reason: Reworded.}}
        - {{tests: test_d, raises: KeyError, when: [{{device: cpu}}, {{device: cuda}}], reason: R.}}
        - {{tests: test_e, when: {{dtype: int8, device: cpu}}, reason: R.}}
    """
    project.registry(entries, TARGETS)
    status = project.git("status", "--porcelain")
    assert changes(project) == [
        ("cpu", "signature changed", "test_d"),
        ("cpu", "enabled again", "test_a"),
        ("cpu where dtype is int8", "newly disabled", "test_e"),
        ("gpu", "xfail to skip", "test_b"),
        ("gpu", "signature changed", "test_d"),
    ]
    assert project.git("status", "--porcelain") == status


def test_regrouping_shows_nothing(project):
    project.registry("- {tests: [test_a, test_b, TestC], when: {device: [cpu, cuda]}, reason: R.}")
    project.commit()
    project.registry("- {tests: [TestC, test_b, test_a, TestC::test_x], when: {device: cpu}, reason: Other.}")
    moved = "version: 1\nwhen: {device: CUDA}\nentries:\n- {tests: [test_a, test_b, TestC], reason: R.}"
    project.write("skiplists/gpu/all.yml", moved)
    assert project.skipper("diff").stdout == "No decision changes.\n"


def test_results_count_the_tests_behind_a_wildcard(project):
    project.write("test_a.py", "".join(f"def test_conv{n}(): pass\n" for n in range(5)))
    project.registry("- {tests: test_conv0, reason: R.}")
    project.pytest("--skipper-results=results")
    project.commit()
    project.registry("- {tests: test_conv*, reason: R.}")
    assert project.skipper("diff", "--results", "results").stdout.endswith("(1)\n  test_conv* (4 tests)\n")


def test_markdown_fits_a_comment_and_keeps_text_as_text(project):
    project.commit()
    tests = "".join(f"  - test_{n}[`@team` <b>]\n" for n in range(30_000))
    project.registry(f"- reason: R.\n  tests:\n{tests}", TARGETS)
    markdown = project.skipper("diff", "--format", "markdown").stdout
    assert len(markdown) < 65_536
    assert markdown.count("newly disabled (30,000)") == 2 and "- `` test_0[`@team` <b>] ``\n" in markdown


def test_no_repository_and_a_shallow_clone_are_explained(project):
    project.registry()
    assert "not in a git repository" in project.skipper("diff", expect=2).stderr
    project.commit()
    project.commit()
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), "shallow")
    for command in (["diff", "HEAD~1"], ["history"]):
        assert "fetch --unshallow" in project.skipper(*command, cwd="shallow", expect=2).stderr


def test_diff_understands_pass_allow_and_every_key_of_a_signature(project):
    before = """
        - {tests: at, at: f(x), reason: R.}
        - {tests: within, within: {abs: 0.1}, reason: R.}
        - {tests: split, raises: [E, F], at: f(x), reason: R.}
        - {tests: [allow_gone, allow_changed], action: allow, raises: E, reason: R.}
        - {tests: [pass_gone, pass_to_xfail], action: pass, reason: R.}
        - {tests: [xfail_and_allow, loosened], raises: E, reason: R.}
    """
    after = """
        - {tests: at, at: g(x), reason: R.}
        - {tests: within, within: {abs: 0.5}, reason: R.}
        - {tests: split, raises: E, at: f( x ), reason: R.}
        - {tests: split, raises: F, at: f(x), reason: R.}
        - {tests: [allow_new, allow_changed, xfail_and_allow], action: allow, raises: F, reason: R.}
        - {tests: pass_new, action: pass, reason: R.}
        - {tests: [xfail_and_allow, pass_to_xfail], raises: E, reason: R.}
        - {tests: loosened, strict: false, reason: R.}
    """
    project.registry(before)
    project.commit()
    project.registry(after)
    assert [(kind, test) for _, kind, test in changes(project)] == [
        ("newly disabled", "pass_to_xfail"),
        ("strict to non-strict", "loosened"),
        *(("signature changed", test) for test in ("at", "loosened", "within", "xfail_and_allow")),
        ("failure now allowed", "allow_new"),
        ("allowed failure changed", "allow_changed"),
        ("failure no longer allowed", "allow_gone"),
        ("no longer expected to pass", "pass_gone"),
        ("now expected to pass", "pass_new"),
    ]


def test_an_exception_that_moves_between_like_entries_is_a_change(project):
    project.registry("- {tests: TestA, except: test_x, reason: R.}\n- {tests: TestB, reason: R.}")
    project.commit()
    project.registry("- {tests: [TestA, TestB], except: test_x, reason: R.}")
    assert changes(project) == [("everywhere", "enabled again", "TestB::test_x")]
    project.registry("- {tests: [TestA, TestB], except: [test_x, 'a.py::TestA::test_y[1]', b.py], reason: R.}")
    project.commit()
    project.registry("- {tests: [TestA, TestB], except: test_x, reason: R.}")
    assert [test for _, _, test in changes(project)] == ["a.py::TestA::test_y[1]", "b.py::TestA", "b.py::TestB"]


def test_moving_the_registry_shows_nothing(project):
    project.registry("- {tests: test_a, reason: R.}")
    project.commit()
    project.git("mv", "skiplists", "lists")
    assert changes(project, "--registry", "lists") == []
