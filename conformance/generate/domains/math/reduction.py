"""The inputs of the ops in `reference/ops/math/reduction.py`."""

from conformance.generate.domains._shared import (
    along_axes,
    along_axes_with_dtype,
    along_axes_with_nans,
    reduction_arguments,
    tensor_with_few_pairings,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import ALONG_EACH_AXIS
from conformance.generate.shapes import off_by_one
from conformance.reference.dtypes import DType

domain("max", "min", "all", "any")(along_axes)
domain("logsumexp", long_sums=ALONG_EACH_AXIS)(along_axes)
domain("sum", long_sums=ALONG_EACH_AXIS)(along_axes_with_dtype)
domain("prod")(along_axes_with_dtype)
domain("nansum", long_sums=ALONG_EACH_AXIS)(along_axes_with_nans)


@domain("reduce_as")
def reduce_as(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(pair_with=[(2, 3, 4)]), dtype=d.dtype(pair_with=[DType.int64, DType.float64]))
    ones = (1,) * x.ndim
    shapes = [(), ones, ones[:1] + x.shape[1:], x.shape[-1:]]
    invalid = [(1, *x.shape), (2, *x.shape), *off_by_one(x.shape)]
    pair_with = [x.shape[:-1] + ones[:1], x.shape]
    shape = d.pick("shape of target", x.shape[1:], *shapes, pair_with=pair_with, invalid=invalid)
    return {"x": x, "target": d.plain("target", shape, x.dtype)}


@domain("amax", "amin", "count_nonzero")
def along_axes_with_few_pairings(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    return reduction_arguments(d, x, d.axes(x.ndim))
