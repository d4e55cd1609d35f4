"""`skipper triage`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import Format, RegistryOption, Results, choose
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.store.discovery import has_manifest
from skip_registry.wording import count, hanging

if TYPE_CHECKING:
    from skip_registry.findings.triage import Matrix
    from skip_registry.results.evidence import Evidence
    from skip_registry.store.registry import Registry

_MOST_NOTES = 5


def triage(
    results: Results = None,
    matrix: Annotated[
        str | None, typer.Option(metavar="ROWS,COLUMNS", help="Show what works by two facts, such as op,dtype.")
    ] = None,
    no_results: Annotated[bool, typer.Option("--no-results", help="Rank the registry's entries alone.")] = False,
    show_all: Annotated[bool, typer.Option("--all", help="Show every cause and, in JSON, every test.")] = False,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Rank causes by the tests that each blocks. Formats: text, markdown, json; with --matrix, also csv."""
    from skip_registry.findings.triage import matrix_formats, rank_causes, ranking_formats
    from skip_registry.store.loader import load

    form = choose("format", form, matrix_formats.RENDERERS if matrix else ranking_formats.RENDERERS)
    if no_results and (results or matrix):
        raise SkipperError(f"--no-results can't go with {'--matrix' if matrix else 'RESULTS'}.")
    folder = project.existing(registry) if registry or no_results else project.locate(None)
    with without_gc():
        loaded = load(folder) if has_manifest(folder) else None
        required = bool(results or matrix or not loaded)
        evidence, notes = (None, []) if no_results else _evidence(loaded, folder, results, required=required)
        if matrix and evidence:
            print(matrix_formats.RENDERERS[form](_matrix(evidence, matrix, notes)))
        else:
            most = None if show_all else ranking_formats.SHOWN
            print(
                ranking_formats.RENDERERS[form](
                    ranking_formats.Page(rank_causes(loaded, evidence), loaded, notes, most)
                )
            )
            if evidence and loaded and not results and form == "text":
                print("This is from the last run. `--no-results` ranks the whole registry.")
    _print_notes(notes, most=len(notes) if show_all else _MOST_NOTES)


def _evidence(
    registry: Registry | None, folder: Path, paths: list[Path] | None, *, required: bool
) -> tuple[Evidence | None, list[str]]:
    """The results that count, and a line for each that doesn't. If none counts, it is what the runs saw."""
    from skip_registry.results.evidence import LocalGit, as_seen, weigh

    runs = result_files.read_results(paths, folder, required=required)
    if not runs:
        return None, []
    if registry is None:
        return as_seen(None, runs), []
    evidence = weigh(registry, runs, LocalGit(folder))
    notes = list(map(str, evidence.rejected))
    if any(run.results for run in evidence.runs) or not notes:
        return evidence, notes
    return as_seen(registry, runs), ["No result counts as evidence, so this shows what the runs saw.", *notes]


def _matrix(evidence: Evidence, option: str, notes: list[str]) -> Matrix:
    from skip_registry.findings.triage import build_matrix

    rows, columns = _two_facts(option, evidence.registry)
    matrix = build_matrix(evidence, rows, columns)
    if not matrix.cells:
        raise SkipperError(
            f"no result has both {rows} and {columns}.\n"
            "  Results hold a test's device, backend, dtype and op, and the facts that its run was given."
        )
    if matrix.left_out:
        notes.append(f"Left out: {count(matrix.left_out, 'test')} with no {rows} or no {columns}.")
    return matrix


def _two_facts(option: str, registry: Registry) -> tuple[str, str]:
    from skip_registry.model.vocabulary import Vocabulary

    vocabulary = Vocabulary(registry.manifest.axes, registry.manifest.targets)
    names = [name.strip() for name in option.split(",")]
    if len(set(names)) != 2 or len(names) != 2:
        raise SkipperError(f"--matrix takes two different facts, such as op,dtype, and not {option!r}.")
    try:
        rows, columns = (vocabulary.check_fact(it if it in vocabulary.values else it.lower()) for it in names)
    except ValueError as error:
        raise SkipperError(hanging(f"in --matrix: {error}")) from None
    return rows, columns


def _print_notes(notes: list[str], most: int) -> None:
    """They go to standard error, so that a table can be saved and published as it is."""
    for note in notes[:most]:
        print(note, file=sys.stderr)
    if len(notes) > most:
        print(f"… and {count(len(notes) - most, 'more note')}. `--all` shows them.", file=sys.stderr)
