"""The dashboard, in a real browser."""

import datetime
import json
import os
import random
import shutil
from itertools import product

import pytest

from skip_registry.analysis.generated_names import guess
from skip_registry.model.test_id import TestId
from skip_registry.store.loader import load
from support.project import Project

MARKUP = "</script><!--<img src=x onerror=document.title=1>$data"
OWNER = "@backend/" + "maintainers_of_the_operator_library_" * 3
SUITE = f"""
    import os, pytest
    @pytest.mark.parametrize("dtype", ["float32", "complex64"])
    @pytest.mark.parametrize("op", ["add", "linalg.svd", "cumsum"])
    def test_op(op, dtype):
        if dtype == "complex64" and (op, os.environ["SKIPPER_TARGET"]) != ("add", "a3"):
            raise RuntimeError("not implemented for DT_COMPLEX")
        if op == "cumsum":
            raise KeyError({MARKUP!r})
    def test_last(): pass
"""
MANIFEST = "targets: {a2: {device: npu, chip: Ascend910B}, a3: {device: npu, chip: Ascend910C}, cpu: {device: cpu}}"
ENTRIES = f"""
    - tests: test_a.py::test_op[*-complex64]
      except: [test_w, test_x, test_y, test_z]
      reason: No complex dtypes.
      raises: RuntimeError
      match: DT_COMPLEX|_fft\\.c2c
      when: {{device: npu}}
      owner: '{OWNER}'
      issue: https://example.org/1
      expires: 2020-02-02
    - {{tests: 'test_p[{MARKUP}]', reason: '{MARKUP}', owner: '{MARKUP}', issue: 'javascript:x', when: {{target: a3}}}}
    - tests: [TestOpsPRIVATEUSE1::test_out_linalg_svd_npu_float32, ops/test_b.py::TestScan, test_cumsum_*]
      except: ops/test_b.py::TestScan::test_fine
      reason: It deadlocks.
      action: skip
      cause: hang
      when: {{chip: Ascend910B}}
    - {{tests: test_c, reason: Wrong graphs., when: {{backend: [inductor, openvino, torchair, aot_eager, executorch]}}}}
"""


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get("about:blank")
        browser.get(path.as_uri())

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(it => it.innerText)", selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, text):
        self.browser.find_element("partial link text", text).click()

    def search(self, query):
        paste = "const box = byId('search'); box.value = arguments[0]; box.dispatchEvent(new Event('input'))"
        self.run(paste, query)
        return self.rows

    @property
    def rows(self):
        return self.texts("#tests td.test > code")


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "window-size=1280,900", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    """A long list that lost 180 tests this week, and the results of two targets, of which one was cut off."""
    project = Project(tmp_path_factory.mktemp("backend"))
    project.write("test_a.py", SUITE)
    project.registry(ENTRIES, MANIFEST)
    for days_ago, size in ((400, 32_000), (3, 31_820)):
        tests = "".join(f"  - test_many_{number}\n" for number in range(size))
        project.write(
            "skiplists/old.yaml", f"version: 1\nentries:\n- reason: Old.\n  cause: untriaged\n  tests:\n{tests}"
        )
        project.commit(date=f"{datetime.date.today() - datetime.timedelta(days_ago)}T12:00:00")
    for target in ("a2", "a3"):
        project.pytest(f"--skipper-results=results/{target}", env={"SKIPPER_TARGET": target}, expect=1)
    (file,) = (project.path / "results/a3").iterdir()
    content = file.read_bytes()
    file.write_bytes(content[: content.index(b'{"test":"test_a.py::test_last"')])
    project.skipper("dashboard", "--results", "results", "--output", "out/page.html")
    return project


@pytest.fixture
def page(browser, backend):
    yield Page(browser, backend.path / "out/page.html")
    assert browser.get_log("browser") == []


