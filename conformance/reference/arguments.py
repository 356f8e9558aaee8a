"""Checks and conversions of the arguments that many ops share."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from conformance.reference.backend import xp
from conformance.reference.contract import InvalidArgument, either, may_refuse, require, unspecified
from conformance.reference.dtypes import (
    COMPLEX,
    FLOATS,
    INTS,
    WIDE_INTS,
    DType,
    Scalar,
    as_dtype,
    common,
    of_scalar,
    rounded,
    with_scalar,
)
from conformance.reference.tensor import Tensor, result

NEGATIVE_AXIS = "negative axis, which the docstring does not mention"
# The Array API standard lets a library limit the rank. This is the limit that `expand` and `tile` document.
_MAX_RANK = 6
AXIS_OF_0_DIM = "axis of a 0-dim tensor, for which the documented range is empty"
Integer = int | Tensor
Integers = Integer | Sequence[Integer]
NO_BROADCASTING = "shapes that differ, where the docstring promises no broadcasting"


def integer(value: Any) -> int:
    """A Python integer, or an integer tensor of one element."""
    number = value.item() if isinstance(value, Tensor) else value
    if isinstance(number, float) and number.is_integer():
        unspecified("whole float where an integer belongs")
    require(isinstance(number, int | np.integer), "not an integer")
    return int(number)


def integers(values: Any) -> list[int]:
    """One integer, a sequence of them, or an integer tensor."""
    if isinstance(values, Tensor):
        require(values.ndim <= 1, "matrix as a list of integers")
        values = values.tolist()
    return [integer(value) for value in (values if isinstance(values, list | tuple) else [values])]


def axis_of(axis: Any, ndim: int) -> int:
    """The axis counted from the front. A 0-dim tensor takes 0 and -1, as if it had one axis."""
    number, rank = integer(axis), max(ndim, 1)
    require(-rank <= number < rank, "axis out of range")
    return number % rank


def reduced_axes(axis: Any, ndim: int) -> tuple[int, ...]:
    """None and the empty list stand for every axis."""
    axes = [] if axis is None else [axis_of(dim, ndim) for dim in integers(axis)]
    if isinstance(axis, Tensor) and not axes:
        unspecified("tensor of no axes, which may stand for none or for all")
    if len(set(axes)) < len(axes):
        unspecified("repeated axis")
    return tuple(sorted(set(axes))) if axes and ndim else tuple(range(ndim))


def broadcast_shape(*shapes: Sequence[int]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*map(tuple, shapes))
    except ValueError:
        raise InvalidArgument("shapes that do not broadcast") from None


def converted(x: Tensor, dtype: DType) -> Tensor:
    return x if x.dtype is dtype else result(rounded(x.array, dtype), dtype, (x, lambda g: g))


def constant(value: Scalar, dtype: DType) -> Tensor:
    """A Python scalar as an operand. A kernel may round it to a float dtype first, or use it as it is."""
    exact = xp.from_host(np.asarray(value))
    held = rounded(exact, dtype)
    if dtype in FLOATS:
        held = either(
            held, rounded(exact, DType.float64), reason="Python number, rounded to the dtype or not"
        )
    return Tensor(held, dtype)


def promote_scalars(*operands: Any) -> list[Tensor]:
    """Tensors for all operands, among which are Python scalars or arrays."""
    operands = tuple(_from_numpy(x) if isinstance(x, np.ndarray | np.generic) else x for x in operands)
    scalars = [x for x in operands if not isinstance(x, Tensor)]
    if not scalars:
        return list(operands)
    require(all(isinstance(x, Scalar) for x in scalars), "operand that is not a number")
    first = next((x.dtype for x in operands if isinstance(x, Tensor)), None) or of_scalar(scalars[0])
    dtype = reduce(with_scalar, scalars, first)
    if dtype in INTS and not all(dtype.limits.min <= x <= dtype.limits.max for x in scalars):
        unspecified("scalar outside the range of the dtype")
    return [converted(x, dtype) if isinstance(x, Tensor) else constant(x, dtype) for x in operands]


def promotable(tensors: Sequence[Tensor]) -> bool:
    """Paddle promotes among floats, and from any real to complex. It treats 0-dim tensors in its own way."""
    dtypes = {x.dtype for x in tensors}
    documented = dtypes <= FLOATS or bool(dtypes & COMPLEX)
    return len(dtypes) == 1 or (documented and all(x.ndim for x in tensors))


def promote(tensors: Sequence[Tensor]) -> list[Tensor]:
    dtype = reduce(common, (x.dtype for x in tensors))
    return [converted(x, dtype) for x in tensors]


def _from_numpy(values: Any) -> Tensor | Scalar:
    if isinstance(values, np.generic):
        return values.item()  # type: ignore[no-any-return]
    dtype = as_dtype(values.dtype)
    return Tensor(xp.from_host(values.view(dtype.storage).astype(dtype.wide)), dtype)


def integer_list(values: Integers) -> list[int]:
    """Reads an argument that is documented as a list or a vector only."""
    if not isinstance(values, list | tuple) and not getattr(values, "ndim", 0):
        unspecified("number where a list is documented")
    return integers(values)


def existing_axis(axis: Integer, x: Tensor) -> int:
    """Counts the axis from the front, for an op that needs a real axis, which a 0-dim tensor lacks."""
    require(x.ndim, "0-dim tensor")
    return axis_of(axis, x.ndim)


def distinct_axes(axis: Integers, ndim: int) -> list[int]:
    """Returns the axes in the order given. Those that a 0-dim tensor takes name no axis."""
    axes = [axis_of(dim, ndim) for dim in integers(axis)]
    if len(set(axes)) < len(axes):
        unspecified("repeated axis")
    if axes and not ndim:
        may_refuse("axis of a 0-dim tensor")
    return list(dict.fromkeys(axes)) if ndim else []


def axis_pair(first: int, second: int, ndim: int) -> tuple[int, int]:
    axes = axis_of(first, ndim), axis_of(second, ndim)
    require(axes[0] != axes[1], "repeated axis")
    return axes


def as_index_dtype(dtype: Any) -> DType:
    require(dtype is not None and as_dtype(dtype) in WIDE_INTS, "index dtype other than int32 or int64")
    return as_dtype(dtype)


def may_refuse_high_rank(ndim: int) -> None:
    if ndim > _MAX_RANK:
        may_refuse("rank above the documented limit")


def require_one_dtype(tensors: Sequence[Tensor]) -> None:
    require(len(tensors), "empty list of tensors")
    require(len({x.dtype for x in tensors}) == 1, "tensors of different dtypes")


def as_elements_of(x: Tensor, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        tensor, foreign = value, value.dtype is not x.dtype
    else:
        values = np.asarray(value)
        require(values.dtype.kind in "biufc", "value that is not a number")
        dtype = as_dtype(values.dtype)
        tensor = Tensor(xp.from_host(values.view(dtype.storage).astype(dtype.wide)), dtype)
        foreign = dtype.kind > x.dtype.kind
    if foreign:
        may_refuse("value of another dtype than the tensor written to")
    if tensor.dtype in COMPLEX and x.dtype not in COMPLEX:
        unspecified("complex value for a real tensor")
    return converted(tensor, x.dtype)
