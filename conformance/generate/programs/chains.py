"""Chains and branches of any ops, with values that are used twice and outputs that feed other outputs."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.programs.builder import Builder
from conformance.generate.programs.fitting import first_operand
from conformance.generate.programs.program import Program
from conformance.generate.programs.steps import names_read
from conformance.generate.programs.trial import Unsound
from conformance.record.common_apis import is_common
from conformance.reference.dtypes import DType
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OPS

Recipe = Callable[[Builder], Program]

MOST_STEPS = 12
SHAPES = [(2, 3), (4, 3), (3, 4), (2, 3, 4), (2, 4, 3), (2, 2, 3, 4), (2, 4, 4, 3)]
_JOINING = ["add", "subtract", "multiply", "maximum", "concat", "stack", "matmul", "add_n"]

# Each line is a step, as its op and the positions of its operands among the values so far. The last has the outputs.
_GRAPHS = [
    ["tanh 0", "multiply 1 1", "2"],
    ["exp 0", "add 1 0", "2"],
    ["sin 0", "exp 1", "tanh 1", "multiply 2 3", "4"],
    ["exp 0", "sin 1", "1 2"],
    ["tanh 0", "exp 1", "add 1 2", "3 1 2"],
    ["tanh 0", "sin 1", "2 2"],
    ["tanh 0", "sin 1", "0 2"],
    ["tanh 0", "exp 1", "sin 1", "3"],
    ["exp 0", "sin 0", "1 2"],
    ["tanh 0", "Tensor.detach 1", "multiply 1 2", "3"],
    ["tanh 0", "Tensor.detach 1", "1 2"],
    ["tanh 0", "split 1", "exp 2", "4"],
    ["tanh 0", "split 1", "multiply 2 3", "4 2"],
    ["tanh 0", "stack 1 1", "2"],
    ["scale 0", "add 1 0", "1 2"],
    ["scale 0", "exp 1", "1 2"],
    ["abs 0", "sin 1", "add 2 1", "3"],
    ["tanh 0", "add_n 1 0", "multiply 2 1", "3"],
    ["tanh 0", "reshape 1", "exp 2", "3 1"],
    ["tanh 0", "reshape 1", "1 2"],
    ["tanh 0", "clone 1", "assign 2", "3 1"],
    ["tanh 0", "transpose 1", "matmul 1 2", "3"],
]
# The result of the first may be a view with strides, which the kernel of the second has to mind.
_VIEWS = ["transpose", "[1:, :, ::2]", "[::-1, 1]", "expand", "split", "diagonal"]
_READERS = ["reshape", "nn.functional.softmax", "matmul", "cumsum", "tril", "concat"]


def fixed_recipes() -> Iterator[tuple[str, Recipe]]:
    for graph in _GRAPHS:
        yield ", ".join(graph), partial(_graph, graph)


def recipes_with_views() -> Iterator[tuple[str, Recipe]]:
    for view in _VIEWS:
        for reader in _READERS:
            yield f"{view} {reader}", partial(_read_view, view, reader)


def random_chain(builder: Builder) -> Program:
    if builder.happens(0.15):
        builder.dtype = DType.float64
    names = [builder.input(builder.among(SHAPES))]
    wanted = int(builder.chance.integers(2, MOST_STEPS + 1))
    for _ in range(4 * wanted):
        if len(builder.lines) == wanted:
            break
        operand = names[-1] if builder.happens(0.7) else builder.among(names)
        others = [names[index] for index in builder.chance.permutation(len(names))]
        with suppress(Unsound):
            names += builder.apply(_any_op(builder), operand, others if builder.happens(0.8) else ())
    read = names_read(ast.parse("\n".join(builder.lines)))
    outputs = [name for name in names[1:-1] if builder.happens(0.1 if name in read else 0.9)]
    return builder.program([*outputs, names[-1]])


def _graph(lines: list[str], builder: Builder) -> Program:
    names = [builder.input((2, 4))]
    for op, *positions in map(str.split, lines[:-1]):
        operand, *others = [names[int(position)] for position in positions]
        given = {"lengths": (*builder.shape(operand), 2)} if op == "matmul" else {}
        names += builder.apply(f"paddle.{op}", operand, others, given)
    return builder.program([names[int(position)] for position in lines[-1].split()])


def _read_view(view: str, reader: str, builder: Builder) -> Program:
    base = builder.assign(f"{builder.input((4, 3, 4))} * 2")
    viewed = (
        builder.assign(base + view) if view.startswith("[") else builder.apply(f"paddle.{view}", base)[-1]
    )
    return builder.program(builder.apply(f"paddle.{reader}", viewed))


def _any_op(builder: Builder) -> str:
    if builder.happens(0.25):
        return f"paddle.{builder.among(_JOINING)}"
    return builder.among(float_ops(common_only=builder.happens(0.6)))


@cache
def float_ops(common_only: bool = False) -> list[str]:
    """The ops whose ordinary call computes something from a float tensor, and leaves that as it is."""
    if common_only:
        return [name for name in float_ops() if is_common(name)]
    found = []
    for name in sorted(DOMAINS):
        op = OPS[name]
        if not (op.is_random or op.mutates or is_in_place(name)) and DType.float32 in op.dtypes:
            call = Draw(op).call()
            first = first_operand(call)
            # A result that is judged by its invariants has freedom that a later step would see.
            if first and first.dtype is DType.float32 and not op.invariants(call.arguments):
                found.append(name)
    return found
