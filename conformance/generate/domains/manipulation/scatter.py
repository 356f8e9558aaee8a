"""The inputs of the ops in `reference/ops/manipulation/scatter.py`."""

from math import prod
from typing import Any

import numpy as np

from conformance.generate.domains._shared import diagonal_offset, length_of, resized, tensor_to_move, two_axes
from conformance.generate.domains.manipulation._shared import (
    bool_mask,
    coordinate_index,
    few_dtypes,
    index_vector,
    indices_along,
    integer_list,
    slice_bounds,
    subscript,
    subscripted_shape,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.nested import map_instances
from conformance.reference.dtypes import FLOATS, INTS, NUMBERS, DType


@domain("Tensor.__setitem__")
def setitem(d: Draw) -> Arguments:
    x = d.plain("x", dtype=few_dtypes(d), shape=subscripted_shape(d))
    index = subscript(d, x.shape)
    return {"x": x, "index": index, "value": _assigned_value(d, _selected(x, index), x.dtype)}


@domain("Tensor.fill_")
def fill_(d: Draw) -> Arguments:
    dtype = d.dtype()
    return {"x": d.plain("x", d.shape(pair_with=[]), dtype), "value": _fill_value(d)}


@domain("Tensor.zero_")
def zero_(d: Draw) -> Arguments:
    return {"x": d.tensor(dtype=d.dtype(pair_with=[]), shape=d.shape(pair_with=[]))}


@domain("Tensor.fill_diagonal_")
def fill_diagonal_(d: Draw) -> Arguments:
    dtype = d.dtype()
    others = [(1, 1), (1, 3), (3, 1), (0, 0), (0, 3), (2, 0), (3, 3, 3), (2, 2, 2, 2), (9, 9)]
    shape = d.pick(
        "shape", (d.length(3),) * 2, *others, pair_with=[(2, 4), (7, 2)], invalid=[(), (3,), (2, 3, 3)]
    )
    return {
        "x": d.plain("x", shape, dtype),
        "value": _fill_value(d),
        "offset": d.pick("offset", 0, 1, -1, 2, -2, 9, -9),
        "wrap": d.flag("wrap"),
    }


@domain("scatter")
def scatter(d: Draw) -> Arguments:
    x = d.plain("x", dtype=d.dtype(), shape=d.shape(min_rank=1))
    length = length_of(x.shape, 0)
    index = index_vector(d, length, 2)
    updates = _updates(d, index.shape[:1] + x.shape[1:], x.dtype)
    return {"x": x, "index": index, "updates": updates, "overwrite": d.flag("overwrite", True)}


@domain("scatter_nd")
def scatter_nd(d: Draw) -> Arguments:
    dtype, shape = d.dtype(among=NUMBERS), d.shape(min_rank=1)
    return {**_sparse(d, shape, dtype), "shape": integer_list(d, "shape", shape)}


@domain("scatter_nd_add")
def scatter_nd_add(d: Draw) -> Arguments:
    x = d.plain("x", dtype=d.dtype(), shape=d.shape(min_rank=1))
    return {"x": x, **_sparse(d, x.shape, x.dtype)}


@domain("put_along_axis")
def put_along_axis(d: Draw) -> Arguments:
    broadcast = d.flag("broadcast", True)
    x, axis, indices = _scattered(d, broadcast)
    if d.pick("scalar values", False, edges=[True]):
        values = _number(d, x.dtype)
    else:
        others = [(), indices.shape[-1:]] if broadcast else [tuple(length + 1 for length in indices.shape)]
        values = _written_values(d, indices.shape, x.dtype, *others)
    reductions = ["mul", "multiply", "mean", "amin", "amax"]
    reduce = d.pick("reduce", "assign", *reductions, pair_with=["add"], invalid=["max"])
    options = {"reduce": reduce, "include_self": d.pick("include_self", True, False), "broadcast": broadcast}
    return {"arr": x, "indices": indices, "values": values, "axis": axis} | options


@domain("scatter_add")
def scatter_add(d: Draw) -> Arguments:
    x, axis, index = _scattered(d, broadcast=False)
    return {"input": x, "dim": axis, "index": index, "src": _source(d, index.shape, x.dtype)}


@domain("scatter_reduce")
def scatter_reduce(d: Draw) -> Arguments:
    x = d.plain(
        "x",
        dtype=d.dtype(pair_with=()),
        shape=d.pick("shape", (d.length(2), d.length(3)), (5,), (2, 3, 4), (0, 3), (2, LONG)),
    )
    axis = d.pick("axis", -1, 0, invalid=[x.ndim])
    length = length_of(x.shape, axis)
    index = d.integers(
        d.rng("index").integers(0, max(length - 1, 1), resized(x.shape, axis, d.length(3, 1, 6)))
    )
    reduce = d.pick("reduce", "sum", "amin", pair_with=["prod", "mean", "amax"], invalid=["max"])
    arguments = {"input": x, "dim": axis, "index": index, "src": _source(d, index.shape, x.dtype)}
    return arguments | {"reduce": reduce, "include_self": d.flag("include_self", True)}


@domain("index_put")
def index_put(d: Draw) -> Arguments:
    x = _destination(d)
    shape = d.pick("shape of index", (d.length(2, 1, 6),), (1,), (), (0,), (2, 2))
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
        "indices", (first,), *others, pair_with=[(first, *rest)], invalid=[(first,) * 4, (masks[2],)]
    )
    try:
        selected = x.values[tuple(index.values * (index.dtype is DType.bool) for index in indices)].shape
    except IndexError:
        selected = ()
    value = _written_values(d, selected, x.dtype, (), (1,), selected[1:])
    return {"x": x, "indices": indices, "value": value, "accumulate": d.flag("accumulate")}


