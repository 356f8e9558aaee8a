from math import prod

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.search import index_dtype
from conformance.generate.domains.statistics import sample, with_repeats
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import held
from conformance.reference.dtypes import FLOATS, DType


@domain("msort")
def columns(d: Draw) -> Arguments:
    return {"input": d.tensor("input")}


@domain("argwhere")
def truths(d: Draw) -> Arguments:
    return {"input": d.tensor("input", dtype=d.dtype(pivots=[DType.bool]))}


@domain("bincount")
def bins(d: Draw) -> Arguments:
    dtype, shape = d.dtype(pivots=[DType.int32]), d.shape(min_rank=1, max_rank=1, pivots=[(LONG,), (0,)])
    some = d.rng("x").integers(0, d.vary(4, 1, 20), shape)
    x = Input(
        held(
            d.pick("values", some, some * 0, some + 1, some * 40, invalid=[some - some.max(initial=0) - 1]),
            dtype,
        )
    )
    length = d.pick("minlength", 0, 1, 4, d.integers(6), pivots=[9], invalid=[-1])
    kind = d.pick("weights", None, pivots=[DType.float32, DType.float64], invalid=[DType.int64, "longer"])
    if kind == "longer":
        return {"x": x, "weights": d.plain("weights", [it + 1 for it in shape], DType.float32)}
    return {"x": x, "weights": kind and d.tensor("weights", shape, kind), "minlength": length}


@domain("unique_consecutive")
def runs(d: Draw) -> Arguments:
    x = with_repeats(d, sample(d))
    inverse, counts = d.pick("results", (True, True), (True, False), (False, True), (False, False))
    return {
        "x": x,
        "return_inverse": inverse,
        "return_counts": counts,
        "axis": d.axis(x.ndim, None),
    } | index_dtype(d)


def _relatives(d: Draw, x: Input, shape: Shape) -> Input:
    """Every other element is one of those of x, and of its dtype or a wider one."""
    values = d.plain("relatives", shape, x.dtype).values.copy()
    if x.values.size:
        values.flat[::2] = np.resize(
            d.rng("shared").permutation(x.values.reshape(-1)[:8]), (prod(shape) + 1) // 2
        )
    wider = DType.float64 if x.dtype in FLOATS else DType.int64
    return Input(held(values, d.pick("dtype of relatives", x.dtype, wider)))


def _sequence(d: Draw, x: Input, batch: Shape) -> Input:
    length = d.pick("length", d.vary(4, 1, 9), 0, 1, LONG)
    values = _relatives(d, x, (*batch, length)).values
    order = np.argsort(np.nan_to_num(Input(values).wide), kind="stable")
    return Input(np.take_along_axis(values, order, -1))


def _search_options(d: Draw) -> Arguments:
    return {"out_int32": d.pick("out_int32", False, True), "right": d.flag("right")}


@domain("bucketize")
def buckets(d: Draw) -> Arguments:
    x = sample(d)
    return {
        "x": x,
        "sorted_sequence": _sequence(d, x, d.pick("batch", (), invalid=[(2,)])),
    } | _search_options(d)


@domain("searchsorted")
def sequences(d: Draw) -> Arguments:
    x = d.tensor("values", dtype=d.dtype(pivots=()), shape=d.shape(pivots=()))
    sequence = _sequence(d, x, d.pick("batch", (), pivots=[x.shape[:-1]], invalid=[(5,), x.shape]))
    arguments = {"sorted_sequence": sequence, "values": x} | _search_options(d)
    order = np.broadcast_to(np.arange(sequence.shape[-1])[::-1], sequence.shape)
    by_sorter = {"sorted_sequence": Input(sequence.values[..., ::-1].copy()), "sorter": d.integers(order)}
    return arguments | d.pick(
        "keywords", {}, {"side": "left"}, {"side": "right"}, by_sorter, invalid=[{"side": "up"}]
    )


@domain("isin")
def members(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(pivots=()), shape=d.shape(pivots=()))
    shape = d.pick("shape of test_x", (d.vary(3, 1, 6),), (), (0,), (2, 2), pivots=[(LONG,)])
    test_x = _relatives(d, x, shape)
    if unique := d.flag("assume_unique"):
        test_x = Input(test_x.values.reshape(-1)[np.sort(np.unique(test_x.wide, return_index=True)[1])])
    return {"x": x, "test_x": test_x, "assume_unique": unique, "invert": d.pick("invert", False, True)}
