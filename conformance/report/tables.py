"""Rows of text as a terminal table, Markdown or CSV. Whatever a cell holds stays text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from itertools import zip_longest
from textwrap import wrap

import msgspec

from conformance.report.console import Console
from conformance.report.console import printable as printable

FORMATS = ("table", "markdown", "json", "csv")

_GAP = "  "
_MIN_COLUMN_WIDTH = 12  # a column is not wrapped below this
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


def table(headers: Sequence[str], rows: Sequence[Sequence[object]], output_format: str) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in [headers, *rows]]
    if output_format == "csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_no_formula, row) for row in cells)
        return text.getvalue().rstrip("\n")
    if output_format == "markdown":
        head, *body = [[markdown_text(cell) for cell in row] for row in cells]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])
    return _aligned(cells, Console.of_stdout().columns)


def as_json(value: object) -> str:
    """The standard library's own indenting takes five times as long."""
    return msgspec.json.format(json.dumps(value), indent=1)


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).replace("\n", " ")


def markdown_code(text: str) -> str:
    """A span, whose fence is longer than any run of backticks in it."""
    fence = _fence(text, 1)
    pad = " " if len(fence) > 1 else ""
    return fence + pad + printable(text).replace("\n", " ") + pad + fence


def markdown_block(text: str, language: str = "") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{printable(text).strip()}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(words: Sequence[str], most: int) -> str:
    named = ", ".join(words[:most])
    return f"{named} and {len(words) - most} more" if len(words) > most else named


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _no_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if len(cell) > 1 and cell[0] in "=+-@" else cell


def _aligned(cells: Sequence[Sequence[str]], room: int) -> str:
    """The widest columns are wrapped until the table fits in `room`, unless that is 0."""
    import tabulate  # Most queries print no such table, and start sooner without it.

    tabulate.MIN_PADDING = 0  # beside a heading, where 31 releases leave no room
    columns = zip_longest(*cells, fillvalue="")
    widths = [max(len(line) for cell in column for line in cell.split("\n")) for column in columns]
    while room and sum(widths) + len(_GAP) * (len(widths) - 1) > room and max(widths) > _MIN_COLUMN_WIDTH:
        widths[widths.index(max(widths))] -= 1
    headers, *rows = [["\n".join(lines) for lines in map(_wrapped, row, widths)] for row in cells]
    return tabulate.tabulate(rows, headers, disable_numparse=True)


def _wrapped(cell: str, width: int) -> list[str]:
    lines = []
    for line in cell.split("\n"):
        lines += wrap(line, width) if len(line) > width else [line]
    return lines
