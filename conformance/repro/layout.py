"""Lays a script out: one statement on each line, and no line too long to read."""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

WIDTH = 100
INDENT = "    "

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|[][(){},]""")
_LONGEST_COMMENT = 4  # lines


def comment(text: str) -> list[str]:
    """The text may be Paddle's, so nothing in it can end the comment."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(
        printable, WIDTH - len(f"{INDENT}# "), max_lines=_LONGEST_COMMENT, placeholder=" ..."
    )
    return [f"# {line}" for line in lines]


def indented(lines: list[str]) -> list[str]:
    return [INDENT + line if line else "" for line in lines]


def one_statement_a_line(code: str) -> list[str]:
    """Breaks the lines that join statements with a semicolon, or that go on after the colon of a block."""
    lines = code.strip().split("\n")
    if not re.search(r";|^ *(with|for|if|else|while|try|except|def)\b.*: \S", code, re.MULTILINE):
        return lines
    statements = [node for node in ast.walk(ast.parse(code.strip())) if isinstance(node, ast.stmt)]
    for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        line = lines[node.lineno - 1].encode()
        before, rest = line[: node.col_offset].decode().rstrip(), line[node.col_offset :].decode()
        if before:
            margin = _margin(before)
            if re.match(r" *(with|for|if|elif|else|while|try|except|finally|def)\b", before):
                margin += INDENT
            lines[node.lineno - 1 : node.lineno] = [before.removesuffix(";"), margin + rest]
    return lines


def wrapped(line: str) -> list[str]:
    """Opens the widest pair of brackets in a long line, and puts their contents on lines of their own."""
    groups = list(_bracketed(line)) if len(line) > WIDTH else []
    if not groups:
        return [line]
    cuts = max(groups, key=lambda cuts: cuts[-1] - cuts[0])
    items = [item for start, end in pairwise(cuts) if (item := line[start + 1 : end].strip())]
    margin = _margin(line)
    inside = margin + INDENT
    contents = line[cuts[0] + 1 : cuts[-1]]
    if len(cuts) == 2 or len(inside + contents) <= WIDTH:
        body = wrapped(inside + contents)
    elif line[cuts[0]] == "[" and "[" not in contents:
        body = _filled(items, inside)
    else:
        body = [part for item in items for part in wrapped(f"{inside}{item},")]
    return [line[: cuts[0] + 1], *body, margin + line[cuts[-1] :]]


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _bracketed(line: str) -> Iterator[list[int]]:
    """For each outermost pair of brackets that holds something, the positions of the two and of its own commas."""
    depth = 0
    cuts: list[int] = []
    for token in _TOKEN.finditer(line):
        if token[0] in "([{":
            depth += 1
            if depth == 1:
                cuts = [token.start()]
        elif token[0] == "," and depth == 1:
            cuts.append(token.start())
        elif token[0] in ")]}" and depth:
            depth -= 1
            if depth == 0 and token.start() > cuts[0] + 1:
                yield [*cuts, token.start()]


def _filled(items: list[str], margin: str) -> list[str]:
    lines = [f"{margin}{items[0]},"]
    for item in items[1:]:
        if len(f"{lines[-1]} {item},") <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{margin}{item},")
    return lines
