"""Choices that several domains of `manipulation` share."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from conformance.generate.domains._shared import length_of, resized, tensor_to_move
from conformance.generate.draw import Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import DType

INT_MAX = 2**31 - 1
_ALL = slice(None)


def tensor_to_move_with_few_pairings(d: Draw, name: str = "x", min_rank: int = 0) -> Input:
    return tensor_to_move(d, name, dtype=d.dtype(), shape=d.shape(min_rank=min_rank, pair_with=[(2, 3, 4)]))


def bool_mask(d: Draw, shape: Shape) -> Input:
    some = d.rng("mask").permutation(prod(shape)).reshape(shape) % 3 != 1
    return Input(np.asarray(d.pick("mask", some, np.ones(shape, bool), np.zeros(shape, bool))))


def slice_bounds(d: Draw, length: int, step: int) -> list[tuple[int, int, int]]:
    """Starts and ends for a step: inside, at and past either end of the axis, and in the wrong order."""
    low, high = d.vary(1, -7, 7), d.vary(length, -7, 7)
    edges = [0, 1, -1, length - 1, length, length + 1, -length, -length - 1, -length - 2, INT_MAX]
    start, end = (low, high) if step >= 0 else (high - 1, low - 1)
    others = [*((edge, end) for edge in edges), *((start, edge) for edge in edges), (end, start)]
    others += [(-length - 2, length + 2), (length + 2, -length - 2)]
    return [(*ends, step) for ends in [(start, end), *others]]


def index_vector(d: Draw, length: int, ordinary: int) -> Input:
    shape = d.pick(
        "shape of index", (d.length(ordinary, 1, 6),), (1,), (), (0,), (LONG,), invalid=[(2, 1), (2, 2)]
    )
    return d.index("index", length, shape, negative=True)


def coordinate_index(d: Draw, shape: Shape) -> Input:
    """Positions along the first axes of `shape`, in the last axis. The boundaries are in the last of them."""
    depth = d.pick("depth", min(len(shape), 2), 0, len(shape), pair_with=[1], invalid=[len(shape) + 1])
    batch = d.pick("batch", (d.length(2, 1, 6),), (), (1,), (0,), (2, 3), (LONG,))
    if not depth:
        return d.integers(np.zeros((*batch, 0)))
    *outer, inner = (*shape, 1)[:depth]
    last = d.index("index", inner, batch, negative=True)
    rng = d.rng("outer")
    columns = [rng.integers(0, max(length, 1), batch) for length in outer]
    return d.integers(np.stack([*columns, last.values], -1), last.dtype)


def slice_step(d: Draw) -> Any:
    return d.pick("step", 1, 3, -3, LONG + 1, pair_with=[2, -1, -2], invalid=[0])


def few_dtypes(d: Draw) -> DType:
    """Every dtype, but none is paired, which leaves pairing to the positions."""
    return d.pick("dtype", DType.float32, *(dtype for dtype in DType if dtype is not DType.float32))


def maybe_tensor(d: Draw, axis: Any) -> Any:
    if not isinstance(axis, int):
        return axis
    return d.pick("form of axis", axis, d.integers(axis), d.integers(axis, DType.int32))


def list_with(d: Draw, x: Input, shape: Shape) -> Any:
    """A list of x and tensors of `shape`, or one with a tensor that does not belong."""
    y, *more = (d.plain(f"part {index}", shape, x.dtype) for index in range(10))
    misfits = [
        d.plain("y", misfit, x.dtype)
        for misfit in (tuple(n + 1 for n in shape), shape[1:], (*shape, 1), (0,))
    ]
    misfits += [d.plain("y", shape, dtype) for dtype in (DType.float64, DType.int32)]
    invalid = [[], *([x, misfit] for misfit in misfits)]
    return d.pick("list", [x, y], (y, x), [x], [x, y, *more], pair_with=[[y, x, more[0]]], invalid=invalid)


def indices_along(d: Draw, shape: Shape, axis: Any, broadcast: bool) -> Input:
    length = length_of(shape, axis)
    count = d.pick("count", min(d.length(2, 1, 6), max(length, 1)), 1, 0, length + 1)
    narrow = [1] * len(shape) if broadcast else [max(side - 1, min(side, 1)) for side in shape]
    across = d.pick(
        "across", shape, pair_with=[tuple(narrow)], invalid=[tuple(side + 1 for side in shape), shape[1:]]
    )
    own = resized(across, axis, count)
    index = d.index("index", length, own, negative=True)
    # Each row gets a turn of its own, and keeps its repeats.
    along = axis if axis in range(-len(own), len(own)) else None
    rows = (
        index.values
        if along is None
        else np.moveaxis(index.values.reshape(np.moveaxis(index.values, along, -1).shape), -1, along)
    )
    return Input(rows.copy())


def integer_list(d: Draw, name: str, numbers: Sequence[int], scalars: bool = True) -> Any:
    """Each documented way to pass a list of integers. Its tensors are 0-dim with `scalars`, or else vectors."""
    if not numbers:
        return []
    tensors = [d.integers(number if scalars else [number], DType.int32) for number in numbers]
    forms = [tuple(numbers), d.integers(numbers, DType.int32), tensors, [*numbers[:-1], tensors[-1]]]
    return d.pick(f"form of {name}", list(numbers), *forms)


def _slice_item(d: Draw, shape: Shape) -> Any:
    """The direction comes with the bounds, so that the grid pairs each bound, either way, with each paired option."""
    stride, length = slice_step(d), length_of(shape, 0)
    start, end, stride = d.pick("bounds", *slice_bounds(d, length, stride), *slice_bounds(d, length, -stride))
    own = None if stride == 1 else stride
    others = [slice(None, end, own), slice(start, None, own), slice(None, None, own)]
    tensors = slice(d.integers(start), d.integers(end), own)
    return d.pick("ends", slice(start, end, own), *others, tensors, invalid=[slice(0.5, None)])


def _number_item(d: Draw, shape: Shape) -> Any:
    length = length_of(shape, 0)
    others = [0, -1, -length, d.integers(length - 1), d.integers(-1, DType.int32), length, -length - 1]
    return d.pick("number", length - 1, *others, d.integers(length), 0.5)


def _array_item(d: Draw, shape: Shape) -> Any:
    length = length_of(shape, 0)
    size = d.pick("shape of index", (d.length(2, 1, 6),), (1,), (0,), (2, 2))
    index = d.index("index", length, size, negative=True)
    outside = [d.integers([0, past]) for past in (length, -length - 1)]
    return d.pick("form of index", index, index.values.tolist(), index.values, *outside, [length])


def _mask_item(d: Draw, shape: Shape) -> Any:
    longer = (length_of(shape, 0) + 1,)
    chosen = bool_mask(d, d.pick("shape of mask", shape[:1], shape, shape[:2], (), longer, (1,)))
    return d.pick("form of mask", chosen, chosen.values.tolist())


def subscript(d: Draw, shape: Shape) -> Any:
    """One item with its boundaries, in each place and each company."""
    ordinary, *pair_with = product(
        (_slice_item, _number_item, _array_item, _mask_item), (False, len(shape) > 1)
    )
    kind, last = d.pick("kind", ordinary, pair_with=pair_with)
    item = kind(d, shape[-1:] if last else shape)
    own = (..., item) if last else (item,)
    others = [(None, *own), (*own, None), (*own, ...), (0, *own), (slice(None, None, -1), *own), ([0], *own)]
    others += [(*own, -1), (*own, slice(1, None)), (*own, [0]), (*own, _ALL, [0]), (*own, None, [0])]
    alone = [(), ..., None, True, False, (0,) * len(shape), (0,) * (len(shape) + 1), (..., None)]
    index = d.pick("company", own, *others, invalid=[*alone, (..., 0, ...), ([0, 1], [0, 1, 0])])
    return index[0] if isinstance(index, tuple) and len(index) == 1 else index


def subscripted_shape(d: Draw) -> Shape:
    """Rows enough for a step to matter."""
    return d.shape() if d.pick("any shape", False, pair_with=[True]) else (d.length(4), d.length(3))
