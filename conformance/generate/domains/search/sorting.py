"""The inputs of the ops in `reference/ops/search/sorting.py`."""

from conformance.generate.domains._shared import (
    index_dtype,
    length_of,
    reduction_arguments,
    tensor_with_few_pairings,
)
from conformance.generate.domains.search._shared import with_repeats
from conformance.generate.draw import Arguments, Draw, domain


@domain("argmax", "argmin")
def index_of_extreme(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim, ordinary=None), "keepdim": d.flag("keepdim")} | index_dtype(d)


@domain("sort", "argsort")
def ordering(d: Draw) -> Arguments:
    x = d.tensor()
    axis = d.axis(x.ndim)
    descending, stable = d.pick(
        "order", (False, False), pair_with=[(True, False), (False, True), (True, True)]
    )
    return {"x": x, "axis": axis, "descending": descending, "stable": stable}


@domain("msort")
def msort(d: Draw) -> Arguments:
    return {"input": d.tensor("input")}


@domain("topk")
def topk(d: Draw) -> Arguments:
    x = d.tensor()
    axis = d.axis(x.ndim, ordinary=None)
    length = dict(enumerate(x.shape * 2, -x.ndim)).get(-1 if axis is None else axis, 1)
    some = min(2, max(length, 1))
    k = d.pick("k", some, 1, d.integers([some]), pair_with=[max(length, 1)], invalid=[0, -1, length + 1])
    options = {"largest": d.flag("largest", True), "sorted": d.pick("sorted", True, False)}
    return {"x": x, "k": k, "axis": axis} | options


@domain("kthvalue")
def kthvalue(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    axis = d.axis(x.ndim, None)
    length = max(length_of(x.shape, -1 if axis is None else axis), 1)
    k = d.pick("k", min(2, length), 1, pair_with=[length], invalid=[0, -1, length + 1])
    return reduction_arguments(d, x, axis) | {"k": k}


@domain("mode")
def mode(d: Draw) -> Arguments:
    x = with_repeats(d, tensor_with_few_pairings(d))
    return reduction_arguments(d, x, d.axis(x.ndim))