@domain("index_add")
def index_add(d: Draw) -> Arguments:
    rows = _rows(d, DType.int64)
    shape = resized(rows["x"].shape, rows["axis"], rows["index"].values.size)
    return rows | {
        "value": _written_values(d, shape, rows["x"].dtype),
        "alpha": d.pick("alpha", 1, -2, 0.1, 0),
    }


@domain("index_fill")
def index_fill(d: Draw) -> Arguments:
    rows = _rows(d)
    return rows | {"value": _fill(d, rows["x"].dtype)}


@domain("masked_fill")
def masked_fill(d: Draw) -> Arguments:
    masked = _masked(d)
    return masked | {"value": _fill(d, masked["x"].dtype)}


@domain("masked_scatter")
def masked_scatter(d: Draw) -> Arguments:
    x, chosen = _masked(d).values()
    try:
        count = int(np.broadcast_arrays(x.values, chosen.values)[1].sum())
    except ValueError:
        count = 1
    shape = d.pick(
        "shape of value", (count + 2,), (2, count), pair_with=[(count,)], invalid=[(max(count - 1, 0),)]
    )
    return {"x": x, "mask": chosen, "value": tensor_to_move(d, "value", shape, x.dtype)}


@domain("slice_scatter")
def slice_scatter(d: Draw) -> Arguments:
    x = _destination(d)
    axis, step = d.axis(x.ndim, max(x.ndim - 1, 0)), d.pick("step", 1, 3, -2, pair_with=[2, -1], invalid=[0])
    own = (axis, *d.pick("bounds", *slice_bounds(d, length_of(x.shape, axis), step)))
    rest = [(dim, 1, length, 1) for dim, length in enumerate(x.shape) if axis not in (dim, dim - x.ndim)]
    chosen, shape = d.pick("axes", [own], [*rest, own]), x.shape
    for dim, start, end, stride in chosen:
        shape = resized(shape, dim, len(range(length_of(shape, dim))[start : end : stride or 1]))
    fields = {
        name: [bounds[field] for bounds in chosen]
        for field, name in enumerate(["axes", "starts", "ends", "strides"])
    }
    return {"x": x, "value": _written_values(d, shape, x.dtype, (1, *shape[1:]))} | fields


@domain("select_scatter")
def select_scatter(d: Draw) -> Arguments:
    x = _destination(d, 1, DType.int64, DType.complex64)
    axis = d.axis(x.ndim)
    length = length_of(x.shape, axis)
    index = d.pick(
        "index", length // 2, 0, length - 1, -length, pair_with=[-1], invalid=[length, -length - 1]
    )
    shape = tuple(side for side in resized(x.shape, axis, -1) if side >= 0)
    return {"x": x, "values": _written_values(d, shape, x.dtype), "axis": axis, "index": index}


@domain("diagonal_scatter")
def diagonal_scatter(d: Draw) -> Arguments:
    x = _destination(d, 2, DType.int64)
    (first, second), shift = two_axes(d, x.ndim, (0, 1)), diagonal_offset(d, x.shape)
    try:
        shape = x.values.diagonal(shift, first, second).shape
    except (TypeError, ValueError):
        shape = (1,)
    return {"x": x, "y": _written_values(d, shape, x.dtype), "offset": shift, "axis1": first, "axis2": second}


