"""Writes a matrix for a terminal, a page, a spreadsheet or a program."""

import csv
import io
import json
import re
from collections.abc import Callable

from skip_registry.escaping import one_line
from skip_registry.findings.triage.matrix import Cell, Matrix
from skip_registry.findings.triage.ranking_formats import code_in_table

#: What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*(?:[-=+@.\d#'$(]|(?:true|false)$)", re.IGNORECASE)


def as_text(matrix: Matrix) -> str:
    table = _table(matrix, one_line, not_tested="-")
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join(lines)


def as_markdown(matrix: Matrix) -> str:
    heading, *rows = _table(matrix, code_in_table)
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    lines.insert(1, "|---" * len(heading) + "|")
    return "\n".join(lines)


def as_csv(matrix: Matrix) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_table(matrix, _spreadsheet_text))
    return text.getvalue().removesuffix("\n")


def as_json(matrix: Matrix) -> str:
    cells = []
    for row in matrix.rows:
        for column in matrix.columns:
            cell = matrix.cell(row, column)
            tests = {support: len(tests) for support, tests in cell.tests.items()}
            cells.append({"row": row, "column": column, "support": cell.support, "tests": tests})
    facts = [matrix.row_fact, matrix.column_fact]
    data = {"facts": facts, "rows": matrix.rows, "columns": matrix.columns, "cells": cells, "left_out": matrix.left_out}
    return json.dumps(data, indent=2)


def _table(matrix: Matrix, quote: Callable[[str], str], not_tested: str = "not tested") -> list[list[str]]:
    table = [list(map(quote, (matrix.row_fact, *matrix.columns)))]
    for row in matrix.rows:
        cells = [_in_words(matrix.cell(row, column), not_tested) for column in matrix.columns]
        table.append([quote(row), *cells])
    return table


def _in_words(cell: Cell, not_tested: str) -> str:
    if cell.support == "partly":
        return f"partly ({cell.passing} of {cell.passing + cell.blocked})"
    return not_tested if cell.support == "not tested" else cell.support


def _spreadsheet_text(value: str) -> str:
    """An apostrophe keeps `=1+1` from being run, and Python 3.10 from becoming 3.1."""
    text = one_line(value)
    return f"'{text}" if _NOT_TEXT.match(text) else text


RENDERERS = {"text": as_text, "markdown": as_markdown, "csv": as_csv, "json": as_json}
