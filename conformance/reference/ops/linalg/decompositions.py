"""Factorisations of matrices. Where signs or an order are free, a case compares only their invariants."""

from math import sqrt

import numpy as np

from conformance.reference import invariants
from conformance.reference.backend import Array, xp
from conformance.reference.builders import optional_gradient
from conformance.reference.contract import (
    either,
    may_refuse,
    require,
    require_specified,
    tie_order,
    unspecified,
)
from conformance.reference.dtypes import FULL_FLOATS, FULL_INEXACT, INTS, DType, common, real_part
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.matrices import (
    adjoint,
    checked_matrices,
    checked_square,
    conjugate_transposed,
    finite_square,
    identity,
    identity_array,
    is_regular,
    moderate_floats,
    require_regular,
    resolution,
    same_dtype,
    self_adjoint,
    transposed,
    triangle,
    where_defined,
)
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.registry import linalg, op
from conformance.reference.tensor import Tensor, result

_NO_BACKWARD = "gradient that the docstring calls unsupported"


@op(FULL_FLOATS, also=["paddle.linalg.cholesky"], hermitian=True)
def cholesky(x: Tensor, upper: bool = False) -> Tensor:
    x = finite_square(x)
    if xp.any(reals(x) != x.array.mT):
        unspecified("matrix that is not symmetric, of which a kernel may read one triangle")
    spectrum = np.linalg.eigvalsh(xp.to_host(x.array))
    require_regular(np.abs(spectrum), x.dtype)
    require((spectrum > 0).all(), "matrix that is not positive definite")
    lower = xp.tril(xp.linalg.cholesky(x.array))

    def rule(g: Array) -> Array:
        """The symmetric gradient, since `x` can only change symmetrically."""
        inner, undo = lower.mT @ g, xp.linalg.inv(lower)
        half = undo.mT @ (xp.tril(inner) + xp.tril(inner, k=-1)) @ undo / 4
        return half + half.mT

    factor = result(lower, x.dtype, (x, rule))
    return transposed(factor) if upper else factor


@linalg(FULL_INEXACT, invariants=invariants.of_qr)
def qr(x: Tensor, mode: str = "reduced") -> Tensor | tuple[Tensor, Tensor]:
    require(mode in ("reduced", "complete", "r"), "unknown mode")
    x = optional_gradient(x, _NO_BACKWARD)
    x, k = _with_rows_and_columns(x), min(x.shape[-2:])
    unitary = xp.linalg.qr(x.array, mode="complete" if mode == "complete" else "reduced")[0]
    unitary = unitary * _signs(unitary.shape[-1])
    block = x[..., :k]

    def rule(g: Array) -> Array:
        if mode == "r" or not x.size:
            may_refuse(_NO_BACKWARD)
        defined = is_regular(block) & (unitary.shape[-1] == k)
        basis, g = unitary[..., :k], g[..., :k]
        r = xp.where(defined[..., None, None], xp.triu(adjoint(basis) @ block.array), identity_array(k, g))
        inner = self_adjoint(Tensor(adjoint(g) @ basis, x.dtype)).array
        return where_defined(defined, (g - basis @ inner) @ adjoint(xp.linalg.inv(r)))

    q = result(unitary, x.dtype, (block, rule))
    r = triangle(matmul(conjugate_transposed(q), x), upper=True)
    return r if mode == "r" else (q, r)


@linalg(FULL_INEXACT, method=False, keywords="out", invariants=invariants.of_svd)
def svd(x: Tensor, full_matrices: bool = False) -> tuple[Tensor, Tensor, Tensor]:
    x, k = _with_rows_and_columns(x), min(x.shape[-2:])
    left, s, right = xp.linalg.svd(x.array, full_matrices=bool(full_matrices))
    signs = _signs(max(x.shape[-2:]))
    left, right = left * signs[: left.shape[-1]], adjoint(right) * signs[: right.shape[-2]]
    u, v, row = left[..., :k], right[..., :k], s[..., None, :]
    defined = _are_distinct(s, x.dtype) & is_regular(x)
    of_vectors = defined & (left.shape[-1] == right.shape[-1])  # further columns are any basis

    def turning(own: Array, other: Array, g: Array) -> Array:
        """Takes the gradient of the vectors on one side. The two sides share that of a common phase."""
        inner = adjoint(own) @ g[..., :k]
        skew = inner - adjoint(inner)
        within = skew * row * _over_gaps(s * s) + skew * identity_array(k, skew) / (4 * row)
        return where_defined(of_vectors, (own @ within + (g[..., :k] - own @ inner) / row) @ adjoint(other))

    return (
        result(left, x.dtype, (x, lambda g: turning(u, v, g))),
        result(s, real_part(x.dtype), (x, lambda g: where_defined(defined, _weighted(u, g, v)))),
        result(adjoint(right), x.dtype, (x, lambda g: adjoint(turning(v, u, adjoint(g))))),
    )


