"""Paddle's dtypes, their promotion, and rounding to them."""

from enum import StrEnum
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from conformance.reference.backend import Array, xp
from conformance.reference.contract import InvalidArgument, require, unspecified_where

Scalar = bool | int | float | complex


class DType(StrEnum):
    """A dtype of Paddle. Each member equals its name, so a string may stand for it."""

    bool = "bool"
    uint8 = "uint8"
    int8 = "int8"
    int16 = "int16"
    int32 = "int32"
    int64 = "int64"
    float16 = "float16"
    bfloat16 = "bfloat16"
    float32 = "float32"
    float64 = "float64"
    complex64 = "complex64"
    complex128 = "complex128"

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return np.dtype(ml_dtypes.bfloat16 if self is DType.bfloat16 else self.value)

    @cached_property
    def wide(self) -> np.dtype[Any]:
        """What the reference computes in."""
        return np.dtype((np.bool_, np.int64, np.float64, np.complex128)[self.kind])

    @cached_property
    def kind(self) -> int:
        """bool < integer < float < complex"""
        return next(kind for kind, dtypes in enumerate((BOOL, INTS, FLOATS, COMPLEX)) if self in dtypes)

    @cached_property
    def limits(self) -> Any:
        return np.iinfo(self.storage) if self in INTS else ml_dtypes.finfo(self.storage)


BOOL = frozenset({DType.bool})
INTS = frozenset({DType.uint8, DType.int8, DType.int16, DType.int32, DType.int64})
WIDE_INTS = frozenset({DType.int32, DType.int64})
HALVES = frozenset({DType.float16, DType.bfloat16})
FLOATS = HALVES | {DType.float32, DType.float64}
COMPLEX = frozenset({DType.complex64, DType.complex128})
REALS = INTS | FLOATS
INEXACT = FLOATS | COMPLEX
NUMBERS = REALS | COMPLEX
ALL = NUMBERS | BOOL

# The subsets that Paddle's docstrings list again and again. "Wide" leaves out the integers below 32 bits, and
# "full" also the floats of 16 bits.
WIDE_REALS = WIDE_INTS | FLOATS
WIDE_NUMBERS = WIDE_INTS | INEXACT
FULL_FLOATS = FLOATS - HALVES
FULL_REALS = WIDE_INTS | FULL_FLOATS
FULL_INEXACT = FULL_FLOATS | COMPLEX
FLOATS_BUT_BFLOAT = FLOATS - {DType.bfloat16}


_BY_STORAGE = {dtype.storage: dtype for dtype in DType}


def as_dtype(dtype: Any) -> DType:
    if isinstance(dtype, np.dtype) and dtype in _BY_STORAGE:  # NumPy is slow to name a dtype
        return _BY_STORAGE[dtype]
    try:
        name = dtype if dtype in ALL else np.dtype(dtype).name
        return DType.bfloat16 if name == "uint16" else DType(name)
    except (TypeError, ValueError):
        raise InvalidArgument("unknown dtype") from None


_default = [DType.float32]


def default_dtype() -> DType:
    """Returns the dtype of a float for which none is asked."""
    return _default[0]


def set_default_dtype(d: Any) -> None:
    require(as_dtype(d) in FLOATS, "default dtype that is no float")
    _default[0] = as_dtype(d)


def of_scalar(value: Scalar) -> DType:
    kinds = {bool: DType.bool, int: DType.int64, float: DType.float32, complex: DType.complex64}
    return next(dtype for kind, dtype in kinds.items() if isinstance(value, kind))


def floating(dtype: DType) -> DType:
    """The result of a function such as `exp`, for which integers become float32."""
    return dtype if dtype in INEXACT else DType.float32


def real_part(dtype: DType) -> DType:
    return {DType.complex64: DType.float32, DType.complex128: DType.float64}.get(dtype, dtype)


def common(a: DType, b: DType) -> DType:
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda dtype: dtype.kind)
    if low.kind < high.kind and low not in FLOATS:
        return high
    low, high = (DType.float32 if dtype is DType.bfloat16 else dtype for dtype in (low, high))
    return DType(np.promote_types(low.storage, high.storage).name)


def with_scalar(dtype: DType, value: Scalar) -> DType:
    """A Python scalar changes a tensor's dtype only if it is of a higher kind."""
    own = of_scalar(value)
    return dtype if own.kind <= dtype.kind else common(dtype, own)


def rounded(array: Array, dtype: DType) -> Array:
    """The values as `dtype` holds them. Done on the host, because torch rounds twice to 16 bits."""
    values = xp.to_host(array)
    if values.dtype == dtype.storage:
        return xp.from_host(values)
    if values.dtype.kind == "c" and dtype in REALS:
        values = values.real
    with np.errstate(all="ignore"):
        held = values.astype(dtype.storage).astype(dtype.wide)
    if dtype not in INTS:
        return xp.from_host(held)
    whole = np.trunc(values) if values.dtype.kind == "f" else values.astype(np.int64)
    fits = (whole >= dtype.limits.min) & (whole < dtype.limits.max + 1)
    return unspecified_where(
        xp.from_host(~fits), xp.from_host(held), "value outside the range of an integer dtype"
    )
