"""The dashboard, in a real browser."""

import os
import shutil

import pytest

SKIP = "action: skip, cause: crash"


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
