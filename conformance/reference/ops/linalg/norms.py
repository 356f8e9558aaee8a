"""Norms, and the distances that they define."""

from math import inf
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, axis_of, converted, integers, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, move, reshaped, squeezed
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    require_specified,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import COMPLEX, FLOATS, FULL_FLOATS, as_dtype, floating
from conformance.reference.helpers.matrices import (
    common_batch,
    moderate_floats,
    p_norm,
    require_finite,
    same_dtype,
    transposed,
)
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import linalg, op
from conformance.reference.tensor import Tensor, result

_BY_PRODUCT = "use_mm_for_euclid_dist"
_AS_NEEDED = "use_mm_for_euclid_dist_if_necessary"
_MANY_ROWS = 25


@op(FULL_FLOATS, also=["paddle.linalg.norm"], keywords="input dim out")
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
    given = [] if axis is None else [axis_of(dim, x.ndim) for dim in integers(axis)]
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


@linalg(FULL_FLOATS, method=False, keywords="out")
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


@linalg(FULL_FLOATS, method=False)
def matrix_norm(
    x: Tensor, p: float | str = "fro", axis: Integers = (-2, -1), keepdim: bool = False
) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    require(len(integers(axis)) == 2, "not two axes")
    return norm(x, p, axis, keepdim)


@op(FULL_FLOATS, in_place=True)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    require_specified(x.ndim and 0 < p < inf and max_norm >= 0, "no axis, or no power or limit of a norm")
    x, along = moderate_floats(x), axis_of(axis, x.ndim)
    require_specified(x.dtype in FLOATS, "complex operand")
    parts = reshaped(x, [*x.shape, 1])  # so that the parts of a vector have an axis too
    norms = p_norm(parts, p, tuple(other for other in range(parts.ndim) if other != along))
    sizes = norms.array
    factors = xp.where(sizes > max_norm, max_norm / sizes, 1)
    slopes = xp.where(sizes > max_norm, -factors / sizes, 0)
    slopes = xp.where(sizes == max_norm, either(0.0, -1.0, reason=KINK) / sizes, slopes)
    return reshaped(parts * result(factors, x.dtype, (norms, lambda g: g * slopes)), x.shape)


@op(FLOATS)
def dist(x: Tensor, y: Tensor, p: float = 2) -> Tensor:
    x, y = (converted(operand, floating(operand.dtype)) for operand in same_dtype(x, y))
    if not (x.ndim and y.ndim):
        may_refuse("0-dim operand, where the docstring asks for an axis")
    return norm(apply(xp.subtract, [x, y], x.dtype, (lambda g, *_: g, lambda g, *_: -g)), p)


@op(FULL_FLOATS)
def cdist(x: Tensor, y: Tensor, p: float = 2.0, compute_mode: str = _AS_NEEDED) -> Tensor:
    x, y = (converted(operand, floating(operand.dtype)) for operand in same_dtype(x, y))
    require(x.ndim >= 2 and y.ndim >= 2, "operand that is not a matrix")
    require(x.shape[-1] == y.shape[-1], "rows of different lengths")
    require(compute_mode in (_AS_NEEDED, _BY_PRODUCT, f"donot_{_BY_PRODUCT}"), "unknown mode")
    require(p >= 0, "negative order")
    require_room(*common_batch(x.shape[:-2], y.shape[:-2]), x.shape[-2], *y.shape[-2:])
    distances = vector_norm(x[..., None, :] - y[..., None, :, :], p, -1)
    is_large = max(x.shape[-2], y.shape[-2]) > _MANY_ROWS
    if p == 2 and (compute_mode == _BY_PRODUCT or (compute_mode == _AS_NEEDED and is_large)):
        x, y = moderate_floats(x), moderate_floats(y)
        squares = sum(x * x, -1, keepdim=True) + transposed(sum(y * y, -1, keepdim=True))
        return either(distances, (squares - 2 * matmul(x, transposed(y))).clip(0).sqrt(), reason=FORMULA)
    return distances


@op(FULL_FLOATS, method=False)
def pdist(x: Tensor, p: float = 2.0) -> Tensor:
    require(x.ndim == 2, "operand that is not a matrix")
    if p < 0:
        unspecified("negative order")
    require_room(x.shape[0], *x.shape)
    first, second = np.triu_indices(x.shape[0], 1)
    x = converted(x, floating(x.dtype))
    return vector_norm(
        move(lambda positions: positions[first], x) - move(lambda positions: positions[second], x), p, -1
    )


def _matrix_norm(x: Tensor, p: float | str, rows: int, columns: int) -> Tensor:
    require(p in ("nuc", 1, -1, 2, -2, inf, -inf), "order that matrices do not have")
    if p in ("nuc", 2, -2):
        order = {"nuc": 1, 2: inf, -2: -inf}[p]
        matrices = move(lambda positions: np.moveaxis(positions, (rows, columns), (-2, -1)), x)
        found = p_norm(_singular_values(matrices), order, (x.ndim - 2,))
        return reshaped(found, [1 if axis in (rows, columns) else n for axis, n in enumerate(x.shape)])
    summed, compared = (rows, columns) if p in (1, -1) else (columns, rows)
    return p_norm(p_norm(x, 1, (summed,)), float(p) * inf, (compared,))


def _singular_values(x: Tensor) -> Tensor:
    require_finite(x)
    left, values, right = xp.linalg.svd(x.array, full_matrices=False)

    def rule(g: Array) -> Array:
        weights = unspecified_where(values == 0, g, "slope of a singular value that is zero")
        return (left * weights[..., None, :]) @ right

    return result(values, x.dtype, (x, rule))
