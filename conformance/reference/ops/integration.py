"""Sums over intervals and over bins."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of, broadcast_shape, constant, integer
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import ALL, FLOATS, HALVES, WIDE_INTS, DType
from conformance.reference.ops.arithmetic import add, multiply, subtract
from conformance.reference.ops.reduction import cumsum, reals, reshaped, sum
from conformance.reference.ops.tables import linspace
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_FULL = FLOATS - HALVES


@op(FLOATS - {DType.bfloat16})
def trapezoid(y: Tensor, x: Tensor | None = None, dx: float | Tensor | None = None, axis: int = -1) -> Tensor:
    return multiply(sum(_doubled_areas(y, x, dx, axis), axis), constant(0.5, y.dtype))


@op(FLOATS - {DType.bfloat16})
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, dx: float | Tensor | None = None, axis: int = -1
) -> Tensor:
    return multiply(cumsum(_doubled_areas(y, x, dx, axis), axis), constant(0.5, y.dtype))


@op(ALL)
def reduce_as(x: Tensor, target: Tensor) -> Tensor:
    if target.dtype is not x.dtype:
        may_refuse("operands of different dtypes")
    require(list(broadcast_shape(x.shape, target.shape)) == x.shape, "target larger than the input")
    padded = [1] * (x.ndim - target.ndim) + target.shape
    axes = [axis for axis, length in enumerate(padded, 1) if length == 1]
    dtype = DType.int64 if x.dtype in (DType.bool, DType.int32) else x.dtype
    return reshaped(sum(reshaped(x, [1, *x.shape]), [0, *axes], dtype), target.shape)


@op(_FULL | WIDE_INTS)
def histogram_bin_edges(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """A range of one point is widened by a half to each side, as in NumPy."""
    if not integer(bins):
        unspecified("no bins")
    require(bins > 0, "no bins")
    require(min <= max, "range that ends before it starts")
    low, high = _extent(reals(input)) if min == max == 0 else (min, max)
    margin = 0.5 if low == high else 0.0
    return linspace(low - margin, high + margin, bins + 1)


@op(_FULL)
def histogramdd(
    x: Tensor,
    bins: Any = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
) -> tuple[Tensor, list[Tensor]]:
    require(x.ndim >= 2, "operand that is not a matrix")
    require(weights is None or weights.shape == x.shape[:-1], "weights of another shape")
    if not x.size or x.dtype not in FLOATS or not xp.all(xp.isfinite(x.array)):
        raise_unspecified("points that are missing or not finite")
    if weights is not None and weights.dtype is not x.dtype:
        raise_unspecified("operands of different dtypes")
    points = xp.reshape(x.array, (-1, x.shape[-1]))
    edges = _all_edges(points, x.dtype, bins, ranges)
    shape = tuple(along.shape[0] - 1 for along in edges)
    require_room(*shape)
    places, inside = xp.zeros(points.shape[0], dtype=xp.int64), xp.ones(points.shape[0], dtype=xp.bool)
    for axis, along in enumerate(edges):
        values = points[:, axis]
        inside = inside & (values >= along[0]) & (values <= along[-1])
        places = places * shape[axis] + xp.sum(xp.astype(values[:, None] >= along[1:-1], xp.int64), axis=1)
    amounts = xp.ones_like(points[:, 0]) if weights is None else xp.reshape(weights.array, (-1,))
    totals = xp.reshape(xp.scatter_add(prod(shape), places[inside], amounts[inside]), shape)
    if density:
        mass = xp.sum(totals)
        for axis, along in enumerate(edges):
            totals = totals / xp.reshape(along[1:] - along[:-1], (-1,) + (1,) * (len(shape) - axis - 1))
        totals = unspecified_where(mass == 0, totals / mass, "density of no points or no weight")
    return result(totals, x.dtype), [result(along, x.dtype) for along in edges]


def _doubled_areas(y: Tensor, x: Tensor | None, dx: float | Tensor | None, axis: int) -> Tensor:
    require(y.ndim, "0-dim tensor")
    along = axis_of(axis, y.ndim)
    if not y.shape[along] or y.dtype not in FLOATS:
        raise_unspecified("no floats to integrate")
    if x is None:
        widths = dx if isinstance(dx, Tensor) else constant(1.0 if dx is None else dx, y.dtype)
        if widths.ndim or widths.dtype is not y.dtype:
            raise_unspecified("spacing that is not one number of the same dtype")
    elif dx is not None or x.dtype is not y.dtype or x.shape not in (y.shape, [y.shape[along]]):
        raise_unspecified("sample points that do not match the values")
    else:
        points = x if x.ndim > 1 else reshaped(x, x.shape + [1] * (y.ndim - along - 1))
        widths = subtract(*_ends(points, along - y.ndim))
    return multiply(add(*_ends(y, along)), widths)


def _ends(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Of each interval along the axis: the upper and the lower."""
    return move(lambda at: np.delete(at, 0, axis), x), move(lambda at: np.delete(at, -1, axis), x)


def _extent(values: Array) -> tuple[float, float]:
    if not prod(values.shape) or not xp.all(xp.isfinite(values)):
        raise_unspecified("values that have no finite range")
    return float(xp.min(values)), float(xp.max(values))


def _all_edges(points: Array, dtype: DType, bins: Any, ranges: Sequence[float] | None) -> list[Array]:
    count = points.shape[1]
    given = list(bins) if isinstance(bins, list | tuple) else [bins] * count
    explicit = [isinstance(item, Tensor) for item in given]
    if any(explicit) and (len(given) != count or not all(explicit)):
        raise_unspecified("edges for some coordinates only")
    if isinstance(bins, tuple) and not any(explicit):
        may_refuse("tuple where a list is documented")
    require(len(given) == count, "not one count of bins for each coordinate")
    require(ranges is None or len(ranges) == 2 * count, "not one range for each coordinate")
    bounds = [ranges[2 * at : 2 * at + 2] if ranges else _extent(points[:, at]) for at in range(count)]
    return [_edges(item, dtype, *both) for item, both in zip(given, bounds, strict=True)]


def _edges(bins: int | Tensor, dtype: DType, low: float, high: float) -> Array:
    if isinstance(bins, Tensor):
        if bins.ndim != 1 or bins.size < 2 or bins.dtype is not dtype:
            raise_unspecified("edges that are no vector of the points' dtype")
        if not xp.all(bins.array[1:] > bins.array[:-1]):
            raise_unspecified("edges that do not increase")
        return bins.array
    size, limits = max(abs(low), abs(high)), dtype.limits
    if (
        integer(bins) < 1
        or (high - low) / bins <= 64 * size * float(limits.eps)
        or 2 * size > float(limits.max)
    ):
        raise_unspecified("range that the dtype cannot divide into bins")
    first, last = (constant(end, dtype).array[None] for end in (low, high))
    return xp.concat([first, linspace(low, high, bins + 1, dtype).array[1:-1], last])
