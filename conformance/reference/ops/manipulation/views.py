"""Casts, and other views of a tensor's memory. Only a view of another shape shares later writes here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.reference.arguments import converted, existing_axis, integer, integers
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.call_forms import loose_lengths
from conformance.reference.contract import (
    add_trait,
    either,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import BOOL, COMPLEX, FLOATS, FULL_REALS, HALVES, DType, as_dtype, rounded
from conformance.reference.ops.manipulation.shape import reshape
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, View, result

_VIEWABLE = BOOL | FULL_REALS


@moving(in_place=True)
def cast(x: Tensor, dtype: Any) -> Tensor:
    dtype = as_dtype(dtype)
    if x.dtype in COMPLEX and dtype not in COMPLEX:
        unspecified("complex number cast to a real dtype")
    if dtype in HALVES:  # processors convert to 16 bits from float32 only
        x = either(x, converted(x, DType.float32), reason="rounding to 16 bits by way of float32")
    return result(rounded(x.array, dtype), dtype, (x, lambda g: g))


@moving(module=None)
def astype(x: Tensor, dtype: Any) -> Tensor:
    return x if as_dtype(dtype) is x.dtype else cast(x, dtype)


@moving(method=False)
def tolist(x: Tensor) -> Any:
    return x.tolist()


@op(
    _VIEWABLE,
    signed_zeros=True,
    keywords="dtype size",
    aliases={"size": "shape_or_dtype", "dtype": "shape_or_dtype"},
    rewrite=loose_lengths(1),
)
def view(x: Tensor, shape_or_dtype: Any) -> Tensor:
    if not isinstance(shape_or_dtype, int | list | tuple):
        return _reinterpreted(x, as_dtype(shape_or_dtype))
    lengths = integers(shape_or_dtype)
    if x.size and 0 in lengths:
        unspecified("a length of 0 that may keep that of x")
    return reshape(x, lengths)


@op(_VIEWABLE, signed_zeros=True)
def view_as(x: Tensor, other: Tensor) -> Tensor:
    if x.size and not other.size:
        unspecified("a length of 0 that may keep that of x")
    require(x.size == other.size, "another number of elements")
    return View(x, move(lambda positions: positions.reshape(other.shape), x))


@op(_VIEWABLE, signed_zeros=True)
def as_strided(x: Tensor, shape: Sequence[int], stride: Sequence[int], offset: int = 0) -> Tensor:
    lengths, steps = integers(shape), integers(stride)
    require(len(lengths) == len(steps), "not one stride for each axis")
    require(min(lengths, default=0) >= 0, "negative length")
    if integer(offset):
        unspecified("offset that may count bytes or elements")
    if min(steps, default=0) < 0:
        unspecified("negative stride")
    require_room(*lengths)
    where = np.asarray(
        offset + sum(indices * step for indices, step in zip(np.indices(lengths), steps, strict=True))
    )
    require(((where >= 0) & (where < x.size)).all(), "view that reaches past the elements")
    add_trait("overlapping", len(np.unique(where)) < where.size)
    return move(lambda positions: positions.reshape(-1)[where], x)


@op(_VIEWABLE, signed_zeros=True, keywords="dimension", aliases={"dimension": "axis"})
def unfold(x: Tensor, axis: int, size: int, step: int) -> Tensor:
    if not x.ndim:
        unspecified("axis of a 0-dim tensor")
    along = existing_axis(axis, x)
    require(0 <= integer(size) <= x.shape[along], "size out of range")
    require(integer(step) > 0, "step that is not positive")
    taps = np.arange(0, x.shape[along] - size + 1, step)[:, None] + np.arange(size)
    add_trait("overlapping", len(taps) > 1 and step < size)
    require_room(taps.size, *x.shape[:along], *x.shape[along + 1 :])
    return move(lambda positions: np.moveaxis(positions.take(taps, along), along + 1, -1), x)


def _reinterpreted(x: Tensor, dtype: DType) -> Tensor:
    if dtype is x.dtype:
        return x
    if dtype in COMPLEX | {DType.bfloat16, DType.int16}:
        unspecified("undocumented dtype")
    elif dtype is DType.bool:
        unspecified("bytes that may be no booleans")
    elif not x.size:
        unspecified("empty tensor viewed as another dtype")
    size, new_size = x.dtype.storage.itemsize, dtype.storage.itemsize
    require(
        x.shape[-1] * size % new_size == 0 if x.ndim else size == new_size, "bytes that do not fill the dtype"
    )
    if x.dtype in FLOATS | COMPLEX and xp.any(xp.isnan(x.array)):
        raise_unspecified("the bits of a NaN")
    values = np.array(xp.to_host(x.array), x.dtype.storage, order="C").view(dtype.storage)
    return result(xp.from_host(values.astype(dtype.wide)), dtype)
