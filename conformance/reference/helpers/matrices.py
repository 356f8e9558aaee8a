"""What the ops on matrices share: checks of their operands, and small differentiable steps."""

from collections.abc import Sequence
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import NO_BROADCASTING, broadcast_shape, converted
from conformance.reference.backend import Array, xp
from conformance.reference.builders import operands
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_specified,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import DType, common, floating, real_part
from conformance.reference.tensor import Tensor, result


def same_dtype(*tensors: Tensor) -> list[Tensor]:
    """Promotes the tensors, which Paddle documents for elementwise ops only."""
    if len({x.dtype for x in tensors}) > 1:
        unspecified("operands of different dtypes")
    return operands(*tensors)


def moderate_floats(x: Tensor) -> Tensor:
    """Converts to floats. Algorithms differ once a square is out of range, so such values are unspecified."""
    x = converted(x, floating(x.dtype))
    peak, limits = np.abs(xp.to_host(x.array)).max(initial=0), x.dtype.limits
    fits = sqrt(limits.tiny) < peak < sqrt(limits.max)
    require_specified(fits or peak == 0, "extreme value")
    return x


def checked_matrices(x: Tensor) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    return moderate_floats(x)


def checked_square(x: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], "operand that is not a square matrix")
    return moderate_floats(x)


def common_batch(*batches: Sequence[int]) -> tuple[int, ...]:
    """Broadcasts the batches, for an op whose docstring does not speak of broadcasting."""
    if len(set(map(tuple, batches))) > 1:
        may_refuse(NO_BROADCASTING)
    return broadcast_shape(*batches)


def resolution(values: Array, dtype: DType) -> Array:
    """Below this, half of the digits of a vector of singular values or eigenvalues are lost."""
    peak = xp.max(xp.abs(values), axis=-1, keepdims=True) if values.shape[-1] else xp.abs(values)
    return peak * sqrt(dtype.limits.eps)


def is_regular(x: Tensor) -> Array:
    """Tells for each matrix whether it has full rank whatever the rounding."""
    values = xp.from_host(np.linalg.svd(xp.to_host(x.array), compute_uv=False))
    return xp.all(values > resolution(values, x.dtype), axis=-1)


def checked_regular(x: Tensor) -> Tensor:
    require_specified(xp.all(is_regular(x)), "matrix that is singular to working precision")
    return x


def where_defined(defined: Array, gradient: Array) -> Array:
    """NaN, which nothing is held against, for each matrix at which the op has no stable derivative."""
    if not xp.all(defined):
        may_refuse("gradient at a matrix where the op has no stable derivative")
    return xp.where(defined[..., None, None], gradient, xp.nan)


def adjoint(arrays: Array) -> Array:
    return xp.conj(arrays).mT


def identity_array(size: int, like: Array) -> Array:
    return xp.eye(size, dtype=like.dtype)


def identity(size: int, like: Tensor) -> Tensor:
    return Tensor(identity_array(size, like.array), like.dtype)


def transposed(x: Tensor) -> Tensor:
    return result(x.array.mT, x.dtype, (x, lambda g: g.mT))


def conjugated(x: Tensor) -> Tensor:
    return result(xp.conj(x.array), x.dtype, (x, xp.conj))


def conjugate_transposed(x: Tensor) -> Tensor:
    return conjugated(transposed(x))


def to_complex(x: Tensor) -> Tensor:
    return result(xp.astype(x.array, xp.complex128), common(x.dtype, DType.complex64), (x, lambda g: g))


def triangle(x: Tensor, upper: bool, strict: bool = False) -> Tensor:
    def cut(array: Array) -> Array:
        return xp.triu(array, k=int(strict)) if upper else xp.tril(array, k=-int(strict))

    return result(cut(x.array), x.dtype, (x, cut))


def self_adjoint(x: Tensor, upper: bool = False) -> Tensor:
    """The Hermitian matrix with this triangle. Its gradient is Hermitian too, as it can only change so."""
    half = triangle(x, upper, strict=True).array
    whole = half + adjoint(half) + xp.real(x.array) * identity_array(x.shape[-1], x.array)
    return result(whole, x.dtype, (x, lambda g: (g + adjoint(g)) / 2))


def p_norm(x: Tensor, p: float, axes: Sequence[int]) -> Tensor:
    """Returns the norm over `axes`, which stay with a length of 1."""
    if (p < 0 or p == inf) and not all(x.shape[axis] for axis in axes):
        raise_unspecified("norm that has no value for no elements")
    values, sizes = x.array, xp.abs(x.array)
    if p == 0:
        count = xp.sum(xp.astype(values != 0, xp.int64), axis=axes, keepdims=True)
        return result(xp.astype(count, xp.float64), x.dtype, (x, xp.zeros_like))
    if abs(p) == inf:
        out = (xp.max if p > 0 else xp.min)(sizes, axis=axes, keepdims=True)
    else:
        out = xp.sum(sizes**p, axis=axes, keepdims=True) ** (1 / p)

    def rule(g: Array) -> Array:
        if abs(p) == inf:
            extreme = xp.astype(sizes == out, xp.float64)
            ties = xp.count_nonzero(extreme, axis=axes, keepdims=True)
            slope = either(extreme / ties, extreme, xp.where(ties > 1, 0, extreme), reason=KINK)
        else:
            slope = either((sizes / out) ** (p - 1), sizes ** (p - 1) / out ** (p - 1), reason=FORMULA)
        kink = (values == 0) & ((out == 0) | (p == 1))
        cusp = (values == 0) & (0 < p < 1)
        underflow = (out == 0) & (values != 0) & ((p > 0) | xp.all(values != 0, axis=axes, keepdims=True))
        slope = xp.where(cusp | (out == 0), 0, xp.sign(values) * slope)
        if xp.any(kink):
            slope = xp.where(kink, either(0.0, 1.0, -1.0, reason=KINK), slope)
        gradient = unspecified_where(cusp, g * slope, "slope at zero of a norm of an order below one")
        return unspecified_where(underflow, gradient, "slope of a norm that underflows")

    return result(out, x.dtype, (x, rule))


def solve_regular(x: Tensor, y: Tensor) -> Tensor:
    x, y = same_dtype(x, checked_matrices(y))
    require(x.shape[-1] == y.shape[-2], "inner lengths that differ")
    batch = common_batch(x.shape[:-2], y.shape[:-2])
    a, b = (
        xp.broadcast_to(operand.array, (*batch, *operand.shape[-2:])) for operand in (checked_regular(x), y)
    )
    out = xp.linalg.solve(a, b)

    def back(g: Array) -> Array:
        return xp.linalg.solve(adjoint(a), g)

    return result(out, x.dtype, (x, lambda g: -back(g) @ adjoint(out)), (y, back))


def finite_square(x: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], "operand that is not a square matrix")
    require_finite(x)
    return converted(x, floating(x.dtype))


def require_finite(x: Tensor) -> None:
    if not xp.all(xp.isfinite(x.array)):
        raise_unspecified("infinity or NaN, for which LAPACK defines nothing")


def require_regular(singular_values: NDArray[Any], dtype: DType) -> None:
    """Once half of the digits are lost, rounding decides whether a kernel finds the matrix singular."""
    floor = singular_values.max(-1, keepdims=True, initial=0) * sqrt(dtype.limits.eps)
    if not (singular_values > floor).all():
        raise_unspecified("matrix that is singular to working precision")


def exact_constant(value: float, like: Tensor) -> Tensor:
    """Makes a 0-dim tensor whose value is not rounded to its dtype."""
    return Tensor(xp.from_host(np.asarray(float(value))), real_part(floating(like.dtype)))
