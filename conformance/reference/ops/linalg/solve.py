"""Inverses and linear systems, and the rank and condition that tell whether they can be solved."""

from functools import reduce

import numpy as np

from conformance.reference import invariants
from conformance.reference.arguments import broadcast_shape, converted
from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, may_refuse, require, require_specified, unspecified
from conformance.reference.dtypes import COMPLEX, FULL_FLOATS, FULL_INEXACT, DType, real_part
from conformance.reference.helpers.matrices import (
    adjoint,
    checked_matrices,
    checked_regular,
    checked_square,
    conjugate_transposed,
    exact_constant,
    finite_square,
    identity,
    require_regular,
    resolution,
    same_dtype,
    self_adjoint,
    solve_regular,
    to_complex,
    transposed,
    triangle,
)
from conformance.reference.ops.linalg.decompositions import eigh, lu_unpack, svd, svdvals
from conformance.reference.ops.linalg.norms import matrix_norm
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import linalg, op
from conformance.reference.tensor import Tensor, result

Tolerance = float | Tensor
_ESTIMATE_DOUBT = 16  # how far LAPACK's estimate of a condition number may be off


@op(FULL_INEXACT, also=["paddle.linalg.inv"])
def inverse(x: Tensor) -> Tensor:
    x = finite_square(x)
    require_regular(np.linalg.svd(xp.to_host(x.array), compute_uv=False), x.dtype)
    out = xp.linalg.inv(x.array)
    return result(out, x.dtype, (x, lambda g: -adjoint(out) @ g @ adjoint(out)))


@linalg(FULL_INEXACT)
def pinv(x: Tensor, rcond: Tolerance = 1e-15, hermitian: bool = False) -> Tensor:
    x = checked_square(x) if hermitian else checked_matrices(x)
    if xp.any(x.array != adjoint(x.array)) if hermitian else x.dtype in COMPLEX:
        unspecified("matrix that is not Hermitian, where the docstring asks for one")
    require_specified(not isinstance(rcond, Tensor) or rcond.size == 1, "several tolerances")
    if hermitian:
        s, u = eigh(x)
        vh = conjugate_transposed(u)
    else:
        u, s, vh = svd(x)
    sizes, blur = xp.abs(s.array), resolution(s.array, x.dtype)
    cutoff = float(rcond) * _largest(sizes)
    require_specified(
        float(rcond) >= 0 and xp.all(xp.abs(sizes - cutoff) >= blur), "rank that rounding decides"
    )
    inverted = xp.where(sizes > cutoff, 1 / s.array, 0)
    slope = xp.where(sizes > cutoff, -inverted * inverted, xp.nan)  # where the rank falls short, pinv jumps
    weights = result(inverted, s.dtype, (s, lambda g: g * slope))[..., None]
    return conjugate_transposed(matmul(u, (to_complex(weights) if x.dtype in COMPLEX else weights) * vh))


@linalg(FULL_FLOATS, keywords="A B out")
def solve(x: Tensor, y: Tensor, left: bool = True) -> Tensor:
    x, y = same_dtype(checked_square(x), y)
    is_vector = y.ndim == 1 or y.shape == x.shape[:-1]
    if is_vector and y.ndim > 1 and (not left or y.shape[-2] == y.shape[-1]):
        unspecified("operand that may be meant as vectors or as matrices")
    if is_vector and not left:
        may_refuse("row vector, where the docstring gives the shape of a matrix")
    if is_vector:
        return solve_regular(x if left else transposed(x), y[..., None])[..., 0]
    return (
        solve_regular(x, y)
        if left
        else transposed(solve_regular(transposed(x), transposed(checked_matrices(y))))
    )


@linalg(FULL_INEXACT, method=False)
def triangular_solve(
    x: Tensor, y: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Tensor:
    x = triangle(checked_square(x), upper, strict=unitriangular)
    if unitriangular:
        x = x + identity(x.shape[-1], x)
    return solve_regular(transposed(x) if transpose else x, y)


@linalg(FULL_FLOATS)
def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False) -> Tensor:
    return solve_regular(_from_cholesky(y, upper), x)


@linalg(FULL_FLOATS)
def cholesky_inverse(x: Tensor, upper: bool = False) -> Tensor:
    if x.ndim > 2:
        may_refuse("batch, where the docstring has one matrix")
    return inverse(_from_cholesky(x, upper))


