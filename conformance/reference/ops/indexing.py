"""Ops that read or write the elements at given positions. `subscript` has the brackets."""

import builtins
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import Integer, Integers, broadcast_shape, integer, integers
from conformance.reference.backend import xp
from conformance.reference.call_forms import (
    Args,
    Kwargs,
    another_op_by_alias,
)
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.dtypes import NUMBERS, DType
from conformance.reference.ops.joining import own_axis, stack
from conformance.reference.ops.shape import distinct_axes, listed, require_one_dtype
from conformance.reference.ops.subscript import INDEX_DTYPES, index_values, overwritten
from conformance.reference.patterns import move
from conformance.reference.registry import moving, op, tensors_in
from conformance.reference.tensor import Tensor, result

Positions = NDArray[np.int64]

_VECTOR_INDEX = "index of rank 1, which the docstring rules out"


@moving(keywords="out", rewrite=another_op_by_alias)
def gather(x: Tensor, index: Tensor, axis: Integer | None = None) -> Tensor:
    given = 0 if axis is None else integer(axis)
    along = own_axis(given, x)
    if given < 0:
        may_refuse("negative axis, which the docstring does not mention")
    if index.ndim > 1:
        unspecified("index of a rank above 1")
    positions = checked_positions(index_values(index), x, along)
    return move(lambda at: at[(*[np.s_[:]] * along, positions)], x)


