"""The plugin's main job: find the registry, apply it, and say what happened."""

import sys
from xml.etree import ElementTree

import pytest

SUITE = """
import pytest

def test_fine(): pass
def test_known(): raise NotImplementedError("no half kernel")
def test_changed(): raise KeyError("something else")
def test_fixed(): pass
def test_flaky(): pass
def test_crashes(): raise SystemExit
def test_skips_itself(): pytest.skip("no device")
"""
ENTRIES = """
- tests:
    - test_a.py::test_known
    - test_a.py::test_changed
    - test_a.py::test_fixed
    - test_a.py::test_skips_itself
  raises: RuntimeError
  match: no half
  reason: The kernel is missing.
- {tests: test_flaky, strict: false, reason: A race.}
- {tests: test_crashes, action: skip, cause: crash, reason: A segfault.}
"""


@pytest.fixture
def suite(project):
    project.write("test_a.py", SUITE)
    project.registry(ENTRIES)
    return project


@pytest.mark.parametrize("workers", ["0", "2"])
def test_each_verdict(suite, workers):
    ran = suite.pytest("-rxs", "-n", workers, expect=1)
    assert suite.results() == {
        "test_fine": "passed",
        "test_known": "xfailed",
        "test_changed": "changed_failure",
        "test_fixed": "newly_passing",
        "test_flaky": "newly_passing",
        "test_crashes": "skipped",
        "test_skips_itself": "not_exercised",
    }
    assert ran.tally == "2 failed, 1 passed, 2 skipped, 1 xfailed, 1 xpassed"
    assert "The kernel is missing. (skiplists/known.yaml:4)" in ran.stdout
    assert "expected: RuntimeError matching 'no half' during call (skiplists/known.yaml:5)" in ran.stdout
    assert "seen:     KeyError: 'something else'" in ran.stdout
    assert 'raise KeyError("something else")' in ran.stdout
    assert ran.stdout.count("skipper: 1 xfailed, 2 newly passing, 1 changed failure, 1 not exercised") == 1
    assert ran.stdout.count("skipper: skiplists (3 entries), mode enforce, os=") == 1
    assert {"end": {"finished": True}} in suite.records()


@pytest.mark.parametrize(
    ("arguments", "tally"),
    [
        (["--skipper-mode=observe"], "1 failed, 1 passed, 2 skipped, 1 xfailed, 2 xpassed"),
        (["--skipper-mode=FAST"], "1 passed, 6 skipped"),
        (["--skipper-mode=off"], "3 failed, 3 passed, 1 skipped"),
        (["--setup-only"], "1 skipped"),
        (["--runxfail"], "2 failed, 3 passed, 2 skipped"),
        (["-m", "not xfail"], "1 passed, 1 skipped, 5 deselected"),
        (["-m", "xfail"], "2 failed, 1 skipped, 2 deselected, 1 xfailed, 1 xpassed"),
        (["-p", "no:cacheprovider", "-p", "no:xdist"], "2 failed, 1 passed, 2 skipped, 1 xfailed, 1 xpassed"),
    ],
)
def test_modes_and_pytests_own_options(suite, arguments, tally):
    assert suite.pytest(*arguments).tally == tally


def test_junit_is_as_for_marks(suite):
    suite.pytest("--junitxml=out.xml")
    cases = {case.get("name"): case for case in ElementTree.parse(suite.path / "out.xml").iter("testcase")}
    assert cases["test_known"].find("skipped").get("type") == "pytest.xfail"
    assert cases["test_crashes"].find("skipped").get("type") == "pytest.skip"
    assert "XPASS(strict)" in cases["test_fixed"].find("failure").text


def test_other_plugins_and_fixtures_cant_tell_a_withheld_test_from_a_marked_one(project):
    project.write(
        "conftest.py",
        """
        import pytest
        events = []
        @pytest.fixture(scope="module", autouse=True)
        def device(request):
            yield
            events.append(f"released by {request.module.__name__}")
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_setup(item):
            print("noise")
            events.append(f"setup {item.name}")
            yield
        def pytest_runtest_teardown(item): events.append(f"teardown {item.name}")
        def pytest_runtest_logstart(nodeid): events.append(f"start {nodeid}")
        def pytest_runtest_logreport(report): events.append(f"{report.when} {report.outcome} {report.capstdout!r}")
        def pytest_runtest_logfinish(nodeid): events.append(f"finish {nodeid}")
        def pytest_terminal_summary(): print("events:", *events, "end", sep="\\n")
        """,
    )
    mark = "@pytest.mark.skipif('MARKED' in os.environ, reason='Slow.')\n"
    for name in "ab":
        skipped = "".join(f"{mark}def test_skip_{n}(): assert False\n" for n in range(3))
        project.write(f"test_{name}.py", f"import os, pytest\ndef test_runs(): pass\n{skipped}")
    project.registry("- {tests: test_skip_*, action: skip, cause: slow, reason: Slow.}")
    withheld = project.pytest(expect=0).stdout
    marked = project.pytest("--skipper-mode=off", env={"MARKED": "1"}, expect=0).stdout
    events = [output.partition("events:")[2].partition("\nend")[0] for output in (withheld, marked)]
    assert "released by test_a" in events[0]
    assert events[0] == events[1]


