"""Reads the text of a program, as `notation.write` gives it: its topic, its mode, its inputs and its script."""

import ast
import re

from conformance.errors import ConformanceError, suggestion
from conformance.generate.notation import CALLED_AGAIN
from conformance.generate.object_notation import check_statements, split_declarations
from conformance.generate.programs.program import TOPICS, Program
from conformance.generate.programs.soundness import check
from conformance.generate.programs.trial import Unsound
from conformance.generate.scenarios import mode_named
from conformance.worker.modes import Mode

_CONTROL_FLOW = (
    *(ast.If, ast.While, ast.Break, ast.Continue, ast.Pass),
    *(ast.FunctionDef, ast.Return, ast.BoolOp, ast.boolop),
)


def parse_program(text: str) -> Program:
    """The program is run on the reference, and refused unless it is one that could have been generated."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    headers = dict(re.findall(r"^# *(covers|mode): *(.*)$", "\n".join(lines), re.MULTILINE))
    topic = headers["covers"]
    if topic not in TOPICS:
        raise ConformanceError(f"programs have no topic {topic}.{suggestion(topic, TOPICS)}")
    try:
        tensors, statements = split_declarations(ast.parse("\n".join(lines)).body)
    except SyntaxError as error:
        raise ConformanceError(f"line {error.lineno}: {error.msg}") from None
    check_statements(statements, tensors, _CONTROL_FLOW)
    if not statements or not ast.unparse(statements[-1]).startswith("out = "):
        raise ConformanceError("a program ends with `out = ...`")
    script = "\n".join(filter(None, lines[statements[0].lineno - 1 : statements[-1].end_lineno]))
    mode = mode_named(headers.get("mode", Mode.DYNAMIC))
    program = Program(topic, script, tensors, mode=mode, is_called_again=CALLED_AGAIN in lines)
    try:
        check(program)
    except Unsound as error:
        raise ConformanceError(f"the program cannot be judged: {error}") from None
    return program
