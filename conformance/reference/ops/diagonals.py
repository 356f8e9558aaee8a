"""Ops that take the diagonals and triangles of matrices, or make matrices from diagonals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of, integer
from conformance.reference.backend import xp
from conformance.reference.contract import require, require_room, unspecified
from conformance.reference.dtypes import DType, Scalar
from conformance.reference.ops.creation import to_tensor
from conformance.reference.ops.reduction import reshaped
from conformance.reference.ops.shape import note_rank
from conformance.reference.ops.subscript import as_elements_of
from conformance.reference.patterns import move
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor


def filler(value: Scalar, dtype: DType) -> Tensor:
    """A source for `move`, for the places that no element goes to."""
    return Tensor(xp.from_host(np.array(value, dtype.wide)), dtype)


@moving(in_place=True, keywords="out")
def tril(x: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.tril, x, diagonal)


@moving(in_place=True, keywords="out")
def triu(x: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.triu, x, diagonal)


@moving(
    also=["paddle.linalg.diagonal"], keywords="input dim1 dim2", aliases={"dim1": "axis1", "dim2": "axis2"}
)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    axes = plane(axis1, axis2, x.ndim)
    return move(lambda at: at.diagonal(integer(offset), *axes), x)


@moving()
def diag(x: Tensor, offset: int = 0, padding_value: float = 0) -> Tensor:
    if not x.ndim:
        unspecified("a 0-dim tensor, which may count as a vector")
    require(x.ndim <= 2, "rank above 2")
    if x.ndim == 2:
        return diagonal(x, offset)
    return _embedded(reshaped(x, [x.size]), offset, as_elements_of(x, padding_value or False))


@moving()
def diagflat(x: Tensor, offset: int = 0) -> Tensor:
    return diag(reshaped(x, [x.size]), offset)


@moving()
def diag_embed(input: Any, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    x = input if isinstance(input, Tensor) else to_tensor(input)
    require(x.ndim, "0-dim tensor")
    note_rank(x.ndim + 1)
    axes = plane(dim1, dim2, x.ndim + 1)
    return move(lambda at: np.moveaxis(at, (-2, -1), axes), _embedded(x, offset, filler(0, x.dtype)))


def plane(first: int, second: int, ndim: int) -> tuple[int, int]:
    axes = axis_of(first, ndim), axis_of(second, ndim)
    require(axes[0] != axes[1], "repeated axis")
    return axes


def _triangle(cut: Callable[..., Any], x: Tensor, offset: int) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    kept = cut(np.ones(x.shape[-2:], bool), integer(offset))
    return move(lambda at, zero: np.asarray(np.where(kept, at, zero)), x, filler(0, x.dtype))


def _embedded(x: Tensor, offset: int, padding: Tensor) -> Tensor:
    """The last axis of x as a diagonal of square matrices."""
    *batch, length = x.shape
    side, steps = length + abs(integer(offset)), np.arange(length)
    require_room(*batch, side, side)

    def embed(at: Any, padding_at: Any) -> Any:
        matrices = np.full((*batch, side, side), padding_at)
        matrices[..., steps + max(-offset, 0), steps + max(offset, 0)] = at
        return matrices

    return move(embed, x, padding)
