"""The inputs of the ops in `reference/ops/linalg/norms.py`."""

from math import inf

from conformance.generate.domains.linalg._shared import factor_shapes, matrix_operands
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import ALONG_EACH_AXIS, OF_TWO_VECTORS
from conformance.generate.shapes import LONG

_NORM_ORDERS = [0, 3, 0.5, 1.5, -1, -2, -inf]
_DISTANCE_ORDERS = [1, 0, 3, 0.5, 1.5]


@domain("norm", long_sums=ALONG_EACH_AXIS)
def norm(d: Draw) -> Arguments:
    x = d.tensor()
    rank = max(x.ndim, 1)
    pairs = [[-2, -1]] if x.ndim > 1 else []
    others = [0, [0], *([(-1, 0), [0, 1]] if pairs else [])]
    invalid = [rank, -rank - 1, [0, rank], [0, 0], []]
    return {
        "x": x,
        "axis": d.pick("axis", None, *others, pair_with=[-1, *pairs], invalid=invalid),
        "p": d.pick("p", None, 2, *_NORM_ORDERS, "fro", "nuc", pair_with=[1, inf], invalid=["max"]),
        "keepdim": d.pick("keepdim", False, True),
        "dtype": d.pick("result dtype", None, "float64"),
    }


@domain("linalg.vector_norm", long_sums=ALONG_EACH_AXIS)
def vector_norm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(pair_with=[]))
    rank = max(x.ndim, 1)
    axis = d.pick(
        "axis", None, 0, [0], (*range(rank),), pair_with=[-1, [-1, 0][:rank]], invalid=[rank, [0, -rank - 1]]
    )
    return {
        "x": x,
        "axis": axis,
        "p": d.pick("p", 2.0, 1, 0, 3, 0.5, -1, -inf, pair_with=[inf], invalid=["fro"]),
        "keepdim": d.pick("keepdim", False, True),
        "dtype": d.pick("result dtype", None, "float64"),
    }


@domain("linalg.matrix_norm")
def matrix_norm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=2, pair_with=[(2, 3, 4)]))
    invalid = [0, [0], [0, 0], [0, x.ndim], [0, -x.ndim - 1]]
    return {
        "x": x,
        "axis": d.pick("axis", (-2, -1), [0, 1], (-1, 0), invalid=invalid),
        "p": d.pick("p", "fro", -1, -2, 2, inf, -inf, pair_with=[1, "nuc"], invalid=[0, 3, "max"]),
        "keepdim": d.flag("keepdim"),
    }


@domain("renorm")
def renorm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=1, pair_with=[(2, 3, 4)]))
    return {
        "x": x,
        "p": d.pick("p", 2.0, 1.0, 3.0, 0.5, 1.1, invalid=[0.0, -1.0, inf]),
        "axis": d.axis(x.ndim),
        "max_norm": d.pick("max_norm", 2.5, 0.0, 0.1, 3.0, 100.0, invalid=[-1.0]),
    }


@domain("dist", long_sums=OF_TWO_VECTORS)
def dist(d: Draw) -> Arguments:
    return matrix_operands(d, *d.shapes()) | {"p": d.pick("p", 2, 1, *_NORM_ORDERS, pair_with=[inf])}


@domain("cdist")
def cdist(d: Draw) -> Arguments:
    x, y = factor_shapes(d)
    unequal = [((2,), ()), ((1,), (2,)), ((0,), (0,))]
    left, right = d.pick("batches", ((), ()), *unequal, pair_with=[((2,), (2,))], invalid=[((2,), (3,))])
    p = d.pick("p", 2.0, inf, *_DISTANCE_ORDERS[1:], pair_with=_DISTANCE_ORDERS[:1], invalid=[-1.0])
    mode = d.pick(
        "compute_mode",
        "use_mm_for_euclid_dist_if_necessary",
        "donot_use_mm_for_euclid_dist",
        pair_with=["use_mm_for_euclid_dist"],
        invalid=["fast"],
    )
    shapes = d.pick("ranks", (left + x, right + y[::-1]), invalid=[(x[1:], y[::-1])])
    return matrix_operands(d, *shapes, pair_with=[]) | {"p": p, "compute_mode": mode}


@domain("pdist")
def pdist(d: Draw) -> Arguments:
    others = [(2, 3), (1, 3), (0, 3), (3, 0), (3, 1), (3, LONG), (17, 2)]
    shape = d.pick(
        "shape", (d.length(4, 2, 6), 3), *others, pair_with=[(3, 3)], invalid=[(), (3,), (2, 3, 3)]
    )
    return {
        "x": d.tensor(shape=shape),
        "p": d.pick("p", 2.0, *_DISTANCE_ORDERS[1:], pair_with=[1, inf], invalid=[-1]),
    }
