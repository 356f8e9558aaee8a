"""Written scenarios: the scripts in `cases/scenarios`.

A script has `paddle` and `np` in scope, and leaves a flat list of what it observed in `out`. What it should observe
is not written anywhere: the reference runs the same script. The file begins with a header:

    # covers: paddle.matmul, paddle.tanh
    # input: x = paddle.to_tensor([[1.5, -2.0]], stop_gradient=False)
    # mode: static

Only the first line is required. The scenario belongs to the first API named there.
"""

import ast
import keyword
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.files import read_text
from conformance.generate.case import Scenario
from conformance.generate.inputs import Input
from conformance.generate.notation import parse_tensor
from conformance.shipped import shipped
from conformance.worker.modes import Mode

_COVERS = re.compile(r"# covers: (paddle[\w.]+(?:, paddle[\w.]+)*)")
_SETTING = re.compile(r"# (input|mode):(.*)")
# A script or its repro has these in scope already.
_RESERVED = re.compile(
    r"paddle|np|nan|inf|printed|out|F|re|os|ctypes|signal|got|expected|feed|results|grads|g\d+|dout\d*"
)


@cache
def written() -> list[Scenario]:
    return [read(path) for path in sorted((shipped() / "scenarios").glob("*.py"))]


def read(path: Path) -> Scenario:
    lines = read_text(path).split("\n")
    if not (covers := _COVERS.fullmatch(lines[0])):
        raise ConformanceError(f"{path}:1: a scenario begins with `# covers: paddle.NAME, ...`.")
    inputs: dict[str, Input] = {}
    mode = Mode.DYNAMIC
    header_length = 1
    while header_length < len(lines) and (setting := _SETTING.fullmatch(lines[header_length])):
        header_length += 1
        kind, text = setting[1], setting[2].strip()
        try:
            if kind == "mode":
                mode = mode_named(text)
            else:
                name, _, tensor = text.partition("=")
                name = _input_name(name.strip(), inputs)
                inputs[name] = parse_tensor(tensor)
        except ConformanceError as error:
            raise ConformanceError(f"{path}:{header_length}: {error}") from None
    if inputs:
        _check_script(path, "\n".join(lines), inputs)
    script = "\n".join(lines[header_length:]).strip()
    return Scenario(tuple(covers[1].split(", ")), script, inputs, frozenset({path.stem}), mode=mode)


def mode_named(name: str) -> Mode:
    try:
        return Mode(name)
    except ValueError:
        raise ConformanceError(f"the mode is one of {', '.join(Mode)}.") from None


def _input_name(name: str, declared: Collection[str]) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ConformanceError("an input is declared as `# input: NAME = TENSOR`.")
    if name in declared or _RESERVED.fullmatch(name):
        raise ConformanceError(f"the name {name} is taken.")
    return name


def _check_script(path: Path, source: str, inputs: Collection[str]) -> None:
    """A repro asks for the gradients of the inputs after the script has run, so their names must last."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise ConformanceError(f"{path}:{error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in inputs and not isinstance(node.ctx, ast.Load):
            raise ConformanceError(f"{path}:{node.lineno}: the input {node.id} may not be assigned to.")
