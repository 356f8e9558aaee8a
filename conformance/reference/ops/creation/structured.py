"""Identity, triangular and diagonal matrices, and tables of all combinations of elements."""

import itertools
from collections.abc import Callable, Sequence
from math import comb
from typing import Any

import numpy as np

from conformance.reference.arguments import (
    Integer,
    as_elements_of,
    axis_pair,
    converted,
    integer,
    may_refuse_high_rank,
    require_one_dtype,
)
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped, scalar_tensor
from conformance.reference.contract import may_refuse, raise_unspecified, require, require_room, unspecified
from conformance.reference.dtypes import COMPLEX, FULL_REALS, WIDE_INTS, WIDE_NUMBERS, DType
from conformance.reference.helpers.elements import numbers
from conformance.reference.helpers.indexing import Positions
from conformance.reference.helpers.windows import move_among
from conformance.reference.ops._shared import as_tensors
from conformance.reference.ops.creation._shared import dtype_among, unrounded_leaf
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.ops.manipulation.index import diagonal
from conformance.reference.ops.manipulation.shape import broadcast_to
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, result


@op(WIDE_INTS, method=False, keywords="device m n out", aliases={"n": "num_rows", "m": "num_columns"})
def eye(
    num_rows: Integer, num_columns: Integer | None = None, dtype: Any = None, *, requires_grad: bool = False
) -> Tensor:
    dtype = dtype_among(FULL_REALS | COMPLEX | {DType.float16}, dtype)
    rows, columns = _matrix_shape(num_rows, num_columns)
    return unrounded_leaf(xp.from_host(np.eye(rows, columns, dtype=dtype.wide)), dtype, requires_grad)


@moving(in_place=True, keywords="out")
def tril(x: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.tril, x, diagonal)


@moving(in_place=True, keywords="out")
def triu(x: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.triu, x, diagonal)


@op(method=False)
def tril_indices(row: int, col: int | None, offset: int = 0, dtype: Any = "int64") -> Tensor:
    if col is None:
        may_refuse("no number of columns, which the docstring requires")
    return _triangle_indices(np.tril_indices, row, col, offset, dtype)


@op(method=False)
def triu_indices(row: int, col: int | None = None, offset: int = 0, dtype: Any = "int64") -> Tensor:
    return _triangle_indices(np.triu_indices, row, col, offset, dtype)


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
    may_refuse_high_rank(x.ndim + 1)
    axes = axis_pair(dim1, dim2, x.ndim + 1)
    return move(
        lambda positions: np.moveaxis(positions, (-2, -1), axes),
        _embedded(x, offset, scalar_tensor(0, x.dtype)),
    )


@op(complex_specials=True)
def block_diag(inputs: Sequence[Tensor]) -> Tensor:
    if isinstance(inputs, Tensor) or len({x.dtype for x in inputs}) > 1:
        raise_unspecified("blocks that are not a list of one dtype")
    require_one_dtype(inputs)
    require(all(x.ndim <= 2 for x in inputs), "rank above 2")

    def arrange(*positions: Positions) -> Positions:
        blocks = [np.atleast_2d(source) for source in positions]
        ends = np.cumsum([block.shape[1] for block in blocks])
        require_room(sum(map(len, blocks)), int(ends[-1]))
        margins = [(end - block.shape[1], ends[-1] - end) for block, end in zip(blocks, ends, strict=True)]
        return np.concatenate(
            [np.pad(block, [(0, 0), margin]) for block, margin in zip(blocks, margins, strict=True)]
        )

    return move_among(0, arrange, *inputs)


@op(FULL_REALS | COMPLEX)
def vander(x: Tensor, n: int | None = None, increasing: bool = False) -> Tensor:
    require(x.ndim == 1, "operand that is not a vector")
    _, count = _matrix_shape(x.size, n)
    degrees = xp.from_host(np.arange(count))
    powers = xp.where(degrees > 0, numbers(x)[:, None], 1).cumprod(1)

    def rule(g: Array) -> Array:
        return xp.sum(g[:, 1:] * degrees[1:] * xp.conj(powers[:, :-1]), axis=1)

    table = result(powers, x.dtype, (x, rule))
    return table if increasing else move(np.fliplr, table)


@moving(method=False)
def meshgrid(*inputs: Any, indexing: str | None = "ij") -> list[Tensor]:
    vectors = as_tensors(inputs)
    require(indexing in (None, "ij", "xy"), "unknown indexing")
    if len({x.dtype for x in vectors}) != 1:
        unspecified("no tensors, or some of different dtypes")
    require(all(x.ndim <= 1 for x in vectors), "operand that is not a vector")
    if not all(x.ndim for x in vectors):
        may_refuse("0-dim tensor where a vector is documented")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [vectors[dim].size for dim in axes]
    require_room(*shape)
    lines = [[length if dim == axis else 1 for dim, length in enumerate(shape)] for axis in axes]
    return [broadcast_to(reshaped(x, line), shape) for x, line in zip(vectors, lines, strict=True)]


@op(WIDE_NUMBERS, method=False)
def cartesian_prod(x: Sequence[Tensor]) -> Tensor:
    """One vector stays a vector, as in the docstring's example."""
    require_one_dtype(x)
    require(all(vector.ndim == 1 for vector in x), "operand that is not a vector")
    require_room(len(x), *(vector.size for vector in x))
    shape = (-1, len(x)) if len(x) > 1 else (-1,)
    return move(lambda *positions: np.stack(np.meshgrid(*positions, indexing="ij"), -1).reshape(shape), *x)


@op(FULL_REALS | {DType.float16}, method=False)
def combinations(x: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    require(x.ndim == 1, "operand that is not a vector")
    require(integer(r) >= 0, "negative count")
    if not r:
        unspecified("combinations of no elements, on which itertools and torch differ")
        return move(lambda positions: positions[:0], x)
    require_room(r, comb(x.size + r - 1 if with_replacement else x.size, r))
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    chosen = np.array(list(choose(range(x.size), r)), np.int64).reshape(-1, r)
    return move(lambda positions: positions[chosen], x)


def _matrix_shape(rows: Integer, columns: Integer | None) -> tuple[int, int]:
    lengths = integer(rows), integer(rows if columns is None else columns)
    require(min(lengths) >= 0, "negative length")
    require_room(*lengths)
    return lengths


def _triangle(cut: Callable[..., Any], x: Tensor, offset: int) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    kept = cut(np.ones(x.shape[-2:], bool), integer(offset))
    return move(
        lambda positions, zero: np.asarray(np.where(kept, positions, zero)), x, scalar_tensor(0, x.dtype)
    )


def _triangle_indices(
    indices: Callable[..., Any], row: int, col: int | None, offset: int, dtype: Any
) -> Tensor:
    rows, columns = _matrix_shape(row, col)
    found = result(xp.from_host(np.array(indices(rows, integer(offset), columns), np.int64)), DType.int64)
    return converted(found, dtype_among(WIDE_INTS, dtype))


def _embedded(x: Tensor, offset: int, padding: Tensor) -> Tensor:
    """The last axis of x as a diagonal of square matrices."""
    *batch, length = x.shape
    side, steps = length + abs(integer(offset)), np.arange(length)
    require_room(*batch, side, side)

    def embed(positions: Any, fill_position: Any) -> Any:
        matrices = np.full((*batch, side, side), fill_position)
        matrices[..., steps + max(-offset, 0), steps + max(offset, 0)] = positions
        return matrices

    return move(embed, x, padding)
