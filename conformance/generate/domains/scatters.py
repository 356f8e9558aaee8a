from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.diagonals import offset, two_axes
from conformance.generate.domains.indexing import mask, spans
from conformance.generate.domains.joining import length_of, resized
from conformance.generate.domains.shape import cargo
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import FLOATS, INTS, DType


def _destination(d: Draw, min_rank: int = 1, *dtypes: DType) -> Input:
    return d.plain("x", dtype=d.dtype(pivots=dtypes), shape=d.shape(min_rank=min_rank, pivots=[(2, 3, 4)]))


def _values(d: Draw, shape: Shape, dtype: DType, *others: Shape) -> Input:
    """Of the shape of their targets, of one of the `others`, or just too long."""
    shape = d.pick("shape of values", shape, *others, invalid=[(*shape[:-1], length_of(shape, -1) + 1)])
    return cargo(d, "values", shape, d.pick("dtype of values", dtype, invalid=[DType.float64]))


def _number(d: Draw, dtype: DType) -> Any:
    """Those that only this dtype holds are edges, so that each dtype meets them."""
    if dtype in INTS:
        return d.pick("number", 7, 0, edges=[int(dtype.limits.max)])
    return d.pick("number", 2.5, 0, -3, -np.inf, np.nan, edges=[0.1]) if dtype in FLOATS else True


def _fill(d: Draw, dtype: DType) -> Any:
    return cargo(d, "value", (), dtype) if d.flag("tensor value") else _number(d, dtype)


@domain("take")
def flat_positions(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(pivots=()), shape=d.shape(pivots=()))
    shape = d.pick("shape of index", (d.vary(4, 1, 6),), (), (0,), (LONG,), pivots=[(2, 2)])
    index, size = d.index("index", x.values.size, shape, negative=True), x.values.size
    mode = d.pick("mode of take", "raise", pivots=["wrap", "clip"], invalid=["reflect"])
    if mode != "raise":
        turns = np.resize([0, 1, -2, 3, -1], shape)
        index = d.integers(index.wide + size * turns, index.dtype)
    return {"x": x, "index": index, "mode": mode}


