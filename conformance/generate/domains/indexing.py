from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.joining import company, length_of, maybe_tensor
from conformance.generate.domains.shape import cargo, spelled
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import NUMBERS, DType

INT_MAX = 2**31 - 1


def mask(d: Draw, shape: Shape) -> Input:
    some = d.rng("mask").permutation(prod(shape)).reshape(shape) % 3 != 1
    return Input(np.asarray(d.pick("mask", some, np.ones(shape, bool), np.zeros(shape, bool))))


def spans(d: Draw, length: int, step: int) -> list[tuple[int, int, int]]:
    """Starts and ends for a step: inside, at and past either end of the axis, and in the wrong order."""
    low, high = d.vary(1, -7, 7), d.vary(length, -7, 7)
    edges = [0, 1, -1, length - 1, length, length + 1, -length, -length - 1, -length - 2, INT_MAX]
    start, end = (low, high) if step >= 0 else (high - 1, low - 1)
    others = [*((edge, end) for edge in edges), *((start, edge) for edge in edges), (end, start)]
    others += [(-length - 2, length + 2), (length + 2, -length - 2)]
    return [(*ends, step) for ends in [(start, end), *others]]


def _vector(d: Draw, length: int, ordinary: int) -> Input:
    shape = d.pick(
        "shape of index", (d.vary(ordinary, 1, 6),), (1,), (), (0,), (LONG,), invalid=[(2, 1), (2, 2)]
    )
    return d.index("index", length, shape, negative=True)


