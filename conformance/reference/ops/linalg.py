from collections.abc import Sequence
from itertools import zip_longest
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import (
    Integers,
    axis_of,
    broadcast_shape,
    converted,
    integer,
    integers,
    reduced_axes,
)
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import (
    COMPLEX,
    FLOATS,
    INEXACT,
    WIDE_INTS,
    DType,
    as_dtype,
    floating,
)
from conformance.reference.matrices import LAPACK_DTYPES, LAPACK_REALS, adjoint, alike, transposed
from conformance.reference.ops.reduction import numbers, reals, reshaped, squeezed, sum
from conformance.reference.patterns import apply, move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_FIRST_OF_LENGTH_3 = 9  # Paddle's default for the axis of `cross`


@op(INEXACT | WIDE_INTS | {DType.int8}, also=["paddle.linalg.matmul"], operator="matmul", keywords="out")
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    if x.dtype is DType.int8:
        unspecified("int8, whose product the docstring gives no dtype")
    return _product(x, y, transpose_x, transpose_y)


def _product(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    x, y = alike(x, y)
    require(x.ndim and y.ndim, "0-dim operand")
    left = reshaped(x, [1, *x.shape]) if x.ndim == 1 else transposed(x) if transpose_x else x
    right = reshaped(y, [*y.shape, 1]) if y.ndim == 1 else transposed(y) if transpose_y else y
    require(left.shape[-1] == right.shape[-2], "inner lengths that differ")
    batch = broadcast_shape(left.shape[:-2], right.shape[:-2])
    a, b = numbers(left), numbers(right)
    # torch has no matrix product of integers on a GPU.
    out = a @ b if x.dtype in INEXACT else xp.sum(a[..., None] * b[..., None, :, :], axis=-2)
    product = result(out, x.dtype, (left, lambda g: g @ adjoint(b)), (right, lambda g: adjoint(a) @ g))
    rows = left.shape[-2:-1] if x.ndim > 1 else []
    columns = right.shape[-1:] if y.ndim > 1 else []
    return reshaped(product, [*batch, *rows, *columns])


@op(INEXACT | WIDE_INTS | {DType.int8}, operands=["input", "mat2"])
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    if min(input.ndim, mat2.ndim) > 2 and input.shape[:-2] != mat2.shape[:-2]:
        may_refuse("shapes that differ, where the docstring promises no broadcasting")
    if max(input.ndim, mat2.ndim) > 3 and input.ndim != mat2.ndim:
        may_refuse("ranks that differ, which the docstring allows only up to three")
    return _product(input, mat2)


@op(INEXACT, keywords="out")
def bmm(x: Tensor, y: Tensor) -> Tensor:
    require(x.ndim == y.ndim == 3, "operand that is not a batch of matrices")
    require(x.shape[0] == y.shape[0], "batches of different sizes")
    return matmul(x, y)


@op(LAPACK_DTYPES | WIDE_INTS, keywords="input other out")
def dot(x: Tensor, y: Tensor) -> Tensor:
    x, y = alike(x, y)
    require(x.ndim in (1, 2) and y.ndim in (1, 2), "operand of a rank other than 1 or 2")
    require(x.shape == y.shape, "shapes that differ")
    return sum(_times(x, y), -1, x.dtype)


@op(FLOATS, in_place=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    input, x, y = alike(input, x, y)
    if not x.ndim == y.ndim == 2:
        unspecified("factor that is not a matrix")
    return _added_to_product(input, x, y, beta, alpha)


@op(FLOATS, in_place=True)
def baddbmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    require(x.ndim == y.ndim == 3, "operand that is not a batch of matrices")
    require(x.shape[0] == y.shape[0], "batches of different sizes")
    input, x, y = alike(input, x, y)
    return _added_to_product(input, x, y, beta, alpha)


def _added_to_product(input: Tensor, x: Tensor, y: Tensor, beta: float, alpha: float) -> Tensor:
    # Where the factor is applied decides what overflows.
    orders = _scaled(matmul(x, y), alpha), matmul(_scaled(x, alpha), y), matmul(x, _scaled(y, alpha))
    product = either(*orders, reason=FORMULA)
    if input.shape != product.shape:
        may_refuse("shapes that differ, where the docstring promises no broadcasting")
    if list(broadcast_shape(input.shape, product.shape)) != product.shape:
        unspecified("term larger than the product")
    return apply(xp.add, [_scaled(input, beta), product], x.dtype, [lambda g, *_: g] * 2)


@op(FLOATS | WIDE_INTS)
def kron(x: Tensor, y: Tensor) -> Tensor:
    x, y = alike(x, y)
    pairs = list(zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1))[::-1]
    blocks = reshaped(x, [length for outer, _ in pairs for length in (outer, 1)])
    within = reshaped(y, [length for _, inner in pairs for length in (1, inner)])
    return reshaped(_times(blocks, within), [outer * inner for outer, inner in pairs])


@op((INEXACT | WIDE_INTS) - {DType.bfloat16}, also=["paddle.linalg.cross"])
def cross(x: Tensor, y: Tensor, axis: int | None = _FIRST_OF_LENGTH_3) -> Tensor:
    x, y = alike(x, y)
    require(x.shape == y.shape, "shapes that differ")
    require(3 in x.shape, "axis whose length is not 3")
    along = x.shape.index(3) if axis in (None, _FIRST_OF_LENGTH_3) else axis_of(axis, x.ndim)
    require(x.shape[along] == 3, "axis whose length is not 3")

    def product(u: Array, v: Array) -> Array:
        return xp.roll(u * xp.roll(v, -1, axis=along) - xp.roll(u, -1, axis=along) * v, -1, axis=along)

    a, b = numbers(x), numbers(y)
    rules = (x, lambda g: product(xp.conj(b), g)), (y, lambda g: product(g, xp.conj(a)))
    return result(product(a, b), x.dtype, *rules)


@op((FLOATS | WIDE_INTS) - {DType.bfloat16}, keywords="input")
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    first, second = axis_of(axis1, x.ndim), axis_of(axis2, x.ndim)
    require(first != second, "repeated axis")
    return sum(move(lambda at: at.diagonal(integer(offset), first, second), x), -1, x.dtype)


@op(LAPACK_DTYPES, also=["paddle.linalg.inv"])
def inverse(x: Tensor) -> Tensor:
    x = _square(x)
    _require_regular(np.linalg.svd(xp.to_host(x.array), compute_uv=False), x.dtype)
    out = xp.linalg.inv(x.array)
    return result(out, x.dtype, (x, lambda g: -adjoint(out) @ g @ adjoint(out)))


@op(LAPACK_REALS, also=["paddle.linalg.cholesky"], hermitian=True)
def cholesky(x: Tensor, upper: bool = False) -> Tensor:
    x = _square(x)
    if xp.any(reals(x) != x.array.mT):
        unspecified("matrix that is not symmetric, of which a kernel may read one triangle")
    spectrum = np.linalg.eigvalsh(xp.to_host(x.array))
    _require_regular(np.abs(spectrum), x.dtype)
    require((spectrum > 0).all(), "matrix that is not positive definite")
    lower = xp.tril(xp.linalg.cholesky(x.array))

    def rule(g: Array) -> Array:
        """The symmetric gradient, since `x` can only change symmetrically."""
        inner, undo = lower.mT @ g, xp.linalg.inv(lower)
        half = undo.mT @ (xp.tril(inner) + xp.tril(inner, k=-1)) @ undo / 4
        return half + half.mT

    factor = result(lower, x.dtype, (x, rule))
    return transposed(factor) if upper else factor


@op(FLOATS)
def dist(x: Tensor, y: Tensor, p: float = 2) -> Tensor:
    x, y = (converted(operand, floating(operand.dtype)) for operand in alike(x, y))
    if not (x.ndim and y.ndim):
        may_refuse("0-dim operand, where the docstring asks for an axis")
    return norm(apply(xp.subtract, [x, y], x.dtype, (lambda g, *_: g, lambda g, *_: -g)), p)


@op(LAPACK_REALS, also=["paddle.linalg.norm"], keywords="input dim out")
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Integers | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    x = converted(x, as_dtype(dtype or x.dtype))
    x = converted(x, floating(x.dtype))
    require(x.dtype not in COMPLEX, "complex operand")
    require(p in ("fro", "nuc") or not isinstance(p, str), "unknown order")
    given = [] if axis is None else [axis_of(one, x.ndim) for one in integers(axis)]
    if len(given) > 2 or len(set(given)) < len(given) or (axis is not None and not given):
        raise_unspecified("neither one axis nor two")
    if given and not x.ndim:
        may_refuse("axis of a 0-dim tensor")
    axes = tuple(given if given and x.ndim else range(x.ndim))
    if isinstance(p, str) and len(given) != 2 and (given or p == "nuc"):
        unspecified("matrix norm without two axes")
    if p is None or p == "fro":
        kept = p_norm(x, 2, axes)
    elif isinstance(p, str) or len(given) == 2:
        require(len(axes) == 2, "operand that is not a matrix")
        kept = _matrix_norm(x, p, *axes)
    else:
        kept = p_norm(x, p, axes)
    return squeezed(kept, axes, keepdim)


@op(LAPACK_REALS, module="paddle.linalg", method=False, keywords="out")
def vector_norm(
    x: Tensor, p: float = 2.0, axis: Integers | None = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    x = converted(x, floating(as_dtype(dtype or x.dtype)))
    require(x.dtype not in COMPLEX, "complex operand")
    require(not isinstance(p, str), "unknown order")
    if axis is not None and not (x.ndim and integers(axis)):
        unspecified("axis that names none")
    axes = reduced_axes(axis, x.ndim)
    return squeezed(p_norm(x, p, axes), axes, keepdim)


@op(LAPACK_REALS, module="paddle.linalg", method=False)
def matrix_norm(
    x: Tensor, p: float | str = "fro", axis: Integers = (-2, -1), keepdim: bool = False
) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    require(len(integers(axis)) == 2, "not two axes")
    return norm(x, p, axis, keepdim)


def p_norm(x: Tensor, p: float, axes: Sequence[int]) -> Tensor:
    """With the `axes` kept."""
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


def _matrix_norm(x: Tensor, p: float | str, rows: int, columns: int) -> Tensor:
    require(p in ("nuc", 1, -1, 2, -2, inf, -inf), "order that matrices do not have")
    if p in ("nuc", 2, -2):
        order = {"nuc": 1, 2: inf, -2: -inf}[p]
        matrices = move(lambda at: np.moveaxis(at, (rows, columns), (-2, -1)), x)
        found = p_norm(_singular_values(matrices), order, (x.ndim - 2,))
        return reshaped(found, [1 if axis in (rows, columns) else n for axis, n in enumerate(x.shape)])
    summed, compared = (rows, columns) if p in (1, -1) else (columns, rows)
    return p_norm(p_norm(x, 1, (summed,)), float(p) * inf, (compared,))


def _singular_values(x: Tensor) -> Tensor:
    _require_finite(x)
    left, values, right = xp.linalg.svd(x.array, full_matrices=False)

    def rule(g: Array) -> Array:
        weights = unspecified_where(values == 0, g, "slope of a singular value that is zero")
        return (left * weights[..., None, :]) @ right

    return result(values, x.dtype, (x, rule))


def _times(x: Tensor, y: Tensor) -> Tensor:
    return apply(xp.multiply, [x, y], x.dtype, (lambda g, out, a, b: g * b, lambda g, out, a, b: g * a))


def _scaled(x: Tensor, factor: float) -> Tensor:
    """BLAS does not read a term whose factor is zero, so a NaN in it may be lost."""
    out = factor * x.array
    if not factor:
        out = either(out, xp.zeros_like(out), reason="infinity or NaN in a term whose factor is zero")
    return result(out, x.dtype, (x, lambda g: factor * g))


def _square(x: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], "operand that is not a square matrix")
    _require_finite(x)
    return converted(x, floating(x.dtype))


def _require_finite(x: Tensor) -> None:
    if not xp.all(xp.isfinite(x.array)):
        raise_unspecified("infinity or NaN, for which LAPACK defines nothing")


def _require_regular(singular_values: NDArray[Any], dtype: DType) -> None:
    """Once half of the digits are lost, rounding decides whether a kernel finds the matrix singular."""
    floor = singular_values.max(-1, keepdims=True, initial=0) * sqrt(dtype.limits.eps)
    if not (singular_values > floor).all():
        raise_unspecified("matrix that is singular to working precision")
