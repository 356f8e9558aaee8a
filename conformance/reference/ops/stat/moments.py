"""Means, variances and standard deviations."""

import builtins
from typing import Any

from conformance.reference.arguments import Integers, converted
from conformance.reference.backend import xp
from conformance.reference.builders import squeezed
from conformance.reference.contract import add_trait, either, raise_unspecified, unspecified
from conformance.reference.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    FLOATS_BUT_BFLOAT,
    INEXACT,
    WIDE_NUMBERS,
    DType,
    floating,
)
from conformance.reference.helpers.elements import numbers, reals
from conformance.reference.helpers.reducing import as_terms, checked_axes, count_along
from conformance.reference.ops.math.reduction import nansum, sum
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(WIDE_NUMBERS | BOOL, keywords="input dim out")
def mean(x: Tensor, axis: Integers | None = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    axes = checked_axes(axis, x)
    x = as_terms(x, dtype or x.dtype)
    count = count_along(x, axes)
    if x.dtype not in INEXACT:
        return squeezed(_whole_mean(x, axes, count), axes, keepdim)
    if x.dtype in COMPLEX and not count:
        unspecified("complex NaN")
    out = xp.sum(numbers(x), axis=axes, keepdims=True) / count
    return squeezed(result(out, x.dtype, (x, lambda g: g / count)), axes, keepdim)


@op(FLOATS)
def nanmean(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    total = nansum(converted(x, floating(x.dtype)), axis, keepdim=keepdim)
    count = sum(Tensor(~xp.isnan(x.array), DType.bool), axis, keepdim=keepdim).array
    return result(total.array / count, total.dtype, (total, lambda g: g / count))


@op(FLOATS_BUT_BFLOAT, keywords="input dim out")
def var(
    x: Tensor,
    axis: Integers | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float = 1,
) -> Tensor:
    axes = checked_axes(axis, x)
    freedom = builtins.max(count_along(x, axes) - (correction if unbiased is None else unbiased), 0)
    if x.size and not freedom and count_along(x, axes) > 1:
        unspecified("no degrees of freedom, for which the standard gives NaN and NumPy an infinity")
    add_trait("no-freedom", x.size and not freedom)
    centred = reals(x) - mean(converted(x, floating(x.dtype)), axes, keepdim=True).array
    squares = xp.sum(centred * centred, axis=axes, keepdims=True)
    out = squares / freedom if freedom else xp.full_like(squares, xp.nan)
    return squeezed(result(out, x.dtype, (x, lambda g: g * 2 * centred / freedom)), axes, keepdim)


@op(FLOATS_BUT_BFLOAT)
def std(x: Tensor, axis: Integers | None = None, unbiased: bool = True, keepdim: bool = False) -> Tensor:
    variance = var(x, axis, unbiased, keepdim)
    out = xp.sqrt(variance.array)
    return result(out, x.dtype, (variance, lambda g: g / (2 * out)))


def _whole_mean(x: Tensor, axes: tuple[int, ...], count: int) -> Tensor:
    """The docstring keeps the dtype, and does not say which way the mean is rounded."""
    if x.dtype is DType.bool or not count:
        raise_unspecified("mean of booleans, or of no integers")
    if xp.any(xp.sum(xp.abs(xp.astype(x.array, xp.float64)), axis=axes) >= x.dtype.limits.max):
        unspecified("integers whose sum overflows")
    total = xp.sum(x.array, axis=axes, keepdims=True)
    down, up = total // count, -(-total // count)
    toward_zero = xp.where(total < 0, up, down)
    return result(either(toward_zero, down, up, reason="mean of integers that is not whole"), x.dtype)
