"""Reads the script of a program. Each call of an op is a statement of its own, which is called a step."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from conformance.generate.notation import API_OF_OPERATOR, operator_of
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OP_OF_API

SETITEM = "paddle.Tensor.__setitem__"
GETITEM = "paddle.Tensor.__getitem__"


class Step(NamedTuple):
    """One call of an op, in any spelling."""

    api: str
    operands: Sequence[ast.expr]  # The tensor of a method comes first.
    keywords: Sequence[ast.keyword] = ()
    results: Sequence[str] = ()  # the variables that it assigns

    @property
    def op(self) -> str:
        return OP_OF_API[self.api].name

    @property
    def reads(self) -> list[str]:
        return [name for node in [*self.operands, *self.keywords] for name in names_read(node)]

    @property
    def writes_in_place(self) -> bool:
        """Whether it writes to its first operand."""
        return is_in_place(self.api) or self.api == SETITEM

    @property
    def is_filler(self) -> bool:
        """Whether it is `v * 2` or the like, which stands where any step would do."""
        return self.api == "paddle.Tensor.__mul__" and isinstance(self.operands[1], ast.Constant)


def step_of(statement: ast.AST) -> Step | None:
    """Returns None for what calls no op, such as a loop or an operation on a list."""
    match statement:
        case ast.Assign([ast.Subscript(base, index)], value) | ast.AugAssign(
            ast.Subscript(base, index), _, value
        ):
            return Step(SETITEM, [base, index, value])
        case ast.Assign([target], value) if step := _call(value):
            return step._replace(results=[node.id for node in ast.walk(target) if isinstance(node, ast.Name)])
        case ast.Expr(value):
            return _call(value)
    return None


def steps_in(tree: ast.AST) -> list[Step]:
    """The steps in the order of their lines."""
    return [step for statement in statements_in(tree) if (step := step_of(statement))]


def statements_in(tree: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements at every depth, in the order of their lines."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.stmt):
            yield node
            yield from statements_in(node)


def names_read(tree: ast.AST) -> list[str]:
    """The variables that a piece of source reads, as often as it does."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Load) and name.id != "paddle"]


def _call(node: ast.expr) -> Step | None:
    match node:
        case ast.Call(ast.Attribute(owner, method) as function, operands, keywords):
            if (api := _dotted(function)) in OP_OF_API:
                return Step(api, operands, keywords)
            if f"paddle.Tensor.{method}" in OP_OF_API:
                return Step(f"paddle.Tensor.{method}", [owner, *operands], keywords)
        case ast.BinOp() | ast.UnaryOp() | ast.Subscript() | ast.Call(ast.Name("abs")):
            operator, operands = operator_of(node)
            if operator in API_OF_OPERATOR:
                return Step(API_OF_OPERATOR[operator], operands)
    return None


def _dotted(node: ast.expr) -> str:
    """This is many times as quick as `ast.unparse`."""
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
