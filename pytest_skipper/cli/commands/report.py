"""`skipper report`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import Format, RegistryOption, Results, choose
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.store.discovery import has_manifest


def report(
    results: Results = None,
    form: Format = "text",
    show_all: Annotated[bool, typer.Option("--all", help="Name every test, however long the text gets.")] = False,
    registry: RegistryOption = None,
) -> None:
    """Say what changed: fixes, new and changed failures, fallbacks. Formats: text, json, markdown."""
    from skip_registry.findings.report import report_on
    from skip_registry.findings.report_json import as_json
    from skip_registry.findings.report_text import as_markdown, as_text
    from skip_registry.results.evidence import as_seen
    from skip_registry.store.loader import load

    renderers = {"text": lambda built: as_text(built, whole=show_all), "json": as_json, "markdown": as_markdown}
    render = renderers[choose("format", form, renderers)]
    folder = project.existing(registry) if registry else project.locate(None)
    with without_gc():
        if has_manifest(folder):
            evidence = result_files.evidence_of(load(folder), results)
        else:
            evidence = as_seen(None, result_files.read_results(results, folder))
        built = report_on(evidence, expect_all_targets=bool(results))
        if not built.totals.runs:
            raise SkipperError("\n  ".join(["there are no results for this registry.", *evidence.notes()]))
        print(render(built))
        is_clean = built.is_clean
        del built, evidence  # Or the collector's first pass goes over every result.
    raise typer.Exit(not is_clean)
