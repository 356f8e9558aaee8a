"""The inputs of the ops in `reference/ops/manipulation/index.py`."""

import numpy as np

from conformance.generate.domains._shared import diagonal_offset, length_of, tensor_to_move, two_axes
from conformance.generate.domains.manipulation._shared import (
    INT_MAX,
    bool_mask,
    coordinate_index,
    few_dtypes,
    index_vector,
    indices_along,
    integer_list,
    list_with,
    maybe_tensor,
    slice_bounds,
    slice_step,
    subscript,
    subscripted_shape,
    tensor_to_move_with_few_pairings,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType


@domain("Tensor.__getitem__")
def getitem(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=few_dtypes(d), shape=subscripted_shape(d))
    return {"x": x, "index": subscript(d, x.shape)}


@domain("slice")
def slice_(d: Draw) -> Arguments:
    x = tensor_to_move(d, "input", dtype=d.dtype(), shape=d.shape(min_rank=1))
    arguments = _slices(d, x, 1)
    del arguments["strides"]
    return {"input": x, **arguments}


@domain("strided_slice")
def strided_slice(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=few_dtypes(d), shape=d.shape(min_rank=1))
    return {"x": x, **_slices(d, x, slice_step(d))}


@domain("narrow")
def narrow(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d, "input", min_rank=1)
    axis = d.axis(x.ndim)
    own = length_of(x.shape, axis)
    start = min(d.vary(1, 0, 4), own)
    others = [(0, own), (0, 0), (own, 0), (-own, own), (d.integers(start), own - start)]
    invalid = [(1, own), (-1, 2), (own + 1, 0), (-own - 1, 1), (0, -1)]
    first, length = d.pick("range", (start, own - start), *others, pair_with=[(-1, 1)], invalid=invalid)
    return {"input": x, "dim": axis, "start": first, "length": length}


@domain("crop")
def crop(d: Draw) -> Arguments:
    x = tensor_to_move_with_few_pairings(d, min_rank=1)
    own, inner = list(x.shape), [max(length - 1, 1) for length in x.shape]
    invalid = [[length + 1 for length in own], own[1:], [*own[1:], -2]]
    shape = d.pick("lengths", inner, None, own, [1] * x.ndim, pair_with=[[*inner[:-1], -1]], invalid=invalid)
    room = [int(length > 1 and shape not in (None, own)) for length in own]
    offsets = d.pick("offsets", room, [0] * x.ndim, pair_with=[None], invalid=[own, [-1] * x.ndim, room[1:]])
    given = {"shape": shape, "offsets": offsets}
    return {"x": x} | {
        name: integer_list(d, name, numbers, scalars=False)
        for name, numbers in given.items()
        if numbers is not None
    }


@domain("diagonal")
def diagonal(d: Draw) -> Arguments:
    x = tensor_to_move(
        d, dtype=d.dtype(pair_with=[DType.int64]), shape=d.shape(min_rank=2, pair_with=[(2, 3, 4)])
    )
    first, second = two_axes(d, x.ndim, (0, 1))
    return {"x": x, "offset": diagonal_offset(d, x.shape), "axis1": first, "axis2": second}


@domain("gather", "index_select")
def along_an_axis(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    gather = d.op.name == "paddle.gather"
    axis = d.axis(x.ndim, max(x.ndim - 1, 0))
    index = index_vector(d, length_of(x.shape, axis), 2)
    if gather and axis == 0:
        axis = d.pick("default axis", None, 0)
    return {"x": x, "index": index, "axis": maybe_tensor(d, axis) if gather else axis}


@domain("gather_nd")
def gather_nd(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=1))
    return {"x": x, "index": coordinate_index(d, x.shape)}


@domain("index_sample")
def index_sample(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=2, max_rank=2))
    rows = x.shape[0]
    others = [(rows, count) for count in (1, 0, LONG)]
    invalid = [(rows + 1, 2), (rows - 1, 2), (rows,)]
    shape = d.pick("shape of index", (rows, d.length(2, 1, 6)), *others, invalid=invalid)
    return {"x": x, "index": d.index("index", x.shape[-1], shape, negative=True)}


