"""Writes the code of a job as the function or the `Layer` that `paddle.jit` takes. Workers and repros share it."""

from __future__ import annotations

import ast
from functools import lru_cache
from textwrap import indent
from typing import Collection, Iterator, NamedTuple, Sequence

from conformance.worker.protocol import Job

_INDENT = "    "
_SCOPES = (ast.FunctionDef, ast.ClassDef, ast.Lambda)


class ModelSource(NamedTuple):
    """Source that leaves a function or a layer in `model`. It finds the job's feeds under their names."""

    preparation: str  # runs eagerly, as the making and the loading of a layer do
    definition: str
    arguments: list[str]  # the feeds that `model` takes, in the order of the job
    is_layer: bool


def model_source(job: Job, as_layer: bool = False) -> ModelSource:
    """The model is a function, unless it has parameters or layers, or `as_layer` is set."""
    lines = job.code.split("\n")
    preparation, body = "\n".join(lines[: job.eager_lines]), "\n".join(lines[job.eager_lines :])
    if job.written_feed:  # An argument may be a leaf, which cannot be written to.
        body = f"out = {job.written_feed}.clone()\n{body}"
    used = {node.id for node in _names(body)}
    prepared = [node.id for node in _names(preparation) if isinstance(node.ctx, ast.Store)]
    parameters = [feed.name for feed in job.feeds if feed.is_parameter]
    members = [name for name in dict.fromkeys([*prepared, *parameters]) if name in used]
    arguments = [feed.name for feed in job.feeds if feed.name in used and feed.name not in members]
    if members or as_layer:
        return ModelSource(preparation, _layer(members, arguments, body), arguments, is_layer=True)
    return ModelSource(preparation, _function("model", arguments, body), arguments, is_layer=False)


def eager_source(job: Job) -> str:
    """The job's code as statements that leave `out`. Code that may return early has to be a function."""
    if not _returns_early(job.code):
        return job.code
    arguments = [feed.name for feed in job.feeds]
    if job.written_feed:
        arguments.append("out")
    return f"{_function('model', arguments, job.code)}\n\n\nout = model({', '.join(arguments)})"


@lru_cache(maxsize=1024)
def _returns_early(code: str) -> bool:
    return "return" in code and any(isinstance(node, ast.Return) for node in _own_nodes(ast.parse(code)))


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All below the node, but for what is inside a function or a class."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _SCOPES):
            yield child
            yield from _own_nodes(child)


def _names(code: str) -> list[ast.Name]:
    return [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]


def _function(name: str, arguments: Sequence[str], body: str) -> str:
    *earlier, last = body.split("\n")
    if last.startswith("out = ") and ";" not in last:
        body = "\n".join([*earlier, f"return {last[len('out = ') :]}"])
    elif not isinstance(ast.parse(body).body[-1], ast.Return):
        body += "\nreturn out"
    return f"def {name}({', '.join(arguments)}):\n{indent(body, _INDENT)}"


def _layer(members: Sequence[str], arguments: Sequence[str], body: str) -> str:
    methods = [_function("forward", ["self", *arguments], _through_self(body, members))]
    if members:
        assignments = "\n".join(["super().__init__()", *(f"self.{name} = {name}" for name in members)])
        methods.insert(0, f"def __init__(self):\n{indent(assignments, _INDENT)}")
    return "class Model(paddle.nn.Layer):\n" + indent("\n\n".join(methods), _INDENT) + "\n\n\nmodel = Model()"


def _through_self(body: str, members: Collection[str]) -> str:
    lines = [line.encode() for line in body.split("\n")]  # The parser counts columns in bytes.
    places = [(node.lineno - 1, node.col_offset) for node in _names(body) if node.id in members]
    for row, column in sorted(places, reverse=True):
        lines[row] = lines[row][:column] + b"self." + lines[row][column:]
    return b"\n".join(lines).decode()
