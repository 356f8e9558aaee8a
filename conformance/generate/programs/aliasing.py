"""Tells whether the writes of a program have one meaning on every release and in its mode.

Paddle refuses a backward pass if a tensor that it kept has been written to, and releases differ in which ops keep
what, and in which give views. So a program writes only to a fresh copy that no op can have kept. After the write
it reads no other name for those elements, unless the documentation says that the two share them.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from conformance.generate.programs.steps import GETITEM, SETITEM, Step, names_read, step_of

# Their docstrings say that, in dynamic mode, the result shares its elements with the input.
SHARING_OPS = ("paddle.reshape", "paddle.flatten", "paddle.squeeze", "paddle.unsqueeze")
VIEW_OPS = (*SHARING_OPS, GETITEM, "paddle.transpose", "paddle.diagonal", "paddle.split")
# The gradients of these need neither their operands nor their results.
LINEAR_OPS = ("paddle.add", "paddle.subtract", "paddle.scale", "paddle.clone")
_OVERWRITING_OPS = (SETITEM, "paddle.Tensor.zero_", "paddle.Tensor.fill_")


def has_specified_writes(tree: ast.Module, is_dynamic: bool, has_gradients: bool) -> bool:
    """Views share memory only in dynamic mode, so in any other no tensor that has one may be written to."""
    memory = Memory(is_dynamic, has_gradients)
    return all(map(memory.allows, _in_order_of_running(tree.body)))


def writes_through_view(steps: Sequence[Step]) -> bool:
    views = {name for step in steps if step.op in VIEW_OPS for name in step.results}
    return any(step.writes_in_place and step.reads[0] in views for step in steps)


@dataclass
class Memory:
    """Follows which variables may be written to and read, one statement after the other."""

    is_dynamic: bool
    has_gradients: bool
    bases: dict[str, str] = field(default_factory=dict)  # for each fresh copy and each view of one
    sharing: set[str] = field(default_factory=set)  # those that are documented to share with their base
    kept: set[str] = field(default_factory=set)  # the bases that a backward pass or a list may hold
    stale: set[str] = field(default_factory=set)  # those that may or may not have seen a write

    def allows(self, statement: ast.stmt) -> bool:
        step = step_of(statement)
        reads = step.reads if step else names_read(statement)
        if not self.stale.isdisjoint(reads):
            return False
        if step and step.writes_in_place and not self._write(reads[0]):
            return False
        if step and step.op in VIEW_OPS:
            self._add_views(step)
        elif step and _keeps_nothing(step):
            for name in step.results:
                self.bases.setdefault(name, name)
                self.sharing.add(name)
        else:
            assigned = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
            self.kept.update(self.bases.get(name, name) for name in assigned)
        return True

    def is_writable(self, name: str) -> bool:
        if name not in self.bases or name in self.stale or self.bases[name] in self.kept:
            return False
        return self.is_dynamic or not self._aliases(name)

    def _write(self, name: str) -> bool:
        if not self.is_writable(name):
            return False
        for alias in self._aliases(name):
            # Nothing says where the gradient of a view goes once another tensor has written to it.
            sees_write = {name, alias} <= self.sharing and (
                alias == self.bases[name] or not self.has_gradients
            )
            if not sees_write:
                self.stale.add(alias)
        return True

    def _aliases(self, name: str) -> list[str]:
        return [other for other, base in self.bases.items() if base == self.bases[name] and other != name]

    def _add_views(self, step: Step) -> None:
        viewed = step.reads[0]
        for name in step.results:
            if name == viewed or viewed not in self.bases:
                self.kept.add(self.bases.get(name, name))
                continue
            self.bases[name] = self.bases[viewed]
            if step.op in SHARING_OPS and viewed == self.bases[viewed]:
                self.sharing.add(name)


def _keeps_nothing(step: Step) -> bool:
    if any(keyword.arg == "act" for keyword in step.keywords):
        return False
    return step.is_filler or step.op in LINEAR_OPS or step.op in _OVERWRITING_OPS


def _in_order_of_running(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yields the simple statements: those of both branches, and those of a loop twice."""
    for statement in block:
        match statement:
            case ast.If(body=body, orelse=orelse):
                yield from _in_order_of_running([*body, *orelse])
            case ast.For(body=body) | ast.While(body=body):
                yield from _in_order_of_running([*body, *body])
            case ast.FunctionDef(body=body):
                yield from _in_order_of_running(body)
            case _:
                yield statement
