"""Linear systems, and other functions of whole matrices."""

from functools import reduce
from math import ceil, comb, log, log2, perm

import numpy as np

from conformance.reference import invariants
from conformance.reference.arguments import broadcast_shape, converted, integer
from conformance.reference.backend import Array, xp
from conformance.reference.contract import add_trait, either, may_refuse, require, unspecified
from conformance.reference.dtypes import COMPLEX, DType, floating, real_part
from conformance.reference.matrices import (
    LAPACK_DTYPES,
    LAPACK_REALS,
    adjoint,
    alike,
    as_complex,
    common_batch,
    conjugate_transposed,
    eye,
    identity,
    is_regular,
    matrices,
    moderate,
    regular,
    resolution,
    self_adjoint,
    square,
    stop_unless,
    transposed,
    triangle,
    where_defined,
)
from conformance.reference.network import optional_gradient
from conformance.reference.ops.factorisations import eigh, function, lu_unpack, method, svd, svdvals
from conformance.reference.ops.linalg import inverse, matmul, matrix_norm
from conformance.reference.ops.reduction import reshaped, sum
from conformance.reference.tensor import Tensor, result

Tolerance = float | Tensor

_PADE_DEGREE = 8  # good to float64 for a norm of up to 1
_ESTIMATE_DOUBT = 16  # how far LAPACK's estimate of a condition number may be off


@method(LAPACK_REALS, keywords="A B out")
def solve(x: Tensor, y: Tensor, left: bool = True) -> Tensor:
    x, y = alike(square(x), y)
    is_vector = y.ndim == 1 or y.shape == x.shape[:-1]
    if is_vector and y.ndim > 1 and (not left or y.shape[-2] == y.shape[-1]):
        unspecified("operand that may be meant as vectors or as matrices")
    if is_vector and not left:
        may_refuse("row vector, where the docstring gives the shape of a matrix")
    if is_vector:
        return _solved(x if left else transposed(x), y[..., None])[..., 0]
    return _solved(x, y) if left else transposed(_solved(transposed(x), transposed(matrices(y))))


@function(LAPACK_DTYPES)
def triangular_solve(
    x: Tensor, y: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Tensor:
    x = triangle(square(x), upper, strict=unitriangular)
    if unitriangular:
        x = x + identity(x.shape[-1], x)
    return _solved(transposed(x) if transpose else x, y)


@method(LAPACK_REALS)
def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False) -> Tensor:
    return _solved(_from_cholesky(y, upper), x)


@method(LAPACK_REALS)
def cholesky_inverse(x: Tensor, upper: bool = False) -> Tensor:
    if x.ndim > 2:
        may_refuse("batch, where the docstring has one matrix")
    return inverse(_from_cholesky(x, upper))


@function(LAPACK_DTYPES, operands=["b", "lu"])
def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N") -> Tensor:
    require(trans in ("N", "T", "C"), "unknown transposition")
    require(pivots.shape[-1:] == square(lu).shape[-1:], "not one pivot for each row")
    x = reduce(matmul, lu_unpack(lu, pivots))
    return _solved({"N": x, "T": transposed(x), "C": conjugate_transposed(x)}[trans], b)


