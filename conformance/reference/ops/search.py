from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from conformance.reference import ties
from conformance.reference.arguments import Integer, axis_of, integer
from conformance.reference.backend import Array, xp
from conformance.reference.call_forms import (
    single_out,
)
from conformance.reference.contract import (
    FORMULA,
    either,
    may_refuse,
    raise_unspecified,
    require,
    tie_order,
    unspecified,
    unspecified_where,
    valid_where,
)
from conformance.reference.dtypes import ALL, FLOATS, HALVES, REALS, WIDE_INTS, DType, as_dtype, floating
from conformance.reference.ops.reduction import numbers, reals, reshaped, squeezed
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_ORDERED = REALS - {DType.int8}
_WIDE = WIDE_INTS | (FLOATS - HALVES)

NEGATIVE_AXIS = "negative axis, which the docstring does not mention"
SEVERAL_NANS = "several NaNs, which libraries take for equal or not"


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


@op(_ORDERED - {DType.bfloat16})
def argmax(x: Tensor, axis: Integer | None = None, keepdim: bool = False, dtype: Any = "int64") -> Tensor:
    return _first_extreme(xp.argmax, np.fmax, x, axis, keepdim, dtype)


@op(_ORDERED - {DType.bfloat16})
def argmin(x: Tensor, axis: Integer | None = None, keepdim: bool = False, dtype: Any = "int64") -> Tensor:
    return _first_extreme(xp.argmin, np.fmin, x, axis, keepdim, dtype)


@op(_ORDERED, keywords="input dim")
def argsort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    values, indices = in_order(x, axis, descending, stable)
    if stable or not x.ndim:
        return indices
    source, ranked = ties.on_host(reals(x)), ties.on_host(reals(values))
    along = axis_of(axis, x.ndim)
    return ties.judged_by(
        indices, x.shape, lambda at: ties.points_at(at, source, ranked, along) & ties.are_distinct(at, along)
    )


@op(_ORDERED - HALVES)
def sort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    return in_order(x, axis, descending, stable).values


@op(_WIDE, keywords="out")
def topk(x: Tensor, k: Integer, axis: int | None = None, largest: bool = True, sorted: bool = True) -> TopK:
    along, count = axis_of(-1 if axis is None else axis, x.ndim), integer(k)
    if not (count or x.ndim):
        raise_unspecified("no elements of a 0-dim tensor")
    if not count:
        may_refuse("no elements asked for")
    require(0 <= count <= (x.shape or [1])[along], "k out of range")
    ranked = in_order(x, along, largest, stable=False)
    if not x.ndim:
        return ranked
    is_ordered = sorted or count < 2
    places = np.arange(count) if is_ordered else xp.to_host(tie_order(count))
    values, indices = (move(lambda at: at.take(places, along), part) for part in ranked)
    source, top = ties.on_host(reals(x)), ties.on_host(reals(values))

    def are_valid(returned: ties.Values, at: ties.Values) -> ties.Mask:
        return ties.points_at(at, source, top if is_ordered else returned, along) & ties.are_distinct(
            at, along
        )

    if not is_ordered:
        values = ties.interchangeable(values, np.zeros(top.shape), along, ties.ANY_ORDER)
        values = ties.judged_by(
            values, top.shape, lambda returned, _: ties.are_among(returned, top, along), ties.ANY_ORDER
        )
    return TopK(values, ties.judged_by(indices, top.shape, are_valid))


@op(ALL, keywords="input out", check_out=single_out)
def nonzero(x: Tensor, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The tuple holds vectors, as in the docstring's examples; its text says columns."""
    if not x.ndim:
        if as_tuple:
            raise_unspecified("tuple of indices for a 0-dim tensor")
        may_refuse("0-dim tensor, which the Array API standard refuses")
        return result(xp.zeros((int(bool(x)), 0), dtype=xp.int64), DType.int64)
    indices = xp.nonzero(x.array != 0)
    if as_tuple:
        return tuple(result(column, DType.int64) for column in indices)
    return result(xp.stack(indices, axis=1), DType.int64)


@op(_WIDE)
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: Any = "int64",
    sorted: bool = True,
) -> Tensor | tuple[Tensor, ...]:
    if not (return_index or return_inverse or return_counts) and as_dtype(dtype) not in WIDE_INTS:
        unspecified("faulty dtype for indices that are not asked for")
    index_dtype, along = as_index_dtype(dtype), 0 if axis is None else axis_of(axis, x.ndim)
    if axis is not None and integer(axis) < 0:
        may_refuse(NEGATIVE_AXIS)
    if axis is not None and not (x.ndim and x.size):
        unspecified("no slices to compare")
        require(False, "no slices")
    values = xp.reshape(reals(x), (-1,)) if axis is None else reals(x)
    if xp.count_nonzero(xp.isnan(values)) > (axis is None):
        unspecified(SEVERAL_NANS if axis is None else "slice with a NaN, which has no place in the order")
    first, inverse, counts = _groups(values, along)
    extras = zip((first, inverse, counts), (return_index, return_inverse, return_counts), strict=True)
    out = result(xp.take(values, first, axis=along), x.dtype)
    wanted = [result(array, index_dtype) for array, asked in extras if asked]
    if return_index and axis is not None:
        # The standard asks for the first occurrence of an element, and says nothing of slices.
        groups = ties.on_host(inverse)
        valid_where(wanted[0], lambda outputs: ties.points_at(outputs[1], groups, np.unique(groups), 0))
    return (out, *wanted) if wanted else out


