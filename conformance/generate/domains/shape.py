from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.generate import values
from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType

_LOST_IN_TRANSIT = ["extremes", "past float precision", "negative zero", "nan", "both infinities"]


def cargo(d: Draw, name: str = "x", shape: Sequence[int] | None = None, dtype: DType | None = None) -> Input:
    """A tensor that is only moved, so the values that matter are those that a detour would change."""
    dtype = dtype or d.dtype()
    tensor = d.plain(name, d.shape() if shape is None else shape, dtype)
    kinds = [kind for kind in _LOST_IN_TRANSIT if kind in values.boundaries(dtype)]
    return Input(values.at_boundary(d.pick(f"values of {name}", "ordinary", *kinds), tensor.values, dtype))


def spelled(d: Draw, name: str, numbers: Sequence[int], scalars: bool = True) -> Any:
    """Each documented way to pass a list of integers. Its tensors are 0-dim with `scalars`, or else vectors."""
    if not numbers:
        return []
    tensors = [d.integers(number if scalars else [number], DType.int32) for number in numbers]
    forms = [tuple(numbers), d.integers(numbers, DType.int32), tensors, [*numbers[:-1], tensors[-1]]]
    return d.pick(f"form of {name}", list(numbers), *forms)


def _target(own: Shape, other: Shape) -> list[int]:
    try:
        return [2, *own] if own == other else [*np.broadcast_shapes(own, other)]
    except ValueError:
        return list(other)


@domain("broadcast_to", "expand")
def target_shape(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    target = _target(own, other)
    new = len(target) - len(own)
    kept = [-1 if at >= new and own[at - new] == length else length for at, length in enumerate(target)]
    invalid = [[-1, *target], [-2, *target], target[-1:]]
    lengths = d.pick("target", target, kept, list(own), [1, *target], invalid=invalid)
    return {"x": cargo(d, "x", own, dtype), "shape": spelled(d, "shape", lengths)}


@domain("expand_as")
def target_tensor(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    target = d.pick("target", _target(own, other), list(other))
    return {"x": cargo(d, "x", own, dtype), "y": d.plain("y", target, dtype)}


@domain("broadcast_tensors")
def tensor_list(d: Draw) -> Arguments:
    dtype = d.dtype()
    a, b = d.shapes()
    x, y = cargo(d, "x", a, dtype), d.plain("y", b, dtype)
    three = [x, y, d.plain("z", (2, *[1] * min(len(a), 4)), dtype)]
    invalid = [[], [x, d.plain("y", b, DType.int32)]]
    return {"input": d.pick("list", [x, y], (x, y), [x], pivots=[three], invalid=invalid)}


@domain("tile")
def repeats(d: Draw) -> Arguments:
    x = cargo(d)
    each = [(2, 1, 3)[axis % 3] for axis in range(x.ndim)]
    others = [[1] * x.ndim, [1], [], [0], [*each[:-1], 0], [1, 1, *each]]
    times = d.pick("times", each, *others, pivots=[[d.vary(2, 1, 4)], [2, *each]], invalid=[[-1], [-2, 1]])
    return {"x": x, "repeat_times": spelled(d, "times", times, scalars=False)}


@domain("reshape")
def new_shape(d: Draw) -> Arguments:
    x = cargo(d)
    own, size = list(x.shape), prod(x.shape)
    others = [[size], [-1], own, [1, *own, 1], [*own[1:], -1], [0] * x.ndim, [0, -1]]
    if size == 1:
        others.append([])
    invalid = [[size + 1], [size - 1], [-1, -1], [-2, -size // 2], [size + 1, -1], [*own, 0], []]
    lengths = d.pick("lengths", own[::-1], *others, pivots=[[-1, *own[:1]]], invalid=invalid)
    return {"x": x, "shape": spelled(d, "shape", lengths)}


@domain("flatten")
def axis_range(d: Draw) -> Arguments:
    x = cargo(d)
    return {"x": x, "start_axis": d.axis(x.ndim, 0, "start"), "stop_axis": d.axis(x.ndim, -1, "stop")}


@domain("squeeze")
def unit_axes(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(max_rank=4)
    padded = d.pick("units", (1, *shape, 1), shape, (*shape[:1], 1, *shape[1:]))
    return {"x": cargo(d, "x", padded, dtype), "axis": d.axes(len(padded))}


@domain("unsqueeze")
def new_axes(d: Draw) -> Arguments:
    x = cargo(d)
    last = x.ndim
    several = [[0, 1], [0, last + 1], [last, last + 1], [-1], [0, 0], [-1, 0], [1, 0]]
    axes = d.pick("axes", None, *several, invalid=[[0, last + 2]])
    return {"x": x, "axis": d.axis(last + 1) if axes is None else spelled(d, "axes", axes)}


@domain("transpose")
def permutation(d: Draw) -> Arguments:
    x = cargo(d)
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
        "perm": d.pick("perm", rotated, *others, *faults[:1], pivots=[shuffled], invalid=faults[1:]),
    }


@domain("t")
def matrix(d: Draw) -> Arguments:
    return {"input": cargo(d, "input", dtype=d.dtype(), shape=d.shape(max_rank=2))}


@domain("flip")
def flipped_axes(d: Draw) -> Arguments:
    x = cargo(d)
    every = list(range(x.ndim))
    several = [[0], [-1], tuple(every[::-1]), [axis - x.ndim for axis in every[1:]]]
    axes = d.pick("axes", None, *several, pivots=[every], invalid=[[], [0, 0], [0, x.ndim]])
    return {"x": x, "axis": d.axis(x.ndim) if axes is None else axes}


@domain("roll")
def shifted_axes(d: Draw) -> Arguments:
    x = cargo(d)
    size = prod(x.shape)
    shift = d.pick("shift", d.vary(1, -9, 9), 0, 2, -1, size, size + 1, -size - 1, 2**31 + 1)
    every = list(range(x.ndim))
    several = [([shift + axis for axis in every], every), ((shift, -1), (-1, 0)), ([shift, 1], [0, 0])]
    invalid = [([1, 1], None), ([1, 1], 0), (1, [0, 1]), ([1, 1, 1], [0, 1]), (0.5, 0)]
    shifts, axis = d.pick("several", (shift, None), *several, invalid=invalid)
    return {"x": x, "shifts": shifts, "axis": d.axis(x.ndim, None) if axis is None else axis}


@domain("rank", "numel", "is_empty")
def any_tensor(d: Draw) -> Arguments:
    name = next(iter(d.op.signature.parameters))
    return {name: d.plain(name, dtype=d.dtype(), shape=d.shape())}
