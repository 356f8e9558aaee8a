"""Plainer programs for a case about an object, which come from rewriting its statements."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import ceil, copysign, isfinite
from typing import Any

from conformance.generate.objects import ObjectCase, Source

_LAST_CALL = re.compile(r"\n\w+\.\w+\(.*\)$")


def plainer_programs(case: ObjectCase) -> Iterator[ObjectCase]:
    """Many of them are invalid, which the reference finds out."""
    for name in re.findall(r"^(\w+) = ", "\n".join(case.setup), re.MULTILINE):
        yield _without_variable(case, name)
    for name, value in case.constructor.arguments.items():
        for plainer in _plainer_arguments(value):
            arguments = {**case.constructor.arguments, name: plainer}
            yield replace(case, constructor=case.constructor.with_arguments(arguments))
    for index, line in enumerate(case.setup):
        for shorter in _without_a_keyword(line):
            yield replace(case, setup=(*case.setup[:index], shorter, *case.setup[index + 1 :]))
    for index, step in enumerate(case.steps):
        for shorter in _shorter_loops(step):
            yield replace(case, steps=(*case.steps[:index], shorter, *case.steps[index + 1 :]))
    if case.steps and (ending := _LAST_CALL.search(case.steps[-1])):
        yield replace(case, steps=(*case.steps[:-1], case.steps[-1][: ending.start()]))
    yield from _with_single_rows(case)
    if case.result.endswith((".clone()", ".detach()")):
        yield replace(case, result=case.result.rpartition(".")[0])


class _Without(ast.NodeTransformer):
    """Takes a variable out of lists and arithmetic, and drops the calls of its methods."""

    def __init__(self, name: str) -> None:
        self.name = name

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        others = [operand for operand in (node.left, node.right) if ast.unparse(operand) != self.name]
        return others[0] if len(others) == 1 else node

    def visit_List(self, node: ast.List) -> ast.AST:
        node.elts = [item for item in node.elts if ast.unparse(item) != self.name]
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if ast.unparse(node).startswith(f"{self.name}.") else self.generic_visit(node)


def _without_variable(case: ObjectCase, name: str) -> ObjectCase:
    def rewritten(source: str) -> str:
        is_named = re.search(rf"\b{name}\b", source)
        return _source(_Without(name).visit(ast.parse(source))) if is_named else source

    arguments = {
        key: _argument_without(value, Source(name)) for key, value in case.constructor.arguments.items()
    }
    return replace(
        case,
        setup=tuple(line for line in case.setup if not re.match(rf"{name}\b", line)),
        constructor=case.constructor.with_arguments(arguments),
        steps=tuple(filter(None, map(rewritten, case.steps))),
        result=rewritten(case.result),
    )


def _argument_without(value: Any, variable: Source) -> Any:
    """A group of parameters goes with the last of them."""
    if isinstance(value, dict):
        return {key: _argument_without(item, variable) for key, item in value.items()}
    if isinstance(value, list):
        kept = [item for item in value if not (isinstance(item, Source) and item == variable)]
        items = [_argument_without(item, variable) for item in kept]
        return [item for item in items if not (isinstance(item, dict) and item.get("params") == [])]
    return value


def _plainer_arguments(value: Any) -> Iterator[Any]:
    """Tries a number for a scheduler or a tensor, a whole number for a fraction, and plainer groups of parameters."""
    if isinstance(value, Source):
        yield 0.25
    elif isinstance(value, float) and isfinite(value) and value % 1:
        yield copysign(ceil(abs(value)), value)
    elif (
        isinstance(value, list)
        and value
        and all(isinstance(item, dict) and "params" in item for item in value)
    ):
        yield [parameter for group in value for parameter in group["params"]]
        yield [{"params": group["params"]} for group in value]


def _without_a_keyword(line: str) -> Iterator[str]:
    match ast.parse(line).body:
        case [ast.Assign(value=ast.Call(keywords=keywords) as call) as statement]:
            for dropped in keywords:
                call.keywords = [keyword for keyword in keywords if keyword is not dropped]
                yield _source(statement)


def _shorter_loops(step: str) -> Iterator[str]:
    """A loop makes fewer rounds. Each stays whole, since gradients that are not cleared may meet another bug."""
    match ast.parse(step).body:
        case [ast.For(ast.Name(variable), iterable, body)] if rounds := _rounds(iterable):
            yield re.sub(rf"(?<![\w.]){variable}\b(?!=)", repr(rounds[0]), "\n".join(map(_source, body)))
            for count in sorted({len(rounds) // 2, len(rounds) - 1} - {0, 1}):
                fewer = f"range({count})" if rounds[:count] == list(range(count)) else repr(rounds[:count])
                yield step.replace(ast.unparse(iterable), fewer, 1)


def _rounds(iterable: ast.expr) -> list[Any]:
    """The values that a loop runs through, if they are written out."""
    with suppress(ValueError, TypeError):
        match iterable:
            case ast.Call(ast.Name("range"), bounds):
                return list(range(*map(ast.literal_eval, bounds)))
            case ast.List():
                return list(ast.literal_eval(iterable))
    return []


def _with_single_rows(case: ObjectCase) -> Iterator[ObjectCase]:
    """A tensor of which the steps read only one row becomes that row."""
    for name, x in case.inputs.items():
        uses = set(re.findall(rf"(?<![\w.]){name}\b(?:\[(\d+)\])?", case.program))
        if len(uses) == 1 and (row := uses.pop()) and x.ndim > 1 and int(row) < x.shape[0]:
            steps = tuple(step.replace(f"{name}[{row}]", name) for step in case.steps)
            single = replace(x, values=x.values[int(row)], strided=False)
            yield replace(case, steps=steps, tensors={**case.tensors, name: single})


def _source(node: ast.AST) -> str:
    source = ast.unparse(node)
    return source if '"' in source else source.replace("'", '"')