@op(_WIDE)
def unique_with_counts(x: Tensor, dtype: Any = "int32") -> tuple[Tensor, Tensor, Tensor]:
    """The elements in order of appearance, where each of `x` went, and their counts, as `fluid.layers` had it."""
    index_dtype, values = as_index_dtype(dtype), reals(x)
    require(x.ndim == 1, "operand that is not a vector")
    if xp.count_nonzero(xp.isnan(values)) > 1:
        unspecified(SEVERAL_NANS)
    first, inverse, counts = _groups(values, 0)
    order = xp.argsort(first)
    return (
        result(values[first[order]], x.dtype),
        result(xp.argsort(order)[inverse], index_dtype),
        result(counts[order], index_dtype),
    )


@op(_WIDE)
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


def _divisible(low: float, high: float, bins: int, dtype: DType) -> bool:
    """Whether the edges of the bins are distinct numbers, and placing a value among them cannot overflow."""
    size, limits = max(abs(low), abs(high)), dtype.limits
    return (high - low) / bins > size * float(limits.eps) and 2 * size * bins < float(limits.max)


def as_index_dtype(dtype: Any) -> DType:
    require(dtype is not None and as_dtype(dtype) in WIDE_INTS, "index dtype other than int32 or int64")
    return as_dtype(dtype)


def _first_extreme(
    find: Callable[..., Array], extreme: np.ufunc, x: Tensor, axis: Any, keepdim: bool, dtype: Any
) -> Tensor:
    """The first of equal elements, as the Array API standard asks. A NaN may win, or be passed over."""
    index_dtype, along = as_index_dtype(dtype), 0 if axis is None else axis_of(axis, x.ndim)
    flat = axis is None or not x.ndim
    values = xp.reshape(reals(x), (-1,)) if flat else reals(x)
    require(values.shape[along], "reduction over no elements")
    found = result(find(values, axis=along, keepdims=True), index_dtype)
    out = reshaped(found, [1] * x.ndim if keepdim else []) if flat else squeezed(found, [along], keepdim)
    if not xp.any(xp.isnan(values)):
        return out
    source, first = ties.on_host(values), ties.on_host(found.array)
    has_nan = np.isnan(source).any(along, keepdims=True)
    best = extreme.reduce(source, along, keepdims=True)

    def is_valid(at: ties.Values) -> ties.Mask:
        at_nan = ties.points_at(at, source, np.full(best.shape, np.nan), along)
        return np.where(has_nan, at_nan | ties.points_at(at, source, best, along), at == first)

    return ties.judged_by(out, first.shape, is_valid, "NaN, which has no place in the order")


def in_order(x: Tensor, axis: int, descending: bool, stable: bool) -> TopK:
    """NaN is the largest value, as in NumPy and torch."""
    along, shape = axis_of(axis, x.ndim), x.shape
    x = reshaped(x, shape or [1])
    values = reals(x)
    order = xp.arange(x.shape[along]) if stable else tie_order(x.shape[along])
    order = xp.flip(order) if descending else order  # so that the flip below restores the order of ties
    indices = order[xp.argsort(xp.take(values, order, axis=along), axis=along, stable=True)]
    indices = xp.flip(indices, axis=along) if descending else indices
    ranked = move(lambda at: np.take_along_axis(at, xp.to_host(indices), along), x)
    if not stable:
        ranked = ties.interchangeable(ranked, ties.on_host(reals(ranked)), along)
    return TopK(reshaped(ranked, shape), reshaped(result(indices, DType.int64), shape))


def _groups(values: Array, axis: int) -> tuple[Array, ...]:
    """Of the distinct slices, ascending: where each first occurs, which each slice is, and their counts."""
    _, *found = np.unique(xp.to_host(values), True, True, True, axis=axis if values.ndim > 1 else None)
    return tuple(xp.from_host(array.reshape(-1)) for array in found)
