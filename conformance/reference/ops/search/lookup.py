"""Ops that find where a condition holds, where values belong among others, and which are distinct."""

from math import prod
from typing import Any, Literal

import numpy as np

from conformance.reference.arguments import NEGATIVE_AXIS, as_index_dtype, axis_of, integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, operands
from conformance.reference.call_forms import single_out
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    valid_where,
)
from conformance.reference.dtypes import (
    ALL,
    FULL_REALS,
    WIDE_INTS,
    WIDE_REALS,
    DType,
    Scalar,
    as_dtype,
    floating,
)
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.ranking import SEVERAL_NANS
from conformance.reference.ops.manipulation.index import take_along_axis
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(signed_zeros=True, in_place=True, keywords="input other out", check_out=single_out, target="x")
def where(condition: Tensor, x: Tensor | Scalar | None = None, y: Tensor | Scalar | None = None) -> Any:
    """Without x and y, the positions at which the condition holds, as one vector for each axis."""
    require((x is None) == (y is None), "only one of x and y")
    if x is None:
        if not condition.ndim:
            unspecified("positions in a 0-dim tensor")
        positions = np.nonzero(np.atleast_1d(xp.to_host(condition.array)))
        return tuple(Tensor(xp.from_host(along), DType.int64) for along in positions)
    if condition.dtype is not DType.bool:
        may_refuse("condition that is not bool")
    if not (isinstance(x, Tensor) or isinstance(y, Tensor)):
        unspecified("dtype of a choice between two numbers")
    x, y = operands(x, y)
    if x.dtype not in WIDE_REALS:
        unspecified("undocumented dtype")
    rules = [lambda g, out, x, y, c: xp.where(c != 0, g, 0), lambda g, out, x, y, c: xp.where(c != 0, 0, g)]
    return apply(lambda x, y, c: xp.where(c != 0, x, y), [x, y, condition], x.dtype, rules)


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


@op()
def argwhere(input: Tensor) -> Tensor | tuple[Tensor, ...]:
    return nonzero(input)


@op(
    WIDE_REALS,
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
    _check_mixed_dtypes(sorted_sequence, values)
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
    FULL_REALS,
    keywords="input boundaries out",
    aliases={"boundaries": "sorted_sequence"},
    operands=["x", "sorted_sequence"],
)
def bucketize(x: Tensor, sorted_sequence: Tensor, out_int32: bool = False, right: bool = False) -> Tensor:
    require(sorted_sequence.ndim == 1, "sequence that is not a vector")
    return searchsorted(sorted_sequence, x, out_int32, right)


@op(
    WIDE_REALS,
    keywords="elements test_elements",
    aliases={"elements": "x", "test_elements": "test_x"},
    operands=["x", "test_x"],
)
def isin(x: Tensor, test_x: Tensor, assume_unique: bool = False, invert: bool = False) -> Tensor:
    _check_mixed_dtypes(x, test_x)
    elements, members = xp.to_host(x.array), xp.to_host(test_x.array)
    if assume_unique and any(np.unique(array).size < array.size for array in (elements, members)):
        unspecified("elements that are not unique as promised")
    return result(xp.from_host(np.isin(elements, members, invert=invert)), DType.bool)


@op(FULL_REALS)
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
    first, inverse, counts = _unique_groups(values, along)
    extras = zip((first, inverse, counts), (return_index, return_inverse, return_counts), strict=True)
    out = result(xp.take(values, first, axis=along), x.dtype)
    wanted = [result(array, index_dtype) for array, asked in extras if asked]
    if return_index and axis is not None:
        # The standard asks for the first occurrence of an element, and says nothing of slices.
        groups = ties.on_host(inverse)
        valid_where(wanted[0], lambda outputs: ties.points_at(outputs[1], groups, np.unique(groups), 0))
    return (out, *wanted) if wanted else out


@op(FULL_REALS, keywords="input dim")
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


@op(FULL_REALS)
def unique_with_counts(x: Tensor, dtype: Any = "int32") -> tuple[Tensor, Tensor, Tensor]:
    """The elements in order of appearance, where each of `x` went, and their counts, as `fluid.layers` had it."""
    index_dtype, values = as_index_dtype(dtype), reals(x)
    require(x.ndim == 1, "operand that is not a vector")
    if xp.count_nonzero(xp.isnan(values)) > 1:
        unspecified(SEVERAL_NANS)
    first, inverse, counts = _unique_groups(values, 0)
    order = xp.argsort(first)
    return (
        result(values[first[order]], x.dtype),
        result(xp.argsort(order)[inverse], index_dtype),
        result(counts[order], index_dtype),
    )


def _check_mixed_dtypes(x: Tensor, y: Tensor) -> None:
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


def _unique_groups(values: Array, axis: int) -> tuple[Array, ...]:
    """Of the distinct slices, ascending: where each first occurs, which each slice is, and their counts."""
    _, *found = np.unique(xp.to_host(values), True, True, True, axis=axis if values.ndim > 1 else None)
    return tuple(xp.from_host(array.reshape(-1)) for array in found)
