"""Ops that rearrange one tensor, or tell its shape."""

from collections.abc import Sequence
from math import prod

import numpy as np

from conformance.reference.arguments import Integers, axis_of, broadcast_shape, integers
from conformance.reference.backend import xp
from conformance.reference.call_forms import (
    Args,
    Kwargs,
    loose_lengths,
)
from conformance.reference.contract import may_refuse, raise_unspecified, require, unspecified
from conformance.reference.dtypes import DType
from conformance.reference.patterns import move
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, View

# The Array API standard lets a library limit the rank. This is the limit that `expand` and `tile` document.
_MAX_RANK = 6


def listed(values: Integers) -> list[int]:
    """For an argument that is documented as a list or a vector only."""
    if not isinstance(values, list | tuple) and not getattr(values, "ndim", 0):
        unspecified("number where a list is documented")
    return integers(values)


def distinct_axes(axis: Integers, ndim: int) -> list[int]:
    """In the order given. Those that a 0-dim tensor takes name no axis."""
    axes = [axis_of(one, ndim) for one in integers(axis)]
    if len(set(axes)) < len(axes):
        unspecified("repeated axis")
    if axes and not ndim:
        may_refuse("axis of a 0-dim tensor")
    return list(dict.fromkeys(axes)) if ndim else []


def note_rank(ndim: int) -> None:
    if ndim > _MAX_RANK:
        may_refuse("rank above the documented limit")


def require_one_dtype(tensors: Sequence[Tensor]) -> None:
    require(len(tensors), "empty list of tensors")
    require(len({x.dtype for x in tensors}) == 1, "tensors of different dtypes")


@moving(keywords="input size")
def broadcast_to(x: Tensor, shape: Integers) -> Tensor:
    """A length of -1 keeps that of x."""
    lengths = listed(shape)
    require(len(lengths) >= x.ndim, "shape of a lower rank")
    note_rank(len(lengths))
    own = [-1] * (len(lengths) - x.ndim) + x.shape
    target = tuple(kept if length == -1 else length for length, kept in zip(lengths, own, strict=True))
    require(all(length >= 0 for length in target), "negative length")
    require(broadcast_shape(x.shape, target) == target, "shapes that do not broadcast")
    return move(lambda at: np.broadcast_to(at, target), x)


@moving(method=False)
def broadcast_tensors(input: Sequence[Tensor]) -> list[Tensor]:
    require_one_dtype(input)
    shape = broadcast_shape(*(x.shape for x in input))
    note_rank(len(shape) + 1)  # its documented limit is one lower
    return [broadcast_to(x, shape) for x in input]


@moving(keywords="input size")
def expand(x: Tensor, shape: Integers, *more: int) -> Tensor:
    return broadcast_to(x, [*integers(shape), *more])


@moving()
def expand_as(x: Tensor, y: Tensor) -> Tensor:
    return broadcast_to(x, y.shape)


@moving(keywords="input dims", aliases={"dims": "repeat_times"}, rewrite=loose_lengths(1))
def tile(x: Tensor, repeat_times: Integers) -> Tensor:
    times = listed(repeat_times)
    require(all(count >= 0 for count in times), "negative count")
    note_rank(max(len(times), x.ndim))
    return move(lambda at: np.tile(at, times), x)


@moving(in_place=True, rewrite=loose_lengths(1))
def reshape(x: Tensor, shape: Integers) -> Tensor:
    """A length of 0 keeps that of x, and one of -1 takes what is left."""
    given = listed(shape)
    require(all(length >= -1 for length in given), "negative length")
    require(given.count(-1) <= 1, "several lengths to infer")
    note_rank(len(given))
    lengths = [x.shape[at] if length == 0 and at < x.ndim else length for at, length in enumerate(given)]
    if not x.size and 0 in given and (lengths != given or -1 in given or 0 in given[x.ndim :]):
        unspecified("a length of 0 that may be meant as it stands")
    known = prod(length for length in lengths if length != -1)
    fits = known and x.size % known == 0 if -1 in lengths else known == x.size
    require(fits, "another number of elements")
    return View(x, move(lambda at: at.reshape(lengths), x))


@moving(in_place=True, keywords="input end_dim start_dim")
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Tensor:
    start, stop = axis_of(start_axis, x.ndim), axis_of(stop_axis, x.ndim) + 1
    require(start < stop, "axes in the wrong order")
    return View(
        x, move(lambda at: at.reshape(*x.shape[:start], prod(x.shape[start:stop]), *x.shape[stop:]), x)
    )


