"""Ops that find values among others, or count them."""

from math import prod
from typing import Any, Literal

import numpy as np

from conformance.reference.arguments import Integer, axis_of, integer
from conformance.reference.backend import xp
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, HALVES, INTS, WIDE_INTS, DType, floating
from conformance.reference.network import optional_gradient
from conformance.reference.ops.reduction import numbers, reals
from conformance.reference.ops.scatters import take_along_axis
from conformance.reference.ops.search import NEGATIVE_AXIS, as_index_dtype, nonzero, sort
from conformance.reference.ops.statistics import FULL_WIDTH, ORDERED
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(FULL_WIDTH | {DType.uint8, DType.int16}, keywords="out")
def msort(input: Tensor) -> Tensor:
    return sort(input, 0)


@op()
def argwhere(input: Tensor) -> Tensor | tuple[Tensor, ...]:
    return nonzero(input)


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
    if weights.dtype not in FLOATS - HALVES:
        unspecified("the docstring gives no dtype for such weights")
    weights = optional_gradient(weights, "weights of a count, which torch does not differentiate either")
    return result(
        xp.scatter_add(size, x.array, numbers(weights)), weights.dtype, (weights, lambda g: g[x.array])
    )


@op(FULL_WIDTH, keywords="input dim")
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: Any = "int64",
) -> Tensor | tuple[Tensor, ...]:
    index_dtype, along = as_index_dtype(dtype), 0 if axis is None else axis_of(axis, x.ndim)
    if axis is not None and not (x.ndim and x.size):
        raise_unspecified("no slices to compare")
    if axis is not None and integer(axis) < 0:
        may_refuse(NEGATIVE_AXIS)
    values = xp.reshape(x.array, (-1,)) if axis is None else x.array
    slices = np.moveaxis(xp.to_host(values), along, 0)
    starts = np.ones(len(slices), bool)
    starts[1:] = (slices[1:] != slices[:-1]).any(tuple(range(1, slices.ndim)))
    inverse = np.cumsum(starts) - 1
    out = result(xp.take(values, xp.from_host(np.flatnonzero(starts)), axis=along), x.dtype)
    extras = [(inverse, return_inverse), (np.bincount(inverse), return_counts)]
    wanted = [result(xp.from_host(array), index_dtype) for array, asked in extras if asked]
    return (out, *wanted) if wanted else out


@op(
    ORDERED,
    method=False,
    keywords="input out",
    aliases={"input": "values"},
    operands=["sorted_sequence", "values"],
)
def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    *,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    require(side in (None, "left", "right"), "unknown side")
    require(not (right and side == "left"), "sides that contradict each other")
    if not sorted_sequence.ndim:
        raise_unspecified("a 0-dim sequence")
    *batch, length = sorted_sequence.shape
    require(not batch or values.shape[:-1] == batch, "not one row of values for each sequence")
    if sorter is not None:
        require(sorter.shape == sorted_sequence.shape, "sorter of another shape")
        sorted_sequence = take_along_axis(sorted_sequence, sorter, -1)
    _note_mixed(sorted_sequence, values)
    rows = xp.to_host(reals(sorted_sequence)).reshape(prod(batch), length)
    if np.isnan(rows).any() or (rows[:, 1:] < rows[:, :-1]).any():
        unspecified("sequence that is not sorted, or holds a NaN")
    wanted = xp.to_host(reals(values)).reshape(len(rows), values.shape[-1] if batch else values.size)
    add_trait("minus-infinity-sought", np.isneginf(wanted).any())
    end: Literal["left", "right"] = "right" if right or side == "right" else "left"
    places = [row.searchsorted(sought, end) for row, sought in zip(rows, wanted, strict=True)]
    found = xp.from_host(np.array(places, np.int64).reshape(values.shape))
    # The docstring sends inf to the end of the sequence, where NumPy and torch stop at an equal element.
    at_the_end = xp.where(reals(values) == xp.inf, length, found)
    found = either(found, at_the_end, reason="infinity sought in a sequence that holds it")
    return result(found, DType.int32 if out_int32 else DType.int64)


@op(
    FULL_WIDTH,
    keywords="input boundaries out",
    aliases={"boundaries": "sorted_sequence"},
    operands=["x", "sorted_sequence"],
)
def bucketize(x: Tensor, sorted_sequence: Tensor, out_int32: bool = False, right: bool = False) -> Tensor:
    require(sorted_sequence.ndim == 1, "sequence that is not a vector")
    return searchsorted(sorted_sequence, x, out_int32, right)


@op(
    ORDERED,
    keywords="elements test_elements",
    aliases={"elements": "x", "test_elements": "test_x"},
    operands=["x", "test_x"],
)
def isin(x: Tensor, test_x: Tensor, assume_unique: bool = False, invert: bool = False) -> Tensor:
    _note_mixed(x, test_x)
    elements, members = xp.to_host(x.array), xp.to_host(test_x.array)
    if assume_unique and any(np.unique(array).size < array.size for array in (elements, members)):
        unspecified("elements that are not unique as promised")
    return result(xp.from_host(np.isin(elements, members, invert=invert)), DType.bool)


def _note_mixed(x: Tensor, y: Tensor) -> None:
    """Tensors of two dtypes may be compared in either, which matters unless both hold every element."""
    if x.dtype is y.dtype:
        return
    may_refuse("operands of different dtypes")
    elements = np.concatenate([xp.to_host(reals(tensor)).reshape(-1) for tensor in (x, y)])
    dtypes = [floating(tensor.dtype).storage for tensor in (x, y)]
    if not all(
        np.array_equal(elements.astype(dtype).astype(float), elements, equal_nan=True) for dtype in dtypes
    ):
        unspecified("elements that one of the two dtypes would round")
