"""Ops that give one tensor another shape, repeat it, or put its axes in another order."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import (
    NEGATIVE_AXIS,
    Integer,
    Integers,
    axis_of,
    axis_pair,
    broadcast_shape,
    distinct_axes,
    existing_axis,
    integer,
    integer_list,
    integers,
    may_refuse_high_rank,
    require_one_dtype,
)
from conformance.reference.builders import move, reshaped
from conformance.reference.call_forms import Args, Kwargs, loose_lengths
from conformance.reference.contract import may_refuse, raise_unspecified, require, require_room, unspecified
from conformance.reference.ops._shared import as_tensors
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor, View


@moving(in_place=True, rewrite=loose_lengths(1))
def reshape(x: Tensor, shape: Integers) -> Tensor:
    """A length of 0 keeps that of x, and one of -1 takes what is left."""
    given = integer_list(shape)
    require(all(length >= -1 for length in given), "negative length")
    require(given.count(-1) <= 1, "several lengths to infer")
    may_refuse_high_rank(len(given))
    lengths = [x.shape[dim] if length == 0 and dim < x.ndim else length for dim, length in enumerate(given)]
    if not x.size and 0 in given and (lengths != given or -1 in given or 0 in given[x.ndim :]):
        unspecified("a length of 0 that may be meant as it stands")
    known = prod(length for length in lengths if length != -1)
    fits = known and x.size % known == 0 if -1 in lengths else known == x.size
    require(fits, "another number of elements")
    return View(x, move(lambda positions: positions.reshape(lengths), x))


@moving(in_place=True, keywords="input end_dim start_dim")
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Tensor:
    start, stop = axis_of(start_axis, x.ndim), axis_of(stop_axis, x.ndim) + 1
    require(start < stop, "axes in the wrong order")
    return View(
        x,
        move(
            lambda positions: positions.reshape(*x.shape[:start], prod(x.shape[start:stop]), *x.shape[stop:]),
            x,
        ),
    )


@moving()
def ravel(input: Tensor) -> Tensor:
    return flatten(input)


@moving(keywords="input dim sizes", aliases={"sizes": "shape"})
def unflatten(x: Tensor, axis: int, shape: Integers) -> Tensor:
    along, lengths = existing_axis(axis, x), integer_list(shape)
    if not lengths or (0 in lengths and (x.size or -1 in lengths)):
        unspecified("no lengths, or a 0 that may be meant as in reshape")
    require(all(length >= -1 for length in lengths), "negative length")
    require(lengths.count(-1) <= 1, "several lengths to infer")
    rest = x.shape[along] // max(-prod(lengths), 1)
    lengths = [rest if length == -1 else length for length in lengths]
    require(prod(lengths) == x.shape[along], "another number of elements")
    may_refuse_high_rank(x.ndim + len(lengths) - 1)
    return View(x, reshaped(x, [*x.shape[:along], *lengths, *x.shape[along + 1 :]]))


@moving(in_place=True, keywords="input dim")
def squeeze(x: Tensor, axis: Integers | None = None) -> Tensor:
    """An axis whose length is not 1 stays."""
    if axis is not None and not integers(axis):
        unspecified("an empty list, which may mean no axis or all")
    may_refuse_high_rank(x.ndim)
    axes = distinct_axes([] if axis is None else axis, x.ndim) or range(x.ndim)
    return View(
        x, move(lambda positions: positions.squeeze(tuple(dim for dim in axes if x.shape[dim] == 1)), x)
    )


@moving(in_place=True, keywords="input dim")
def unsqueeze(x: Tensor, axis: Integers) -> Tensor:
    """The docstring counts axes in the result, but a negative one from the rank of x."""
    axes, shape = integers(axis), x.shape
    if len(axes) > 1 and (len(set(axes)) < len(axes) or min(axes) < 0):
        unspecified("repeated or negative axes, which may be inserted in turn or all at once")
    else:
        axes.sort()
    for dim in axes:
        shape.insert(axis_of(dim, len(shape) + 1), 1)
    may_refuse_high_rank(len(shape))
    return View(x, move(lambda positions: positions.reshape(shape), x))


@moving()
def atleast_1d(*inputs: Any) -> Tensor | list[Tensor]:
    return _arrange_each(np.atleast_1d, inputs)


@moving()
def atleast_2d(*inputs: Any) -> Tensor | list[Tensor]:
    return _arrange_each(np.atleast_2d, inputs)


@moving()
def atleast_3d(*inputs: Any) -> Tensor | list[Tensor]:
    return _arrange_each(np.atleast_3d, inputs)


@moving(keywords="input size")
def broadcast_to(x: Tensor, shape: Integers) -> Tensor:
    """A length of -1 keeps that of x."""
    lengths = integer_list(shape)
    require(len(lengths) >= x.ndim, "shape of a lower rank")
    may_refuse_high_rank(len(lengths))
    own = [-1] * (len(lengths) - x.ndim) + x.shape
    target = tuple(kept if length == -1 else length for length, kept in zip(lengths, own, strict=True))
    require(all(length >= 0 for length in target), "negative length")
    require(broadcast_shape(x.shape, target) == target, "shapes that do not broadcast")
    return move(lambda positions: np.broadcast_to(positions, target), x)


@moving(method=False)
def broadcast_tensors(input: Sequence[Tensor]) -> list[Tensor]:
    require_one_dtype(input)
    shape = broadcast_shape(*(x.shape for x in input))
    may_refuse_high_rank(len(shape) + 1)  # its documented limit is one lower
    return [broadcast_to(x, shape) for x in input]


@moving(keywords="input size")
def expand(x: Tensor, shape: Integers, *more: int) -> Tensor:
    return broadcast_to(x, [*integers(shape), *more])


@moving()
def expand_as(x: Tensor, y: Tensor) -> Tensor:
    return broadcast_to(x, y.shape)


@moving(keywords="input dims", aliases={"dims": "repeat_times"}, rewrite=loose_lengths(1))
def tile(x: Tensor, repeat_times: Integers) -> Tensor:
    times = integer_list(repeat_times)
    require(all(count >= 0 for count in times), "negative count")
    may_refuse_high_rank(max(len(times), x.ndim))
    return move(lambda positions: np.tile(positions, times), x)


@moving(keywords="input dim")
def repeat_interleave(
    x: Tensor, repeats: Integer, axis: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if axis is not None and not x.ndim:
        unspecified("axis of a 0-dim tensor")
    along = None if axis is None else existing_axis(axis, x)
    counts = integers(repeats) if isinstance(repeats, Tensor) else [integer(repeats)]
    length = x.size if along is None else x.shape[along]
    require(min(counts, default=0) >= 0, "negative count")
    require(len(counts) in (1, length), "not one count for each element")
    total = sum(counts) if len(counts) == length else counts[0] * length
    require_room(total, x.size // max(length, 1))
    require(output_size is None or integer(output_size) == total, "size that is not that of the result")
    return move(lambda positions: np.repeat(positions, np.array(counts, np.int64), along), x)


def _two_axes_as_a_permutation(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """torch takes the two axes to swap, where Paddle takes a permutation."""
    if len(args) != 3 and "dim1" not in kwargs:
        return args, kwargs
    x = args[0] if args else kwargs.pop("x")
    axes = [*args[1:], *(kwargs.pop(keyword) for keyword in ("dim0", "dim1") if keyword in kwargs)]
    return (x, _swapped_axes(x.ndim, *axes)), kwargs


@moving(in_place=True, keywords="input dim0 dim1", rewrite=_two_axes_as_a_permutation)
def transpose(x: Tensor, perm: Sequence[int]) -> Tensor:
    given = integer_list(perm)
    axes = [axis_of(dim, x.ndim) for dim in given]
    require(sorted(axes) == list(range(x.ndim)), "not a permutation of the axes")
    if axes != given:
        may_refuse(NEGATIVE_AXIS)
    return move(lambda positions: positions.transpose(axes), x)


@moving(also=["swapdims"], keywords="input dim0 dim1", rewrite=_two_axes_as_a_permutation)
def swapaxes(x: Tensor, *axes: Sequence[int]) -> Tensor:
    """Takes a permutation as `transpose` does, and so also two axes."""
    require(len(axes) == 1, "neither two axes nor a permutation")
    return transpose(x, *axes)


@moving(rewrite=loose_lengths(1))
def permute(input: Tensor, dims: Integers) -> Tensor:
    return transpose(input, integers(dims))


@moving()
def moveaxis(x: Tensor, source: Integers, destination: Integers) -> Tensor:
    sides = [[axis_of(dim, x.ndim) for dim in integers(side)] for side in (source, destination)]
    require(len(sides[0]) == len(sides[1]), "not one destination for each source")
    require(all(len(set(side)) == len(side) for side in sides), "repeated axis")
    if sides[0] and not x.ndim:
        may_refuse("axis of a 0-dim tensor")
    return move(lambda positions: np.moveaxis(positions, sides[0], sides[1]) if x.ndim else positions, x)


@moving(in_place=True)
def t(input: Tensor) -> Tensor:
    require(input.ndim <= 2, "rank above 2")
    return move(np.transpose, input)


@moving(also=["reverse"])
def flip(x: Tensor, axis: Integers) -> Tensor:
    axes = distinct_axes(axis, x.ndim)
    if x.ndim and not axes:
        may_refuse("empty list of axes")
    return move(lambda positions: np.flip(positions, tuple(axes)), x)


@moving()
def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    given = integer_list(axes)
    require(len(given) == 2, "not two axes")
    turning = axis_pair(given[0], given[1], x.ndim)
    return move(lambda positions: np.rot90(positions, integer(k), turning), x)


@moving(keywords="input dim")
def roll(x: Tensor, shifts: Integers, axis: Integers | None = None) -> Tensor:
    """Without an axis, the elements roll as one vector."""
    steps = integers(shifts)
    axes = [0] if axis is None else [axis_of(dim, x.ndim) for dim in integers(axis)]
    if not axes or (len(steps) != len(axes) and 1 in (len(steps), len(axes))):
        unspecified("shifts and axes that NumPy would broadcast")
    require(axes and len(steps) == len(axes), "not one shift for each axis")
    if axis is not None and not x.ndim:
        may_refuse("axis of a 0-dim tensor")
    return move(lambda positions: np.roll(positions, steps, axes if x.ndim and axis is not None else None), x)


def _arrange_each(arrange: Callable[..., Any], inputs: Sequence[Any]) -> Tensor | list[Tensor]:
    out = [move(arrange, x) for x in as_tensors(inputs)]
    return out[0] if len(out) == 1 else out


def _swapped_axes(ndim: int, first: int, second: int) -> list[int]:
    if not (isinstance(first, int) and isinstance(second, int)):
        raise_unspecified("arguments that may be a permutation and a name")
    if not ndim:
        raise_unspecified("axes of a 0-dim tensor, which torch takes")
    require(all(-ndim <= axis < ndim for axis in (first, second)), "axis out of range")
    axes = list(range(ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return axes