@linalg(FULL_INEXACT, method=False, operands=["b", "lu"])
def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N") -> Tensor:
    require(trans in ("N", "T", "C"), "unknown transposition")
    require(pivots.shape[-1:] == checked_square(lu).shape[-1:], "not one pivot for each row")
    x = reduce(matmul, lu_unpack(lu, pivots))
    return solve_regular({"N": x, "T": transposed(x), "C": conjugate_transposed(x)}[trans], b)


@linalg(FULL_FLOATS, invariants=invariants.of_lstsq)
def lstsq(
    x: Tensor, y: Tensor, rcond: float | None = None, driver: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    require(driver in (None, "gels", "gelsy", "gelsd", "gelss"), "unknown driver")
    x, y = map(checked_matrices, same_dtype(x, y))
    (m, n), s = x.shape[-2:], svdvals(x)
    require(y.shape[-2] == m, "inner lengths that differ")
    require_specified(
        x.shape[:-2] == y.shape[:-2] and x.size and y.size, "batches that differ, or no elements"
    )
    rcond = max(m, n) * float(x.dtype.limits.eps) if rcond is None else rcond
    has_svd = driver in ("gelsd", "gelss")
    if not (has_svd or xp.all(s.array > _ESTIMATE_DOUBT * rcond * _largest(s.array))):
        unspecified("rank that this driver estimates or takes for granted")
    solution, rank = matmul(pinv(x, rcond), y), matrix_rank(x, rtol=rcond)
    misfit, nothing = matmul(x, solution) - y, Tensor(xp.zeros(0), x.dtype)
    residuals = sum(misfit * misfit, -2) if m > n and xp.all(rank.array == n) else nothing
    ranks = converted(nothing, DType.int64) if driver == "gels" else converted(rank, DType.int32)
    return solution, residuals, ranks, s if has_svd else nothing


@linalg(FULL_INEXACT, method=False)
def matrix_rank(
    x: Tensor,
    tol: Tolerance | None = None,
    hermitian: bool = False,
    atol: Tolerance | None = None,
    rtol: Tolerance | None = None,
) -> Tensor:
    require(tol is None or (atol is None and rtol is None), "both kinds of tolerance")
    x = self_adjoint(checked_square(x)) if hermitian else checked_matrices(x)
    values = xp.linalg.svdvals(x.array)
    floor = _per_matrix(next((given for given in (tol, atol) if given is not None), 0.0), x)
    usual = 0.0 if tol is not None else max(x.shape[-2:]) * float(x.dtype.limits.eps)
    share = xp.where(floor > 0, 0.0, xp.full_like(floor, usual)) if rtol is None else _per_matrix(rtol, x)
    above = (values > floor) & (values > share * _largest(values))
    return Tensor(xp.sum(xp.astype(above, xp.int64), axis=-1), DType.int64)


@linalg(FULL_FLOATS)
def cond(x: Tensor, p: float | str | None = None) -> Tensor:
    x = checked_matrices(x)
    require_specified(0 not in x.shape[-2:], "matrix with no elements")
    if p in (None, 2, -2):
        values = svdvals(checked_regular(x))
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    assert p is not None
    return matrix_norm(checked_square(x), p) * matrix_norm(inverse(x), p)


def _largest(values: Array) -> Array:
    return xp.max(values, axis=-1, keepdims=True) if values.shape[-1] else values


def _from_cholesky(factor: Tensor, upper: bool) -> Tensor:
    factor = checked_square(factor)
    if xp.any(triangle(factor, not upper, strict=True).array != 0):
        unspecified("factor that is not triangular, of which a kernel may read one triangle")
    factor = either(triangle(factor, upper), factor, reason="gradient of the triangle that holds zeros")
    return matmul(factor, factor, transpose_x=upper, transpose_y=not upper)


def _per_matrix(tolerance: Tolerance, x: Tensor) -> Array:
    given = tolerance if isinstance(tolerance, Tensor) else exact_constant(tolerance, x)
    batch = tuple(x.shape[:-2])
    require_specified(broadcast_shape(given.shape, batch) == batch, "tolerances with a batch of their own")
    values = converted(given, real_part(x.dtype)).array
    require_specified(xp.all(values >= 0), "negative tolerance")
    return values[..., None]
