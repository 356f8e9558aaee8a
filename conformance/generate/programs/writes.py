"""Views, calls in place and assignments to an index, followed by reads and by backward through the base."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from conformance.generate.programs.aliasing import LINEAR_OPS, SHARING_OPS, VIEW_OPS, Memory
from conformance.generate.programs.builder import Builder
from conformance.generate.programs.chains import SHAPES, Recipe, float_ops
from conformance.generate.programs.program import Program
from conformance.generate.programs.steps import SETITEM
from conformance.generate.programs.trial import Unsound
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OPS

_SHAPE = (4, 3)
# Each writes to {v}, which has that shape. {x} is an input of that shape, and {row} is one of a row's.
_WRITES = [
    *("{v}[0] = 2.0", "{v}[1] = {row}", "{v}[1:3] = {row}", "{v}[::2, 1:] = 0.5", "{v}[[0, 2]] = {row}"),
    *("{v}[{x} > 0] = 0.5", "{v}[...] = {x}", "{v}[1] += {row}", "{v}[:2] *= 3.0"),
    *(
        "{v}[0] = {row}\n{v}[1:, 1] = {row}",
        "{v}.add_({x})",
        "{v} = {v}.add_({x})",
        "{v} = {v}.subtract_({row})",
    ),
    *("{v} = {v}.scale_(3.0, 1.0)\n{v}[2] = {row}", "{v}.tanh_()", "{v} = {v}.tanh_()"),
    *("{v} = {v}.clip_(-1.0, 1.0)", "{v}.zero_()"),
]
_VIEWED_WRITES = ["{v}.scale_(3.0)", "{v}[0] = 0.5"]


def fixed_recipes() -> Iterator[tuple[str, Recipe]]:
    """Yields each write with a step after it. An assignment to an index is also returned at once."""
    for write in _WRITES:
        yield write, partial(_write_and_read, write, "paddle.sin")
        if write.startswith("{v}["):
            yield f"{write}, returned", partial(_write_and_read, write, None)


def recipes_with_views() -> Iterator[tuple[str, Recipe]]:
    for view in VIEW_OPS:
        for write in _VIEWED_WRITES:
            yield f"{view}, {write}, view", partial(_through_view, view, write, "view", True)
            if view in SHARING_OPS:
                yield f"{view}, {write}, base", partial(_through_view, view, write, "base", True)
                yield f"{view}, {write}, both", partial(_through_view, view, write, "both", False)


def random_writes(builder: Builder, has_views: bool) -> Program:
    has_gradients = builder.happens(0.75)
    memory = Memory(has_views, has_gradients)
    names = [builder.assign(f"{builder.input(builder.among(SHAPES))} * 2")]
    wanted, followed = int(builder.chance.integers(3, 9)), 0
    for _ in range(4 * wanted):
        for line in builder.lines[followed:]:
            memory.allows(ast.parse(line).body[0])
        followed = len(builder.lines)
        live = [name for name in names if name not in memory.stale]
        writable = [name for name in live if memory.is_writable(name)]
        if followed >= wanted:
            break
        with suppress(Unsound):
            if not writable or builder.happens(0.15):
                names += builder.apply(builder.among(LINEAR_OPS), builder.among(live))
            elif has_views and builder.happens(0.3):
                names += builder.apply(builder.among(VIEW_OPS), builder.among(writable))
            elif builder.happens(0.15):
                names += builder.apply(builder.among(float_ops(common_only=True)), builder.among(live), live)
            else:
                builder.write(_random_write(builder, builder.among(writable), is_eager=has_views))
    return builder.program(live[-3:], has_gradients)


def _random_write(builder: Builder, target: str, is_eager: bool) -> str:
    """Draws a statement, which may be invalid."""
    if builder.happens(0.5):
        return builder.expression(SETITEM, target, given={"any shape": True})
    op = builder.among(LINEAR_OPS[:3] if builder.happens(0.5) else _in_place_ops())
    call = builder.expression(op, target, in_place=True)
    # A conversion that loses a call whose result is dropped would hide all else, and the fixed programs try that.
    return call if is_eager and builder.happens(0.5) else f"{target} = {call}"


def _write_and_read(write: str, reader: str | None, builder: Builder) -> Program:
    target = builder.assign(f"{builder.input(_SHAPE)} * 2")
    builder.write(write.format(v=target, x=builder.input(_SHAPE), row=builder.input(_SHAPE[1:])))
    return builder.program([builder.assign(f"{reader}({target})") if reader else target])


def _through_view(op: str, write: str, read: str, has_gradients: bool, builder: Builder) -> Program:
    """Writes to the view and reads `view` or `base`, or writes to the base and reads `both`."""
    base = builder.assign(f"{builder.input((4, 1, 4) if op == 'paddle.squeeze' else (4, 4))} * 2")
    [view, *_] = builder.apply(op, base)
    builder.write(write.format(v=base if read == "both" else view))
    outputs = {"view": [view], "base": [base], "both": [base, view]}[read]
    return builder.program([builder.assign(f"{name} * 2") for name in outputs], has_gradients)


@cache
def _in_place_ops() -> list[str]:
    common = [name for name in float_ops(common_only=True) if "logic" not in OPS[name].source_module]
    return [name for name in common if any(map(is_in_place, OPS[name].apis))]
