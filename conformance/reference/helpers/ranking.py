"""Sorting, and picking the element of a given rank, with every valid way to break a tie."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from conformance.reference.arguments import AXIS_OF_0_DIM, Integers, axis_of, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped
from conformance.reference.contract import (
    may_refuse,
    raise_unspecified,
    tie_order,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import DType
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.reducing import reduced_shape
from conformance.reference.tensor import Tensor, result

SEVERAL_NANS = "several NaNs, which libraries take for equal or not"


class TopK(NamedTuple):
    """What `topk`, `kthvalue`, `mode` and their like return."""

    values: Tensor
    indices: Tensor


def in_order(x: Tensor, axis: int, descending: bool, stable: bool) -> TopK:
    """NaN is the largest value, as in NumPy and torch."""
    along, shape = axis_of(axis, x.ndim), x.shape
    x = reshaped(x, shape or [1])
    values = reals(x)
    order = xp.arange(x.shape[along]) if stable else tie_order(x.shape[along])
    order = xp.flip(order) if descending else order  # so that the flip below restores the order of ties
    indices = order[xp.argsort(xp.take(values, order, axis=along), axis=along, stable=True)]
    indices = xp.flip(indices, axis=along) if descending else indices
    ranked = move(lambda positions: np.take_along_axis(positions, xp.to_host(indices), along), x)
    if not stable:
        ranked = ties.interchangeable(ranked, ties.on_host(reals(ranked)), along)
    return TopK(reshaped(ranked, shape), reshaped(result(indices, DType.int64), shape))


def as_rows(x: Tensor, axis: Integers | None, keepdim: bool) -> tuple[Tensor, list[int]]:
    """A matrix with the elements of each result in a row, and the shape of those results."""
    if isinstance(axis, Tensor) or axis in ([], ()):
        unspecified("undocumented form of axis")
    if axis is not None and not x.ndim:
        may_refuse(AXIS_OF_0_DIM)
    axes = reduced_axes(axis, x.ndim)
    shape, length = reduced_shape(x, axes, keepdim), prod(x.shape[dim] for dim in axes)
    if not length:
        raise_unspecified("NumPy gives NaN for no elements, and torch an error")
    return move(
        lambda positions: np.moveaxis(positions, axes, range(-len(axes), 0)).reshape(-1, length), x
    ), shape


def at_ranks(rows: Tensor, ranks: Array) -> Tensor:
    return move(lambda positions: np.take_along_axis(positions, xp.to_host(ranks), 1), rows)


def value_and_index(
    rows: Tensor, ranked: TopK, ranks: Array, shape: Sequence[int], skip_nan: bool = False
) -> TopK:
    """The element of each row at its rank, and the index of any element that equals it."""
    value, index = (at_ranks(part, ranks) for part in ranked)
    source, targets = ties.on_host(reals(rows)), ties.on_host(reals(value))
    has_none = np.isnan(targets) & skip_nan
    index.array = unspecified_where(xp.from_host(has_none), index.array, "index in a row of nothing but NaN")
    return TopK(
        reshaped(value, shape),
        ties.judged_by(
            reshaped(index, shape),
            targets.shape,
            lambda _, indices: has_none | ties.points_at(indices, source, targets, 1),
        ),
    )
