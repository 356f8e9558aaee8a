"""More ops that rearrange one tensor: its axes in another order, a part of it, or its elements repeated."""

from collections.abc import Sequence
from math import prod

import numpy as np

from conformance.reference.arguments import Integer, Integers, axis_of, integer, integers
from conformance.reference.call_forms import (
    loose_lengths,
)
from conformance.reference.contract import may_refuse, require, require_room, unspecified
from conformance.reference.ops.diagonals import plane
from conformance.reference.ops.joining import own_axis
from conformance.reference.ops.reduction import reshaped
from conformance.reference.ops.shape import _two_axes_as_a_permutation, flatten, listed, note_rank, transpose
from conformance.reference.patterns import move
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor, View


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
    sides = [[axis_of(one, x.ndim) for one in integers(side)] for side in (source, destination)]
    require(len(sides[0]) == len(sides[1]), "not one destination for each source")
    require(all(len(set(side)) == len(side) for side in sides), "repeated axis")
    if sides[0] and not x.ndim:
        may_refuse("axis of a 0-dim tensor")
    return move(lambda at: np.moveaxis(at, sides[0], sides[1]) if x.ndim else at, x)


@moving()
def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    require(x.ndim >= 2, "rank below 2")
    given = listed(axes)
    require(len(given) == 2, "not two axes")
    turning = plane(given[0], given[1], x.ndim)
    return move(lambda at: np.rot90(at, integer(k), turning), x)


@moving()
def ravel(input: Tensor) -> Tensor:
    return flatten(input)


@moving(keywords="input dim sizes", aliases={"sizes": "shape"})
def unflatten(x: Tensor, axis: int, shape: Integers) -> Tensor:
    along, lengths = own_axis(axis, x), listed(shape)
    if not lengths or (0 in lengths and (x.size or -1 in lengths)):
        unspecified("no lengths, or a 0 that may be meant as in reshape")
    require(all(length >= -1 for length in lengths), "negative length")
    require(lengths.count(-1) <= 1, "several lengths to infer")
    rest = x.shape[along] // max(-prod(lengths), 1)
    lengths = [rest if length == -1 else length for length in lengths]
    require(prod(lengths) == x.shape[along], "another number of elements")
    note_rank(x.ndim + len(lengths) - 1)
    return View(x, reshaped(x, [*x.shape[:along], *lengths, *x.shape[along + 1 :]]))


@moving()
def narrow(input: Tensor, dim: int, start: Integer, length: int) -> Tensor:
    along, first = own_axis(dim, input), integer(start)
    if first < 0:
        first += input.shape[along]
    require(integer(length) >= 0, "negative length")
    require(0 <= first <= input.shape[along] - length, "range that leaves the axis")
    return move(lambda at: at.take(np.arange(first, first + length), along), input)


@moving(method=False)
def crop(x: Tensor, shape: Integers | None = None, offsets: Integers | None = None) -> Tensor:
    """A length of -1 takes the rest of its axis."""
    starts = [0] * x.ndim if offsets is None else listed(offsets)
    lengths = [-1] * x.ndim if shape is None else listed(shape)
    if not x.ndim:
        unspecified("0-dim tensor, which the docstring rules out")
    if 0 in lengths:
        unspecified("a length of 0 that may keep that of x")
    if shape is None and any(starts):
        unspecified("offsets without a shape")
    note_rank(x.ndim)
    require(len(starts) == len(lengths) == x.ndim, "not one bound for each axis")
    require(min(starts, default=0) >= 0 and min(lengths, default=0) >= -1, "negative bound")
    bounds = list(zip(starts, lengths, x.shape, strict=True))
    require(all(start + max(length, 0) <= own for start, length, own in bounds), "range that leaves the axis")
    if any(start == own > 0 for start, _, own in bounds):
        may_refuse("offset at the end of its axis")
    key = tuple(slice(start, own if length == -1 else start + length) for start, length, own in bounds)
    return move(lambda at: at[key], x)


@moving(keywords="input dim")
def repeat_interleave(
    x: Tensor, repeats: Integer, axis: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if axis is not None and not x.ndim:
        unspecified("axis of a 0-dim tensor")
    along = None if axis is None else own_axis(axis, x)
    counts = integers(repeats) if isinstance(repeats, Tensor) else [integer(repeats)]
    length = x.size if along is None else x.shape[along]
    require(min(counts, default=0) >= 0, "negative count")
    require(len(counts) in (1, length), "not one count for each element")
    total = sum(counts) if len(counts) == length else counts[0] * length
    require_room(total, x.size // max(length, 1))
    require(output_size is None or integer(output_size) == total, "size that is not that of the result")
    return move(lambda at: np.repeat(at, np.array(counts, np.int64), along), x)
