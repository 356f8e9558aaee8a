"""The code cells of a Jupyter notebook, as one module."""

import ast
import re
from bisect import bisect_left
from typing import NamedTuple

import msgspec

from conformance.usage.python import parse

_CELL_OF_ANOTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun|writefile)")
_TIMED_LINE = re.compile(r"^([ \t]*)%time(?:it)?[ \t]+(?!-)", re.MULTILINE)
_COMMAND_LINE = re.compile(r"^([ \t]*)(?:(?:\w+[ \t]*=[ \t]*)?[%!?].*|[\w.]+\?+[ \t]*)$", re.MULTILINE)


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Document(msgspec.Struct):
    cells: list[_Cell]


class Notebook(NamedTuple):
    """The lines of the module are numbered on through all cells."""

    tree: ast.Module
    starts: list[int]  # for each cell, how many lines come before it
    unparsed: list[int]  # the numbers of the cells that are left out

    def place(self, line: int) -> tuple[int, int]:
        """The number of the cell, counting every kind from 1, and of the line in it."""
        cell = bisect_left(self.starts, line)
        return cell, line - self.starts[cell - 1]


def read_notebook(text: str) -> Notebook:
    """Raises `ValueError` if the text is no notebook."""
    notebook = Notebook(ast.Module([], []), [], [])
    lines = 0
    for number, cell in enumerate(msgspec.json.decode(text, type=_Document).cells, 1):
        source = "".join(cell.source).replace("\r\n", "\n")
        notebook.starts.append(lines)
        if cell.cell_type == "code" and not _CELL_OF_ANOTHER_LANGUAGE.match(source):
            try:
                notebook.tree.body.extend(ast.increment_lineno(_parse_cell(source), lines).body)
            except (SyntaxError, ValueError):
                notebook.unparsed.append(number)
        lines += source.count("\n") + 1
    return notebook


def _parse_cell(source: str) -> ast.Module:
    """A line of Python may also start with `%` or `!=`, so commands are taken out only if there is no other way."""
    try:
        return parse(source)
    except SyntaxError:
        return parse(_COMMAND_LINE.sub(r"\1pass", _TIMED_LINE.sub(r"\1", source)))
