"""Ops that put elements in order, or find those of a given rank."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.reference.arguments import Integer, as_index_dtype, axis_of, integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped, squeezed
from conformance.reference.contract import may_refuse, raise_unspecified, require, tie_order, unspecified
from conformance.reference.dtypes import FULL_REALS, HALVES, REALS, DType
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.ranking import (
    SEVERAL_NANS,
    TopK,
    as_rows,
    at_ranks,
    in_order,
    value_and_index,
)
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_SORT_DTYPES = REALS - {DType.int8}


@op(_SORT_DTYPES - {DType.bfloat16})
def argmax(x: Tensor, axis: Integer | None = None, keepdim: bool = False, dtype: Any = "int64") -> Tensor:
    return _first_extreme(xp.argmax, np.fmax, x, axis, keepdim, dtype)


@op(_SORT_DTYPES - {DType.bfloat16})
def argmin(x: Tensor, axis: Integer | None = None, keepdim: bool = False, dtype: Any = "int64") -> Tensor:
    return _first_extreme(xp.argmin, np.fmin, x, axis, keepdim, dtype)


@op(_SORT_DTYPES, keywords="input dim")
def argsort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    values, indices = in_order(x, axis, descending, stable)
    if stable or not x.ndim:
        return indices
    source, ranked = ties.on_host(reals(x)), ties.on_host(reals(values))
    along = axis_of(axis, x.ndim)
    return ties.judged_by(
        indices,
        x.shape,
        lambda indices: ties.points_at(indices, source, ranked, along) & ties.are_distinct(indices, along),
    )


@op(_SORT_DTYPES - HALVES)
def sort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    return in_order(x, axis, descending, stable).values


@op(FULL_REALS | {DType.uint8, DType.int16}, keywords="out")
def msort(input: Tensor) -> Tensor:
    return sort(input, 0)


@op(FULL_REALS, keywords="out")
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
    values, indices = (move(lambda positions: positions.take(places, along), part) for part in ranked)
    source, top = ties.on_host(reals(x)), ties.on_host(reals(values))

    def are_valid(returned: ties.Values, indices: ties.Values) -> ties.Mask:
        return ties.points_at(indices, source, top if is_ordered else returned, along) & ties.are_distinct(
            indices, along
        )

    if not is_ordered:
        values = ties.interchangeable(values, np.zeros(top.shape), along, ties.ANY_ORDER)
        values = ties.judged_by(
            values, top.shape, lambda returned, _: ties.are_among(returned, top, along), ties.ANY_ORDER
        )
    return TopK(values, ties.judged_by(indices, top.shape, are_valid))


@op(FULL_REALS | {DType.float16})
def kthvalue(x: Tensor, k: int, axis: int | None = None, keepdim: bool = False) -> TopK:
    rows, shape = as_rows(x, axis_of(-1 if axis is None else axis, x.ndim), keepdim)
    require(1 <= integer(k) <= rows.shape[1], "k out of range")
    ranked = in_order(rows, 1, descending=False, stable=False)
    return value_and_index(rows, ranked, xp.full((rows.shape[0], 1), integer(k) - 1), shape)


@op(FULL_REALS)
def mode(x: Tensor, axis: int = -1, keepdim: bool = False) -> TopK:
    """Any occurrence of any of the most frequent values will do."""
    rows, shape = as_rows(x, axis_of(axis, x.ndim), keepdim)
    source = ties.on_host(reals(rows))
    if (np.isnan(source).sum(1) > 1).any():
        unspecified(SEVERAL_NANS)
    values, indices = in_order(rows, 1, descending=False, stable=True)
    ranked = ties.on_host(reals(values))
    runs = np.cumsum(ties.starts_of_runs(ranked)).reshape(rows.shape)
    counts = np.bincount(runs.reshape(-1))[runs]
    candidates = counts == counts.max(1, keepdims=True)
    value, rank = ties.one_of(values, candidates)
    index = at_ranks(indices, xp.from_host(rank))

    def is_most_frequent(returned: ties.Values, _: ties.Values) -> ties.Mask:
        return np.asarray((candidates & ties.same(ranked, returned)).any(1))

    return TopK(
        ties.judged_by(reshaped(value, shape), rank.shape, is_most_frequent, "equally frequent values"),
        ties.judged_by(
            reshaped(index, shape),
            rank.shape,
            lambda returned, indices: ties.points_at(indices, source, returned, 1),
        ),
    )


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

    def is_valid(indices: ties.Values) -> ties.Mask:
        finds_nan = ties.points_at(indices, source, np.full(best.shape, np.nan), along)
        return np.where(has_nan, finds_nan | ties.points_at(indices, source, best, along), indices == first)

    return ties.judged_by(out, first.shape, is_valid, "NaN, which has no place in the order")
