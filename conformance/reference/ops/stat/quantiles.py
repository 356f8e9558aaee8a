"""Medians and other quantiles."""

from collections.abc import Sequence

import numpy as np

from conformance.reference.arguments import Integers, constant, converted
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped
from conformance.reference.call_forms import Args, Kwargs, another_op_by_alias, fitting_out
from conformance.reference.contract import (
    FORMULA,
    either,
    may_refuse,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import FLOATS, FULL_REALS, WIDE_REALS, DType, floating
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.ranking import TopK, as_rows, at_ranks, in_order, value_and_index
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

Fractions = float | Sequence[float] | Tensor
_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


def _median_as_in_torch(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """Under torch's keywords the default is torch's too: the lower of the two middle elements."""
    return args, ({"mode": "min"} | kwargs if by_alias else kwargs)


def _pair_out(results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    if len(results) == 1:
        may_refuse("one result, where out= is declared as a pair")
    fitting_out(results, targets)


@op(WIDE_REALS, keywords="input dim out", rewrite=_median_as_in_torch, check_out=_pair_out)
def median(x: Tensor, axis: int | None = None, keepdim: bool = False, mode: str = "avg") -> Tensor | TopK:
    if isinstance(axis, list | tuple):
        unspecified("list where one axis is documented")
    if mode == "avg" and x.dtype is not DType.float64:
        x = converted(x, DType.float32)
    return _median(x, axis, keepdim, mode, skip_nan=False)


@op(WIDE_REALS, rewrite=another_op_by_alias)
def nanmedian(
    x: Tensor, axis: Integers | None = None, keepdim: bool = False, mode: str = "avg"
) -> Tensor | TopK:
    if mode == "avg" and x.dtype not in FLOATS:
        unspecified("the docstring gives no dtype for the average of integers")
    return _median(x, axis, keepdim, mode, skip_nan=True)


@op(FULL_REALS, keywords="out")
def quantile(
    x: Tensor,
    q: Fractions,
    axis: Integers | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=False)


@op(FULL_REALS)
def nanquantile(
    x: Tensor,
    q: Fractions,
    axis: Integers | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=True)


def _median(x: Tensor, axis: Integers | None, keepdim: bool, mode: str, skip_nan: bool) -> Tensor | TopK:
    require(mode in ("avg", "min"), "unknown mode")
    rows, shape = as_rows(x, axis, keepdim)
    ranked = in_order(rows, 1, descending=False, stable=False)
    first, last = _rank_range(rows, skip_nan)
    below = (first + last) // 2
    if mode == "avg":
        return reshaped(_interpolated(ranked.values, below, (first + last + 1) // 2, 0.5), shape)
    if not isinstance(axis, int):
        return reshaped(at_ranks(ranked.values, below), shape)
    return value_and_index(rows, ranked, below, shape, skip_nan)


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
    rows, shape = as_rows(x, axis, keepdim)
    ranked = in_order(rows, 1, descending=False, stable=False).values
    first, last = _rank_range(rows, skip_nan)
    fractions = constant(given.reshape(1, -1).tolist(), floating(x.dtype)).array
    rank = xp.minimum(first + fractions * (last - first), xp.astype(last, xp.float64))
    rounded = either(xp.round(rank), xp.floor(rank + 0.5), reason="rank halfway between two elements")
    below, above, nearest = (
        xp.minimum(xp.astype(whole, xp.int64), last) for whole in (xp.floor(rank), xp.ceil(rank), rounded)
    )
    if how in ("linear", "midpoint"):
        out = _interpolated(ranked, below, above, rank - below if how == "linear" else 0.5)
        # NumPy and torch blend an element with itself too, which for an infinity gives NaN.
        out.array = unspecified_where(
            xp.isinf(out.array) & (below == above), out.array, "infinity blended with itself"
        )
    else:
        out = at_ranks(ranked, {"lower": below, "higher": above, "nearest": nearest}[how])
    return move(lambda positions: positions.T.reshape([*given.shape, *shape]), out)


def _rank_range(rows: Tensor, skip_nan: bool) -> tuple[Array, Array]:
    """The first and last rank that count in each row. NaN ranks last, and has the say unless it is skipped."""
    known = xp.sum(xp.astype(~xp.isnan(reals(rows)), xp.int64), axis=1, keepdims=True)
    is_nan = known == 0 if skip_nan else known < rows.shape[1]
    return xp.where(is_nan, known, 0), xp.where(is_nan, known, known - 1)


def _interpolated(ranked: Tensor, below: Array, above: Array, weight: Array) -> Tensor:
    low, high = at_ranks(ranked, below), at_ranks(ranked, above)
    a, b = (xp.astype(reals(end), xp.float64) for end in (low, high))
    blend = either(a * (1 - weight) + b * weight, a + (b - a) * weight, reason=FORMULA)
    rules = [(low, lambda g: g * (1 - weight)), (high, lambda g: g * weight)]
    dtype = floating(ranked.dtype)
    overflows = (xp.abs(a) / 2 + xp.abs(b) / 2 > float(dtype.limits.max) / 2) & (below != above)
    out = unspecified_where(
        overflows, xp.where(below == above, a, blend), "neighbours whose sum or gap overflows"
    )
    return result(out, dtype, *rules)
