"""Running results along an axis, differences, and integrals by the trapezoid rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.reference.arguments import (
    AXIS_OF_0_DIM,
    Integer,
    as_index_dtype,
    axis_of,
    constant,
    converted,
    existing_axis,
    integer,
)
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, move, optional_gradient, reshaped
from conformance.reference.contract import (
    FORMULA,
    TIE,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    valid_where,
)
from conformance.reference.dtypes import (
    BOOL,
    FLOATS,
    FLOATS_BUT_BFLOAT,
    FULL_REALS,
    INEXACT,
    NUMBERS,
    REALS,
    WIDE_NUMBERS,
    WIDE_REALS,
    DType,
    floating,
)
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import numbers, reals
from conformance.reference.helpers.ranking import TopK
from conformance.reference.helpers.reducing import as_terms
from conformance.reference.ops.manipulation.join import concat
from conformance.reference.ops.math.binary import add, multiply, subtract
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_LONG_ROW = 500  # In a shorter row, the order in which terms are taken in makes no difference to speak of.


@op(NUMBERS, in_place=True, keywords="input dim out")
def cumsum(x: Tensor, axis: Integer | None = None, dtype: Any = None) -> Tensor:
    if dtype is None and x.dtype is DType.uint8:
        unspecified("uint8, for which the docstring gives no dtype of the result")
    shape, along = ([x.size], 0) if axis is None else (x.shape, axis_of(axis, x.ndim))
    x = reshaped(_accumulated(x, dtype), shape or [1])

    def rule(g: Array) -> Array:
        return xp.flip(xp.flip(g, axis=along).cumsum(along), axis=along)

    return reshaped(result(numbers(x).cumsum(along), x.dtype, (x, rule)), shape)


@op(WIDE_NUMBERS, in_place=True, keywords="input out")
def cumprod(x: Tensor, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    if dim is not None and not x.ndim:
        may_refuse(AXIS_OF_0_DIM)
    rows = _along_the_last(as_terms(x, dtype or x.dtype), dim)
    factors = numbers(rows)

    def rule(g: Array) -> Array:
        """Only the first zero factor has a gradient, which the products without it give."""
        zeros = xp.astype(factors == 0, xp.int64).cumsum(-1)
        nonzero = xp.conj(xp.where(factors == 0, 1, factors))
        terms = g * nonzero.cumprod(-1)
        before, after = (
            xp.flip(xp.flip(xp.where(zeros == n, terms, 0), axis=-1).cumsum(-1), axis=-1) for n in (0, 1)
        )
        return xp.where(factors == 0, after, before / nonzero)

    return _back_in_place(result(factors.cumprod(-1), rows.dtype, (rows, rule)), x, dim)


@op(FULL_REALS)
def cummax(x: Tensor, axis: int | None = None, dtype: Any = "int64") -> TopK:
    return _running_extreme(np.maximum, x, axis, dtype)


@op(FULL_REALS)
def cummin(x: Tensor, axis: int | None = None, dtype: Any = "int64") -> TopK:
    return _running_extreme(np.minimum, x, axis, dtype)


@op(REALS)
def logcumsumexp(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    rows = _along_the_last(as_terms(x, dtype or x.dtype), axis)
    rows = converted(rows, floating(rows.dtype))
    out = _running_log_sums(reals(rows))
    # This is zero but for rounding. A running sum errs to one side, so its errors do not cancel in the gradient.
    drift = (out - _log_sums(reals(rows)))[..., -1:] if rows.shape[-1] >= _LONG_ROW else 0

    def share(g: Array) -> Array:
        """Sends back the positive part of g, in logarithms so that nothing overflows."""
        logs = xp.flip(xp.log(xp.where(g > 0, g, 0)) - out - drift, axis=-1)
        return xp.exp(xp.flip(_running_log_sums(logs), axis=-1) + rows.array)

    return _back_in_place(result(out, rows.dtype, (rows, lambda g: share(g) - share(-g))), x, axis)


@op((WIDE_REALS | BOOL) - {DType.bfloat16}, keywords="input dim out")
def diff(
    x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    along = existing_axis(axis, x)
    if not integer(n):
        unspecified("an order of 0, for which NumPy and torch return the input")
    require(n >= 0, "negative order")
    parts = [part for part in (prepend, x, append) if part is not None]
    if len({part.dtype for part in parts}) > 1:
        unspecified("parts of different dtypes")
    out = _along_the_last(concat(parts, along), along)
    difference = xp.logical_xor if x.dtype is DType.bool else xp.subtract
    for _ in range(min(n, out.shape[-1])):
        neighbours = [
            move(lambda positions: positions[..., 1:], out),
            move(lambda positions: positions[..., :-1], out),
        ]
        out = apply(difference, neighbours, x.dtype, [lambda g, *_: g, lambda g, *_: -g])
    return _back_in_place(out, x, along)


@op(FLOATS_BUT_BFLOAT)
def trapezoid(y: Tensor, x: Tensor | None = None, dx: float | Tensor | None = None, axis: int = -1) -> Tensor:
    return multiply(sum(_doubled_areas(y, x, dx, axis), axis), constant(0.5, y.dtype))


@op(FLOATS_BUT_BFLOAT)
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, dx: float | Tensor | None = None, axis: int = -1
) -> Tensor:
    return multiply(cumsum(_doubled_areas(y, x, dx, axis), axis), constant(0.5, y.dtype))


def _accumulated(x: Tensor, dtype: Any) -> Tensor:
    return as_terms(x, dtype or (x.dtype if x.dtype in INEXACT else DType.int64))


def _along_the_last(x: Tensor, axis: int | None) -> Tensor:
    """Without an axis, the elements are one vector."""
    along = 0 if axis is None else axis_of(axis, x.ndim)
    return move(
        lambda positions: (
            positions.reshape(-1) if axis is None or not x.ndim else positions.swapaxes(along, -1)
        ),
        x,
    )


def _back_in_place(rows: Tensor, x: Tensor, axis: int | None) -> Tensor:
    if axis is None:
        return rows
    return _along_the_last(rows, axis) if x.ndim else reshaped(rows, [])


def _running_extreme(extreme: np.ufunc, x: Tensor, axis: int | None, dtype: Any) -> TopK:
    """A NaN is a record that only a NaN equals. An element that equals the record may take it over."""
    rows = _along_the_last(x, axis)
    values = ties.on_host(reals(rows))
    best, steps = extreme.accumulate(values, -1), np.arange(values.shape[-1])
    equals, breaks = ties.same(values, best), ties.starts_of_runs(best)
    latest, earliest = (np.maximum.accumulate(np.where(takes, steps, 0), -1) for takes in (equals, breaks))
    holders = either(latest, earliest, reason=TIE)
    contested = latest != earliest

    def given_to_holders(g: Array) -> Array:
        positions = np.take_along_axis(np.arange(values.size).reshape(values.shape), holders, -1)
        total = xp.scatter_add(values.size, xp.from_host(positions.reshape(-1)), xp.reshape(g, (-1,)))
        return xp.reshape(total, values.shape)

    def rule(g: Array) -> Array:
        """An element that equals the record may win or lose each later contest for it."""
        if not contested.any():
            return given_to_holders(g)
        certain = given_to_holders(xp.where(xp.from_host(contested), 0, g))
        stakes = np.where(contested, ties.on_host(g), 0)
        lowest, highest = (
            certain + xp.from_host(np.where(equals, _sums_to_the_end(part, earliest), 0))
            for part in (np.minimum(stakes, 0), np.maximum(stakes, 0))
        )
        return either(given_to_holders(g), lowest, highest, reason=TIE)

    def is_valid(outputs: Sequence[ties.Values]) -> ties.Mask:
        indices = np.reshape(outputs[1], values.shape) if is_flat else np.swapaxes(outputs[1], along, -1)
        valid = ties.points_at(indices, values, best, -1) & (indices <= steps)
        return valid.reshape(np.shape(outputs[1])) if is_flat else valid.swapaxes(along, -1)

    along, is_flat = 0 if axis is None else axis_of(axis, x.ndim), axis is None or not x.ndim
    records = result(xp.from_host(np.take_along_axis(values, holders, -1)), rows.dtype, (rows, rule))
    indices = _back_in_place(result(xp.from_host(holders), as_index_dtype(dtype)), x, axis)
    return TopK(_back_in_place(records, x, axis), valid_where(indices, is_valid))


def _running_log_sums(logs: Array) -> Array:
    """A kernel may take in one term at a time, and then rounds its logarithm as a running sum is rounded."""
    sums = _log_sums(logs)
    if logs.shape[-1] < _LONG_ROW:
        return sums
    exact = np.logaddexp.accumulate(xp.to_host(logs), axis=-1)
    steps = xp.from_host(np.diff(np.where(np.isfinite(exact), exact, 0), prepend=0))
    return either(sums, xp.where(xp.isfinite(sums), xp.cumulative_sum(steps, axis=-1), sums), reason=FORMULA)


def _log_sums(logs: Array) -> Array:
    """Each pass doubles the number of terms that an element holds."""
    reach = 1
    while reach < logs.shape[-1]:
        logs = xp.concat([logs[..., :reach], xp.logaddexp(logs[..., reach:], logs[..., :-reach])], axis=-1)
        reach *= 2
    return logs


def _doubled_areas(y: Tensor, x: Tensor | None, dx: float | Tensor | None, axis: int) -> Tensor:
    require(y.ndim, "0-dim tensor")
    along = axis_of(axis, y.ndim)
    if not y.shape[along] or y.dtype not in FLOATS:
        raise_unspecified("no floats to integrate")
    if x is None:
        if isinstance(dx, Tensor):
            widths = optional_gradient(dx, "spacing, which is documented as a number")
        else:
            widths = constant(1.0 if dx is None else dx, y.dtype)
        if widths.ndim or widths.dtype is not y.dtype:
            raise_unspecified("spacing that is not one number of the same dtype")
    elif dx is not None or x.dtype is not y.dtype or x.shape not in (y.shape, [y.shape[along]]):
        raise_unspecified("sample points that do not match the values")
    else:
        points = x if x.ndim > 1 else reshaped(x, x.shape + [1] * (y.ndim - along - 1))
        widths = subtract(*_ends(points, along - y.ndim))
    return multiply(add(*_ends(y, along)), widths)


def _sums_to_the_end(terms: ties.Values, runs: ties.Values) -> ties.Values:
    """The sum of each term and the later ones of its run, along the last axis."""
    sums, reach = terms.copy(), 1
    while reach < sums.shape[-1]:
        sums[..., :-reach] += np.where(runs[..., :-reach] == runs[..., reach:], sums[..., reach:], 0)
        reach *= 2
    return sums


def _ends(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Returns the upper and the lower end of each interval along the axis."""
    return move(lambda positions: np.delete(positions, 0, axis), x), move(
        lambda positions: np.delete(positions, -1, axis), x
    )