def test_it_leads_with_the_causes_and_the_matrix(page):
    assert page.texts("#lead h2") == ["What to fix next", "Support by op and dtype"]
    assert page.texts("#causes .bar")[:2] == ["Old.\n31,820", "It deadlocks.\n3"]
    page.click("In the results")
    assert "DT_COMPLEX" in page.texts("#causes .bar")[0] and OWNER in page.texts("#causes small")[0]
    assert page.texts("#support tbody :is(th, a)")[:6] == ["cumsum", "✗ 1", "✗ 1", "add", "✗ 1", "✓ 1"]
    assert page.run("return performance.getEntriesByType('resource')") == []


def test_every_number_leads_to_exactly_its_rows(page):
    page.search("something else")
    shown_and_found = page.run("""
        return [...document.querySelectorAll("a[data-selection]")].map(link => {
            const shown = (link.querySelector(".count, b") ?? link).innerText.match(/[\\d,]+$/)[0];
            link.click();
            return [shown, byId("status").innerText.split(" of ")[1] ?? "0"];
        })
    """)
    assert len(shown_and_found) > 35 and all(shown == found for shown, found in shown_and_found)
    page.click("It deadlocks.")
    assert page.rows[1:] == ["ops/test_b.py::TestScan", "test_cumsum_*"]
    page.find("#support tbody a").click()
    assert page.rows == ["test_a.py::test_op[cumsum-complex64]"]


def test_an_entry_is_counted_only_on_its_own_machines(page):
    assert page.texts("#matrix tbody th") == ["a2", "a3", "cpu"]
    assert page.texts("#matrix tbody td:nth-of-type(1)") == ["31,824", "31,822", "31,820"]
    assert page.texts("#matrix tbody td:nth-of-type(2)") == ["31,825", "31,823", "31,821"]


def test_a_search_takes_what_pytest_and_torch_print(page):
    svd, scan = "TestOpsPRIVATEUSE1::test_out_linalg_svd_npu_float32", "ops/test_b.py::TestScan"
    expected = {
        "FAILED test/test_ops.py::TestOpsNPU::test_out_linalg_svd_npu_float32 - RuntimeError: a - b": [svd],
        "test_out_linalg_svd_npu_float32 (__main__.TestOpsNPU)": [svd],
        "python test/test_ops.py TestOpsNPU.test_out_linalg_svd_npu_float32": [svd],
        "repo/ops/test_b.py::TestScan::test_sum[a b] SKIPPED (It deadlocks.)   [ 50%]": [scan],
        "test_b.py::TestScan::test_cumsum_2d": [scan, "test_cumsum_*"],
        "test_a.py::test_op[mul-complex64]": ["test_a.py::test_op[*-complex64]"],
        "test_a.py::test_op[mul-int8]": [],
        "linalg.svd": [svd],
        "aten::_fft_c2c.out": ["test_a.py::test_op[*-complex64]"],
        "aten::cumsum": ["test_cumsum_*"],
        "MANY_31819 old": ["test_many_31819"],
    }
    assert {query: page.search(query) for query in expected} == expected
    page.search(f"{scan}::test_fine")
    assert "the test is under except" in page.text("#tests tbody")
    page.search("linalg.svd")
    page.click("2 found in all tests in the results")
    assert page.rows == ["test_a.py::test_op[linalg.svd-complex64]", "test_a.py::test_op[linalg.svd-float32]"]


def test_the_address_holds_the_view(page):
    def view():
        return page.find("#search").get_property("value"), page.text("#status"), page.rows[:1]

    views = [view()]
    for step in (
        lambda: page.click("nobody"),
        lambda: page.find("#search").send_keys("many_3"),
        lambda: page.find("#tests th.test a").click(),
        lambda: page.find("#tests th.test a").click(),
        lambda: page.find("#next").click(),
    ):
        step()
        views.append(view())
    assert views[4] == ("many_3", "1\N{EN DASH}100 of 2,931", ["test_many_3999"])
    page.browser.refresh()
    for expected in reversed(views[1:]):
        assert view() == expected
        page.browser.back()
    assert view() == views[0]


def test_the_chart_shows_a_small_change_in_a_long_list(page):
    page.click("Week")
    assert "31,826 skips and xfails: down 180 since" in page.text("#change")
    page.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert page.find("#burn-down path").rect["height"] > 100
    ticks = page.run("return [...document.querySelectorAll('.tick')].map(it => it.textContent)")
    assert (ticks[0], ticks[-1]) == ("31,800", "32,050")
    page.find("#burn-down svg").send_keys("\ue012" * 2)  # The left arrow.
    assert page.text("#burn-down [role=status]").endswith(": 32,006")