def _index_select_as_in_torch(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """torch has the axis before the index."""
    if len(args) > 1 and isinstance(args[1], int):
        return (args[0], *args[2:]), kwargs | {"axis": args[1]}
    return args, kwargs


@moving(keywords="input dim out", rewrite=_index_select_as_in_torch)
def index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    if index.ndim != 1:
        unspecified("index that is no vector")
    return gather(x, index, own_axis(axis, x))


@moving()
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    """The last axis of `index` holds positions along the first axes of x."""
    if index.ndim == 1:
        may_refuse(_VECTOR_INDEX)
    return _at_coordinates(x, index)


@moving()
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    require(x.ndim == index.ndim == 2, "not a matrix")
    require(len(x) == len(index), "not one row of indices for each row")
    positions = checked_positions(index_values(index), x, 1)
    return move(lambda at: np.take_along_axis(at, positions, 1), x)


@moving(keywords="input out")
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    require(mask.dtype is DType.bool, "mask that is not bool")
    shape = broadcast_shape(x.shape, mask.shape)
    return move(lambda at: np.broadcast_to(at, shape)[np.broadcast_to(mask.numpy(), shape)], x)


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
    return move(lambda at: at[positions[:, 0], np.arange(len(index))], stacked)


@op(NUMBERS, in_place=True, keywords="out", rewrite=another_op_by_alias, operands=["x", "updates"])
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor:
    """Without `overwrite`, an indexed row becomes the sum of its updates, and its old value is lost."""
    require_one_dtype([x, updates])
    if index.ndim > 1:
        unspecified("index of a rank above 1")
    rows = checked_positions(index_values(index), x, own_axis(0, x))
    if index.ndim == 1 and updates.ndim and len(updates) > len(index):
        updates = move(lambda at: at[: len(index)], updates)
    require(updates.shape == index.shape + x.shape[1:], "updates of another shape")
    if overwrite:
        return overwritten(x, (rows,), updates)
    cleared = overwritten(x, (np.unique(rows % max(len(x), 1)),), _zeros([], x.dtype))
    return added(cleared, numbered(x).numpy()[rows], updates)


@op(NUMBERS, operands=["x", "updates"])
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    if index.ndim == 1:
        may_refuse(_VECTOR_INDEX)
    return _added_at_coordinates(x, index, updates)


@op(INDEX_DTYPES, operands=["updates"])
def scatter_nd(index: Tensor, updates: Tensor, shape: Integers) -> Tensor:
    lengths = listed(shape)
    require(all(length >= 0 for length in lengths), "negative length")
    if not isinstance(shape, Tensor) and list(tensors_in(shape)):
        may_refuse("list of tensors where a list of numbers is documented")
    if updates.dtype not in NUMBERS:
        unspecified("undocumented dtype")
    return _added_at_coordinates(_zeros(lengths, updates.dtype), index, updates)


@op(INDEX_DTYPES)
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """Each index as an offset into one shard, or `ignore_value` if it lies in another."""
    values = index_values(input)
    require(input.shape[-1:] == [1], "last length that is not 1")
    require(0 <= integer(shard_id) < integer(nshards), "shard out of range")
    require(((values >= 0) & (values < integer(index_num))).all(), "index out of range")
    size = -(-index_num // nshards)
    offset = input.array - shard_id * size
    return Tensor(xp.where((offset >= 0) & (offset < size), offset, integer(ignore_value)), input.dtype)


@moving()
def slice(input: Tensor, axes: Sequence[int], starts: Integers, ends: Integers) -> Tensor:
    return strided_slice(input, axes, starts, ends, [1] * len(integers(axes)))


@moving()
def strided_slice(
    x: Tensor, axes: Sequence[int], starts: Integers, ends: Integers, strides: Integers
) -> Tensor:
    given, *bounds = map(listed, (axes, starts, ends, strides))
    require(all(len(bound) == len(given) for bound in bounds), "not one bound for each axis")
    require(x.ndim or not given, "0-dim tensor")
    require(all(bounds[-1]), "step of zero")
    if not given:
        may_refuse("empty list of axes")
    elif min(given) < 0:
        may_refuse("negative axis, which the docstring does not mention")
    slices = dict(zip(distinct_axes(given, x.ndim), map(builtins.slice, *bounds), strict=False))
    return move(lambda at: at[tuple(slices.get(axis, np.s_[:]) for axis in range(x.ndim))], x)


def checked_positions(values: Positions, x: Tensor, axis: int) -> Positions:
    """Along an axis of x. That negative ones count from the end is usual, but not documented."""
    length = x.shape[axis]
    inside = ((-length <= values) & (values < length)).all()
    if not inside and not prod(x.shape[:axis] + x.shape[axis + 1 :]):
        unspecified("index out of range that reaches no element")
    require(inside, "index out of range")
    if (values < 0).any():
        may_refuse("negative index, which the docstring does not mention")
    return values


def numbered(x: Tensor) -> Tensor:
    return Tensor(xp.from_host(np.arange(x.size).reshape(x.shape)), DType.int64)


def _at_coordinates(x: Tensor, index: Tensor) -> Tensor:
    require(index.ndim, "0-dim index")
    depth = index.shape[-1]
    require(depth <= x.ndim, "more indices than axes")
    if not x.ndim:
        may_refuse("coordinates into a 0-dim tensor")
    coordinates = index_values(index)
    columns = [checked_positions(coordinates[..., axis], x, axis) for axis in range(depth)]
    shape = index.shape[:-1] + x.shape[depth:]
    return move(lambda at: np.broadcast_to(at[tuple(columns)], shape), x)


def _added_at_coordinates(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    require_one_dtype([x, updates])
    targets = _at_coordinates(numbered(x), index)
    require(updates.shape == targets.shape, "updates of another shape")
    return added(x, targets.numpy(), updates)


def _zeros(shape: list[int], dtype: DType) -> Tensor:
    return Tensor(xp.from_host(np.zeros(shape, dtype.wide)), dtype)


def added(x: Tensor, targets: Positions, updates: Tensor) -> Tensor:
    """`targets` holds the flat position in x of each update."""
    positions = xp.from_host(np.append(np.arange(x.size), targets))
    terms = xp.concat([xp.reshape(part.array, (-1,)) for part in (x, updates)])
    return result(
        xp.reshape(xp.scatter_add(x.size, positions, terms), tuple(x.shape)),
        x.dtype,
        (x, lambda g: g),
        (updates, lambda g: xp.reshape(xp.reshape(g, (-1,))[positions[x.size :]], tuple(updates.shape))),
    )
