"""Reductions that skip NaN, count, or depend on the order of the elements."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.reference import ties
from conformance.reference.arguments import Integers, axis_of, constant, converted, integer, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.call_forms import (
    Args,
    Kwargs,
    another_op_by_alias,
    fitting_out,
)
from conformance.reference.contract import (
    FORMULA,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import BOOL, FLOATS, HALVES, WIDE_INTS, DType, floating
from conformance.reference.ops.reduction import ABOVE_RANK_4, max, min, reals, reshaped, sum
from conformance.reference.ops.search import SEVERAL_NANS, TopK, in_order
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

ORDERED = FLOATS | WIDE_INTS
FULL_WIDTH = ORDERED - HALVES

Fractions = float | Sequence[float] | Tensor

AXIS_OF_0_DIM = "axis of a 0-dim tensor, for which the documented range is empty"

_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


@op(ORDERED)
def nansum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    known = ~xp.isnan(x.array)
    terms = xp.where(known, x.array, xp.zeros_like(x.array))
    return sum(result(terms, x.dtype, (x, lambda g: xp.where(known, g, 0))), axis, dtype or x.dtype, keepdim)


@op(FLOATS)
def nanmean(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    total = nansum(converted(x, floating(x.dtype)), axis, keepdim=keepdim)
    count = sum(Tensor(~xp.isnan(x.array), DType.bool), axis, keepdim=keepdim).array
    return result(total.array / count, total.dtype, (total, lambda g: g / count))


@op((ORDERED | BOOL) - {DType.bfloat16})
def count_nonzero(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return sum(Tensor(x.array != 0, DType.bool), axis, keepdim=keepdim)


@op(FULL_WIDTH, keywords="out")
def amax(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, max(x, axis, keepdim=True).array, axis, keepdim)


@op(FULL_WIDTH, keywords="out")
def amin(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, min(x, axis, keepdim=True).array, axis, keepdim)


def _median_as_in_torch(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """Under torch's keywords the default is torch's too: the lower of the two middle elements."""
    return args, ({"mode": "min"} | kwargs if by_alias else kwargs)


def _pair_out(results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    if len(results) == 1:
        may_refuse("one result, where out= is declared as a pair")
    fitting_out(results, targets)


@op(ORDERED, keywords="input dim out", rewrite=_median_as_in_torch, check_out=_pair_out)
def median(x: Tensor, axis: int | None = None, keepdim: bool = False, mode: str = "avg") -> Tensor | TopK:
    if isinstance(axis, list | tuple):
        unspecified("list where one axis is documented")
    if mode == "avg" and x.dtype is not DType.float64:
        x = converted(x, DType.float32)
    return _middle(x, axis, keepdim, mode, skip_nan=False)


@op(ORDERED, rewrite=another_op_by_alias)
def nanmedian(
    x: Tensor, axis: Integers | None = None, keepdim: bool = False, mode: str = "avg"
) -> Tensor | TopK:
    if mode == "avg" and x.dtype not in FLOATS:
        unspecified("the docstring gives no dtype for the average of integers")
    return _middle(x, axis, keepdim, mode, skip_nan=True)


@op(FULL_WIDTH, keywords="out")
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
    return _with_index(rows, ranked, xp.full((rows.shape[0], 1), integer(k) - 1), shape)


@op(FULL_WIDTH)
def mode(x: Tensor, axis: int = -1, keepdim: bool = False) -> TopK:
    """Any occurrence of any of the most frequent values will do."""
    rows, shape = _rows(x, axis_of(axis, x.ndim), keepdim)
    source = ties.on_host(reals(rows))
    if (np.isnan(source).sum(1) > 1).any():
        unspecified(SEVERAL_NANS)
    values, indices = in_order(rows, 1, descending=False, stable=True)
    ranked = ties.on_host(reals(values))
    runs = np.cumsum(ties.starts_of_runs(ranked)).reshape(rows.shape)
    counts = np.bincount(runs.reshape(-1))[runs]
    candidates = counts == counts.max(1, keepdims=True)
    value, rank = ties.one_of(values, candidates)
    index = _at(indices, xp.from_host(rank))

    def is_most_frequent(returned: ties.Values, _: ties.Values) -> ties.Mask:
        return np.asarray((candidates & ties.same(ranked, returned)).any(1))

    return TopK(
        ties.judged_by(reshaped(value, shape), rank.shape, is_most_frequent, "equally frequent values"),
        ties.judged_by(
            reshaped(index, shape), rank.shape, lambda returned, at: ties.points_at(at, source, returned, 1)
        ),
    )


def _shared_among_ties(x: Tensor, extreme: Array, axis: Integers | None, keepdim: bool) -> Tensor:
    if x.ndim > 4:
        may_refuse(ABOVE_RANK_4)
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
        may_refuse(AXIS_OF_0_DIM)
    axes = reduced_axes(axis, x.ndim)
    shape, length = _reduced_shape(x, axes, keepdim), prod(x.shape[at] for at in axes)
    if not length:
        raise_unspecified("NumPy gives NaN for no elements, and torch an error")
    return move(lambda at: np.moveaxis(at, axes, range(-len(axes), 0)).reshape(-1, length), x), shape


def _at(rows: Tensor, ranks: Array) -> Tensor:
    return move(lambda at: np.take_along_axis(at, xp.to_host(ranks), 1), rows)


def _with_index(
    rows: Tensor, ranked: TopK, ranks: Array, shape: Sequence[int], skip_nan: bool = False
) -> TopK:
    """The element of each row at its rank, and the index of any element that equals it."""
    value, index = (_at(part, ranks) for part in ranked)
    source, targets = ties.on_host(reals(rows)), ties.on_host(reals(value))
    has_none = np.isnan(targets) & skip_nan
    index.array = unspecified_where(xp.from_host(has_none), index.array, "index in a row of nothing but NaN")
    return TopK(
        reshaped(value, shape),
        ties.judged_by(
            reshaped(index, shape),
            targets.shape,
            lambda _, at: has_none | ties.points_at(at, source, targets, 1),
        ),
    )


def _span(rows: Tensor, skip_nan: bool) -> tuple[Array, Array]:
    """The first and last rank that count in each row. NaN ranks last, and has the say unless it is skipped."""
    known = xp.sum(xp.astype(~xp.isnan(reals(rows)), xp.int64), axis=1, keepdims=True)
    is_nan = known == 0 if skip_nan else known < rows.shape[1]
    return xp.where(is_nan, known, 0), xp.where(is_nan, known, known - 1)


def _between(ranked: Tensor, below: Array, above: Array, weight: Array) -> Tensor:
    low, high = _at(ranked, below), _at(ranked, above)
    a, b = (xp.astype(reals(end), xp.float64) for end in (low, high))
    blend = either(a * (1 - weight) + b * weight, a + (b - a) * weight, reason=FORMULA)
    rules = [(low, lambda g: g * (1 - weight)), (high, lambda g: g * weight)]
    dtype = floating(ranked.dtype)
    overflows = (xp.abs(a) / 2 + xp.abs(b) / 2 > float(dtype.limits.max) / 2) & (below != above)
    out = unspecified_where(
        overflows, xp.where(below == above, a, blend), "neighbours whose sum or gap overflows"
    )
    return result(out, dtype, *rules)


def _middle(x: Tensor, axis: Integers | None, keepdim: bool, mode: str, skip_nan: bool) -> Tensor | TopK:
    require(mode in ("avg", "min"), "unknown mode")
    rows, shape = _rows(x, axis, keepdim)
    ranked = in_order(rows, 1, descending=False, stable=False)
    first, last = _span(rows, skip_nan)
    below = (first + last) // 2
    if mode == "avg":
        return reshaped(_between(ranked.values, below, (first + last + 1) // 2, 0.5), shape)
    if not isinstance(axis, int):
        return reshaped(_at(ranked.values, below), shape)
    return _with_index(rows, ranked, below, shape, skip_nan)


def _quantiles(
    x: Tensor, q: Fractions, axis: Integers | None, keepdim: bool, how: str, skip_nan: bool
) -> Tensor:
    given = np.asarray(q.tolist() if isinstance(q, Tensor) else q)
    require(given.ndim <= 1 and given.dtype.kind in "iuf", "q that is no number or vector")
    require(((given >= 0) & (given <= 1)).all(), "q out of range")
    require(how in _INTERPOLATIONS, "unknown interpolation")
    if not given.size:
        may_refuse("empty list of quantiles")
    if isinstance(axis, tuple):
        may_refuse("tuple of axes, where a list is documented")
    rows, shape = _rows(x, axis, keepdim)
    ranked = in_order(rows, 1, descending=False, stable=False).values
    first, last = _span(rows, skip_nan)
    fractions = constant(given.reshape(1, -1).tolist(), floating(x.dtype)).array
    rank = xp.minimum(first + fractions * (last - first), xp.astype(last, xp.float64))
    rounded = either(xp.round(rank), xp.floor(rank + 0.5), reason="rank halfway between two elements")
    below, above, nearest = (
        xp.minimum(xp.astype(whole, xp.int64), last) for whole in (xp.floor(rank), xp.ceil(rank), rounded)
    )
    if how in ("linear", "midpoint"):
        out = _between(ranked, below, above, rank - below if how == "linear" else 0.5)
        # NumPy and torch blend an element with itself too, which for an infinity gives NaN.
        out.array = unspecified_where(
            xp.isinf(out.array) & (below == above), out.array, "infinity blended with itself"
        )
    else:
        out = _at(ranked, {"lower": below, "higher": above, "nearest": nearest}[how])
    return move(lambda at: at.T.reshape([*given.shape, *shape]), out)