def _indices_along(d: Draw, shape: Shape, axis: Any, broadcast: bool) -> Input:
    length = length_of(shape, axis)
    count = d.pick("count", min(d.vary(2, 1, 6), max(length, 1)), 1, 0, length + 1)
    narrow = [1] * len(shape) if broadcast else [max(side - 1, min(side, 1)) for side in shape]
    across = d.pick(
        "across", shape, pivots=[tuple(narrow)], invalid=[tuple(side + 1 for side in shape), shape[1:]]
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


@domain("take_along_axis")
def from_along_an_axis(d: Draw) -> Arguments:
    x = cargo(d, "arr", dtype=d.dtype(pivots=()), shape=d.shape(min_rank=1, pivots=[(2, 3, 4)]))
    axis, broadcast = d.axis(x.ndim), d.flag("broadcast", True)
    return {
        "arr": x,
        "indices": _indices_along(d, x.shape, axis, broadcast),
        "axis": axis,
        "broadcast": broadcast,
    }


def _scattered(d: Draw, broadcast: bool) -> tuple[Input, Any, Input]:
    x = d.plain("x", dtype=d.dtype(pivots=()), shape=d.shape(min_rank=1, pivots=()))
    axis = d.axis(x.ndim)
    return x, axis, _indices_along(d, x.shape, axis, broadcast)


def _source(d: Draw, shape: Shape, dtype: DType) -> Input:
    longer, shorter = (tuple(max(length + more, 0) for length in shape) for more in (1, -1))
    return d.tensor("src", d.pick("shape of src", shape, longer, invalid=[shorter]), dtype)


@domain("put_along_axis")
def into_along_an_axis(d: Draw) -> Arguments:
    broadcast = d.flag("broadcast", True)
    x, axis, indices = _scattered(d, broadcast)
    if d.pick("scalar values", False, edges=[True]):
        values = _number(d, x.dtype)
    else:
        others = [(), indices.shape[-1:]] if broadcast else [tuple(length + 1 for length in indices.shape)]
        values = _values(d, indices.shape, x.dtype, *others)
    reductions = ["mul", "multiply", "mean", "amin", "amax"]
    reduce = d.pick("reduce", "assign", *reductions, pivots=["add"], invalid=["max"])
    options = {"reduce": reduce, "include_self": d.pick("include_self", True, False), "broadcast": broadcast}
    return {"arr": x, "indices": indices, "values": values, "axis": axis} | options


@domain("scatter_add")
def onto_along_an_axis(d: Draw) -> Arguments:
    x, axis, index = _scattered(d, broadcast=False)
    return {"input": x, "dim": axis, "index": index, "src": _source(d, index.shape, x.dtype)}


@domain("scatter_reduce")
def reduced_along_an_axis(d: Draw) -> Arguments:
    x = d.plain(
        "x", dtype=d.dtype(pivots=()), shape=d.pick("shape", (2, 3), (5,), (2, 3, 4), (0, 3), (2, LONG))
    )
    axis = d.pick("axis", -1, 0, invalid=[x.ndim])
    length = length_of(x.shape, axis)
    index = d.integers(
        d.rng("index").integers(0, max(length - 1, 1), resized(x.shape, axis, d.vary(3, 1, 6)))
    )
    reduce = d.pick("reduce", "sum", "amin", pivots=["prod", "mean", "amax"], invalid=["max"])
    arguments = {"input": x, "dim": axis, "index": index, "src": _source(d, index.shape, x.dtype)}
    return arguments | {"reduce": reduce, "include_self": d.flag("include_self", True)}


@domain("index_put")
def at_indices(d: Draw) -> Arguments:
    x = _destination(d)
    shape = d.pick("shape of index", (d.vary(2, 1, 6),), (1,), (), (0,), (2, 2))
    first = d.index("index", length_of(x.shape, 0), shape, negative=True)
    rest = [
        d.integers(d.rng("rest").integers(0, max(length, 1), shape), first.dtype) for length in x.shape[1:]
    ]
    masks = [
        Input(np.arange(prod(covered)).reshape(covered) % 3 != 1) for covered in (x.shape, x.shape[:1], (7,))
    ]
    others = [
        [first],
        (masks[0],),
        (masks[1],),
        (first, *(Input(index.values.reshape(-1)[:1]) for index in rest)),
    ]
    indices = d.pick(
        "indices", (first,), *others, pivots=[(first, *rest)], invalid=[(first,) * 4, (masks[2],)]
    )
    try:
        selected = x.values[tuple(index.values * (index.dtype is DType.bool) for index in indices)].shape
    except IndexError:
        selected = ()
    value = _values(d, selected, x.dtype, (), (1,), selected[1:])
    return {"x": x, "indices": indices, "value": value, "accumulate": d.flag("accumulate")}


def _rows(d: Draw, *dtypes: DType) -> Arguments:
    x = _destination(d, 1, *dtypes)
    axis = d.axis(x.ndim)
    shape = d.pick("shape of index", (d.vary(2, 1, 6),), (1,), (0,), (LONG,), invalid=[(), (2, 1)])
    return {"x": x, "index": d.index("index", length_of(x.shape, axis), shape, negative=True), "axis": axis}


@domain("index_add")
def onto_rows(d: Draw) -> Arguments:
    rows = _rows(d, DType.int64)
    shape = resized(rows["x"].shape, rows["axis"], rows["index"].values.size)
    return rows | {"value": _values(d, shape, rows["x"].dtype), "alpha": d.pick("alpha", 1, -2, 0.1, 0)}


@domain("index_fill")
def into_rows(d: Draw) -> Arguments:
    rows = _rows(d)
    return rows | {"value": _fill(d, rows["x"].dtype)}


def _masked(d: Draw) -> Arguments:
    dtype = d.dtype(pivots=[DType.int64])
    own, other = d.shapes()
    x, chosen = cargo(d, "x", own, dtype), mask(d, other)
    return {"x": x, "mask": d.pick("dtype of mask", chosen, invalid=[d.integers(chosen.values)])}


@domain("masked_fill")
def under_a_mask(d: Draw) -> Arguments:
    masked = _masked(d)
    return masked | {"value": _fill(d, masked["x"].dtype)}


@domain("masked_scatter")
def in_turn_under_a_mask(d: Draw) -> Arguments:
    x, chosen = _masked(d).values()
    try:
        count = int(np.broadcast_arrays(x.values, chosen.values)[1].sum())
    except ValueError:
        count = 1
    shape = d.pick(
        "shape of value", (count + 2,), (2, count), pivots=[(count,)], invalid=[(max(count - 1, 0),)]
    )
    return {"x": x, "mask": chosen, "value": cargo(d, "value", shape, x.dtype)}


@domain("slice_scatter")
def into_slices(d: Draw) -> Arguments:
    x = _destination(d)
    axis, step = d.axis(x.ndim, max(x.ndim - 1, 0)), d.pick("step", 1, 3, -2, pivots=[2, -1], invalid=[0])
    own = (axis, *d.pick("bounds", *spans(d, length_of(x.shape, axis), step)))
    rest = [(at, 1, length, 1) for at, length in enumerate(x.shape) if axis not in (at, at - x.ndim)]
    chosen, shape = d.pick("axes", [own], [*rest, own]), x.shape
    for at, start, end, stride in chosen:
        shape = resized(shape, at, len(range(length_of(shape, at))[start : end : stride or 1]))
    fields = {
        name: [one[at] for one in chosen] for at, name in enumerate(["axes", "starts", "ends", "strides"])
    }
    return {"x": x, "value": _values(d, shape, x.dtype, (1, *shape[1:]))} | fields


@domain("select_scatter")
def into_one_slice(d: Draw) -> Arguments:
    x = _destination(d, 1, DType.int64, DType.complex64)
    axis = d.axis(x.ndim)
    length = length_of(x.shape, axis)
    index = d.pick("index", length // 2, 0, length - 1, -length, pivots=[-1], invalid=[length, -length - 1])
    shape = tuple(side for side in resized(x.shape, axis, -1) if side >= 0)
    return {"x": x, "values": _values(d, shape, x.dtype), "axis": axis, "index": index}


@domain("diagonal_scatter")
def onto_a_diagonal(d: Draw) -> Arguments:
    x = _destination(d, 2, DType.int64)
    (first, second), shift = two_axes(d, x.ndim, (0, 1)), offset(d, x.shape)
    try:
        shape = x.values.diagonal(shift, first, second).shape
    except (TypeError, ValueError):
        shape = (1,)
    return {"x": x, "y": _values(d, shape, x.dtype), "offset": shift, "axis1": first, "axis2": second}
