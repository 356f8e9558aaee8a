"""Ops that write to given positions. `x[index] = value` follows NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import (
    Integers,
    as_elements_of,
    broadcast_shape,
    constant,
    existing_axis,
    integer,
    integer_list,
    require_one_dtype,
)
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, optional_gradient, scalar_tensor
from conformance.reference.call_forms import Args, Kwargs, another_op_by_alias
from conformance.reference.contract import either, may_refuse, require, unspecified
from conformance.reference.dtypes import (
    BOOL,
    FLOATS,
    INEXACT,
    INTS,
    NUMBERS,
    WIDE_INTS,
    WIDE_REALS,
    DType,
    Scalar,
    of_scalar,
)
from conformance.reference.helpers.indexing import (
    VECTOR_INDEX,
    Key,
    Positions,
    added,
    at_coordinates,
    checked_positions,
    flat_positions_along,
    index_values,
    numbered,
    overwritten,
    overwritten_at,
    selection,
)
from conformance.reference.in_place import write_in_place
from conformance.reference.ops.manipulation.index import diagonal, index_select, strided_slice
from conformance.reference.ops.math.reduction import amax, amin, prod, sum
from conformance.reference.registry import moving, op, tensors_in
from conformance.reference.tensor import Tensor, result

_SCATTER_DTYPES = WIDE_REALS | {DType.uint8}
_REDUCTIONS = {"sum": "add", "prod": "mul", "mean": "mean", "amin": "amin", "amax": "amax"}


@moving(module=None, mutates=True)
def __setitem__(x: Tensor, index: Any, value: Any) -> None:
    require(x.stop_gradient or x.node.edges, "write to a leaf that needs a gradient")
    key, shape = selection(x, index)
    new = as_elements_of(x, value)
    extra = max(new.ndim - len(shape), 0)
    if 0 in shape and tuple(new.shape) not in ((), shape):
        unspecified("value that is written nowhere")
    require(broadcast_shape(new.shape, shape) == (1,) * extra + shape, "value of another shape")
    if extra:
        may_refuse("value of a higher rank, whose leading ones NumPy drops")
    out = overwritten(x, key, move(lambda positions: positions.reshape(positions.shape[extra:]), new))
    x.array = out.array
    if not out.stop_gradient:
        x.take_history(out)


@moving(module=None)
def fill_(x: Tensor, value: float) -> Tensor:
    return _filled(x, (...,), value)


@moving(module=None)
def zero_(x: Tensor) -> Tensor:
    return _filled(x, (...,), False)


@moving(module=None)
def fill_diagonal_(x: Tensor, value: float, offset: int = 0, wrap: bool = False) -> Tensor:
    """With `wrap`, the diagonal of a tall matrix starts again after a gap of one row, as in NumPy."""
    require(x.ndim >= 2, "tensor of a rank below 2")
    if x.ndim > 2 and len(set(x.shape)) > 1:
        unspecified("diagonal of more than two axes that differ in length")
    if integer(offset) and (wrap or x.ndim > 2):
        unspecified("offset of a diagonal that wraps, or that of no matrix")
    rows, columns, *others = np.indices(x.shape)
    chosen = (rows % (x.shape[1] + 1) if wrap else rows) + offset == columns
    for along in others:
        chosen &= along == rows
    return _filled(x, (chosen,), value)


@op(NUMBERS, in_place=True, keywords="out", rewrite=another_op_by_alias, operands=["x", "updates"])
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor:
    """Without `overwrite`, an indexed row becomes the sum of its updates, and its old value is lost."""
    require_one_dtype([x, updates])
    if index.ndim > 1:
        unspecified("index of a rank above 1")
    rows = checked_positions(index_values(index), x, existing_axis(0, x))
    if index.ndim == 1 and updates.ndim and len(updates) > len(index):
        updates = move(lambda positions: positions[: len(index)], updates)
    require(updates.shape == index.shape + x.shape[1:], "updates of another shape")
    if overwrite:
        return overwritten(x, (rows,), updates)
    cleared = overwritten(x, (np.unique(rows % max(len(x), 1)),), _zeros([], x.dtype))
    return added(cleared, numbered(x).numpy()[rows], updates)


@op(WIDE_INTS, operands=["updates"])
def scatter_nd(index: Tensor, updates: Tensor, shape: Integers) -> Tensor:
    lengths = integer_list(shape)
    require(all(length >= 0 for length in lengths), "negative length")
    if not isinstance(shape, Tensor) and tensors_in(shape):
        may_refuse("list of tensors where a list of numbers is documented")
    if updates.dtype not in NUMBERS:
        unspecified("undocumented dtype")
    return _added_at_coordinates(_zeros(lengths, updates.dtype), index, updates)


@op(NUMBERS, operands=["x", "updates"])
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    if index.ndim == 1:
        may_refuse(VECTOR_INDEX)
    return _added_at_coordinates(x, index, updates)


@op(_SCATTER_DTYPES, in_place=["Tensor.put_along_axis_"], operands=["arr", "values"])
def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Tensor | Scalar,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """Without `broadcast`, the values that lie beyond the shape of the indices are left out."""
    require(reduce in ("assign", "multiply", *_REDUCTIONS.values()), "unknown reduction")
    targets, new = flat_positions_along(arr, indices, axis, broadcast), as_elements_of(arr, values)
    if any(length > arr.shape[dim] for dim, length in enumerate(targets.shape) if dim != axis % arr.ndim):
        unspecified("destination that would have to broadcast")
    if isinstance(values, Tensor):
        require_one_dtype([arr, values])
        if not broadcast:
            require(new.ndim == indices.ndim, "values of another rank")
            require(np.greater_equal(new.shape, indices.shape).all(), "fewer values than indices")
            new = move(lambda positions: positions[tuple(map(slice, targets.shape))], new)
    elif of_scalar(values).kind != arr.dtype.kind:
        may_refuse("number of another kind than the tensor written to")
    if reduce == "assign":
        return _written(arr, targets, new)
    return _scatter_reduced(arr, targets, _one_for_each_target(new, targets), reduce, include_self)


@op(_SCATTER_DTYPES, in_place=True, operands=["input", "src"])
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return scatter_reduce(input, dim, index, src, "sum")


@op(_SCATTER_DTYPES, operands=["input", "src"])
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    require(reduce in _REDUCTIONS, "unknown reduction")
    return put_along_axis(input, index, src, dim, _REDUCTIONS[reduce], include_self, broadcast=False)


@op(NUMBERS | BOOL, in_place=True)
def index_put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool = False) -> Tensor:
    if not indices or not x.ndim:
        unspecified("nothing to index with, or into")
    targets = np.asarray(numbered(x).numpy()[selection(x, tuple(indices))[0]])
    new = as_elements_of(x, value)
    if accumulate:
        return _scatter_reduced(x, targets, _one_for_each_target(new, targets), "add")
    if len(np.unique(targets)) < targets.size:
        may_refuse("repeated index, for which the docstring promises nothing")
    return _written(x, targets, new)


def _index_add_as_in_torch(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """torch has the axis before the index."""
    if len(args) > 2 and isinstance(args[1], int):
        x, axis, index, *rest = args
        return (x, index, axis, *rest), kwargs
    return args, kwargs


@op(
    NUMBERS,
    in_place=True,
    keywords="input dim source out",
    aliases={"source": "value"},
    rewrite=_index_add_as_in_torch,
)
def index_add(x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: float = 1) -> Tensor:
    require_one_dtype([x, value])
    targets = index_select(numbered(x), index, axis).numpy()
    if value.shape != list(targets.shape) and not (targets.size and value.size):
        unspecified("value that is written nowhere")
    require(value.shape == list(targets.shape), "value of another shape")
    if alpha != 1:
        if x.dtype not in INEXACT and not isinstance(alpha, int):
            unspecified("float factor for integers")
        factor = constant(alpha, x.dtype).array
        value = result(value.array * factor, x.dtype, (value, lambda g: g * xp.conj(factor)))
    return added(x, targets, value)


@moving(in_place=True)
def index_fill(x: Tensor, index: Tensor, axis: int, value: Tensor | Scalar) -> Tensor:
    new = as_elements_of(x, value)
    if new.ndim:
        unspecified("value that is no number")
    if not new.stop_gradient:
        new = optional_gradient(new, "tensor where a number is documented")
    return _written(x, np.unique(index_select(numbered(x), index, axis).numpy()), new)


@moving(in_place=True)
def masked_fill(x: Tensor, mask: Tensor, value: Tensor | Scalar) -> Tensor:
    if mask.dtype is not DType.bool:
        unspecified("mask that is not bool, which some releases convert")
    new = as_elements_of(x, value)
    if new.ndim:
        may_refuse("value that is no number")
    chosen = _mask_for(x, mask, new.shape)
    return move(
        lambda positions, new_positions: np.asarray(np.where(chosen, new_positions, positions)), x, new
    )


@moving(in_place=True)
def masked_scatter(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    require(mask.dtype is DType.bool, "mask that is not bool")
    require_one_dtype([x, value])
    chosen = _mask_for(x, mask)
    require(chosen.sum() <= value.size, "too few values")
    turn = chosen.cumsum().reshape(chosen.shape) - 1
    return move(lambda positions, _: np.where(chosen, x.size + turn, positions), x, value)


@moving()
def slice_scatter(
    x: Tensor, value: Tensor, axes: Sequence[int], starts: Integers, ends: Integers, strides: Integers
) -> Tensor:
    targets = strided_slice(numbered(x), axes, starts, ends, strides).numpy()
    return _written(x, targets, as_elements_of(x, value))


@moving(operands=["x", "values"])
def select_scatter(x: Tensor, values: Tensor, axis: int, index: int) -> Tensor:
    along = existing_axis(axis, x)
    targets = np.take(numbered(x).numpy(), checked_positions(np.array(integer(index)), x, along), along)
    if values.shape != list(targets.shape):
        may_refuse("values that have to broadcast")
    return _written(x, np.asarray(targets), as_elements_of(x, values))


@moving()
def diagonal_scatter(x: Tensor, y: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    targets = diagonal(numbered(x), offset, axis1, axis2).numpy()
    require(y.shape == list(targets.shape), "value of another shape")
    return _written(x, targets, as_elements_of(x, y))


def _filled(x: Tensor, key: Key, value: float) -> Tensor:
    require(isinstance(value, int | float), "value that is not a real number")
    if x.dtype in INTS and value % 1:
        may_refuse("value that is not whole for an integer tensor")
    if x.dtype in FLOATS and float(x.dtype.limits.max) < abs(value) < np.inf:
        unspecified("value outside the range of the dtype")
    return write_in_place(x, lambda old: overwritten(old, key, as_elements_of(x, value)), [x], {}, True)


def _zeros(shape: list[int], dtype: DType) -> Tensor:
    return Tensor(xp.from_host(np.zeros(shape, dtype.wide)), dtype)


def _added_at_coordinates(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    require_one_dtype([x, updates])
    targets = at_coordinates(numbered(x), index)
    require(updates.shape == targets.shape, "updates of another shape")
    return added(x, targets.numpy(), updates)


def _written(x: Tensor, targets: Positions, new: Tensor) -> Tensor:
    return overwritten_at(x, targets, _one_for_each_target(new, targets))


def _scatter_reduced(
    x: Tensor, targets: Positions, new: Tensor, how: str, include_self: bool = True
) -> Tensor:
    """The terms of each target are laid in a row, which a neutral number fills up."""
    order = np.argsort(targets, axis=None, kind="stable")
    places, starts, counts = np.unique(targets.reshape(-1)[order], return_index=True, return_counts=True)

    def lay_out(positions: Positions, new_positions: Positions, neutral: Positions) -> Positions:
        rows = np.full((len(places), 1 + counts.max(initial=0)), neutral)
        rows[:, 0] = positions.reshape(-1)[places] if include_self else neutral
        row = np.repeat(np.arange(len(places)), counts)
        rows[row, 1 + np.arange(len(row)) - starts[row]] = new_positions.reshape(-1)[order]
        return rows

    low, high = (-np.inf, np.inf) if x.dtype in INEXACT else (-(2**63), 2**63 - 1)
    neutral = {"add": 0, "mean": 0, "amax": low, "amin": high}.get(how, 1)
    rows = move(lay_out, x, new, scalar_tensor(neutral, x.dtype))
    if how in ("amax", "amin"):
        out = amax(rows, 1) if how == "amax" else amin(rows, 1)
    else:
        out = prod(rows, 1) if neutral else sum(rows, 1, x.dtype)
    if how == "mean":
        out = _scattered_mean(rows, out, xp.from_host(counts + include_self))
    return _written(x, places, out)


def _one_for_each_target(new: Tensor, targets: Positions) -> Tensor:
    """One value for each target."""
    if not targets.size and tuple(new.shape) not in ((), targets.shape):
        unspecified("value that is written nowhere")
    if new.ndim > targets.ndim:
        unspecified("value of a higher rank, whose leading ones NumPy drops")
    require(broadcast_shape(new.shape, targets.shape) == targets.shape, "value of another shape")
    return move(lambda positions: np.broadcast_to(positions, targets.shape), new)


def _mask_for(x: Tensor, mask: Tensor, *others: Sequence[int]) -> NDArray[np.bool_]:
    shape = broadcast_shape(x.shape, mask.shape, *others)
    if list(shape) != x.shape:
        may_refuse("mask or value that is larger than the tensor")
    return np.broadcast_to(xp.to_host(mask.array != 0), shape)


def _scattered_mean(rows: Tensor, total: Tensor, count: Array) -> Tensor:
    if rows.dtype in INEXACT:
        return result(total.array / count, rows.dtype, (total, lambda g: g / count))
    magnitudes = np.abs(xp.to_host(rows.array).astype(np.float64)).sum(axis=1)
    if rows.dtype not in INTS or (magnitudes >= rows.dtype.limits.max).any():
        unspecified("mean of integers whose sum may overflow")
    terms = xp.astype(total.array, xp.int64)
    down, up = terms // count, -(-terms // count)
    return result(either(down, up, reason="mean of integers, which may be rounded either way"), rows.dtype)