@domain("gather", "index_select")
def along_an_axis(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    gather = d.op.name == "paddle.gather"
    axis = d.axis(x.ndim, max(x.ndim - 1, 0))
    index = _vector(d, length_of(x.shape, axis), 2)
    if gather and axis == 0:
        axis = d.pick("default axis", None, 0)
    return {"x": x, "index": index, "axis": maybe_tensor(d, axis) if gather else axis}


def _coordinates(d: Draw, shape: Shape) -> Input:
    """Positions along the first axes of `shape`, in the last axis. The boundaries are in the last of them."""
    depth = d.pick("depth", min(len(shape), 2), 0, len(shape), pivots=[1], invalid=[len(shape) + 1])
    batch = d.pick("batch", (d.vary(2, 1, 6),), (), (1,), (0,), (2, 3), (LONG,))
    if not depth:
        return d.integers(np.zeros((*batch, 0)))
    *outer, inner = (*shape, 1)[:depth]
    last = d.index("index", inner, batch, negative=True)
    rng = d.rng("outer")
    columns = [rng.integers(0, max(length, 1), batch) for length in outer]
    return d.integers(np.stack([*columns, last.values], -1), last.dtype)


@domain("gather_nd")
def at_coordinates(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    return {"x": x, "index": _coordinates(d, x.shape)}


@domain("index_sample")
def from_each_row(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=2, max_rank=2))
    rows = x.shape[0]
    others = [(rows, count) for count in (1, 0, LONG)]
    invalid = [(rows + 1, 2), (rows - 1, 2), (rows,)]
    shape = d.pick("shape of index", (rows, d.vary(2, 1, 6)), *others, invalid=invalid)
    return {"x": x, "index": d.index("index", x.shape[-1], shape, negative=True)}


@domain("masked_select")
def under_a_mask(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    x, chosen = cargo(d, "x", own, dtype), mask(d, other)
    return {"x": x, "mask": d.pick("dtype of mask", chosen, invalid=[d.integers(chosen.values)])}


@domain("multiplex")
def row_sources(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=2))
    inputs, rows = company(d, x, x.shape), x.shape[0]
    shape = d.pick("shape of index", (rows, 1), invalid=[(rows,), (rows, 2), (rows + 1, 1), (rows - 1, 1)])
    index = d.index("index", len(inputs), shape)
    usual = {DType.int64: DType.int32, DType.int32: DType.int64}  # its documented example has int32
    return {"inputs": inputs, "index": d.integers(index.values, usual.get(index.dtype, index.dtype))}


def _updates(d: Draw, shape: Shape, dtype: DType) -> Input:
    misfits = [(*shape[:-1], shape[-1] + 1), (shape[0] + 1, *shape[1:]), shape[1:]] if shape else []
    shape = d.pick("shape of updates", shape, invalid=[*misfits, (1, *shape[1:])])
    return cargo(d, "updates", shape, d.pick("dtype of updates", dtype, invalid=[DType.float64]))


@domain("scatter")
def into_rows(d: Draw) -> Arguments:
    x = d.plain("x", dtype=d.dtype(), shape=d.shape(min_rank=1))
    length = length_of(x.shape, 0)
    index = _vector(d, length, 2)
    updates = _updates(d, index.shape[:1] + x.shape[1:], x.dtype)
    return {"x": x, "index": index, "updates": updates, "overwrite": d.flag("overwrite", True)}


@domain("scatter_nd_add")
def onto_coordinates(d: Draw) -> Arguments:
    x = d.plain("x", dtype=d.dtype(), shape=d.shape(min_rank=1))
    return {"x": x, **_sparse(d, x.shape, x.dtype)}


@domain("scatter_nd")
def onto_zeros(d: Draw) -> Arguments:
    dtype, shape = d.dtype(among=NUMBERS), d.shape(min_rank=1)
    return {**_sparse(d, shape, dtype), "shape": spelled(d, "shape", shape)}


def _sparse(d: Draw, shape: Shape, dtype: DType) -> Arguments:
    index = _coordinates(d, shape)
    return {"index": index, "updates": _updates(d, index.shape[:-1] + shape[index.shape[-1] :], dtype)}


@domain("shard_index")
def shards(d: Draw) -> Arguments:
    dtype = d.dtype()
    total = d.pick("index_num", d.vary(20, 1, 40), 1, 2**24 + 1, INT_MAX, pivots=[7])
    count = d.pick("nshards", d.vary(2, 1, 9), 1, 21, pivots=[3], invalid=[0, -1])
    shard = d.pick("shard_id", count // 2, count - 1, pivots=[0], invalid=[count, -1])
    shape = d.pick("shape", (8, 1), (1, 1), (2, 4, 1), (LONG, 1), (0, 1), (1,), invalid=[(4, 2), (8,), ()])
    size = -(-total // max(count, 1))
    edges = np.clip([size, size - 1, 0, total - 1, 2 * size, 2 * size - 1, 1, size + 1], 0, total - 1)
    held = np.resize(d.pick("values", edges, invalid=[[total], [-1]]), shape)
    arguments = {"input": d.integers(held, dtype), "index_num": total, "nshards": count, "shard_id": shard}
    return arguments | {"ignore_value": d.pick("ignore_value", -1, 0, -100)}


def _slices(d: Draw, x: Input, step: int) -> Arguments:
    axis = d.axis(x.ndim, max(x.ndim - 1, 0))
    own = (axis, *d.pick("bounds", *spans(d, length_of(x.shape, axis), step)))
    rest = [(at, 1, INT_MAX, 1) for at in range(x.ndim) if axis not in (at, at - x.ndim)]
    chosen = d.pick("axes", [own], [*rest, own], [own, *rest[::-1]], invalid=[[own, own], []])
    axes, starts, ends, strides = ([one[field] for one in chosen] for field in range(4))
    ends = d.pick("number of ends", ends, invalid=[[*ends, 1], []])
    return {"axes": axes, "starts": spelled(d, "starts", starts), "ends": ends, "strides": strides}


@domain("slice")
def ranges(d: Draw) -> Arguments:
    x = cargo(d, "input", dtype=d.dtype(), shape=d.shape(min_rank=1))
    arguments = _slices(d, x, 1)
    del arguments["strides"]
    return {"input": x, **arguments}


def step(d: Draw) -> Any:
    return d.pick("step", 1, 3, -3, LONG + 1, pivots=[2, -1, -2], invalid=[0])


@domain("strided_slice")
def stepped_ranges(d: Draw) -> Arguments:
    x = cargo(d, dtype=few_dtypes(d), shape=d.shape(min_rank=1))
    return {"x": x, **_slices(d, x, step(d))}


def few_dtypes(d: Draw) -> DType:
    """Every dtype, but none as a pivot, which leaves those to the positions."""
    return d.pick("dtype", DType.float32, *(dtype for dtype in DType if dtype is not DType.float32))
