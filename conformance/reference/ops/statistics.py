"""Reductions that skip NaN, count, or depend on the order of the elements."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, axis_of, constant, converted, integer, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, give_up, may_refuse, open_where, require, unspecified
from conformance.reference.dtypes import BOOL, FLOATS, HALVES, WIDE_INTS, DType, floating
from conformance.reference.ops.reduction import max, min, reals, reshaped, sum
from conformance.reference.ops.search import TopK, in_order
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

ORDERED = FLOATS | WIDE_INTS
FULL_WIDTH = ORDERED - HALVES

Fractions = float | Sequence[float] | Tensor

_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


@op(ORDERED)
def nansum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    if dtype is None and x.dtype is DType.int32:
        unspecified("the docstring keeps the dtype, and sum widens it")
    known = ~xp.isnan(x.array)
    terms = xp.where(known, x.array, xp.zeros_like(x.array))
    return sum(result(terms, x.dtype, (x, lambda g: xp.where(known, g, 0))), axis, dtype, keepdim)


@op(FLOATS)
def nanmean(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    total = nansum(converted(x, floating(x.dtype)), axis, keepdim=keepdim)
    count = sum(Tensor(~xp.isnan(x.array), DType.bool), axis, keepdim=keepdim).array
    return result(total.array / count, total.dtype, (total, lambda g: g / count))


@op((ORDERED | BOOL) - {DType.bfloat16})
def count_nonzero(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return sum(Tensor(x.array != 0, DType.bool), axis, keepdim=keepdim)


@op(FULL_WIDTH)
def amax(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, max(x, axis, keepdim=True).array, axis, keepdim)


@op(FULL_WIDTH)
def amin(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, min(x, axis, keepdim=True).array, axis, keepdim)


@op(ORDERED)
def median(x: Tensor, axis: int | None = None, keepdim: bool = False, mode: str = "avg") -> Tensor | TopK:
    if isinstance(axis, list | tuple):
        unspecified("list where one axis is documented")
    if mode == "avg" and x.dtype is not DType.float64:
        x = converted(x, DType.float32)
    return _middle(x, axis, keepdim, mode, skip_nan=False)


@op(ORDERED)
def nanmedian(
    x: Tensor, axis: Integers | None = None, keepdim: bool = False, mode: str = "avg"
) -> Tensor | TopK:
    if mode == "avg" and x.dtype not in FLOATS:
        unspecified("the docstring gives no dtype for the average of integers")
    return _middle(x, axis, keepdim, mode, skip_nan=True)


@op(FULL_WIDTH)
def quantile(
    x: Tensor,
    q: Fractions,
    axis: Integers | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=False)


@op(FULL_WIDTH)
def nanquantile(
    x: Tensor,
    q: Fractions,
    axis: Integers | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=True)


@op(FULL_WIDTH | {DType.float16})
def kthvalue(x: Tensor, k: int, axis: int | None = None, keepdim: bool = False) -> TopK:
    rows, shape = _rows(x, axis_of(-1 if axis is None else axis, x.ndim), keepdim)
    require(1 <= integer(k) <= rows.shape[1], "k out of range")
    ranked = in_order(rows, 1, descending=False, stable=False)
    return TopK(*(reshaped(move(lambda at: at[:, integer(k) - 1], it), shape) for it in ranked))


@op(FULL_WIDTH)
def mode(x: Tensor, axis: int = -1, keepdim: bool = False) -> TopK:
    """Any occurrence of any of the most frequent values will do."""
    rows, shape = _rows(x, axis_of(axis, x.ndim), keepdim)
    if xp.any(xp.isnan(reals(x))):
        unspecified("libraries differ on whether NaNs are equal")
    values, indices = in_order(rows, 1, descending=False, stable=True)
    starts = np.ones(rows.shape, bool)
    starts[:, 1:] = xp.to_host(values.array[:, 1:] != values.array[:, :-1])
    runs = np.cumsum(starts).reshape(rows.shape)
    counts = np.bincount(runs.reshape(-1))[runs]
    most, first = counts.max(1, keepdims=True), xp.from_host(counts.argmax(1, keepdims=True))
    candidates = counts == most
    several = candidates.sum(1, keepdims=True)
    contested = xp.from_host(candidates & (several > 1))
    value = _at(result(values.array, x.dtype, (values, lambda g: open_where(contested, g))), first)
    value.array = open_where(xp.from_host(several > most), value.array)
    index = result(open_where(xp.from_host(several > 1), _at(indices, first).array), DType.int64)
    return TopK(reshaped(value, shape), reshaped(index, shape))


def _shared_among_ties(x: Tensor, extreme: Array, axis: Integers | None, keepdim: bool) -> Tensor:
    if x.ndim > 4:  # the documented limit
        may_refuse()
    axes = reduced_axes(axis, x.ndim)
    tied = reals(x) == extreme
    count = xp.sum(xp.astype(tied, xp.int64), axis=axes, keepdims=True)
    kept = result(extreme, x.dtype, (x, lambda g: xp.where(tied, g / count, 0)))
    return reshaped(kept, _reduced_shape(x, axes, keepdim))


def _reduced_shape(x: Tensor, axes: Sequence[int], keepdim: bool) -> list[int]:
    return [1 if at in axes else length for at, length in enumerate(x.shape) if keepdim or at not in axes]


def _rows(x: Tensor, axis: Integers | None, keepdim: bool) -> tuple[Tensor, list[int]]:
    """A matrix with the elements of each result in a row, and the shape of those results."""
    if isinstance(axis, Tensor) or axis in ([], ()):
        unspecified("undocumented form of axis")
    if axis is not None and not x.ndim:
        may_refuse()
    axes = reduced_axes(axis, x.ndim)
    shape, length = _reduced_shape(x, axes, keepdim), prod(x.shape[at] for at in axes)
    if not length:
        give_up("NumPy gives NaN for no elements, and torch an error")
    return move(lambda at: np.moveaxis(at, axes, range(-len(axes), 0)).reshape(-1, length), x), shape


def _at(rows: Tensor, ranks: Array) -> Tensor:
    return move(lambda at: np.take_along_axis(at, xp.to_host(ranks), 1), rows)


def _span(rows: Tensor, skip_nan: bool) -> tuple[Array, Array]:
    """The first and last rank that count in each row. NaN ranks last, and has the say unless it is skipped."""
    known = xp.sum(xp.astype(~xp.isnan(reals(rows)), xp.int64), axis=1, keepdims=True)
    is_nan = known == 0 if skip_nan else known < rows.shape[1]
    return xp.where(is_nan, known, 0), xp.where(is_nan, known, known - 1)


def _between(ranked: Tensor, below: Array, above: Array, weight: Array) -> Tensor:
    low, high = _at(ranked, below), _at(ranked, above)
    a, b = (xp.astype(reals(it), xp.float64) for it in (low, high))
    blend = either(a * (1 - weight) + b * weight, a + (b - a) * weight)
    rules = [(low, lambda g: g * (1 - weight)), (high, lambda g: g * weight)]
    dtype = floating(ranked.dtype)
    overflows = (xp.abs(a) / 2 + xp.abs(b) / 2 > float(dtype.limits.max) / 2) & (below != above)
    return result(open_where(overflows, xp.where(below == above, a, blend)), dtype, *rules)


def _middle(x: Tensor, axis: Integers | None, keepdim: bool, mode: str, skip_nan: bool) -> Tensor | TopK:
    require(mode in ("avg", "min"), "unknown mode")
    rows, shape = _rows(x, axis, keepdim)
    values, indices = in_order(rows, 1, descending=False, stable=False)
    first, last = _span(rows, skip_nan)
    below = (first + last) // 2
    if mode == "avg":
        return reshaped(_between(values, below, (first + last + 1) // 2, 0.5), shape)
    value, index = _at(values, below), _at(indices, below).array
    if not isinstance(axis, int):
        return reshaped(value, shape)
    index = open_where(xp.isnan(value.array), index) if skip_nan else index
    return TopK(reshaped(value, shape), reshaped(result(index, DType.int64), shape))


def _quantiles(
    x: Tensor, q: Fractions, axis: Integers | None, keepdim: bool, how: str, skip_nan: bool
) -> Tensor:
    given = np.asarray(q.tolist() if isinstance(q, Tensor) else q)
    require(given.ndim <= 1 and given.dtype.kind in "iuf", "q that is no number or vector")
    require(((given >= 0) & (given <= 1)).all(), "q out of range")
    require(how in _INTERPOLATIONS, "unknown interpolation")
    if not given.size or isinstance(axis, tuple):
        may_refuse()
    rows, shape = _rows(x, axis, keepdim)
    ranked = in_order(rows, 1, descending=False, stable=False).values
    first, last = _span(rows, skip_nan)
    fractions = constant(given.reshape(1, -1).tolist(), floating(x.dtype)).array
    rank = xp.minimum(first + fractions * (last - first), xp.astype(last, xp.float64))
    below, above, nearest = (
        xp.minimum(xp.astype(it, xp.int64), last)
        for it in (xp.floor(rank), xp.ceil(rank), either(xp.round(rank), xp.floor(rank + 0.5)))
    )
    if how in ("linear", "midpoint"):
        out = _between(ranked, below, above, rank - below if how == "linear" else 0.5)
        # NumPy and torch blend an element with itself too, which for an infinity gives NaN.
        out.array = open_where(xp.isinf(out.array) & (below == above), out.array)
    else:
        out = _at(ranked, {"lower": below, "higher": above, "nearest": nearest}[how])
    return move(lambda at: at.T.reshape([*given.shape, *shape]), out)