@linalg(FULL_FLOATS, method=False)
def svdvals(x: Tensor) -> Tensor:
    return svd(x)[1]


@linalg(FULL_INEXACT, method=False, invariants=invariants.of_eigh, hermitian=True)
def eigh(x: Tensor, UPLO: str = "L") -> tuple[Tensor, Tensor]:
    require(UPLO in ("L", "U"), "unknown triangle")
    x = self_adjoint(checked_square(x), upper=UPLO == "U")
    w, v = xp.linalg.eigh(x.array)
    v, defined = v * _signs(x.shape[-1]), _are_distinct(w, x.dtype)

    def turning(g: Array) -> Array:
        return where_defined(defined, v @ (adjoint(v) @ g * _over_gaps(w)) @ adjoint(v))

    values = result(w, real_part(x.dtype), (x, lambda g: where_defined(defined, _weighted(v, g, v))))
    return values, result(v, x.dtype, (x, turning))


@linalg(FULL_INEXACT, also=["paddle.eigvalsh"], hermitian=True)
def eigvalsh(x: Tensor, UPLO: str = "L") -> Tensor:
    return eigh(x, UPLO)[0]


@linalg(FULL_INEXACT, invariants=invariants.of_eig)
def eig(x: Tensor) -> tuple[Tensor, Tensor]:
    """The eigenvectors have length 1."""
    x = checked_square(x)
    usual, dtype = xp.arange(x.shape[-1]), common(x.dtype, DType.complex64)
    # The second interpretation changes only the signs.
    order = either(usual, usual, tie_order(x.shape[-1]), reason="order of eigenvalues")
    w, v = (xp.astype(part, xp.complex128)[..., order] for part in xp.linalg.eig(x.array))
    v = v * _signs(x.shape[-1])
    is_stable = _are_distinct(w, x.dtype) & is_regular(Tensor(v, dtype))
    require_specified(xp.all(is_stable), "eigenvalues that are repeated to working precision")

    def back(inner: Array) -> Array:
        return xp.linalg.solve(adjoint(v), inner @ adjoint(v))

    def turning(g: Array) -> Array:
        along = xp.real(xp.sum(xp.conj(v) * g, axis=-2, keepdims=True))
        return back(adjoint(v) @ (g - v * along) * xp.conj(_over_gaps(w)))

    values = result(w, dtype, (x, lambda g: back(g[..., None] * identity_array(x.shape[-1], v))))
    return values, result(v, dtype, (x, turning))


@linalg(FULL_INEXACT, invariants=invariants.of_eigvals)
def eigvals(x: Tensor) -> Tensor:
    values = eig(x)[0]
    return Tensor(values.array, values.dtype)  # without a gradient, as documented


