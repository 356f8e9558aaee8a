"""Ops that read the elements at given positions. `x[index]` follows NumPy."""

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.reference.arguments import (
    NEGATIVE_AXIS,
    Integer,
    Integers,
    axis_pair,
    broadcast_shape,
    distinct_axes,
    existing_axis,
    integer,
    integer_list,
    integers,
    may_refuse_high_rank,
)
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.call_forms import Args, Kwargs, another_op_by_alias
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.dtypes import WIDE_INTS, DType
from conformance.reference.helpers.indexing import (
    VECTOR_INDEX,
    at_coordinates,
    checked_positions,
    flat_positions_along,
    index_values,
    selection,
)
from conformance.reference.modules import publish
from conformance.reference.ops.manipulation.join import stack
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor


@moving(module=None)
def __getitem__(x: Tensor, index: Any) -> Tensor:
    key, _ = selection(x, index)
    return move(lambda positions: positions[key], x)


# Python's own iteration would wait for an IndexError.
publish("paddle.Tensor.__iter__", lambda x: (x[index] for index in range(len(x))))


@moving()
def slice(input: Tensor, axes: Sequence[int], starts: Integers, ends: Integers) -> Tensor:
    return strided_slice(input, axes, starts, ends, [1] * len(integers(axes)))


@moving()
def strided_slice(
    x: Tensor, axes: Sequence[int], starts: Integers, ends: Integers, strides: Integers
) -> Tensor:
    given, *bounds = map(integer_list, (axes, starts, ends, strides))
    require(all(len(bound) == len(given) for bound in bounds), "not one bound for each axis")
    require(x.ndim or not given, "0-dim tensor")
    require(all(bounds[-1]), "step of zero")
    if not given:
        may_refuse("empty list of axes")
    elif min(given) < 0:
        may_refuse(NEGATIVE_AXIS)
    slices = dict(zip(distinct_axes(given, x.ndim), map(builtins.slice, *bounds), strict=False))
    return move(lambda positions: positions[tuple(slices.get(axis, np.s_[:]) for axis in range(x.ndim))], x)


@moving()
def narrow(input: Tensor, dim: int, start: Integer, length: int) -> Tensor:
    along, first = existing_axis(dim, input), integer(start)
    if first < 0:
        first += input.shape[along]
    require(integer(length) >= 0, "negative length")
    require(0 <= first <= input.shape[along] - length, "range that leaves the axis")
    return move(lambda positions: positions.take(np.arange(first, first + length), along), input)


@moving(method=False)
def crop(x: Tensor, shape: Integers | None = None, offsets: Integers | None = None) -> Tensor:
    """A length of -1 takes the rest of its axis."""
    starts = [0] * x.ndim if offsets is None else integer_list(offsets)
    lengths = [-1] * x.ndim if shape is None else integer_list(shape)
    if not x.ndim:
        unspecified("0-dim tensor, which the docstring rules out")
    if 0 in lengths:
        unspecified("a length of 0 that may keep that of x")
    if shape is None and any(starts):
        unspecified("offsets without a shape")
    may_refuse_high_rank(x.ndim)
    require(len(starts) == len(lengths) == x.ndim, "not one bound for each axis")
    require(min(starts, default=0) >= 0 and min(lengths, default=0) >= -1, "negative bound")
    bounds = list(zip(starts, lengths, x.shape, strict=True))
    require(all(start + max(length, 0) <= own for start, length, own in bounds), "range that leaves the axis")
    if any(start == own > 0 for start, _, own in bounds):
        may_refuse("offset at the end of its axis")
    key = tuple(
        builtins.slice(start, own if length == -1 else start + length) for start, length, own in bounds
    )
    return move(lambda positions: positions[key], x)


@moving(
    also=["paddle.linalg.diagonal"], keywords="input dim1 dim2", aliases={"dim1": "axis1", "dim2": "axis2"}
)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    axes = axis_pair(axis1, axis2, x.ndim)
    return move(lambda positions: positions.diagonal(integer(offset), *axes), x)


@moving(keywords="out", rewrite=another_op_by_alias)
def gather(x: Tensor, index: Tensor, axis: Integer | None = None) -> Tensor:
    given = 0 if axis is None else integer(axis)
    along = existing_axis(given, x)
    if given < 0:
        may_refuse(NEGATIVE_AXIS)
    if index.ndim > 1:
        unspecified("index of a rank above 1")
    positions = checked_positions(index_values(index), x, along)
    return move(lambda all_positions: all_positions[(*[np.s_[:]] * along, positions)], x)


@moving()
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    """The last axis of `index` holds positions along the first axes of x."""
    if index.ndim == 1:
        may_refuse(VECTOR_INDEX)
    return at_coordinates(x, index)


def _index_select_as_in_torch(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """torch has the axis before the index."""
    if len(args) > 1 and isinstance(args[1], int):
        return (args[0], *args[2:]), kwargs | {"axis": args[1]}
    return args, kwargs


@moving(keywords="input dim out", rewrite=_index_select_as_in_torch)
def index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    if index.ndim != 1:
        unspecified("index that is no vector")
    return gather(x, index, existing_axis(axis, x))


@moving()
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    require(x.ndim == index.ndim == 2, "not a matrix")
    require(len(x) == len(index), "not one row of indices for each row")
    positions = checked_positions(index_values(index), x, 1)
    return move(lambda all_positions: np.take_along_axis(all_positions, positions, 1), x)


@moving()
def take(x: Tensor, index: Tensor, mode: str = "raise") -> Tensor:
    require(mode in ("raise", "wrap", "clip"), "unknown mode")
    positions = index_values(index)
    if x.size and mode != "raise":
        positions = positions % x.size if mode == "wrap" else positions.clip(0, x.size - 1)
    require(np.all((-x.size <= positions) & (positions < x.size)), "index out of range")
    return move(lambda all_positions: all_positions.reshape(-1)[positions], x)


@moving(also=["take_along_dim"], keywords="input dim out", aliases={"input": "arr"}, operands=["arr"])
def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor:
    targets = flat_positions_along(arr, indices, axis, broadcast)
    return move(lambda positions: positions.reshape(-1)[targets], arr)


@moving(keywords="input out")
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    require(mask.dtype is DType.bool, "mask that is not bool")
    shape = broadcast_shape(x.shape, mask.shape)
    return move(lambda positions: np.broadcast_to(positions, shape)[np.broadcast_to(mask.numpy(), shape)], x)


@moving()
def multiplex(inputs: Sequence[Tensor], index: Tensor) -> Tensor:
    """Row i is that of the input `index[i]`."""
    stacked = stack(inputs)
    require(stacked.ndim > 2, "rank below 2")
    require(index.shape[1:] == [1], "index that is no column")
    rows = stacked.shape[1]
    if len(index) != rows:  # the documentation asks for one for each input, and its formula for each row
        unspecified("not one index for each row")
    require(len(index) <= rows, "more indices than rows")
    positions = checked_positions(index_values(index), stacked, 0)
    return move(lambda all_positions: all_positions[positions[:, 0], np.arange(len(index))], stacked)


@op(WIDE_INTS)
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """Each index as an offset into one shard, or `ignore_value` if it lies in another."""
    values = index_values(input)
    require(input.shape[-1:] == [1], "last length that is not 1")
    require(0 <= integer(shard_id) < integer(nshards), "shard out of range")
    require(((values >= 0) & (values < integer(index_num))).all(), "index out of range")
    size = -(-index_num // nshards)
    offset = input.array - shard_id * size
    return Tensor(xp.where((offset >= 0) & (offset < size), offset, integer(ignore_value)), input.dtype)
