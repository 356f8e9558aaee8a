"""The inputs of the ops in `reference/ops/search/lookup.py`."""

from itertools import combinations
from math import prod

import numpy as np

from conformance.generate.domains._shared import index_dtype, tensor_with_few_pairings
from conformance.generate.domains.search._shared import with_repeats
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import cast
from conformance.reference.dtypes import FLOATS, DType


@domain("where")
def where(d: Draw) -> Arguments:
    kind = d.pick("form", "tensors", "positions", pair_with=["number"], invalid=["only x"])
    dtype = d.dtype(among=FLOATS | {DType.int32, DType.int64})
    x_shape, y_shape = d.shapes()
    shape = d.pick("shape of condition", x_shape, y_shape, (), x_shape[-1:], (2, *[1] * len(x_shape)))
    mask = d.plain("condition", shape, DType.bool)
    uniform = [Input(np.full(shape, value)) for value in (True, False)]
    condition = d.pick("condition", mask, *uniform, invalid=[d.plain("condition", shape, DType.int32)])
    if kind == "positions":
        return {"condition": condition}
    x = d.tensor("x", x_shape, dtype)
    if kind == "only x":
        return {"condition": condition, "x": x}
    if kind == "number":
        left, right = d.pick(
            "numbers", (x, 0), (x, 0.1), (x, -np.inf), (x, 2**24 + 1), (2, x), (0.1, x), (1.0, 0.0)
        )
        return {"condition": condition, "x": left, "y": right}
    y_dtype = d.pick("dtype of y", dtype, DType.float16, DType.float64, invalid=[DType.int64])
    return {"condition": condition, "x": x, "y": d.plain("y", y_shape, y_dtype)}


@domain("nonzero")
def nonzero(d: Draw) -> Arguments:
    return {"x": d.tensor(), "as_tuple": d.flag("as_tuple")}


@domain("argwhere")
def argwhere(d: Draw) -> Arguments:
    return {"input": d.tensor("input", dtype=d.dtype(pair_with=[DType.bool]))}


@domain("searchsorted")
def searchsorted(d: Draw) -> Arguments:
    x = d.tensor("values", dtype=d.dtype(pair_with=()), shape=d.shape(pair_with=()))
    sequence = _sequence(d, x, d.pick("batch", (), pair_with=[x.shape[:-1]], invalid=[(5,), x.shape]))
    arguments = {"sorted_sequence": sequence, "values": x} | _search_options(d)
    order = np.broadcast_to(np.arange(sequence.shape[-1])[::-1], sequence.shape)
    by_sorter = {"sorted_sequence": Input(sequence.values[..., ::-1].copy()), "sorter": d.integers(order)}
    return arguments | d.pick(
        "keywords", {}, {"side": "left"}, {"side": "right"}, by_sorter, invalid=[{"side": "up"}]
    )


@domain("bucketize")
def bucketize(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    return {
        "x": x,
        "sorted_sequence": _sequence(d, x, d.pick("batch", (), invalid=[(2,)])),
    } | _search_options(d)


@domain("isin")
def isin(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(pair_with=()), shape=d.shape(pair_with=()))
    shape = d.pick("shape of test_x", (d.length(3, 1, 6),), (), (0,), (2, 2), pair_with=[(LONG,)])
    test_x = _relatives(d, x, shape)
    if unique := d.flag("assume_unique"):
        test_x = Input(test_x.values.reshape(-1)[np.sort(np.unique(test_x.wide, return_index=True)[1])])
    return {"x": x, "test_x": test_x, "assume_unique": unique, "invert": d.pick("invert", False, True)}


@domain("unique")
def unique(d: Draw) -> Arguments:
    x = d.tensor()
    extras = ["return_index", "return_inverse", "return_counts"]
    subsets = [list(subset) for count in (1, 2) for subset in combinations(extras, count)]
    wanted = d.pick("results", extras, *subsets, pair_with=[[]])
    options = {"axis": d.axis(x.ndim, ordinary=None), "sorted": d.pick("sorted", True, False)}
    return {"x": x} | dict.fromkeys(wanted, True) | options | index_dtype(d)


@domain("unique_consecutive")
def unique_consecutive(d: Draw) -> Arguments:
    x = with_repeats(d, tensor_with_few_pairings(d))
    inverse, counts = d.pick("results", (True, True), (True, False), (False, True), (False, False))
    return {
        "x": x,
        "return_inverse": inverse,
        "return_counts": counts,
        "axis": d.axis(x.ndim, None),
    } | index_dtype(d)


@domain("unique_with_counts")
def unique_with_counts(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=d.shape(min_rank=1, max_rank=1))} | index_dtype(d, "int32", "int64")


def _sequence(d: Draw, x: Input, batch: Shape) -> Input:
    length = d.pick("length", d.length(4, 1, 9), 0, 1, LONG)
    values = _relatives(d, x, (*batch, length)).values
    order = np.argsort(np.nan_to_num(Input(values).wide), kind="stable")
    return Input(np.take_along_axis(values, order, -1))


def _search_options(d: Draw) -> Arguments:
    return {"out_int32": d.pick("out_int32", False, True), "right": d.flag("right")}


def _relatives(d: Draw, x: Input, shape: Shape) -> Input:
    """Every other element is one of those of x, and of its dtype or a wider one."""
    values = d.plain("relatives", shape, x.dtype).values.copy()
    if x.values.size:
        values.flat[::2] = np.resize(
            d.rng("shared").permutation(x.values.reshape(-1)[:8]), (prod(shape) + 1) // 2
        )
    wider = DType.float64 if x.dtype in FLOATS else DType.int64
    return Input(cast(values, d.pick("dtype of relatives", x.dtype, wider)))
