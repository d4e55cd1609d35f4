"""diff, history and dashboard, over real commits."""

import os
import shutil

import pytest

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


@pytest.fixture
def past(project):
    project.registry("- {tests: [test_a, test_b], reason: R.}")
    project.commit("List a and b", "2025-01-01T12:00:00")
    project.write("skiplists/known.yaml", "entries: [")
    project.commit("Break it", "2025-02-01T12:00:00")
    project.registry("- {tests: test_b, reason: R.}")
    project.write("skiplists/moved.yaml", "version: 1\nentries:\n- {tests: test_a, reason: R.}")
    project.commit("Move a", "2025-03-01T12:00:00")
    project.write("skiplists/moved.yaml", f"version: 1\nentries:\n- {{tests: test_a, {SKIP}, reason: R.}}")
    project.skipper("remove", "test_b")
    project.commit("Skip a, fix b", "2025-04-01T12:00:00")
    return project


def test_history_follows_a_test_through_moves(past):
    def history(*test):
        return past.skipper("history", "--format", "json", *test).json["history"]

    assert [(it["what"], it["subject"]) for it in history("test_a.py::test_a")] == [
        ("disabled", "List a and b"),
        ("changed", "Skip a, fix b"),
    ]
    assert [it["what"] for it in history("test_b")] == ["disabled", "enabled again"]
    assert [(it["xfails"], it["skips"]) for it in history()] == [(2, 0), (2, 0), (2, 0), (0, 1)]
    assert past.skipper("history", "test_a").stdout.startswith("2025-01-01")
    assert past.skipper("history", "test_never").stdout == "No commit lists that test.\n"


def test_history_of_a_registry_that_isnt_committed(project):
    project.commit()
    project.registry("- {tests: test_a, reason: R.}")
    assert project.skipper("history").stdout == "The registry hasn't been committed yet.\n"


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def test_the_dashboard_in_a_browser(past, browser):
    markup = "</script><img src=x onerror=document.title=1>"
    many = "".join(f"  - test_many_{n}\n" for n in range(32_000))
    past.registry(
        f"- {{tests: 'test_p[{markup}]', reason: '{markup}', owner: '{markup}', issue: 'javascript:alert(1)'}}\n"
        f"- when: {{device: cuda, backend: inductor}}\n  issue: https://example.org/1\n  reason: R.\n  tests:\n{many}"
    )
    past.write("test_a.py", f"import pytest\n@pytest.mark.parametrize('n', ['{markup}'])\ndef test_p(n): pass")
    past.pytest(expect=1)
    past.skipper("dashboard", "--output", "out/page.html")
    browser.get((past.path / "out/page.html").as_uri())

    def texts(selector):
        return browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText)", selector
        )

    assert texts("#total") == ["32,002"]
    assert texts("#matrix td") == ["2", "2", "2", "32,002"]
    assert len(texts("#burn-down path")) == 2
    assert all(markup in texts(part)[0] for part in ("#newly_passing", "#by-owner", "#tests tbody tr"))
    assert texts("img") == [] and set(texts("a")) == {"https://example.org/1"}
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert len(texts("#tests tbody tr")) == 100
    browser.find_element("id", "next").click()
    assert texts("#status") == ["101\N{EN DASH}200 of 32,002"]
    browser.find_element("id", "search").send_keys("MANY_31999 cuda")
    assert texts("#tests code") == ["test_many_31999"]