def test_a_failure_says_which_condition_was_false(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- {tests: test_x, when: {device: cuda}, reason: On CUDA.}")
    assert "known.yaml:3 names this test, but its conditions don't hold here: device is cpu" in project.pytest().stdout


def test_an_expected_failure_renders_no_traceback(project):
    project.write(
        "test_a.py",
        """
        class Costly:
            def __repr__(self):
                open("rendered", "w").close()
                return ""
        def fail(argument): raise ValueError("known")
        def test_x(): fail(Costly())
        """,
    )
    project.registry("- {tests: test_x, match: known, reason: Known.}")
    project.pytest(expect=0)
    assert not (project.path / "rendered").exists()
    project.registry("- {tests: test_x, match: other, reason: Known.}")
    project.pytest(expect=1)
    assert (project.path / "rendered").exists()


@pytest.mark.parametrize("workers", ["0", "2"])
def test_an_invalid_registry_stops_the_run(suite, workers):
    suite.registry("- {tests: a, reason: A., when: {device: cdua}}\n- {tests: b, action: skip, reason: B.}")
    ran = suite.pytest("-n", workers, expect=4)
    assert "known.yaml:3: unknown device 'cdua'. Did you mean 'cuda'?" in ran.stderr
    assert "known.yaml:4: a skip needs a cause" in ran.stderr
    assert "passed" not in ran.stdout


@pytest.mark.parametrize(
    "argument",
    ["--skipper-registry=nowhere", "--skipper-mode=loud", "--skipper-set=device=cdua", "--skipper-target=gpu"],
)
def test_a_wrong_option_is_a_usage_error(suite, argument):
    suite.registry(manifest="targets: {cpu: {device: cpu}}")
    assert argument.rpartition("=")[2] in suite.pytest(argument, expect=4).stderr


def test_the_option_beats_the_environment_which_beats_the_setting(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.write("pytest.ini", "[pytest]\nskipper_registry = setting")
    for name in ("option", "variable", "setting"):
        project.write(f"{name}/skipper.yaml", "version: 1")
        project.write(f"{name}/a.yml", f"version: 1\nentries: [{{tests: test_x, reason: From the {name}.}}]")
    variable = {"SKIPPER_REGISTRY": "variable"}
    assert "From the option" in project.pytest("-rx", "--skipper-registry=option", env=variable).stdout
    assert "From the variable" in project.pytest("-rx", env=variable).stdout
    assert "From the setting" in project.pytest("-rx").stdout
    assert project.listed()[0]["reason"] == "From the setting."


def test_a_project_without_a_registry_sees_no_change(project):
    project.write("registry.py", "MINE = True")
    project.write(
        "test_a.py",
        """
        import registry, sys
        def test_x():
            assert registry.MINE
            assert {name for name in sys.modules if name.startswith("skip_registry.")} == {
                "skip_registry.store", "skip_registry.store.discovery"
            }
        """,
    )
    assert "skipper" not in project.pytest(expect=0).stdout.partition("plugins:")[2]
    assert not (project.path / ".pytest_cache/d").exists()
    project.write("skiplists/other.yaml", "not: ours")
    assert "skiplists/ has no skipper.yaml, so it is left alone" in project.pytest(expect=0).stdout


@pytest.mark.parametrize("workers", ["0", "2"])
def test_each_file_gets_its_nearest_registry(project, workers):
    for part in ("one", "two"):
        project.write(f"{part}/test_{part}.py", "def test_one(): assert False\ndef test_two(): assert False")
        project.write(f"{part}/skiplists/skipper.yaml", "version: 1")
        project.write(f"{part}/skiplists/a.yaml", f"version: 1\nentries: [{{tests: test_{part}, reason: Known.}}]")
    assert project.pytest("-n", workers, "--skipper-results=results").tally == "2 failed, 2 xfailed"
    report = project.report("results", "--registry", "one/skiplists")
    assert [item["test"] for item in report["new_failures"]] == ["test_one.py::test_two"]


@pytest.mark.parametrize(
    ("cwd", "arguments"),
    [
        (".", []),
        ("tests/deep", []),
        ("tests", ["--rootdir=deep", "deep/test_a.py::TestA"]),
        ("..", ["project/tests", "--import-mode=importlib"]),
    ],
)
def test_ids_dont_depend_on_how_pytest_was_called(project, cwd, arguments):
    project.write(
        "tests/deep/test_a.py",
        r"""
        import pytest
        class TestA:
            @pytest.mark.parametrize("x", ["a::b [c]", "é", "x*", "back\\slash", "q?@g"])
            def test_x(self, x): assert False
        """,
    )
    ids = ["a::b [c]", "é", r"x\*", r"back\\slash", "q?@g"]
    project.registry("".join(f"- {{tests: 'tests/deep/test_a.py::TestA::test_x[{it}]', reason: K.}}\n" for it in ids))
    assert project.pytest(*arguments, cwd=cwd, expect=0).tally == "5 xfailed"


def test_a_suite_inside_an_installed_package(project):
    project.write("../site/vendor/__init__.py", "")
    project.write("../site/vendor/suite/__init__.py", "")
    project.write("../site/vendor/suite/test_a.py", "def test_x(): assert False\ndef test_y(): assert False")
    project.registry(
        "- {tests: [suite/test_a.py::test_x, vendor/suite/test_a.py::test_y], reason: Known.}", "package: vendor"
    )
    env = {"PYTHONPATH": str(project.path.parent / "site")}
    assert project.pytest("--pyargs", "vendor.suite", env=env, expect=0).tally == "2 xfailed"


def test_doctests_and_xdist_groups(project):
    project.write("lib.py", 'def f():\n    """\n    >>> 1\n    2\n    """')
    project.write("test_a.py", "import pytest\n@pytest.mark.xdist_group('g')\ndef test_x(): assert False")
    project.registry("- {tests: [lib.py::lib.f, test_a.py::test_x], reason: Known.}")
    assert project.pytest("--doctest-modules", "-n2", "--dist=loadgroup", expect=0).tally == "2 xfailed"


def test_a_warm_start_imports_nothing_heavy(project):
    project.write(
        "test_a.py",
        """
        import sys
        def test_x(): assert not {"pydantic", "ruamel.yaml", "yaml", "git", "torch"} & set(sys.modules)
        """,
    )
    project.registry("- {tests: test_other, when: {has: bfloat16, chip: X}, reason: Known.}")
    project.pytest(expect=1)
    project.pytest(expect=0)


@pytest.mark.parametrize("damage", ["truncate", "flip", "folder", "stale"])
def test_the_index_never_changes_a_result(project, damage):
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- {tests: test_x, reason: Known.}")
    project.pytest(expect=0)
    (index,) = (project.path / ".pytest_cache/d/skipper").glob("index-*")
    if damage == "folder":
        index.unlink()
        index.mkdir()
    elif damage == "stale":
        project.replace("skiplists/known.yaml", "test_x", "test_y")
    else:
        content = index.read_bytes()
        index.write_bytes(content[:-20] if damage == "truncate" else content.replace(b"test_x", b"test_y"))
    assert project.pytest().tally == ("1 failed" if damage == "stale" else "1 xfailed")


def test_sixteen_runs_at_once_on_a_cold_cache(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- tests:\n" + "".join(f"  - test_{n}\n" for n in ["x", *range(2000)]) + "  reason: Known.")
    runs = [project.start(sys.executable, "-m", "pytest", "--skipper-results=results") for _ in range(16)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0] * 16, outputs
    assert project.report("results")["summary"]["verdicts"] == {"xfailed": 16}
    assert project.report()["summary"]["verdicts"] == {"xfailed": 1}


def test_results_hold_no_variable_that_no_condition_names(project):
    project.write(
        "test_a.py",
        """
        import os, pytest
        @pytest.mark.parametrize("token", [os.environ["TOKEN"]], ids=["token"])
        def test_x(token): pass
        """,
    )
    project.registry("- {tests: test_x, when: {env: {NIGHTLY: 'yes'}}, reason: Known.}")
    project.pytest(env={"TOKEN": "hunter2", "NIGHTLY": "no"}, expect=0)
    assert project.results("facts") == {"test_x[token]": {"env.NIGHTLY": "no"}}
    assert "hunter2" not in str(project.records())


def test_a_condition_sees_a_secret_variable_and_nothing_else_does(project):
    project.write("test_a.py", "def test_fixed(): pass\ndef test_other(): assert False")
    project.registry("""
        - {tests: test_fixed, when: {env: {HF_TOKEN: hf_madeUpValue}}, reason: Known.}
        - {tests: test_other, when: {env: {HF_TOKEN: none}}, reason: Known.}
    """)
    ran = project.pytest(env={"HF_TOKEN": "hf_madeUpValue"}, expect=1)
    assert project.results() == {"test_fixed": "newly_passing", "test_other": "failed"}
    assert "madeUp" not in ran.text + str(project.records())
