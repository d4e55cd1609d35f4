"""`skipper report`."""

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import Format, RegistryOption, Results, choose
from skip_registry.memory import without_gc
from skip_registry.store.discovery import has_manifest


def report(results: Results = None, form: Format = "text", registry: RegistryOption = None) -> None:
    """Say what changed: fixes, new and changed failures, fallbacks. Formats: text, json, markdown."""
    from skip_registry.findings.report import build_report
    from skip_registry.findings.report_text import RENDERERS
    from skip_registry.store.loader import load

    render = RENDERERS[choose("format", form, RENDERERS)]
    folder = project.existing(registry) if registry else project.locate(None)
    with without_gc():
        runs = result_files.read_results(results, folder)
        built = build_report(runs, load(folder) if has_manifest(folder) else None, expect_all_targets=bool(results))
        del runs  # Or the collector's first pass goes over every result.
    print(render(built))
    raise typer.Exit(not built.is_clean)
