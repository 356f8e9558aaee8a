"""Rows of text as a terminal table, Markdown or CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Sequence

from tabulate import tabulate

FORMATS = ("table", "markdown", "json", "csv")


def table(headers: Sequence[str], rows: Sequence[Sequence[object]], form: str) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    if form == "csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([map(_no_formula, row) for row in [headers, *cells]])
        return text.getvalue().rstrip("\n")
    if form == "markdown":
        cells = [[markdown_text(cell) for cell in row] for row in cells]
    return tabulate(cells, headers, "github" if form == "markdown" else "simple", disable_numparse=True)


def printable(text: str) -> str:
    """Without the control characters that could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text).replace("\n", " ")


def _no_formula(cell: str) -> str:
    return f"'{cell}" if len(cell) > 1 and cell[0] in "=+-@" else cell
