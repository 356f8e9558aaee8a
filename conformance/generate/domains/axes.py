from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.diagonals import two_axes
from conformance.generate.domains.joining import length_of, resized
from conformance.generate.domains.shape import cargo, permutation, spelled
from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import DType


def freight(d: Draw, name: str = "x", min_rank: int = 0) -> Input:
    return cargo(d, name, dtype=d.dtype(), shape=d.shape(min_rank=min_rank, pivots=[(2, 3, 4)]))


@domain("swapaxes")
def swapped(d: Draw) -> Arguments:
    x = freight(d)
    return {"x": x, "axes": (d.axis(x.ndim, 0, "first"), d.axis(x.ndim, -1, "second"))}


@domain("permute")
def permuted(d: Draw) -> Arguments:
    return dict(zip(["input", "dims"], permutation(d).values(), strict=True))


@domain("moveaxis")
def moved(d: Draw) -> Arguments:
    x = freight(d)
    every = list(range(x.ndim))
    several = [(every, every[1:] + every[:1]), ((0, -1), (-1, 0)), ([-1], [0]), ([], [])]
    invalid = [([0, 0], [0, 1]), ([0, 1], [0, -x.ndim]), ([0, 1], [1])]
    source, destination = d.pick("several", None, *several, invalid=invalid) or (
        d.axis(x.ndim, 0, "source"),
        d.axis(x.ndim, -1, "destination"),
    )
    return {"x": x, "source": source, "destination": destination}


@domain("rot90")
def turned(d: Draw) -> Arguments:
    x = freight(d, min_rank=2)
    k, axes = d.pick("k", 1, 0, 4, 5, -2, -3, pivots=[2, -1]), two_axes(d, x.ndim, (0, 1))
    return {"x": x, "k": k, "axes": d.pick("number of axes", axes, list(axes), invalid=[[0], [0, 1, 0]])}


@domain("ravel")
def whole(d: Draw) -> Arguments:
    return {"input": d.tensor("input")}


@domain("unflatten")
def factors(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(min_rank=1, pivots=[(2, 3, 4)])
    axis = d.axis(len(shape))
    half = length_of(shape, axis)
    others = [[2 * half], [-1], [half, 1, 2]]
    invalid = [[2, half + 1], [-1, -1], [-2, -half], [2 * half + 1, -1], []]
    lengths = d.pick("lengths", [2, half], *others, pivots=[[-1, 2]], invalid=invalid)
    x = cargo(d, "x", resized(shape, axis, 2 * half), dtype)
    return {"x": x, "axis": axis, "shape": spelled(d, "shape", lengths)}


@domain("narrow")
def one_range(d: Draw) -> Arguments:
    x = freight(d, "input", min_rank=1)
    axis = d.axis(x.ndim)
    own = length_of(x.shape, axis)
    start = min(d.vary(1, 0, 4), own)
    others = [(0, own), (0, 0), (own, 0), (-own, own), (d.integers(start), own - start)]
    invalid = [(1, own), (-1, 2), (own + 1, 0), (-own - 1, 1), (0, -1)]
    first, length = d.pick("range", (start, own - start), *others, pivots=[(-1, 1)], invalid=invalid)
    return {"input": x, "dim": axis, "start": first, "length": length}


@domain("crop")
def box(d: Draw) -> Arguments:
    x = freight(d, min_rank=1)
    own, inner = list(x.shape), [max(length - 1, 1) for length in x.shape]
    invalid = [[length + 1 for length in own], own[1:], [*own[1:], -2]]
    shape = d.pick("lengths", inner, None, own, [1] * x.ndim, pivots=[[*inner[:-1], -1]], invalid=invalid)
    room = [int(length > 1 and shape not in (None, own)) for length in own]
    offsets = d.pick("offsets", room, [0] * x.ndim, pivots=[None], invalid=[own, [-1] * x.ndim, room[1:]])
    given = {"shape": shape, "offsets": offsets}
    return {"x": x} | {
        name: spelled(d, name, numbers, scalars=False)
        for name, numbers in given.items()
        if numbers is not None
    }


@domain("repeat_interleave")
def repeated(d: Draw) -> Arguments:
    x = freight(d)
    axis = d.axis(x.ndim, None)
    length = x.values.size if axis is None else length_of(x.shape, axis)
    each = np.resize([2, 0, 1, 3], length)
    tensors = [d.integers(counts) for counts in (2, [2], each * 0)] + [d.integers(each, DType.int32)]
    invalid = [-1, 1.5, d.integers(each - 1), d.integers([*each, 1])]
    repeats: Any = d.pick(
        "repeats", d.vary(2, 1, 4), 1, 0, *tensors, pivots=[d.integers(each)], invalid=invalid
    )
    total = int(np.resize(repeats.values, length).sum() if isinstance(repeats, Input) else repeats * length)
    size = d.pick("output_size", None, total, invalid=[total + 1, total - 1])
    return {"x": x, "repeats": repeats, "axis": axis, "output_size": size}
