"""Sums, products, extremes and counts along axes."""

from collections.abc import Callable
from math import inf
from typing import Any

from conformance.reference.arguments import Integers, broadcast_shape, converted, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.builders import reshaped, squeezed
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.dtypes import (
    ALL,
    BOOL,
    FULL_INEXACT,
    FULL_REALS,
    REALS,
    WIDE_INTS,
    WIDE_NUMBERS,
    WIDE_REALS,
    DType,
    floating,
)
from conformance.reference.helpers.elements import numbers, reals
from conformance.reference.helpers.reducing import as_terms, checked_axes, count_along, reduced_shape
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_TRUTH_DTYPES = BOOL | WIDE_INTS | FULL_INEXACT
_WIDENED_BY_SUM = (DType.bool, DType.int32)
ABOVE_RANK_4 = "more than the four dimensions that the docstring allows"


@op(ALL, keywords="input dim out")
def sum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    axes = checked_axes(axis, x)
    x = as_terms(x, dtype or (DType.int64 if x.dtype in _WIDENED_BY_SUM else x.dtype))
    total = xp.sum(numbers(x), axis=axes, keepdims=True)
    return squeezed(result(total, x.dtype, (x, lambda g: g)), axes, keepdim)


@op(WIDE_REALS)
def nansum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    known = ~xp.isnan(x.array)
    terms = xp.where(known, x.array, xp.zeros_like(x.array))
    return sum(result(terms, x.dtype, (x, lambda g: xp.where(known, g, 0))), axis, dtype or x.dtype, keepdim)


@op(ALL)
def reduce_as(x: Tensor, target: Tensor) -> Tensor:
    if target.dtype is not x.dtype:
        may_refuse("operands of different dtypes")
    require(list(broadcast_shape(x.shape, target.shape)) == x.shape, "target larger than the input")
    padded = [1] * (x.ndim - target.ndim) + target.shape
    axes = [axis for axis, length in enumerate(padded, 1) if length == 1]
    dtype = DType.int64 if x.dtype in (DType.bool, DType.int32) else x.dtype
    return reshaped(sum(reshaped(x, [1, *x.shape]), [0, *axes], dtype), target.shape)


@op(WIDE_NUMBERS, keywords="input dim out")
def prod(x: Tensor, axis: Integers | None = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    axes = checked_axes(axis, x)
    x = as_terms(x, dtype or x.dtype)
    factors = numbers(x)

    def rule(g: Array) -> Array:
        """Each factor gets the product of the others, which a division gives only where it is not zero."""
        zero = xp.astype(factors == 0, xp.int64)
        nonzero = xp.where(factors == 0, 1, factors)
        others = xp.prod(nonzero, axis=axes, keepdims=True) / nonzero
        return xp.where(xp.sum(zero, axis=axes, keepdims=True) > zero, 0, g * xp.conj(others))

    return squeezed(result(xp.prod(factors, axis=axes, keepdims=True), x.dtype, (x, rule)), axes, keepdim)


@op(WIDE_REALS)
def max(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _extreme(xp.max, x, axis, keepdim)


@op(WIDE_REALS)
def min(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _extreme(xp.min, x, axis, keepdim)


@op(FULL_REALS, keywords="out")
def amax(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, max(x, axis, keepdim=True).array, axis, keepdim)


@op(FULL_REALS, keywords="out")
def amin(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _shared_among_ties(x, min(x, axis, keepdim=True).array, axis, keepdim)


@op(REALS, keywords="out")
def logsumexp(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = checked_axes(axis, x)
    if x.ndim > 4:
        may_refuse(ABOVE_RANK_4)
    x = converted(x, floating(x.dtype))
    values = reals(x)
    peak = xp.max(values, axis=axes, keepdims=True) if x.size else xp.full((), -inf)
    shift = xp.where(xp.isfinite(peak), peak, 0)
    out = xp.log(xp.sum(xp.exp(values - shift), axis=axes, keepdims=True)) + shift
    return squeezed(result(out, x.dtype, (x, lambda g: g * xp.exp(values - out))), axes, keepdim)


@op(_TRUTH_DTYPES, keywords="out")
def all(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = checked_axes(axis, x)
    return squeezed(result(xp.all(x.array != 0, axis=axes, keepdims=True), DType.bool), axes, keepdim)


@op(_TRUTH_DTYPES, keywords="input dim out")
def any(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = checked_axes(axis, x)
    return squeezed(result(xp.any(x.array != 0, axis=axes, keepdims=True), DType.bool), axes, keepdim)


@op((WIDE_REALS | BOOL) - {DType.bfloat16})
def count_nonzero(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return sum(Tensor(x.array != 0, DType.bool), axis, keepdim=keepdim)


def _extreme(select: Callable[..., Array], x: Tensor, axis: Integers | None, keepdim: bool) -> Tensor:
    """Every extreme element gets the whole gradient, as documented."""
    axes, values = checked_axes(axis, x), reals(x)
    if not count_along(x, axes):
        unspecified("no elements, for which the standard allows an error, NaN or an infinity")
        require(False, "reduction over no elements")
    out = select(values, axis=axes, keepdims=True)
    return squeezed(result(out, x.dtype, (x, lambda g: xp.where(values == out, g, 0))), axes, keepdim)


def _shared_among_ties(x: Tensor, extreme: Array, axis: Integers | None, keepdim: bool) -> Tensor:
    if x.ndim > 4:
        may_refuse(ABOVE_RANK_4)
    axes = reduced_axes(axis, x.ndim)
    tied = reals(x) == extreme
    count = xp.sum(xp.astype(tied, xp.int64), axis=axes, keepdims=True)
    kept = result(extreme, x.dtype, (x, lambda g: xp.where(tied, g / count, 0)))
    return reshaped(kept, reduced_shape(x, axes, keepdim))
