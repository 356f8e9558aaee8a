from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import FEW_BOUNDARIES, operand
from conformance.generate.long_sums import (
    OF_A_VECTOR,
)
from conformance.generate.shapes import LONG, off_by_one
from conformance.generate.values import POSITIVE, held
from conformance.reference.dtypes import DType


@domain("trapezoid", long_sums=OF_A_VECTOR)
@domain("cumulative_trapezoid")
def samples(d: Draw) -> Arguments:
    y = operand(d, "y", d.shape(pivots=[(2, 3, 4)]), d.dtype())
    axis = d.axis(y.ndim)
    length = y.shape[axis] if axis in range(-y.ndim, y.ndim) else 1
    whole, vector, longer = ({"x": d.plain("x", it, y.dtype)} for it in (y.shape, (length,), (length + 1,)))
    steps: list[Arguments] = [{"dx": it} for it in (2.0, 0.1, -0.5, 0.0, d.plain("dx", (), y.dtype))]
    spacing = d.pick("spacing", {}, *steps, whole, pivots=[vector], invalid=[longer, vector | steps[0]])
    return {"y": y, "axis": axis} | spacing


@domain("reduce_as")
def broadcast_back(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(pivots=[(2, 3, 4)]), dtype=d.dtype(pivots=[DType.int64, DType.float64]))
    ones = (1,) * x.ndim
    shapes = [(), ones, ones[:1] + x.shape[1:], x.shape[-1:]]
    invalid = [(1, *x.shape), (2, *x.shape), *off_by_one(x.shape)]
    pivots = [x.shape[:-1] + ones[:1], x.shape]
    shape = d.pick("shape of target", x.shape[1:], *shapes, pivots=pivots, invalid=invalid)
    return {"x": x, "target": d.plain("target", shape, x.dtype)}


@domain("histogram_bin_edges")
def edges(d: Draw) -> Arguments:
    ranges = [(0.1, 0.7), (0, 5), (-2, 0), (1, 1), (-1e-9, 1e-9)]
    low, high = d.pick("range", (0.0, 0.0), *ranges, pivots=[(-1.5, 2.0)], invalid=[(2, 1), (0, np.inf)])
    return {
        "input": d.tensor("input", d.shape(pivots=())),
        "bins": d.pick("bins", d.vary(4, 1, 20), 1, 3, 100, invalid=[0, -1, -2]),
        "min": low,
        "max": high,
    }


@domain("histogramdd")
def points(d: Draw) -> Arguments:
    shapes = [(7, 1), (7, 3), (1, 2), (2, 2), (LONG, 2), (2, 3, 2), (2, 1, 3, 2), (0, 2), (3, 0)]
    shape = d.pick("shape", (d.vary(7, 2, 20), 2), *shapes, invalid=[(), (5,)])
    x, count = operand(d, "x", shape, d.dtype()), (1, *shape)[-1]
    given = [Input(held(np.array([-2, -0.5, 1, 2.5]) + at, x.dtype)) for at in range(count)]
    bins: list[Any] = [1, 10, [2, 4, 1][:count], (2,) * count, given]
    weights = (
        operand(d, "weights", shape[:-1], x.dtype, FEW_BOUNDARIES, POSITIVE) if d.flag("weighted") else None
    )
    return {
        "x": x,
        "bins": d.pick("bins", 3, *bins, pivots=[tuple(given)], invalid=[0, -1, [2] * (count + 1)]),
        "ranges": d.pick(
            "ranges", None, pivots=[[-2.0, 2.0, 0.0, 3.0, -1.0, 1.5][: 2 * count]], invalid=[[0.0]]
        ),
        "density": d.flag("density"),
        "weights": d.pick("weights", weights, invalid=[d.plain("weights", (9,), x.dtype)]),
    }
