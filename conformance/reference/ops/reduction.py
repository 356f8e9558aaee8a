import builtins
from collections.abc import Callable, Sequence
from math import inf
from math import prod as product
from typing import Any

from conformance.reference.arguments import Integer, Integers, axis_of, converted, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INEXACT,
    INTS,
    NUMBERS,
    REALS,
    WIDE_INTS,
    DType,
    as_dtype,
    floating,
)
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_TRUTH_DTYPES = BOOL | WIDE_INTS | (INEXACT - HALVES)
_WIDENED_BY_SUM = (DType.bool, DType.int32)

ABOVE_RANK_4 = "more than the four dimensions that the docstring allows"


@op(ALL, keywords="input dim out")
def sum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    axes = _axes(axis, x)
    x = as_terms(x, dtype or (DType.int64 if x.dtype in _WIDENED_BY_SUM else x.dtype))
    total = xp.sum(numbers(x), axis=axes, keepdims=True)
    return squeezed(result(total, x.dtype, (x, lambda g: g)), axes, keepdim)


@op(NUMBERS, in_place=True, keywords="input dim out")
def cumsum(x: Tensor, axis: Integer | None = None, dtype: Any = None) -> Tensor:
    if dtype is None and x.dtype is DType.uint8:
        unspecified("uint8, for which the docstring gives no dtype of the result")
    shape, along = ([x.size], 0) if axis is None else (x.shape, axis_of(axis, x.ndim))
    x = reshaped(_accumulated(x, dtype), shape or [1])

    def rule(g: Array) -> Array:
        return xp.flip(xp.flip(g, axis=along).cumsum(along), axis=along)

    return reshaped(result(numbers(x).cumsum(along), x.dtype, (x, rule)), shape)


