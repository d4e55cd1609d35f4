"""Runs the docs' examples. A block that starts with `# name` is a file, and a console block is a session."""

import os
import re
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parent.parent
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def named(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@named([page for page in PAGES if "```console" in page.read_text("utf-8")])
def test_the_examples_print_what_the_page_says(project, page):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
        if file := re.match(r"# (\S+\.\w+)\n", block):
            project.write(file[1], block)
        elif language == "console":
            for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
                ran = project.run("sh", "-c", command, env=path)
                assert ran.returncode < 2
                lines = (".*".join(map(re.escape, line.split("..."))) for line in expected.splitlines())
                assert re.search("(?m)" + "(?s:.*)".join(f"^{line}$" for line in lines), ran.text), expected


@named(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