def test_it_says_what_it_read_and_where_a_test_still_fails(page):
    runs = page.text("#runs")
    assert "results/a2/" in runs and "Unfinished: 1 of its tests" in runs and "the results are incomplete" in runs
    newly_passing = page.text("#newly_passing")
    assert all(text in newly_passing for text in ("[add-complex64]", "now passes on a3", "still fails on a2"))
    assert "test_last" in page.text("#lost")


def test_a_row_holds_the_whole_entry_as_text(page):
    first, second = page.texts("#tests tbody tr")[:2]
    assert all(text in first for text in ("except 4 selectors", "DT_COMPLEX", "expired 2020-02-02", "400 days"))
    assert second.count(MARKUP) == 3 and MARKUP in page.text("#by-owner") and MARKUP in page.text("#new_failures")
    assert page.texts("img") == [] and set(page.texts("a:not([href^='#'])")) == {"https://example.org/1"}


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_clipped(page, width):
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    # On a phone a matrix scrolls within its card.
    parts = "html, section, td" if width == 360 else "html, section, td, .scroll"
    too_wide = "return [...document.querySelectorAll(arguments[0])].filter(it => it.scrollWidth > it.clientWidth + 1)"
    assert page.run(too_wide, parts) == []
    assert page.find("#search").rect["width"] > 250
    reason = page.find("#tests td.reason").rect
    assert reason["width"] > 200 and reason["x"] + reason["width"] <= width
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_an_empty_registry_that_isnt_committed(project, browser):
    project.registry()
    project.git("init")
    assert project.skipper("dashboard").stderr == ""
    page = Page(browser, project.path / "skipper-dashboard.html")
    assert page.text("#burn-down p") == "The registry hasn't been committed yet."
    assert (page.text("#total"), page.text("#status")) == ("0", "None")
    assert browser.get_log("browser") == []


def test_the_script_matches_selectors_as_the_library_does(project, browser):
    paths = ["", "d/test_a.py::", "d/::", "**/test_b.py::", "*/test_*.py::"]
    classes = ["", "TestA::", "TestAPRIVATEUSE1::", "TestANPU::", "Test*::", "TestAC::"]
    functions = ["test_x", "test_x_npu", "test_x_npu_int8", "*_int8", "test_y[1-*]", "test_y[\\*]", "TestA", "x_n"]
    selectors = [*map("".join, product(paths, classes, functions)), "d/", "d/test_a.py", "**/test_b.py", "d/*"]
    selectors.append({"test": "test_y", "params_regex": "^\\d-"})
    entries = [{"tests": selectors, "naming": naming, "reason": "R."} for naming in ("pytest", "pytorch", "keyword")]
    project.registry("".join(f"- {json.dumps(entry)}\n" for entry in entries))
    project.skipper("dashboard")
    page = Page(browser, project.path / "skipper-dashboard.html")

    files = ["d/test_a.py::", "d/e/test_b.py::", "f/test_c.py::"]
    classes = ["", "TestA::", "TestANPU::", "TestAPRIVATEUSE1::", "TestACUDA::", "TestB::TestA::"]
    functions = ["test_x", "test_x_npu", "test_x_npu_int8", "test_x_cuda_int8", "test_y[1-2]", "test_y[*]", "test_y"]
    ids = random.Random(0).sample(list(map("".join, product(files, classes, functions))), 80)
    in_browser = page.run(
        """return arguments[0].map(parseTest).map(test => rowsOf(selections.get("total")).filter(
            row => matches(selectorAt(listed.selectors, row), entryAt(row).naming, test)))""",
        ids,
    )
    listings = load(project.path / "skiplists").listings
    for text, rows in zip(ids, in_browser, strict=True):
        test, _ = guess(TestId.parse(text))
        assert rows == [row for row, it in enumerate(listings) if it.selector.matches(test, it.naming)], text
