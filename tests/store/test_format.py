"""Registry files as people really type and save them."""

import json
import re
import sys

import jsonschema
import pytest
import yaml

from skip_registry.errors import InvalidInput
from skip_registry.model.condition import accepts
from skip_registry.store.json_schema import schemas
from skip_registry.store.loader import load

CLEAN = """\
version: 1
entries:
  - tests: [test/test_a.py::test_x]
    when: {device: cuda, python: "3.10"}
    action: skip
    cause: crash
    reason: 驱动崩溃
    issue: https://example.org/1?a=b
    expires: 2027-06-30
"""


def loaded(tmp_path, content, manifest="version: 1"):
    content = content if isinstance(content, bytes) else content.encode()
    return load(tmp_path, {"a.yaml": content, "skipper.yaml": manifest.encode()})


def meaning(registry):
    return [(it.selector.key, it.entry._replace(line=0)) for it in registry.listings]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n\n"),
        ("version", "\ufeffversion"),
        ("version", "---\nversion"),
        ("action: skip", "action:\tSKIP"),
        ("cuda", "CUDA:0"),
        ('"3.10"', "3.10"),
        ("test/test_a", r"test\test_a"),
        ("test/test_a", "./test//test_a"),
        ("2027-06-30", "2027/6/30"),
        ("2027-06-30", "30.06.2027"),
        ("2027-06-30", "06/30/2027"),
        ("2027-06-30", "June 30, 2027"),
        ("2027-06-30", "20270630"),
        ("2027-06-30", "2027年6月30日"),
        ("2027-06-30", "2027-06-30T10:00:00Z"),
        ("action: skip\n    cause: crash", "<<: {action: skip, cause: crash}"),
    ],
)
def test_other_spellings_mean_the_same(tmp_path, old, new):
    assert meaning(loaded(tmp_path, CLEAN.replace(old, new))) == meaning(loaded(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("cuda", "cdua", 4, "unknown device 'cdua'. Did you mean 'cuda'?"),
        ("device", "devcie", 4, "unknown fact 'devcie'. Did you mean 'device'?"),
        ('"3.10"', "newest", 4, "not a version specifier"),
        ('{device: cuda, python: "3.10"}', "{}", 4, "a condition maps facts"),
        ("issue:", "isue:", 8, "unknown key 'isue'. Did you mean 'issue'?"),
        ("issue:", "reason:", 8, "duplicate key 'reason', first at line 7"),
        ("https://example.org/1?a=b", "#412", 8, "issue is empty"),
        ("驱动崩溃", "Broken since #412", 7, "Quote this"),
        ("    cause: crash\n", "", 3, "a skip needs a cause"),
        ("    action: skip\n", "", 3, "only a skip can have the cause crash"),
        ("crash", "crashes", 6, "Did you mean 'crash'?"),
        ("    reason: 驱动崩溃\n", "", 3, "reason is missing"),
        ("[test/test_a.py::test_x]", "a.py::x[a #1]", 3, "quote this"),
        ("[test/test_a.py::test_x]", "\n      - a.py::x[a: b]", 4, "Quote this"),
        ("[test/test_a.py::test_x]", "*_half", 3, "Quote this"),
        ("[test/test_a.py::test_x]", "[]", 3, "tests is empty"),
        ("[test/test_a.py::test_x]", "/src/test_a.py", 3, "absolute path"),
        ("[test/test_a.py::test_x]", "{test: x, params_regex: '('}", 3, "not a regular expression"),
        ("[test/test_a.py::test_x]", "{test: x, params_regex: '((a{999}){999}){999}'}", 3, "repeats"),
        ("2027-06-30", "01/02/2027", 9, "ambiguous"),
        ("2027-06-30", "June 2027", 9, "ambiguous"),
        ("2027-06-30", "soon", 9, "not a date"),
        ("version: 1", "version: 2\nnew_key: 1", 1, "Upgrade pytest-skip-registry"),
        ("    action", "\taction", 5, "spaces, not tabs"),
        ("action: skip", "action:\xa0skip", 5, "no-break space"),
        ("    action", "<<<<<<< HEAD\n    action", 5, "conflict markers"),
        ("驱动崩溃", "!!python/object/apply:os.getcwd []", 7, "tags aren't allowed"),
        ("驱动崩溃", "[" * 40 + "]" * 40, 7, "nested more than 32"),
        ("驱动崩溃", "[" * 100_000, 7, "nest"),
        ("驱动崩溃", "a\0b", 7, "control character"),
        ("驱动崩溃", "'open", 7, "not valid YAML"),
        ("    expires", "---\n    expires", 10, "second YAML document"),
        (CLEAN, "", 1, "the file is empty"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_names_its_line_and_remedy(tmp_path, old, new, line, message):
    with pytest.raises(InvalidInput) as raised:
        loaded(tmp_path, CLEAN.replace(old, new))
    (problem,) = raised.value.problems
    assert (problem.line, problem.file.endswith("a.yaml")) == (line, True)
    assert message in problem.message


def test_all_mistakes_are_shown_at_once(tmp_path):
    content = CLEAN.replace("cuda", "[cdua, npuu]").replace("issue", "isue").replace("2027-06-30", "soon")
    with pytest.raises(InvalidInput) as raised:
        loaded(tmp_path, content, "version: 1\npolicy: {max_skip: 1}\ntargets: {a: {device: [cpu, cuda]}}")
    assert [problem.line for problem in raised.value.problems] == [4, 4, 8, 9, 2, 3]


def test_other_encodings_and_alias_bombs_are_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"a.yaml:7: this is not UTF-8"):
        loaded(tmp_path, CLEAN.encode("gbk"))
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    with pytest.raises(InvalidInput, match="aliases stand for more than"):
        loaded(tmp_path, bomb)


def test_an_ascii_locale_reads_and_prints_any_reason(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- {tests: test_x, reason: 驱动崩溃}")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.pytest("-rx", env=env, expect=0)
    assert "\\u9a71" in project.skipper("list", env=env).stdout


@pytest.mark.parametrize(
    ("specifier", "version", "meets"),
    [
        (">=2.14", "2.14.0.dev20261201+cu130", True),
        ("<2.14", "2.14.0.dev20261201", False),
        ("<=3.10", "3.10.12", True),
        ("3.10", "3.10.12", True),
        ("3.1", "3.10.12", False),
        (">3.10", "3.10.12", False),
        (">=2.9,<2.11", "2.10.0", True),
        ("!=2.*", "2.1", False),
        ("~=2.9", "2.13", True),
        (">=2.14.0rc1", "2.14.0.dev1", False),
        (">=2.14.0rc1", "2.14.0rc2", True),
    ],
)
def test_versions_compare_at_the_precision_written(specifier, version, meets):
    assert accepts("packages.torch", [specifier], version) is meets


def test_the_published_schemas_are_current_and_agree_with_the_loader(checkout):
    published = {path.name: path.read_text() for path in (checkout / "registry/schema").glob("*.json")}
    assert published == schemas(), "run scripts/schemas"
    entries, manifest = (json.loads(published[f"{kind}-v1.json"]) for kind in ("entries", "manifest"))
    for path in (checkout / "skiplists").rglob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), manifest if path.name == "skipper.yaml" else entries)
    valid = re.sub(r"2027-06-30", "'2027-06-30'", CLEAN)
    jsonschema.validate(yaml.safe_load(valid), entries)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(valid.replace("issue", "isue")), entries)


def test_pyyaml_without_its_c_parser_reads_the_same(project):
    project.write("no_libyaml/sitecustomize.py", "import sys\nsys.modules['yaml._yaml'] = None")
    without = {"PYTHONPATH": str(project.path / "no_libyaml")}
    assert project.run(sys.executable, "-c", "import yaml; print(yaml.__with_libyaml__)", env=without).text == "False\n"
    project.write("test_a.py", "def test_a(): raise KeyError")
    project.registry("- {tests: test_a, raises: KeyError, reason: R.}")
    assert project.pytest(env=without, expect=0).tally == "1 xfailed"
    project.registry("- {tests: test_a, reason: R.")
    assert "known.yaml:3" in project.pytest(env=without, expect=4).text