@moving(in_place=True, keywords="input dim")
def squeeze(x: Tensor, axis: Integers | None = None) -> Tensor:
    """An axis whose length is not 1 stays."""
    if axis is not None and not integers(axis):
        unspecified("an empty list, which may mean no axis or all")
    note_rank(x.ndim)
    axes = distinct_axes([] if axis is None else axis, x.ndim) or range(x.ndim)
    return View(x, move(lambda at: at.squeeze(tuple(one for one in axes if x.shape[one] == 1)), x))


@moving(in_place=True, keywords="input dim")
def unsqueeze(x: Tensor, axis: Integers) -> Tensor:
    """The docstring counts axes in the result, but a negative one from the rank of x."""
    axes, shape = integers(axis), x.shape
    if len(axes) > 1 and (len(set(axes)) < len(axes) or min(axes) < 0):
        unspecified("repeated or negative axes, which may be inserted in turn or all at once")
    else:
        axes.sort()
    for one in axes:
        shape.insert(axis_of(one, len(shape) + 1), 1)
    note_rank(len(shape))
    return View(x, move(lambda at: at.reshape(shape), x))


def _two_axes_as_a_permutation(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """torch takes the two axes to swap, where Paddle takes a permutation."""
    if len(args) != 3 and "dim1" not in kwargs:
        return args, kwargs
    x = args[0] if args else kwargs.pop("x")
    axes = [*args[1:], *(kwargs.pop(keyword) for keyword in ("dim0", "dim1") if keyword in kwargs)]
    return (x, _swapped_axes(x.ndim, *axes)), kwargs


def _swapped_axes(ndim: int, first: int, second: int) -> list[int]:
    if not (isinstance(first, int) and isinstance(second, int)):
        raise_unspecified("arguments that may be a permutation and a name")
    if not ndim:
        raise_unspecified("axes of a 0-dim tensor, which torch takes")
    require(all(-ndim <= axis < ndim for axis in (first, second)), "axis out of range")
    axes = list(range(ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return axes


@moving(in_place=True, keywords="input dim0 dim1", rewrite=_two_axes_as_a_permutation)
def transpose(x: Tensor, perm: Sequence[int]) -> Tensor:
    given = listed(perm)
    axes = [axis_of(one, x.ndim) for one in given]
    require(sorted(axes) == list(range(x.ndim)), "not a permutation of the axes")
    if axes != given:
        may_refuse("negative axis, which the docstring does not mention")
    return move(lambda at: at.transpose(axes), x)


@moving(in_place=True)
def t(input: Tensor) -> Tensor:
    require(input.ndim <= 2, "rank above 2")
    return move(np.transpose, input)


@moving(also=["reverse"])
def flip(x: Tensor, axis: Integers) -> Tensor:
    axes = distinct_axes(axis, x.ndim)
    if x.ndim and not axes:
        may_refuse("empty list of axes")
    return move(lambda at: np.flip(at, tuple(axes)), x)


@moving(keywords="input dim")
def roll(x: Tensor, shifts: Integers, axis: Integers | None = None) -> Tensor:
    """Without an axis, the elements roll as one vector."""
    steps = integers(shifts)
    axes = [0] if axis is None else [axis_of(one, x.ndim) for one in integers(axis)]
    if not axes or (len(steps) != len(axes) and 1 in (len(steps), len(axes))):
        unspecified("shifts and axes that NumPy would broadcast")
    require(axes and len(steps) == len(axes), "not one shift for each axis")
    if axis is not None and not x.ndim:
        may_refuse("axis of a 0-dim tensor")
    return move(lambda at: np.roll(at, steps, axes if x.ndim and axis is not None else None), x)


@op(module=None, also=["ndimension"], complex_specials=True)
def dim(x: Tensor) -> int:
    return x.ndim


@op(complex_specials=True)
def rank(input: Tensor) -> Tensor:
    return _scalar(input.ndim, DType.int32)


@op(complex_specials=True)
def numel(x: Tensor) -> Tensor:
    return _scalar(x.size, DType.int64)


@op(complex_specials=True)
def is_empty(x: Tensor) -> Tensor:
    return _scalar(not x.size, DType.bool)


def _scalar(value: int, dtype: DType) -> Tensor:
    return Tensor(xp.from_host(np.array(value, dtype.wide)), dtype)
