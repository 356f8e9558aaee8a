"""Choices that the domains of several families share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.generate import values
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import FLOATS, DType

_LOST_IN_TRANSIT = ["extremes", "past float precision", "negative zero", "nan", "both infinities"]


def two_operands(d: Draw) -> Arguments:
    return d.operands()


def diagonal_offset(d: Draw, shape: Shape) -> Any:
    """Draws an offset on either side of the main diagonal, and at and past each corner."""
    corners = [side + more for side in (min(length, 5) for length in shape[-2:]) for more in (0, 1)]
    others = sorted({sign * corner for corner in corners if corner > 1 for sign in (1, -1)})
    return d.pick("offset", d.vary(0, -3, 3), *others, pair_with=[1, -1], invalid=[0.5])


def two_axes(d: Draw, ndim: int, ordinary: tuple[int, int]) -> tuple[int, int]:
    others = [axes for axes in [(0, 1), (-2, -1), (0, -1), (1 - ndim, 0)] if axes != ordinary]
    invalid = [(0, 0), (0, -ndim), (0, ndim), (-ndim - 1, 1)]
    return d.pick("axes", ordinary, *others, pair_with=[(-1, 0)], invalid=invalid)


def resized(shape: Shape, axis: Any, length: int) -> Shape:
    """Gives the axis another length. A shape with no such axis stays as it is."""
    return tuple(length if axis in (dim, dim - len(shape)) else own for dim, own in enumerate(shape))


def length_of(shape: Shape, axis: Any) -> int:
    """Returns the length of the axis, or 1 if there is no such axis."""
    return next((own for dim, own in enumerate(shape) if axis in (dim, dim - len(shape))), 1)


def along_axes(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axes(x.ndim), "keepdim": d.pick("keepdim", False, True)}


def accumulator_dtype(d: Draw) -> Arguments:
    return {"dtype": d.pick("result dtype", None, "float32", "float64", "int32", "int64")}


def along_axes_with_dtype(d: Draw) -> Arguments:
    return along_axes(d) | accumulator_dtype(d)


def index_dtype(d: Draw, ordinary: str = "int64", other: str = "int32") -> Arguments:
    return {"dtype": d.pick("index dtype", ordinary, other, invalid=["float32"])}


def tensor_to_move(
    d: Draw, name: str = "x", shape: Sequence[int] | None = None, dtype: DType | None = None
) -> Input:
    """A tensor that is only moved, so the values that matter are those that a detour would change."""
    dtype = dtype or d.dtype()
    tensor = d.plain(name, d.shape() if shape is None else shape, dtype)
    kinds = [kind for kind in _LOST_IN_TRANSIT if kind in values.boundaries(dtype)]
    return Input(values.at_boundary(d.pick(f"values of {name}", "ordinary", *kinds), tensor.values, dtype))


def tensor_with_few_pairings(d: Draw, name: str = "x", min_rank: int = 0) -> Input:
    """A tensor with few paired options, for an op that has some of its own."""
    return d.tensor(
        name, dtype=d.dtype(pair_with=()), shape=d.shape(min_rank=min_rank, pair_with=[(2, LONG)])
    )


def tensor_with_nans(d: Draw) -> Input:
    """Draws a tensor that may have NaN in every third place, or everywhere."""
    x = d.tensor(dtype=d.dtype(pair_with=()), shape=d.shape(pair_with=()))
    if x.dtype not in FLOATS:
        return x
    every = d.pick("gaps", 0, 1, pair_with=[3])
    values = x.values.copy()
    if every:
        values.flat[d.rng("gaps").permutation(values.size)[::every]] = np.nan
    return Input(values)


def reduction_arguments(d: Draw, x: Input, axis: Any) -> Arguments:
    return {"x": x, "axis": axis, "keepdim": d.pick("keepdim", False, True)}


def along_axes_with_nans(d: Draw) -> Arguments:
    x = tensor_with_nans(d)
    arguments = reduction_arguments(d, x, d.axes(x.ndim))
    if d.op.name == "paddle.nansum":
        arguments["dtype"] = d.pick("result dtype", None, "float32", "float64", "int64")
    return arguments


def any_values(d: Draw) -> Arguments:
    return {"x": d.tensor()}
