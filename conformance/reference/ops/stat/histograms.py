"""Ops that count elements in bins."""

from collections.abc import Sequence
from math import prod
from typing import Any

from conformance.reference.arguments import Integer, constant, integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import optional_gradient
from conformance.reference.contract import (
    FORMULA,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import FLOATS, FULL_FLOATS, FULL_REALS, INTS, WIDE_INTS, DType, floating
from conformance.reference.helpers.elements import numbers, reals
from conformance.reference.ops.creation.filled import linspace
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(WIDE_INTS)
def bincount(x: Tensor, weights: Tensor | None = None, minlength: Integer = 0) -> Tensor:
    require(x.dtype in INTS, "operand that is not of integers")
    require(x.ndim == 1, "operand that is not a vector")
    require(xp.all(x.array >= 0), "negative element")
    require(integer(minlength) >= 0, "negative length")
    require(weights is None or weights.shape == x.shape, "weights of another shape")
    size = max(integer(minlength), int(xp.max(x.array)) + 1 if x.size else 0)
    require_room(size)
    if weights is None:
        return result(xp.scatter_add(size, x.array, xp.ones_like(x.array)), DType.int64)
    if weights.dtype not in FULL_FLOATS:
        unspecified("the docstring gives no dtype for such weights")
    weights = optional_gradient(weights, "weights of a count, which torch does not differentiate either")
    return result(
        xp.scatter_add(size, x.array, numbers(weights)), weights.dtype, (weights, lambda g: g[x.array])
    )


@op(FULL_REALS)
def histogram(
    input: Tensor,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    weight: Tensor | None = None,
    density: bool = False,
) -> Tensor:
    require(integer(bins) > 0, "no bins")
    require(min <= max, "range that ends before it starts")
    require(weight is None or weight.shape == input.shape, "weights of another shape")
    counting = weight is None and not density
    if not counting and {input.dtype, (input if weight is None else weight).dtype} != {DType.float32}:
        unspecified("the docstring gives no dtype for weights or a density")
    values = xp.astype(xp.reshape(reals(input), (-1,)), xp.float64)
    low, high = (min, max)
    if min == max == 0:
        low, high = (float(xp.min(values)), float(xp.max(values))) if input.size else (0, 1)
    if not _divisible(low, high, bins, floating(input.dtype)):
        unspecified("range that the dtype cannot divide into bins")
    if input.dtype in WIDE_INTS and (high - low) * bins >= input.dtype.limits.max:
        unspecified("range that overflows the dtype")
    inside = (values >= low) & (values <= high)
    offsets, span = values[inside] - low, high - low
    places = xp.floor(either(offsets * bins / span, offsets / span * bins, reason=FORMULA))
    places = xp.astype(xp.where(places < bins, places, bins - 1), xp.int64)  # the last bin is closed
    amounts = xp.ones_like(places) if weight is None else xp.reshape(numbers(weight), (-1,))[inside]
    totals = xp.scatter_add(bins, places, amounts)
    if density:
        mass = xp.sum(totals)
        totals = unspecified_where(mass == 0, totals / mass / span * bins, "density of an empty histogram")
    return result(totals, DType.int64 if counting else DType.float32)


@op(FULL_REALS)
def histogram_bin_edges(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """A range of one point is widened by a half to each side, as in NumPy."""
    if not integer(bins):
        unspecified("no bins")
    require(bins > 0, "no bins")
    require(min <= max, "range that ends before it starts")
    low, high = _extent(reals(input)) if min == max == 0 else (min, max)
    margin = 0.5 if low == high else 0.0
    return linspace(low - margin, high + margin, bins + 1)


@op(FULL_FLOATS)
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


def _divisible(low: float, high: float, bins: int, dtype: DType) -> bool:
    """Whether the edges of the bins are distinct numbers, and placing a value among them cannot overflow."""
    size, limits = max(abs(low), abs(high)), dtype.limits
    return (high - low) / bins > size * float(limits.eps) and 2 * size * bins < float(limits.max)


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
    bounds = [ranges[2 * dim : 2 * dim + 2] if ranges else _extent(points[:, dim]) for dim in range(count)]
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
