"""The inputs of the ops in `reference/ops/stat/quantiles.py`."""

from typing import Any

import numpy as np

from conformance.generate.domains._shared import (
    reduction_arguments,
    tensor_with_few_pairings,
    tensor_with_nans,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input


@domain("median")
def median(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    return reduction_arguments(d, x, d.axis(x.ndim, None)) | _mode(d)


@domain("nanmedian")
def nanmedian(d: Draw) -> Arguments:
    x = tensor_with_nans(d)
    return reduction_arguments(d, x, _one_or_several(d, x.ndim)) | _mode(d)


@domain("quantile", "nanquantile")
def quantiles(d: Draw) -> Arguments:
    x = tensor_with_nans(d)
    tensors = [Input(np.array(fractions, "float32")) for fractions in (0.75, [0.25, 0.625])]
    others = [0, 1, 0.5, 0.999, [0.7], *tensors]
    q = d.pick("q", d.vary(35, 0, 99) / 100, *others, [0.9, 0.1, 0.5], invalid=[-0.1, 1.5, [0.5, 2], []])
    how = d.pick(
        "interpolation", "linear", "lower", "midpoint", "nearest", pair_with=["higher"], invalid=["cubic"]
    )
    return reduction_arguments(d, x, _one_or_several(d, x.ndim)) | {"q": q, "interpolation": how}


def _mode(d: Draw) -> Arguments:
    return {"mode": d.pick("mode of median", "avg", pair_with=["min"], invalid=["max"])}


def _one_or_several(d: Draw, ndim: int) -> Any:
    several = [[0], [0, -1][:ndim], tuple(range(ndim)), list(range(-1, -ndim, -1))]
    axes = d.pick("axes", None, *several, invalid=[[0, ndim], [0, 0]])
    return d.axis(ndim, None) if axes is None else axes
