from typing import Any

from conformance.generate.case import Input
from conformance.generate.domains.shape import cargo
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import DType


def resized(shape: Shape, axis: Any, length: int) -> Shape:
    """`shape` as it is if it has no such axis."""
    return tuple(length if axis in (at, at - len(shape)) else own for at, own in enumerate(shape))


def length_of(shape: Shape, axis: Any) -> int:
    """1 if there is no such axis."""
    return next((own for at, own in enumerate(shape) if axis in (at, at - len(shape))), 1)


def maybe_tensor(d: Draw, axis: Any) -> Any:
    if not isinstance(axis, int):
        return axis
    return d.pick("form of axis", axis, d.integers(axis), d.integers(axis, DType.int32))


def company(d: Draw, x: Input, shape: Shape) -> Any:
    """A list of x and tensors of `shape`, or one with a tensor that does not belong."""
    y, *more = (d.plain(f"part {at}", shape, x.dtype) for at in range(10))
    misfits = [
        d.plain("y", misfit, x.dtype)
        for misfit in (tuple(n + 1 for n in shape), shape[1:], (*shape, 1), (0,))
    ]
    misfits += [d.plain("y", shape, dtype) for dtype in (DType.float64, DType.int32)]
    invalid = [[], *([x, misfit] for misfit in misfits)]
    return d.pick("list", [x, y], (y, x), [x], [x, y, *more], pivots=[[y, x, more[0]]], invalid=invalid)


@domain("concat")
def parts_along_an_axis(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    axis = d.axis(x.ndim, 0)
    length = d.pick("length", d.vary(3, 1, 5), 0, 1, length_of(x.shape, axis))
    return {"x": company(d, x, resized(x.shape, axis, length)), "axis": maybe_tensor(d, axis)}


@domain("stack")
def equal_parts(d: Draw) -> Arguments:
    x = cargo(d)
    return {"x": company(d, x, x.shape), "axis": d.axis(x.ndim + 1, 0)}


def _to_cut(d: Draw) -> tuple[Input, Any, int]:
    """A tensor, an axis and its length, which is a multiple of 2."""
    dtype, shape = d.dtype(), d.shape(min_rank=1)
    axis = d.axis(len(shape), -1)
    length = 2 * length_of(shape, axis)
    return cargo(d, "x", resized(shape, axis, length), dtype), axis, length


def _counts(length: int) -> list[int]:
    return [1, length] if length < LONG else [1]


@domain("chunk")
def chunk_count(d: Draw) -> Arguments:
    x, axis, length = _to_cut(d)
    count = d.pick("count", 2, *_counts(length), 0, invalid=[-1, length - 1, length + 1, 1.5])
    return {"x": x, "chunks": count, "axis": maybe_tensor(d, axis)}


@domain("split")
def sections(d: Draw) -> Arguments:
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
    cut = d.pick("sections", 2, *_counts(length), 0, *lists, pivots=[[1, length - 1]], invalid=invalid)
    return {"x": x, "num_or_sections": cut, "axis": maybe_tensor(d, axis)}


def _to_take_apart(d: Draw, name: str) -> tuple[Input, Any]:
    dtype, shape = d.dtype(), d.shape(min_rank=1)
    axis = d.axis(len(shape), 0)
    short = resized(shape, axis, min(length_of(shape, axis), 9))  # each row is a result of its own
    return cargo(d, name, short, dtype), axis


@domain("unbind")
def rows(d: Draw) -> Arguments:
    x, axis = _to_take_apart(d, "input")
    return {"input": x, "axis": axis}


@domain("unstack")
def counted_rows(d: Draw) -> Arguments:
    x, axis = _to_take_apart(d, "x")
    length = length_of(x.shape, axis)
    return {"x": x, "axis": axis, "num": d.pick("num", None, length, invalid=[length - 1, length + 1, 0, -1])}
