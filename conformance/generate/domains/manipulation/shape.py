"""The inputs of the ops in `reference/ops/manipulation/shape.py`."""

from math import prod
from typing import Any

import numpy as np

from conformance.generate.domains._shared import length_of, resized, tensor_to_move, two_axes
from conformance.generate.domains.manipulation._shared import integer_list, tensor_to_move_with_few_pairings
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType


@domain("reshape")
def reshape(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    own, size = list(x.shape), prod(x.shape)
    others = [[size], [-1], own, [1, *own, 1], [*own[1:], -1], [0] * x.ndim, [0, -1]]
    if size == 1:
        others.append([])
    invalid = [[size + 1], [size - 1], [-1, -1], [-2, -size // 2], [size + 1, -1], [*own, 0], []]
    lengths = d.pick("lengths", own[::-1], *others, pair_with=[[-1, *own[:1]]], invalid=invalid)
    return {"x": x, "shape": integer_list(d, "shape", lengths)}


@domain("flatten")
def flatten(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    return {"x": x, "start_axis": d.axis(x.ndim, 0, "start"), "stop_axis": d.axis(x.ndim, -1, "stop")}


@domain("ravel")
def ravel(d: Draw) -> Arguments:
    return {"input": d.tensor("input")}


@domain("unflatten")
def unflatten(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(min_rank=1, pair_with=[(2, 3, 4)])
    axis = d.axis(len(shape))
    half = length_of(shape, axis)
    others = [[2 * half], [-1], [half, 1, 2]]
    invalid = [[2, half + 1], [-1, -1], [-2, -half], [2 * half + 1, -1], []]
    lengths = d.pick("lengths", [2, half], *others, pair_with=[[-1, 2]], invalid=invalid)
    x = tensor_to_move(d, "x", resized(shape, axis, 2 * half), dtype)
    return {"x": x, "axis": axis, "shape": integer_list(d, "shape", lengths)}


@domain("squeeze")
def squeeze(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(max_rank=4)
    padded = d.pick("units", (1, *shape, 1), shape, (*shape[:1], 1, *shape[1:]))
    return {"x": tensor_to_move(d, "x", padded, dtype), "axis": d.axes(len(padded))}


@domain("unsqueeze")
def unsqueeze(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    last = x.ndim
    several = [[0, 1], [0, last + 1], [last, last + 1], [-1], [0, 0], [-1, 0], [1, 0]]
    axes = d.pick("axes", None, *several, invalid=[[0, last + 2]])
    return {"x": x, "axis": d.axis(last + 1) if axes is None else integer_list(d, "axes", axes)}


@domain("atleast_1d", "atleast_2d", "atleast_3d")
def several_inputs(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(pair_with=[(), (5,), (2, 3, 4)]))
    y = d.plain("y", (), DType.float64)
    return {"inputs": d.pick("inputs", (x,), (x, 2.5, 3), (x, [1, 2]), pair_with=[(x, y)])}


@domain("broadcast_to", "expand")
def target_shape(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    target = _target(own, other)
    new = len(target) - len(own)
    kept = [-1 if dim >= new and own[dim - new] == length else length for dim, length in enumerate(target)]
    invalid = [[-1, *target], [-2, *target], target[-1:]]
    lengths = d.pick("target", target, kept, list(own), [1, *target], invalid=invalid)
    return {"x": tensor_to_move(d, "x", own, dtype), "shape": integer_list(d, "shape", lengths)}


@domain("broadcast_tensors")
def broadcast_tensors(d: Draw) -> Arguments:
    dtype = d.dtype()
    a, b = d.shapes()
    x, y = tensor_to_move(d, "x", a, dtype), d.plain("y", b, dtype)
    three = [x, y, d.plain("z", (2, *[1] * min(len(a), 4)), dtype)]
    invalid = [[], [x, d.plain("y", b, DType.int32)]]
    return {"input": d.pick("list", [x, y], (x, y), [x], pair_with=[three], invalid=invalid)}


@domain("expand_as")
def expand_as(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    target = d.pick("target", _target(own, other), list(other))
    return {"x": tensor_to_move(d, "x", own, dtype), "y": d.plain("y", target, dtype)}


@domain("tile")
def tile(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    each = [(2, 1, 3)[axis % 3] for axis in range(x.ndim)]
    others = [[1] * x.ndim, [1], [], [0], [*each[:-1], 0], [1, 1, *each]]
    times = d.pick("times", each, *others, pair_with=[[d.vary(2, 1, 4)], [2, *each]], invalid=[[-1], [-2, 1]])
    return {"x": x, "repeat_times": integer_list(d, "times", times, scalars=False)}


@domain("repeat_interleave")
def repeat_interleave(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d)
    axis = d.axis(x.ndim, None)
    length = x.values.size if axis is None else length_of(x.shape, axis)
    each = np.resize([2, 0, 1, 3], length)
    tensors = [d.integers(counts) for counts in (2, [2], each * 0)] + [d.integers(each, DType.int32)]
    invalid = [-1, 1.5, d.integers(each - 1), d.integers([*each, 1])]
    repeats: Any = d.pick(
        "repeats", d.vary(2, 1, 4), 1, 0, *tensors, pair_with=[d.integers(each)], invalid=invalid
    )
    total = int(np.resize(repeats.values, length).sum() if isinstance(repeats, Input) else repeats * length)
    size = d.pick("output_size", None, total, invalid=[total + 1, total - 1])
    return {"x": x, "repeats": repeats, "axis": axis, "output_size": size}


@domain("transpose")
def transpose(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    same = list(range(x.ndim))
    rotated, shuffled = same[1:] + same[:1], d.rng("perm").permutation(x.ndim).tolist()
    others = [same, same[::-1], tuple(rotated), [axis - x.ndim for axis in rotated]]
    faults = [
        same[:-1][::-1],
        [],
        [*same, x.ndim],
        [0] * x.ndim,
        [*same[1:], x.ndim],
        [*same[1:], -x.ndim - 1],
    ]
    return {
        "x": x,
        "perm": d.pick("perm", rotated, *others, *faults[:1], pair_with=[shuffled], invalid=faults[1:]),
    }


@domain("swapaxes")
def swapaxes(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d)
    return {"x": x, "axes": (d.axis(x.ndim, 0, "first"), d.axis(x.ndim, -1, "second"))}


@domain("permute")
def permute(d: Draw) -> Arguments:
    return dict(zip(["input", "dims"], transpose(d).values(), strict=True))


@domain("moveaxis")
def moveaxis(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d)
    every = list(range(x.ndim))
    several = [(every, every[1:] + every[:1]), ((0, -1), (-1, 0)), ([-1], [0]), ([], [])]
    invalid = [([0, 0], [0, 1]), ([0, 1], [0, -x.ndim]), ([0, 1], [1])]
    source, destination = d.pick("several", None, *several, invalid=invalid) or (
        d.axis(x.ndim, 0, "source"),
        d.axis(x.ndim, -1, "destination"),
    )
    return {"x": x, "source": source, "destination": destination}


@domain("t")
def t(d: Draw) -> Arguments:
    return {"input": tensor_to_move(d, "input", dtype=d.dtype(), shape=d.shape(max_rank=2))}


@domain("flip")
def flip(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    every = list(range(x.ndim))
    several = [[0], [-1], tuple(every[::-1]), [axis - x.ndim for axis in every[1:]]]
    axes = d.pick("axes", None, *several, pair_with=[every], invalid=[[], [0, 0], [0, x.ndim]])
    return {"x": x, "axis": d.axis(x.ndim) if axes is None else axes}


@domain("rot90")
def rot90(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d, min_rank=2)
    k, axes = d.pick("k", 1, 0, 4, 5, -2, -3, pair_with=[2, -1]), two_axes(d, x.ndim, (0, 1))
    return {"x": x, "k": k, "axes": d.pick("number of axes", axes, list(axes), invalid=[[0], [0, 1, 0]])}


@domain("roll")
def roll(d: Draw) -> Arguments:
    x = tensor_to_move(d)
    size = prod(x.shape)
    shift = d.pick("shift", d.vary(1, -9, 9), 0, 2, -1, size, size + 1, -size - 1, 2**31 + 1)
    every = list(range(x.ndim))
    several = [([shift + axis for axis in every], every), ((shift, -1), (-1, 0)), ([shift, 1], [0, 0])]
    invalid = [([1, 1], None), ([1, 1], 0), (1, [0, 1]), ([1, 1, 1], [0, 1]), (0.5, 0)]
    shifts, axis = d.pick("several", (shift, None), *several, invalid=invalid)
    return {"x": x, "shifts": shifts, "axis": d.axis(x.ndim, None) if axis is None else axis}


def _target(own: Shape, other: Shape) -> list[int]:
    try:
        return [2, *own] if own == other else [*np.broadcast_shapes(own, other)]
    except ValueError:
        return list(other)
