"""Functions of whole matrices: traces, determinants, powers and covariances."""

from math import ceil, comb, log, log2, perm

import numpy as np

from conformance.reference.arguments import axis_of, converted, integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, optional_gradient, reshaped
from conformance.reference.contract import add_trait, require, require_specified, unspecified
from conformance.reference.dtypes import COMPLEX, FULL_FLOATS, FULL_INEXACT, WIDE_REALS, DType
from conformance.reference.helpers.matrices import (
    adjoint,
    checked_square,
    exact_constant,
    identity,
    identity_array,
    is_regular,
    moderate_floats,
    resolution,
    solve_regular,
    transposed,
    where_defined,
)
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.linalg.solve import inverse
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import linalg, moving, op
from conformance.reference.tensor import Tensor, result

_PADE_DEGREE = 8  # good to float64 for a norm of up to 1


@moving(also=["paddle.linalg.matrix_transpose"])
def matrix_transpose(x: Tensor) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    return transposed(x)


@op(WIDE_REALS - {DType.bfloat16}, keywords="input")
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    first, second = axis_of(axis1, x.ndim), axis_of(axis2, x.ndim)
    require(first != second, "repeated axis")
    return sum(move(lambda positions: positions.diagonal(integer(offset), first, second), x), -1, x.dtype)


@linalg(FULL_INEXACT, method=False)
def det(x: Tensor) -> Tensor:
    x = checked_square(x)
    out = xp.linalg.det(x.array)
    # A kernel multiplies the pivots in turn, which overflows or underflows as the singular values would.
    doubtful = xp.isnan(xp.prod(xp.linalg.svdvals(x.array), axis=-1))
    out = xp.where(doubtful, xp.nan, out)
    return result(out, x.dtype, (x, lambda g: _log_det_gradient(x, g * xp.conj(out))))


@linalg(FULL_INEXACT)
def slogdet(x: Tensor) -> Tensor:
    x = checked_square(x)
    zero = xp.to_host(x.array) == 0
    vanishes = xp.from_host(zero.all(-1).any(-1) | zero.all(-2).any(-1))  # whatever the rounding
    require_specified(xp.all(vanishes | is_regular(x)), "matrix that is singular to working precision")
    phase, size = xp.linalg.slogdet(x.array)
    sign = xp.where(vanishes, 0, phase)
    out = xp.stack([sign, xp.astype(xp.where(vanishes, -xp.inf, size), sign.dtype)])

    def rule(g: Array) -> Array:
        turn = g[0] * xp.conj(sign)
        return _log_det_gradient(x, xp.real(g[1]) + (turn - xp.conj(turn)) / 2)

    return result(out, x.dtype, (x, rule))


@linalg(FULL_FLOATS)
def matrix_power(x: Tensor, n: int) -> Tensor:
    x, n = checked_square(x), integer(n)
    if not n:
        ones = xp.broadcast_to(identity_array(x.shape[-1], x.array), tuple(x.shape))
        return result(ones, x.dtype, (x, xp.zeros_like))
    power = base = inverse(x) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        power = matmul(power, power)
        power = matmul(power, base) if digit == "1" else power
    return reshaped(power, x.shape)  # a new tensor even for n = 1


@linalg(FULL_FLOATS, method=False)
def matrix_exp(x: Tensor) -> Tensor:
    """A Padé approximation, after scaling and before squaring."""
    if not x.ndim:
        unspecified("0-dim operand")
    x = checked_square(x)
    size = np.abs(xp.to_host(x.array)).sum(-2).max(initial=1)
    require_specified(size < log(x.dtype.limits.max), "norm whose exponential is out of range")
    squarings = ceil(log2(size))
    scaled = x * 0.5**squarings
    power = above = below = identity(x.shape[-1], x)
    for k in range(1, _PADE_DEGREE + 1):
        power = matmul(power, scaled)
        term = power * comb(_PADE_DEGREE, k) / exact_constant(perm(2 * _PADE_DEGREE, k), x)
        above, below = above + term, below - term if k % 2 else below + term
    return matrix_power(solve_regular(below, above), 2**squarings)


@linalg(FULL_FLOATS)
def cov(
    x: Tensor,
    rowvar: bool = True,
    ddof: bool = True,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance of a single variable is 0-dim, as in NumPy."""
    require(x.ndim in (1, 2), "operand of a rank other than 1 or 2")
    x = moderate_floats(x)
    require_specified(x.dtype not in COMPLEX, "complex operand")
    rows = x[None] if x.ndim == 1 else x if rowvar else transposed(x)
    counts, shares = (_weights(given, rows) for given in (fweights, aweights))
    require(xp.all(counts.array == xp.round(counts.array)), "frequency that is not whole")
    shares = optional_gradient(shares, "weights of observations")
    weights = counts.detach() * shares
    total = sum(weights)
    freedom = total - sum(weights * shares) / total if ddof else total
    require_specified(xp.all(freedom.array > resolution(total.array[None], x.dtype)), "no degrees of freedom")
    centred = rows - sum(rows * weights, 1, keepdim=True) / total
    add_trait("small-spread", xp.any(xp.all(8 * xp.abs(centred.array) < xp.abs(rows.array), axis=1)))
    out = matmul(centred * weights, transposed(centred)) / freedom
    return reshaped(out, []) if out.size == 1 else out


@linalg(FULL_FLOATS)
def corrcoef(x: Tensor, rowvar: bool = True) -> Tensor:
    covariance = cov(x, rowvar)
    spreads: Tensor = (
        covariance if not covariance.ndim else sum(covariance * identity(len(covariance), x), 1)
    ).sqrt()
    require_specified(xp.all(spreads.array > 0), "variable that does not vary")
    return covariance / spreads / (spreads[:, None] if spreads.ndim else spreads)


def _log_det_gradient(x: Tensor, weights: Array) -> Array:
    defined = is_regular(x)
    invertible = xp.where(defined[..., None, None], x.array, identity_array(x.shape[-1], x.array))
    return where_defined(defined, weights[..., None, None] * adjoint(xp.linalg.inv(invertible)))


def _weights(given: Tensor | None, rows: Tensor) -> Tensor:
    if given is None:
        return Tensor(xp.ones(rows.shape[1]), rows.dtype)
    require(given.shape == rows.shape[1:], "not one weight for each observation")
    weights = converted(moderate_floats(given) if given.dtype in FULL_FLOATS else given, rows.dtype)
    require(xp.all(weights.array >= 0), "negative weight")
    return weights
