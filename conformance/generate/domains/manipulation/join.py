"""The inputs of the ops in `reference/ops/manipulation/join.py`."""

from typing import Any

from conformance.generate.domains._shared import length_of, resized, tensor_to_move
from conformance.generate.domains.manipulation._shared import (
    list_with,
    maybe_tensor,
    tensor_to_move_with_few_pairings,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

_AXES = {"h": 1, "v": 0, "d": 2, "c": 1}  # by the first letter of the op


@domain("concat")
def concat(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    axis = d.axis(x.ndim, 0)
    length = d.pick("length", d.length(3, 1, 5), 0, 1, length_of(x.shape, axis))
    return {"x": list_with(d, x, resized(x.shape, axis, length)), "axis": maybe_tensor(d, axis)}


@domain("stack")
def stack(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    return {"x": list_with(d, x, x.shape), "axis": d.axis(x.ndim + 1, 0)}


@domain("hstack", "vstack", "dstack", "column_stack")
def stackable(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(pair_with=[(5,), (2, 3, 4)]))
    length = d.pick("length", d.length(3, 1, 5), 0, 1)
    return {"x": list_with(d, x, resized(x.shape, _own_axis(d), length))}


@domain("split")
def split(d: Draw) -> Arguments:
    x, axis, length = _to_cut(d)
    lists = [[length], [-1], (-1, 1), [1, -1, 1], [0, length], [length, 0], [d.integers(1, DType.int32), -1]]
    invalid = [
        -1,
        length - 1,
        length + 1,
        [],
        [1, length],
        [1, 1],
        [-1, -1],
        [length + 1, -1],
        [length + 2, -2],
    ]
    cut = d.pick("sections", 2, *_counts(length), 0, *lists, pair_with=[[1, length - 1]], invalid=invalid)
    return {"x": x, "num_or_sections": cut, "axis": maybe_tensor(d, axis)}


@domain("chunk")
def chunk(d: Draw) -> Arguments:
    x, axis, length = _to_cut(d)
    count = d.pick("count", 2, *_counts(length), 0, invalid=[-1, length - 1, length + 1, 1.5])
    return {"x": x, "chunks": count, "axis": maybe_tensor(d, axis)}


@domain("tensor_split")
def tensor_split(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d, min_rank=1)
    axis = d.axis(x.ndim)
    return {"x": x, "num_or_indices": _cuts(d, length_of(x.shape, axis)), "axis": maybe_tensor(d, axis)}


@domain("hsplit", "vsplit", "dsplit")
def split_along_own_axis(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape = d.shape(min_rank={1: 1, 0: 2, 2: 3}[_own_axis(d)], pair_with=[(2, 3, 2, 2), (2, 0, 3)])
    return {
        "x": tensor_to_move(d, "x", shape, dtype),
        "num_or_indices": _cuts(d, length_of(shape, min(_own_axis(d), len(shape) - 1))),
    }


@domain("unbind")
def unbind(d: Draw) -> Arguments:
    x, axis = _to_take_apart(d, "input")
    return {"input": x, "axis": axis}


@domain("unstack")
def unstack(d: Draw) -> Arguments:
    x, axis = _to_take_apart(d, "x")
    length = length_of(x.shape, axis)
    return {"x": x, "axis": axis, "num": d.pick("num", None, length, invalid=[length - 1, length + 1, 0, -1])}


def _own_axis(d: Draw) -> int:
    return _AXES[d.op.name.removeprefix("paddle.")[0]]


def _to_cut(d: Draw) -> tuple[Input, Any, int]:
    """A tensor, an axis and its length, which is a multiple of 2."""
    dtype, shape = d.dtype(), d.shape(min_rank=1)
    axis = d.axis(len(shape), -1)
    length = 2 * length_of(shape, axis)
    return tensor_to_move(d, "x", resized(shape, axis, length), dtype), axis, length


def _counts(length: int) -> list[int]:
    return [1, length] if length < LONG else [1]


def _cuts(d: Draw, length: int) -> Any:
    counts = [1, min(length, 6) + 1]
    positions = [[], (1, 2), [0, length], [1, 1], [length + 2], [-1], [2, 1], [-length - 2]]
    return d.pick("cuts", d.vary(2, 1, 5), *counts, *positions, pair_with=[[1], 3], invalid=[0, -1, 1.5])


def _to_take_apart(d: Draw, name: str) -> tuple[Input, Any]:
    dtype, shape = d.dtype(), d.shape(min_rank=1)
    axis = d.axis(len(shape), 0)
    short = resized(shape, axis, min(length_of(shape, axis), 9))  # each row is a result of its own
    return tensor_to_move(d, name, short, dtype), axis
