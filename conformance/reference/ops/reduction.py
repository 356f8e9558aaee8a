from collections.abc import Sequence
from typing import Any

from conformance.reference.arguments import Integers, converted, reduced_axes
from conformance.reference.backend import Array, xp
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import ALL, COMPLEX, INEXACT, REALS, DType, as_dtype
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(ALL)
def sum(x: Tensor, axis: Integers | None = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    axes = reduced_axes(axis, x.ndim)
    if dtype is None and x.dtype in (DType.uint8, DType.int8, DType.int16):
        unspecified("the docstring keeps the dtype, and the Array API standard widens it")
    x = converted(x, as_dtype(dtype) if dtype else x.dtype if x.dtype in INEXACT else DType.int64)
    terms = xp.astype(x.array, xp.int64) if x.dtype is DType.bool else x.array
    return _squeezed(
        result(xp.sum(terms, axis=axes, keepdims=True), x.dtype, (x, lambda g: g)), axes, keepdim
    )


@op(REALS)
def max(x: Tensor, axis: Integers | None = None, keepdim: bool = False) -> Tensor:
    """Every maximal element gets the whole gradient, as documented."""
    axes = reduced_axes(axis, x.ndim)
    require(x.dtype not in COMPLEX, "complex operand")
    require(all(x.shape[axis] for axis in axes), "reduction over no elements")
    values = x.array
    out = xp.max(values, axis=axes, keepdims=True)
    return _squeezed(result(out, x.dtype, (x, lambda g: xp.where(values == out, g, 0))), axes, keepdim)


def _squeezed(kept: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
    def rule(g: Array) -> Array:
        return xp.reshape(g, tuple(kept.shape))

    shape = tuple(length for axis, length in enumerate(kept.shape) if keepdim or axis not in axes)
    return result(xp.reshape(kept.array, shape), kept.dtype, (kept, rule))