@op(INEXACT | WIDE_INTS | BOOL, keywords="input dim out")
def mean(x: Tensor, axis: Integers | None = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    axes = _axes(axis, x)
    x = as_terms(x, dtype or x.dtype)
    count = _count(x, axes)
    if x.dtype not in INEXACT:
        return squeezed(_whole_mean(x, axes, count), axes, keepdim)
    if x.dtype in COMPLEX and not count:
        unspecified("complex NaN")
    out = xp.sum(numbers(x), axis=axes, keepdims=True) / count
    return squeezed(result(out, x.dtype, (x, lambda g: g / count)), axes, keepdim)


@op(INEXACT | WIDE_INTS, keywords="input dim out")
def prod(x: Tensor, axis: Integers | None = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    axes = _axes(axis, x)
    x = as_terms(x, dtype or x.dtype)
    factors = numbers(x)

    def rule(g: Array) -> Array:
        """Each factor gets the product of the others, which a division gives only where it is not zero."""
        zero = xp.astype(factors == 0, xp.int64)
        nonzero = xp.where(factors == 0, 1, factors)
        others = xp.prod(nonzero, axis=axes, keepdims=True) / nonzero
        return xp.where(xp.sum(zero, axis=axes, keepdims=True) > zero, 0, g * xp.conj(others))

    return squeezed(result(xp.prod(factors, axis=axes, keepdims=True), x.dtype, (x, rule)), axes, keepdim)


@op(FLOATS | WIDE_INTS)
def max(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _extreme(xp.max, x, axis, keepdim)


@op(FLOATS | WIDE_INTS)
def min(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    return _extreme(xp.min, x, axis, keepdim)


@op(REALS, keywords="out")
def logsumexp(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = _axes(axis, x)
    if x.ndim > 4:
        may_refuse(ABOVE_RANK_4)
    x = converted(x, floating(x.dtype))
    values = reals(x)
    peak = xp.max(values, axis=axes, keepdims=True) if x.size else xp.full((), -inf)
    shift = xp.where(xp.isfinite(peak), peak, 0)
    out = xp.log(xp.sum(xp.exp(values - shift), axis=axes, keepdims=True)) + shift
    return squeezed(result(out, x.dtype, (x, lambda g: g * xp.exp(values - out))), axes, keepdim)


@op(FLOATS - {DType.bfloat16}, keywords="input dim out")
def var(
    x: Tensor,
    axis: Integers | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float = 1,
) -> Tensor:
    axes = _axes(axis, x)
    freedom = builtins.max(_count(x, axes) - (correction if unbiased is None else unbiased), 0)
    if x.size and not freedom and _count(x, axes) > 1:
        unspecified("no degrees of freedom, for which the standard gives NaN and NumPy an infinity")
    add_trait("no-freedom", x.size and not freedom)
    centred = reals(x) - mean(converted(x, floating(x.dtype)), axes, keepdim=True).array
    squares = xp.sum(centred * centred, axis=axes, keepdims=True)
    out = squares / freedom if freedom else xp.full_like(squares, xp.nan)
    return squeezed(result(out, x.dtype, (x, lambda g: g * 2 * centred / freedom)), axes, keepdim)


@op(FLOATS - {DType.bfloat16})
def std(x: Tensor, axis: Integers | None = None, unbiased: bool = True, keepdim: bool = False) -> Tensor:
    variance = var(x, axis, unbiased, keepdim)
    out = xp.sqrt(variance.array)
    return result(out, x.dtype, (variance, lambda g: g / (2 * out)))


@op(_TRUTH_DTYPES, keywords="out")
def all(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = _axes(axis, x)
    return squeezed(result(xp.all(x.array != 0, axis=axes, keepdims=True), DType.bool), axes, keepdim)


@op(_TRUTH_DTYPES, keywords="input dim out")
def any(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    axes = _axes(axis, x)
    return squeezed(result(xp.any(x.array != 0, axis=axes, keepdims=True), DType.bool), axes, keepdim)


def numbers(x: Tensor) -> Array:
    """The elements, with booleans as 0 and 1."""
    return xp.astype(x.array, xp.int64) if x.dtype is DType.bool else x.array


def reals(x: Tensor) -> Array:
    """The elements, for an op that needs them to have an order."""
    require(x.dtype not in COMPLEX, "complex operand")
    return numbers(x)


def reshaped(x: Tensor, shape: Sequence[int]) -> Tensor:
    before = tuple(x.shape)
    return result(xp.reshape(x.array, tuple(shape)), x.dtype, (x, lambda g: xp.reshape(g, before)))


def squeezed(kept: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
    """The result of a reduction, from one that has kept its `axes`."""
    return reshaped(kept, [length for axis, length in enumerate(kept.shape) if keepdim or axis not in axes])


def _axes(axis: Integers | None, x: Tensor) -> tuple[int, ...]:
    if isinstance(axis, Tensor):
        may_refuse("tensor as an axis, which the docstring does not mention")
    return reduced_axes(axis, x.ndim)


def _count(x: Tensor, axes: Sequence[int]) -> int:
    return product(x.shape[axis] for axis in axes)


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


def as_terms(x: Tensor, dtype: Any) -> Tensor:
    target = as_dtype(dtype)
    if x.dtype in COMPLEX and target not in COMPLEX:
        unspecified("complex number cast to a real dtype")
    if target in INTS and x.dtype is not target:
        values = xp.real(numbers(x))
        if not xp.all((values >= target.limits.min) & (values <= target.limits.max)):
            unspecified("term that the dtype cannot hold")
    return converted(x, target)


def _accumulated(x: Tensor, dtype: Any) -> Tensor:
    return as_terms(x, dtype or (x.dtype if x.dtype in INEXACT else DType.int64))


def _extreme(select: Callable[..., Array], x: Tensor, axis: Integers | None, keepdim: bool) -> Tensor:
    """Every extreme element gets the whole gradient, as documented."""
    axes, values = _axes(axis, x), reals(x)
    if not _count(x, axes):
        unspecified("no elements, for which the standard allows an error, NaN or an infinity")
        require(False, "reduction over no elements")
    out = select(values, axis=axes, keepdims=True)
    return squeezed(result(out, x.dtype, (x, lambda g: xp.where(values == out, g, 0))), axes, keepdim)