@linalg(FULL_INEXACT)
def lu(x: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """Pivoting is partial, and rows are counted from 1."""
    x = checked_matrices(x)
    *batch, m, n = x.shape
    if not pivot:
        may_refuse("no pivoting, for which LAPACK has no routine")
    pivots = np.zeros((*batch, min(m, n)), np.int64)
    rows, columns, work = xp.arange(m)[:, None], xp.arange(n), x
    floor = np.abs(xp.to_host(x.array)).max((-2, -1), initial=0) * sqrt(x.dtype.limits.eps)
    for k in range(min(m, n)):
        column = xp.to_host(work.array)[..., k:, k]
        pivots[..., k] = k + 1 + _pivot(column if pivot else column[..., :1], floor)
        work = matmul(_swapping(pivots[..., k], k, m, x), work)
        below = work[..., k : k + 1] * _mask(rows > k, x)
        multipliers = below / work[..., k : k + 1, k : k + 1]
        rest = work * _mask((rows <= k) | (columns != k), x) + multipliers * _mask(columns == k, x)
        work = rest - multipliers * (work[..., k : k + 1, :] * _mask(columns > k, x))
    numbers = [pivots, np.zeros(batch, np.int64)] if get_infos else [pivots]
    return work, *(Tensor(xp.from_host(array), DType.int32) for array in numbers)


@linalg(FULL_INEXACT, invariants=invariants.of_lu_unpack)
def lu_unpack(
    x: Tensor, y: Tensor, unpack_ludata: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    """The docstring does not say what stands for a part that is not asked for."""
    require(x.ndim >= 2 and y.ndim >= 1, "operand that is not a matrix")
    *batch, m, n = x.shape
    k, pivots = min(m, n), xp.to_host(y.array)
    require_specified(y.dtype in INTS, "pivots that are not integers")
    if y.dtype is not DType.int32 or (not unpack_pivots and not unpack_ludata):
        unspecified("pivots that are not int32, or nothing to unpack")
    fits = y.shape == [*batch, k]
    require_specified(fits or (unpack_pivots and y.shape[-1] > m), "pivots that lu would not give")
    require(fits, "more pivots than rows")
    in_range = ((pivots >= 1) & (pivots <= m)).all()
    require_specified(in_range or unpack_pivots, "pivots that lu would not give")
    require(in_range, "pivot out of range")
    x = moderate_floats(x)
    permutation = Tensor(xp.broadcast_to(identity_array(m, x.array), (*batch, m, m)), x.dtype)
    for step in range(k):
        permutation = matmul(permutation, _swapping(pivots[..., step], step, m, x))
    lower = triangle(x[..., :k], upper=False, strict=True) + identity(m, x)[:, :k]
    return permutation, lower, triangle(x[..., :k, :], upper=True)


@linalg(FULL_INEXACT)
def householder_product(x: Tensor, tau: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-2] >= x.shape[-1], "more columns than rows")
    return _reflections(x, tau)[..., : x.shape[-1]]


@linalg(FULL_INEXACT)
def ormqr(x: Tensor, tau: Tensor, y: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    require(x.ndim == y.ndim >= 2 and x.shape[:-2] == y.shape[:-2], "batches that differ")
    require(x.shape[-2] == y.shape[-2 if left else -1], "inner lengths that differ")
    if tau.shape[-1:] != [min(x.shape[-2:])]:
        may_refuse("fewer reflections than the docstring asks for")
    q = _reflections(x, tau)
    q, y = conjugate_transposed(q) if transpose else q, moderate_floats(y)
    return matmul(q, y) if left else matmul(y, q)


def _with_rows_and_columns(x: Tensor) -> Tensor:
    if 0 in x.shape[-2:] and x.ndim >= 2:
        unspecified("matrix without rows or columns, which the docstring excludes")
    return checked_matrices(x)


def _signs(count: int) -> Array:
    """A vector of a factor may point either way."""
    return xp.where(tie_order(2 * count)[:count] < count, 1.0, -1.0)


def _are_distinct(values: Array, dtype: DType) -> Array:
    apart = xp.abs(_gaps(values)) > resolution(values, dtype)[..., None]
    return xp.all(apart | (identity_array(values.shape[-1], values) != 0), axis=(-2, -1))


def _over_gaps(values: Array) -> Array:
    return xp.where(identity_array(values.shape[-1], values) == 0, 1 / _gaps(values), 0)


def _weighted(left: Array, weights: Array, right: Array) -> Array:
    return (left * weights[..., None, :]) @ adjoint(right)


def _pivot(candidates: Array, floor: Array) -> Array:
    """The largest, which LAPACK finds by the sum of the two parts of a complex number."""
    by_parts = np.abs(candidates.real) + np.abs(candidates.imag)
    sizes = either(by_parts, np.abs(candidates), reason="measure by which a complex pivot is the largest")
    ranked = np.sort(sizes, axis=-1)
    lead = ranked[..., -1] - ranked[..., :-1].max(-1, initial=0)
    require_specified((lead > floor).all(), "pivot that is tied or zero to working precision")
    return sizes.argmax(-1)


def _swapping(pivots: Array, row: int, size: int, like: Tensor) -> Tensor:
    """Returns, for each pivot, the matrix that swaps its row with `row`."""
    rows, other = np.arange(size), pivots[..., None] - 1
    order = np.where(rows == row, other, np.where(rows == other, row, rows))
    return _mask(xp.from_host(order[..., None] == rows), like)


def _mask(condition: Array, like: Tensor) -> Tensor:
    return Tensor(xp.astype(condition, like.array.dtype), like.dtype)


def _reflections(x: Tensor, tau: Tensor) -> Tensor:
    """The whole square product."""
    x, tau = map(moderate_floats, same_dtype(x, tau))
    *batch, m, n = x.shape
    require(tau.ndim and tau.shape[:-1] == batch, "batches that differ")
    require(tau.shape[-1] <= min(m, n), "more reflections than columns")
    vectors = triangle(x, upper=False, strict=True) + Tensor(xp.eye(m, n, dtype=x.array.dtype), x.dtype)
    q = Tensor(xp.broadcast_to(identity_array(m, x.array), (*batch, m, m)), x.dtype)
    for k in range(tau.shape[-1]):
        vector = vectors[..., k : k + 1]
        q = q - matmul(matmul(q, vector), conjugate_transposed(vector)) * tau[..., None, k : k + 1]
    return q


def _gaps(values: Array) -> Array:
    return values[..., None, :] - values[..., None]
