from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.joining import length_of
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    ALONG_EACH_AXIS,
)
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import FLOATS


def sample(d: Draw, name: str = "x", min_rank: int = 0) -> Input:
    """A tensor with few pivots, for an op that has some of its own."""
    return d.tensor(name, dtype=d.dtype(pivots=()), shape=d.shape(min_rank=min_rank, pivots=[(2, LONG)]))


def _with_gaps(d: Draw) -> Input:
    """NaN in every third place, or everywhere."""
    x = d.tensor(dtype=d.dtype(pivots=()), shape=d.shape(pivots=()))
    if x.dtype not in FLOATS:
        return x
    every = d.pick("gaps", 0, 1, pivots=[3])
    values = x.values.copy()
    if every:
        values.flat[d.rng("gaps").permutation(values.size)[::every]] = np.nan
    return Input(values)


def _reduced(d: Draw, x: Input, axis: Any) -> Arguments:
    return {"x": x, "axis": axis, "keepdim": d.pick("keepdim", False, True)}


def _one_or_several(d: Draw, ndim: int) -> Any:
    several = [[0], [0, -1][:ndim], tuple(range(ndim)), list(range(-1, -ndim, -1))]
    axes = d.pick("axes", None, *several, invalid=[[0, ndim], [0, 0]])
    return d.axis(ndim, None) if axes is None else axes


@domain("amax", "amin", "count_nonzero")
def reduction(d: Draw) -> Arguments:
    x = sample(d)
    return _reduced(d, x, d.axes(x.ndim))


@domain("nansum", "nanmean", long_sums=ALONG_EACH_AXIS)
def reduction_over_gaps(d: Draw) -> Arguments:
    x = _with_gaps(d)
    arguments = _reduced(d, x, d.axes(x.ndim))
    if d.op.name == "paddle.nansum":
        arguments["dtype"] = d.pick("result dtype", None, "float32", "float64", "int64")
    return arguments


def _mode(d: Draw) -> Arguments:
    return {"mode": d.pick("mode of median", "avg", pivots=["min"], invalid=["max"])}


@domain("median")
def middle(d: Draw) -> Arguments:
    x = sample(d)
    return _reduced(d, x, d.axis(x.ndim, None)) | _mode(d)


@domain("nanmedian")
def middle_over_gaps(d: Draw) -> Arguments:
    x = _with_gaps(d)
    return _reduced(d, x, _one_or_several(d, x.ndim)) | _mode(d)


@domain("quantile", "nanquantile")
def fractions(d: Draw) -> Arguments:
    x = _with_gaps(d)
    tensors = [Input(np.array(it, "float32")) for it in (0.75, [0.25, 0.625])]
    others = [0, 1, 0.5, 0.999, [0.7], *tensors]
    q = d.pick("q", d.vary(35, 0, 99) / 100, *others, [0.9, 0.1, 0.5], invalid=[-0.1, 1.5, [0.5, 2], []])
    how = d.pick(
        "interpolation", "linear", "lower", "midpoint", "nearest", pivots=["higher"], invalid=["cubic"]
    )
    return _reduced(d, x, _one_or_several(d, x.ndim)) | {"q": q, "interpolation": how}


@domain("kthvalue")
def rank(d: Draw) -> Arguments:
    x = sample(d)
    axis = d.axis(x.ndim, None)
    length = max(length_of(x.shape, -1 if axis is None else axis), 1)
    k = d.pick("k", min(2, length), 1, pivots=[length], invalid=[0, -1, length + 1])
    return _reduced(d, x, axis) | {"k": k}


def with_repeats(d: Draw, x: Input) -> Input:
    """Drawn from a few of its elements, or in runs of them, or as it is."""
    size, rng = prod(x.shape), d.rng("repeats")
    few = rng.integers(0, max(min(size // 2, 4), 1), size)
    places = d.pick("repeats", few, np.sort(few), pivots=[np.arange(size)])
    return Input(x.values.reshape(-1)[places].reshape(x.shape))


@domain("mode")
def most_frequent(d: Draw) -> Arguments:
    x = with_repeats(d, sample(d))
    return _reduced(d, x, d.axis(x.ndim))
