from itertools import combinations

from conformance.generate.draw import Arguments, Draw, domain


def index_dtype(d: Draw, ordinary: str = "int64", other: str = "int32") -> Arguments:
    return {"dtype": d.pick("index dtype", ordinary, other, invalid=["float32"])}


@domain("argmax", "argmin")
def position(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim, ordinary=None), "keepdim": d.flag("keepdim")} | index_dtype(d)


@domain("sort", "argsort")
def ordering(d: Draw) -> Arguments:
    x = d.tensor()
    axis = d.axis(x.ndim)
    descending, stable = d.pick("order", (False, False), pivots=[(True, False), (False, True), (True, True)])
    return {"x": x, "axis": axis, "descending": descending, "stable": stable}


@domain("topk")
def top(d: Draw) -> Arguments:
    x = d.tensor()
    axis = d.axis(x.ndim, ordinary=None)
    length = dict(enumerate(x.shape * 2, -x.ndim)).get(-1 if axis is None else axis, 1)
    some = min(2, max(length, 1))
    k = d.pick("k", some, 1, d.integers([some]), pivots=[max(length, 1)], invalid=[0, -1, length + 1])
    options = {"largest": d.flag("largest", True), "sorted": d.pick("sorted", True, False)}
    return {"x": x, "k": k, "axis": axis} | options


@domain("nonzero")
def nonzero(d: Draw) -> Arguments:
    return {"x": d.tensor(), "as_tuple": d.flag("as_tuple")}


@domain("unique")
def unique(d: Draw) -> Arguments:
    x = d.tensor()
    extras = ["return_index", "return_inverse", "return_counts"]
    subsets = [list(it) for count in (1, 2) for it in combinations(extras, count)]
    wanted = d.pick("results", extras, *subsets, pivots=[[]])
    options = {"axis": d.axis(x.ndim, ordinary=None), "sorted": d.pick("sorted", True, False)}
    return {"x": x} | dict.fromkeys(wanted, True) | options | index_dtype(d)


@domain("unique_with_counts")
def unique_with_counts(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=d.shape(min_rank=1, max_rank=1))} | index_dtype(d, "int32", "int64")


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
        pivots=[(-2, 3)],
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