def _assigned_value(d: Draw, shape: Shape, dtype: DType) -> Any:
    whole = d.plain("value", shape, dtype)
    shapes = [(), (1,), shape[-1:], (*shape[:-1], 1), (1, *shape), (2, *shape), tuple(n + 1 for n in shape)]
    others: list[Any] = [d.plain("value", other, dtype) for other in shapes]
    others += [d.plain("value", shape, other) for other in (DType.float64, DType.int32)]
    others += [whole.as_sent, 0.1, -0.0, True, np.inf, np.nan, 2**53 + 1, 1.5j]
    return d.pick("value", whole, *others, pair_with=[7])


def _selected(x: Input, index: Any) -> Shape:
    try:
        return np.asarray(x.values[map_instances(index, Input, lambda tensor: tensor.values)]).shape
    except (IndexError, TypeError, ValueError):
        return ()


def _fill_value(d: Draw) -> float:
    return d.pick("value", 11, 0, -3, 0.1, -0.0, 2**24 + 1, 2**53 + 1, np.inf, np.nan)


def _updates(d: Draw, shape: Shape, dtype: DType) -> Input:
    misfits = [(*shape[:-1], shape[-1] + 1), (shape[0] + 1, *shape[1:]), shape[1:]] if shape else []
    shape = d.pick("shape of updates", shape, invalid=[*misfits, (1, *shape[1:])])
    return tensor_to_move(d, "updates", shape, d.pick("dtype of updates", dtype, invalid=[DType.float64]))


def _sparse(d: Draw, shape: Shape, dtype: DType) -> Arguments:
    index = coordinate_index(d, shape)
    return {"index": index, "updates": _updates(d, index.shape[:-1] + shape[index.shape[-1] :], dtype)}


def _scattered(d: Draw, broadcast: bool) -> tuple[Input, Any, Input]:
    x = d.plain("x", dtype=d.dtype(pair_with=()), shape=d.shape(min_rank=1, pair_with=()))
    axis = d.axis(x.ndim)
    return x, axis, indices_along(d, x.shape, axis, broadcast)


def _number(d: Draw, dtype: DType) -> Any:
    """Those that only this dtype holds are edges, so that each dtype meets them."""
    if dtype in INTS:
        return d.pick("number", 7, 0, edges=[int(dtype.limits.max)])
    return d.pick("number", 2.5, 0, -3, -np.inf, np.nan, edges=[0.1]) if dtype in FLOATS else True


def _written_values(d: Draw, shape: Shape, dtype: DType, *others: Shape) -> Input:
    """Draws values in the shape of their targets, in one of the `others`, or just too long."""
    shape = d.pick("shape of values", shape, *others, invalid=[(*shape[:-1], length_of(shape, -1) + 1)])
    return tensor_to_move(d, "values", shape, d.pick("dtype of values", dtype, invalid=[DType.float64]))


def _source(d: Draw, shape: Shape, dtype: DType) -> Input:
    longer, shorter = (tuple(max(length + more, 0) for length in shape) for more in (1, -1))
    return d.tensor("src", d.pick("shape of src", shape, longer, invalid=[shorter]), dtype)


def _destination(d: Draw, min_rank: int = 1, *dtypes: DType) -> Input:
    return d.plain(
        "x", dtype=d.dtype(pair_with=dtypes), shape=d.shape(min_rank=min_rank, pair_with=[(2, 3, 4)])
    )


def _rows(d: Draw, *dtypes: DType) -> Arguments:
    x = _destination(d, 1, *dtypes)
    axis = d.axis(x.ndim)
    shape = d.pick("shape of index", (d.length(2, 1, 6),), (1,), (0,), (LONG,), invalid=[(), (2, 1)])
    return {"x": x, "index": d.index("index", length_of(x.shape, axis), shape, negative=True), "axis": axis}


def _fill(d: Draw, dtype: DType) -> Any:
    return tensor_to_move(d, "value", (), dtype) if d.flag("tensor value") else _number(d, dtype)


def _masked(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=[DType.int64])
    own, other = d.shapes()
    x, chosen = tensor_to_move(d, "x", own, dtype), bool_mask(d, other)
    return {"x": x, "mask": d.pick("dtype of mask", chosen, invalid=[d.integers(chosen.values)])}