@domain("take")
def take(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(pair_with=()), shape=d.shape(pair_with=()))
    shape = d.pick("shape of index", (d.length(4, 1, 6),), (), (0,), (LONG,), pair_with=[(2, 2)])
    index, size = d.index("index", x.values.size, shape, negative=True), x.values.size
    mode = d.pick("mode of take", "raise", pair_with=["wrap", "clip"], invalid=["reflect"])
    if mode != "raise":
        turns = np.resize([0, 1, -2, 3, -1], shape)
        index = d.integers(index.wide + size * turns, index.dtype)
    return {"x": x, "index": index, "mode": mode}


@domain("take_along_axis")
def take_along_axis(d: Draw) -> Arguments:
    x = tensor_to_move(
        d, "arr", dtype=d.dtype(pair_with=()), shape=d.shape(min_rank=1, pair_with=[(2, 3, 4)])
    )
    axis, broadcast = d.axis(x.ndim), d.flag("broadcast", True)
    return {
        "arr": x,
        "indices": indices_along(d, x.shape, axis, broadcast),
        "axis": axis,
        "broadcast": broadcast,
    }


@domain("masked_select")
def masked_select(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    x, chosen = tensor_to_move(d, "x", own, dtype), bool_mask(d, other)
    return {"x": x, "mask": d.pick("dtype of mask", chosen, invalid=[d.integers(chosen.values)])}


@domain("multiplex")
def multiplex(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=2))
    inputs, rows = list_with(d, x, x.shape), x.shape[0]
    shape = d.pick("shape of index", (rows, 1), invalid=[(rows,), (rows, 2), (rows + 1, 1), (rows - 1, 1)])
    index = d.index("index", len(inputs), shape)
    usual = {DType.int64: DType.int32, DType.int32: DType.int64}  # its documented example has int32
    return {"inputs": inputs, "index": d.integers(index.values, usual.get(index.dtype, index.dtype))}


@domain("shard_index")
def shard_index(d: Draw) -> Arguments:
    dtype = d.dtype()
    total = d.pick("index_num", d.vary(20, 1, 40), 1, 2**24 + 1, INT_MAX, pair_with=[7])
    count = d.pick("nshards", d.vary(2, 1, 9), 1, 21, pair_with=[3], invalid=[0, -1])
    shard = d.pick("shard_id", count // 2, count - 1, pair_with=[0], invalid=[count, -1])
    shape = d.pick(
        "shape", (d.length(8), 1), (1, 1), (2, 4, 1), (LONG, 1), (0, 1), (1,), invalid=[(4, 2), (8,), ()]
    )
    size = -(-total // max(count, 1))
    edges = np.clip([size, size - 1, 0, total - 1, 2 * size, 2 * size - 1, 1, size + 1], 0, total - 1)
    elements = np.resize(d.pick("values", edges, invalid=[[total], [-1]]), shape)
    arguments = {
        "input": d.integers(elements, dtype),
        "index_num": total,
        "nshards": count,
        "shard_id": shard,
    }
    return arguments | {"ignore_value": d.pick("ignore_value", -1, 0, -100)}


def _slices(d: Draw, x: Input, step: int) -> Arguments:
    axis = d.axis(x.ndim, max(x.ndim - 1, 0))
    own = (axis, *d.pick("bounds", *slice_bounds(d, length_of(x.shape, axis), step)))
    rest = [(dim, 1, INT_MAX, 1) for dim in range(x.ndim) if axis not in (dim, dim - x.ndim)]
    chosen = d.pick("axes", [own], [*rest, own], [own, *rest[::-1]], invalid=[[own, own], []])
    axes, starts, ends, strides = ([bounds[field] for bounds in chosen] for field in range(4))
    ends = d.pick("number of ends", ends, invalid=[[*ends, 1], []])
    return {"axes": axes, "starts": integer_list(d, "starts", starts), "ends": ends, "strides": strides}
