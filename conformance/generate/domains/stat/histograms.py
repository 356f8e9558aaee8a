"""The inputs of the ops in `reference/ops/stat/histograms.py`."""

from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import FEW_BOUNDARIES, operand
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.generate.values import POSITIVE, cast
from conformance.reference.dtypes import DType


@domain("bincount")
def bincount(d: Draw) -> Arguments:
    dtype, shape = (
        d.dtype(pair_with=[DType.int32]),
        d.shape(min_rank=1, max_rank=1, pair_with=[(LONG,), (0,)]),
    )
    some = d.rng("x").integers(0, d.length(4, 1, 20), shape)
    x = Input(
        cast(
            d.pick("values", some, some * 0, some + 1, some * 40, invalid=[some - some.max(initial=0) - 1]),
            dtype,
        )
    )
    length = d.pick("minlength", 0, 1, 4, d.integers(6), pair_with=[9], invalid=[-1])
    kind = d.pick("weights", None, pair_with=[DType.float32, DType.float64], invalid=[DType.int64, "longer"])
    if kind == "longer":
        return {"x": x, "weights": d.plain("weights", [length + 1 for length in shape], DType.float32)}
    return {"x": x, "weights": kind and d.tensor("weights", shape, kind), "minlength": length}


@domain("histogram")
def histogram(d: Draw) -> Arguments:
    x = d.tensor("input")
    low, high = d.pick(
        "range",
        (0.0, 0.0),
        (0, 3),
        (-2.5, 1.5),
        (-4, 0),
        (200, 300),
        pair_with=[(-2, 3)],
        invalid=[(3, 1), (2, 2)],
    )
    weights = [d.plain("weight", shape, x.dtype, (0.5, 3)) for shape in (x.shape, (*x.shape, 2))]
    return {
        "input": x,
        "bins": d.pick("bins", 4, 1, 5, 100, invalid=[0, -1]),
        "min": low,
        "max": high,
        "weight": d.pick("weight", None, weights[0], invalid=weights[1:]),
        "density": d.pick("density", False, True),
    }


@domain("histogram_bin_edges")
def histogram_bin_edges(d: Draw) -> Arguments:
    ranges = [(0.1, 0.7), (0, 5), (-2, 0), (1, 1), (-1e-9, 1e-9)]
    low, high = d.pick("range", (0.0, 0.0), *ranges, pair_with=[(-1.5, 2.0)], invalid=[(2, 1), (0, np.inf)])
    return {
        "input": d.tensor("input", d.shape(pair_with=())),
        "bins": d.pick("bins", d.vary(4, 1, 20), 1, 3, 100, invalid=[0, -1, -2]),
        "min": low,
        "max": high,
    }


@domain("histogramdd")
def histogramdd(d: Draw) -> Arguments:
    shapes = [(7, 1), (7, 3), (1, 2), (2, 2), (LONG, 2), (2, 3, 2), (2, 1, 3, 2), (0, 2), (3, 0)]
    shape = d.pick("shape", (d.length(7, 2, 20), 2), *shapes, invalid=[(), (5,)])
    x, count = operand(d, "x", shape, d.dtype()), (1, *shape)[-1]
    given = [Input(cast(np.array([-2, -0.5, 1, 2.5]) + dim, x.dtype)) for dim in range(count)]
    bins: list[Any] = [1, 10, [2, 4, 1][:count], (2,) * count, given]
    weights = (
        operand(d, "weights", shape[:-1], x.dtype, FEW_BOUNDARIES, POSITIVE) if d.flag("weighted") else None
    )
    return {
        "x": x,
        "bins": d.pick("bins", 3, *bins, pair_with=[tuple(given)], invalid=[0, -1, [2] * (count + 1)]),
        "ranges": d.pick(
            "ranges", None, pair_with=[[-2.0, 2.0, 0.0, 3.0, -1.0, 1.5][: 2 * count]], invalid=[[0.0]]
        ),
        "density": d.flag("density"),
        "weights": d.pick("weights", weights, invalid=[d.plain("weights", (9,), x.dtype)]),
    }
