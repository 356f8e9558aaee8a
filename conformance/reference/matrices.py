"""What the ops on matrices share: checks of their operands, and small differentiable steps."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from conformance.reference.arguments import broadcast_shape, converted
from conformance.reference.backend import Array, xp
from conformance.reference.contract import may_refuse, raise_unspecified, require, unspecified
from conformance.reference.dtypes import COMPLEX, FLOATS, HALVES, DType, common, floating
from conformance.reference.patterns import operands
from conformance.reference.tensor import Tensor, result

LAPACK_REALS = FLOATS - HALVES
LAPACK_DTYPES = LAPACK_REALS | COMPLEX


def stop_unless(condition: object, reason: str) -> None:
    """For input on which any answer is valid, and the reference has none."""
    if not condition:
        raise_unspecified(reason)


def alike(*tensors: Tensor) -> list[Tensor]:
    """Paddle documents promotion for elementwise ops only."""
    if len({x.dtype for x in tensors}) > 1:
        unspecified("operands of different dtypes")
    return operands(*tensors)


def moderate(x: Tensor) -> Tensor:
    """As floats, for an op on which algorithms differ once a square is out of range."""
    x = converted(x, floating(x.dtype))
    peak, limits = np.abs(xp.to_host(x.array)).max(initial=0), x.dtype.limits
    fits = sqrt(limits.tiny) < peak < sqrt(limits.max)
    stop_unless(fits or peak == 0, "extreme value")
    return x


def matrices(x: Tensor) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    return moderate(x)


def square(x: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], "operand that is not a square matrix")
    return moderate(x)


def common_batch(*batches: Sequence[int]) -> tuple[int, ...]:
    """For an op whose docstring does not speak of broadcasting."""
    if len(set(map(tuple, batches))) > 1:
        may_refuse("shapes that differ, where the docstring promises no broadcasting")
    return broadcast_shape(*batches)


def resolution(values: Array, dtype: DType) -> Array:
    """Below this, half of the digits of a vector of singular values or eigenvalues are lost."""
    peak = xp.max(xp.abs(values), axis=-1, keepdims=True) if values.shape[-1] else xp.abs(values)
    return peak * sqrt(dtype.limits.eps)


def is_regular(x: Tensor) -> Array:
    """For each matrix, whether it has full rank whatever the rounding."""
    values = xp.from_host(np.linalg.svd(xp.to_host(x.array), compute_uv=False))
    return xp.all(values > resolution(values, x.dtype), axis=-1)


def regular(x: Tensor) -> Tensor:
    stop_unless(xp.all(is_regular(x)), "matrix that is singular to working precision")
    return x


def where_defined(defined: Array, gradient: Array) -> Array:
    """NaN, which nothing is held against, for each matrix at which the op has no stable derivative."""
    if not xp.all(defined):
        may_refuse("gradient at a matrix where the op has no stable derivative")
    return xp.where(defined[..., None, None], gradient, xp.nan)


def adjoint(arrays: Array) -> Array:
    return xp.conj(arrays).mT


def eye(size: int, like: Array) -> Array:
    return xp.eye(size, dtype=like.dtype)


def identity(size: int, like: Tensor) -> Tensor:
    return Tensor(eye(size, like.array), like.dtype)


def transposed(x: Tensor) -> Tensor:
    return result(x.array.mT, x.dtype, (x, lambda g: g.mT))


def conjugated(x: Tensor) -> Tensor:
    return result(xp.conj(x.array), x.dtype, (x, xp.conj))


def conjugate_transposed(x: Tensor) -> Tensor:
    return conjugated(transposed(x))


def as_complex(x: Tensor) -> Tensor:
    return result(xp.astype(x.array, xp.complex128), common(x.dtype, DType.complex64), (x, lambda g: g))


def triangle(x: Tensor, upper: bool, strict: bool = False) -> Tensor:
    def cut(array: Array) -> Array:
        return xp.triu(array, k=int(strict)) if upper else xp.tril(array, k=-int(strict))

    return result(cut(x.array), x.dtype, (x, cut))


def self_adjoint(x: Tensor, upper: bool = False) -> Tensor:
    """The Hermitian matrix with this triangle. Its gradient is Hermitian too, as it can only change so."""
    half = triangle(x, upper, strict=True).array
    whole = half + adjoint(half) + xp.real(x.array) * eye(x.shape[-1], x.array)
    return result(whole, x.dtype, (x, lambda g: (g + adjoint(g)) / 2))
