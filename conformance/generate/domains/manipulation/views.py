"""The inputs of the ops in `reference/ops/manipulation/views.py`."""

from typing import Any

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import operand
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType


@domain("cast", "Tensor.astype")
def to_each_dtype(d: Draw) -> Arguments:
    x = d.tensor()
    pair_with = ["int32", "bool"]
    others = [str(dtype) for dtype in DType if dtype not in ("float64", *pair_with)]
    return {
        "x": x,
        "dtype": d.pick("result dtype", "float64", *others, pair_with=pair_with, invalid=["no_such_dtype"]),
    }


@domain("tolist")
def tolist(d: Draw) -> Arguments:
    dtype = d.dtype()
    return {"x": d.tensor("x", d.pick("shape", (2, 3), (), (1,), (5,), (2, 1, 3), (0,), (2, 0)), dtype)}


@domain("view")
def view(d: Draw) -> Arguments:
    x = _viewed_tensor(d)
    dtypes = [str(dtype) for dtype in DType if dtype is not DType.int32]
    target = _shape_like(d, x, [-1], [-1, *x.shape[-1:]], *dtypes, pair_with=("int32",))
    return {
        "x": x,
        "shape_or_dtype": d.pick("form", target, invalid=[[-1, -1], [-2, 3], [-1, 4], "no_such_dtype"]),
    }


@domain("view_as")
def view_as(d: Draw) -> Arguments:
    x = _viewed_tensor(d)
    shape = _shape_like(d, x)
    return {
        "x": x,
        "other": d.plain("other", shape, d.pick("dtype of other", x.dtype, pair_with=[DType.int32])),
    }


@domain("as_strided")
def as_strided(d: Draw) -> Arguments:
    d.contiguous_only = True
    x = _viewed_tensor(d)
    size = x.values.size
    half = size // 2
    views: list[Any] = [
        ([size], [1]),
        ([half], [2]),
        ((3, size), (0, 1)),
        ([], []),
        ([0, 2], [2, 1]),
        ([1, 1], [9, 9]),
    ]
    invalid = [([size + 1], [1]), ([2], [size]), ([2, 2], [1]), ([2], [1, 1]), ([-1], [1]), ([2], [-1])]
    overlapping = ([max(size - 1, 0), 2], [1, 1])
    shape, stride = d.pick("view", ([half, 2], [1, half]), *views, pair_with=[overlapping], invalid=invalid)
    return {"x": x, "shape": shape, "stride": stride, "offset": d.pick("offset", 0, invalid=[1, 4, -4])}


@domain("unfold")
def unfold(d: Draw) -> Arguments:
    x = _viewed_tensor(d)
    axis = d.axis(x.ndim)
    length = x.shape[axis] if axis in range(-x.ndim, x.ndim) else 1
    return {
        "x": x,
        "axis": axis,
        "size": d.pick("size", min(length, 2), 0, min(length, 1), length, invalid=[length + 1, -1]),
        "step": d.pick("step", 1, 2, 3, length + 1, invalid=[0, -1]),
    }


def _viewed_tensor(d: Draw) -> Input:
    return operand(d, "x", d.shape(pair_with=[(2, 3, 4)]), d.dtype())


def _shape_like(d: Draw, x: Input, *others: Any, pair_with: tuple[Any, ...] = ()) -> Any:
    d.contiguous_only = True
    size = x.values.size
    shapes: list[Shape] = [
        x.shape,
        (1, size, 1),
        x.shape[:-2] + x.shape[-2:][::-1],
        () if size == 1 else (1, *x.shape),
    ]
    invalid = [(size + 1,), (max(size - 1, 0),), (2, size), (), (0,)]
    return d.pick("target", (size,), *shapes, *others, pair_with=[x.shape[::-1], *pair_with], invalid=invalid)