@method(LAPACK_REALS, invariants=invariants.of_lstsq)
def lstsq(
    x: Tensor, y: Tensor, rcond: float | None = None, driver: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    require(driver in (None, "gels", "gelsy", "gelsd", "gelss"), "unknown driver")
    x, y = map(matrices, alike(x, y))
    (m, n), s = x.shape[-2:], svdvals(x)
    require(y.shape[-2] == m, "inner lengths that differ")
    stop_unless(x.shape[:-2] == y.shape[:-2] and x.size and y.size, "batches that differ, or no elements")
    rcond = max(m, n) * float(x.dtype.limits.eps) if rcond is None else rcond
    has_svd = driver in ("gelsd", "gelss")
    if not (has_svd or xp.all(s.array > _ESTIMATE_DOUBT * rcond * _largest(s.array))):
        unspecified("rank that this driver estimates or takes for granted")
    solution, rank = matmul(pinv(x, rcond), y), matrix_rank(x, rtol=rcond)
    misfit, nothing = matmul(x, solution) - y, Tensor(xp.zeros(0), x.dtype)
    residuals = sum(misfit * misfit, -2) if m > n and xp.all(rank.array == n) else nothing
    ranks = converted(nothing, DType.int64) if driver == "gels" else converted(rank, DType.int32)
    return solution, residuals, ranks, s if has_svd else nothing


@method(LAPACK_DTYPES)
def pinv(x: Tensor, rcond: Tolerance = 1e-15, hermitian: bool = False) -> Tensor:
    x = square(x) if hermitian else matrices(x)
    if xp.any(x.array != adjoint(x.array)) if hermitian else x.dtype in COMPLEX:
        unspecified("matrix that is not Hermitian, where the docstring asks for one")
    stop_unless(not isinstance(rcond, Tensor) or rcond.size == 1, "several tolerances")
    if hermitian:
        s, u = eigh(x)
        vh = conjugate_transposed(u)
    else:
        u, s, vh = svd(x)
    sizes, blur = xp.abs(s.array), resolution(s.array, x.dtype)
    cutoff = float(rcond) * _largest(sizes)
    stop_unless(float(rcond) >= 0 and xp.all(xp.abs(sizes - cutoff) >= blur), "rank that rounding decides")
    inverted = xp.where(sizes > cutoff, 1 / s.array, 0)
    slope = xp.where(sizes > cutoff, -inverted * inverted, xp.nan)  # where the rank falls short, pinv jumps
    weights = result(inverted, s.dtype, (s, lambda g: g * slope))[..., None]
    return conjugate_transposed(matmul(u, (as_complex(weights) if x.dtype in COMPLEX else weights) * vh))


@function(LAPACK_DTYPES)
def matrix_rank(
    x: Tensor,
    tol: Tolerance | None = None,
    hermitian: bool = False,
    atol: Tolerance | None = None,
    rtol: Tolerance | None = None,
) -> Tensor:
    require(tol is None or (atol is None and rtol is None), "both kinds of tolerance")
    x = self_adjoint(square(x)) if hermitian else matrices(x)
    values = xp.linalg.svdvals(x.array)
    floor = _per_matrix(next((given for given in (tol, atol) if given is not None), 0.0), x)
    usual = 0.0 if tol is not None else max(x.shape[-2:]) * float(x.dtype.limits.eps)
    share = xp.where(floor > 0, 0.0, xp.full_like(floor, usual)) if rtol is None else _per_matrix(rtol, x)
    above = (values > floor) & (values > share * _largest(values))
    return Tensor(xp.sum(xp.astype(above, xp.int64), axis=-1), DType.int64)


@method(LAPACK_REALS)
def cond(x: Tensor, p: float | str | None = None) -> Tensor:
    x = matrices(x)
    stop_unless(0 not in x.shape[-2:], "matrix with no elements")
    if p in (None, 2, -2):
        values = svdvals(regular(x))
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    assert p is not None
    return matrix_norm(square(x), p) * matrix_norm(inverse(x), p)


@function(LAPACK_DTYPES)
def det(x: Tensor) -> Tensor:
    x = square(x)
    out = xp.linalg.det(x.array)
    # A kernel multiplies the pivots in turn, which overflows or underflows as the singular values would.
    doubtful = xp.isnan(xp.prod(xp.linalg.svdvals(x.array), axis=-1))
    out = xp.where(doubtful, xp.nan, out)
    return result(out, x.dtype, (x, lambda g: _log_det_gradient(x, g * xp.conj(out))))


@method(LAPACK_DTYPES)
def slogdet(x: Tensor) -> Tensor:
    x = square(x)
    zero = xp.to_host(x.array) == 0
    vanishes = xp.from_host(zero.all(-1).any(-1) | zero.all(-2).any(-1))  # whatever the rounding
    stop_unless(xp.all(vanishes | is_regular(x)), "matrix that is singular to working precision")
    phase, size = xp.linalg.slogdet(x.array)
    sign = xp.where(vanishes, 0, phase)
    out = xp.stack([sign, xp.astype(xp.where(vanishes, -xp.inf, size), sign.dtype)])

    def rule(g: Array) -> Array:
        turn = g[0] * xp.conj(sign)
        return _log_det_gradient(x, xp.real(g[1]) + (turn - xp.conj(turn)) / 2)

    return result(out, x.dtype, (x, rule))


@method(LAPACK_REALS)
def matrix_power(x: Tensor, n: int) -> Tensor:
    x, n = square(x), integer(n)
    if not n:
        ones = xp.broadcast_to(eye(x.shape[-1], x.array), tuple(x.shape))
        return result(ones, x.dtype, (x, xp.zeros_like))
    power = base = inverse(x) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        power = matmul(power, power)
        power = matmul(power, base) if digit == "1" else power
    return reshaped(power, x.shape)  # a new tensor even for n = 1


@function(LAPACK_REALS)
def matrix_exp(x: Tensor) -> Tensor:
    """A Padé approximation, after scaling and before squaring."""
    if not x.ndim:
        unspecified("0-dim operand")
    x = square(x)
    size = np.abs(xp.to_host(x.array)).sum(-2).max(initial=1)
    stop_unless(size < log(x.dtype.limits.max), "norm whose exponential is out of range")
    squarings = ceil(log2(size))
    scaled = x * 0.5**squarings
    power = above = below = identity(x.shape[-1], x)
    for k in range(1, _PADE_DEGREE + 1):
        power = matmul(power, scaled)
        term = power * comb(_PADE_DEGREE, k) / _constant(perm(2 * _PADE_DEGREE, k), x)
        above, below = above + term, below - term if k % 2 else below + term
    return matrix_power(_solved(below, above), 2**squarings)


@method(LAPACK_REALS)
def cov(
    x: Tensor,
    rowvar: bool = True,
    ddof: bool = True,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """Of a single variable it is 0-dim, as in NumPy."""
    require(x.ndim in (1, 2), "operand of a rank other than 1 or 2")
    x = moderate(x)
    stop_unless(x.dtype not in COMPLEX, "complex operand")
    rows = x[None] if x.ndim == 1 else x if rowvar else transposed(x)
    counts, shares = (_weights(given, rows) for given in (fweights, aweights))
    require(xp.all(counts.array == xp.round(counts.array)), "frequency that is not whole")
    shares = optional_gradient(shares, "weights of observations")
    weights = counts.detach() * shares
    total = sum(weights)
    freedom = total - sum(weights * shares) / total if ddof else total
    stop_unless(xp.all(freedom.array > resolution(total.array[None], x.dtype)), "no degrees of freedom")
    centred = rows - sum(rows * weights, 1, keepdim=True) / total
    add_trait("small-spread", xp.any(xp.all(8 * xp.abs(centred.array) < xp.abs(rows.array), axis=1)))
    out = matmul(centred * weights, transposed(centred)) / freedom
    return reshaped(out, []) if out.size == 1 else out


@method(LAPACK_REALS)
def corrcoef(x: Tensor, rowvar: bool = True) -> Tensor:
    covariance = cov(x, rowvar)
    spreads: Tensor = (
        covariance if not covariance.ndim else sum(covariance * identity(len(covariance), x), 1)
    ).sqrt()
    stop_unless(xp.all(spreads.array > 0), "variable that does not vary")
    return covariance / spreads / (spreads[:, None] if spreads.ndim else spreads)


def _solved(x: Tensor, y: Tensor) -> Tensor:
    x, y = alike(x, matrices(y))
    require(x.shape[-1] == y.shape[-2], "inner lengths that differ")
    batch = common_batch(x.shape[:-2], y.shape[:-2])
    a, b = (xp.broadcast_to(operand.array, (*batch, *operand.shape[-2:])) for operand in (regular(x), y))
    out = xp.linalg.solve(a, b)

    def back(g: Array) -> Array:
        return xp.linalg.solve(adjoint(a), g)

    return result(out, x.dtype, (x, lambda g: -back(g) @ adjoint(out)), (y, back))


def _from_cholesky(factor: Tensor, upper: bool) -> Tensor:
    factor = square(factor)
    if xp.any(triangle(factor, not upper, strict=True).array != 0):
        unspecified("factor that is not triangular, of which a kernel may read one triangle")
    factor = either(triangle(factor, upper), factor, reason="gradient of the triangle that holds zeros")
    return matmul(factor, factor, transpose_x=upper, transpose_y=not upper)


def _log_det_gradient(x: Tensor, weights: Array) -> Array:
    defined = is_regular(x)
    invertible = xp.where(defined[..., None, None], x.array, eye(x.shape[-1], x.array))
    return where_defined(defined, weights[..., None, None] * adjoint(xp.linalg.inv(invertible)))


def _largest(values: Array) -> Array:
    return xp.max(values, axis=-1, keepdims=True) if values.shape[-1] else values


def _per_matrix(tolerance: Tolerance, x: Tensor) -> Array:
    given = tolerance if isinstance(tolerance, Tensor) else _constant(tolerance, x)
    batch = tuple(x.shape[:-2])
    stop_unless(broadcast_shape(given.shape, batch) == batch, "tolerances with a batch of their own")
    values = converted(given, real_part(x.dtype)).array
    stop_unless(xp.all(values >= 0), "negative tolerance")
    return values[..., None]


def _constant(value: float, like: Tensor) -> Tensor:
    """Not rounded to the dtype."""
    return Tensor(xp.from_host(np.asarray(float(value))), real_part(floating(like.dtype)))


def _weights(given: Tensor | None, rows: Tensor) -> Tensor:
    if given is None:
        return Tensor(xp.ones(rows.shape[1]), rows.dtype)
    require(given.shape == rows.shape[1:], "not one weight for each observation")
    weights = converted(moderate(given) if given.dtype in LAPACK_REALS else given, rows.dtype)
    require(xp.all(weights.array >= 0), "negative weight")
    return weights
