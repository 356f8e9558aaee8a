from math import inf
from typing import Any

from conformance.generate.domains.linalg import factors, pair
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    OF_TWO_VECTORS,
    TALL,
    VECTOR,
    WIDE,
    LongSum,
)
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import DType

_ORDERS = [1, 0, 3, 0.5, 1.5]
_EQUATIONS = [
    *[
        "ij",
        "ji",
        "ij->ji",
        "ij->i",
        "ijk->",
        "ijk->kij",
        "ii",
        "ii->i",
        "iji->j",
        "->",
        "...i->...",
        "i...->...",
    ],
    *[
        "i,i",
        "i,i->i",
        "i,j",
        ",ij",
        "ij,ij->",
        "ij,jk",
        "kj,ji",
        "ij,jk->ijk",
        "ij,kl->il",
        "ij,j->",
        "iij,jk",
    ],
    *["bij,bjk->bik", "nbts,nbsc->nbtc", "ijk,kjl->li", "...ij,...jk", "i...,i...->...", "i...j,j->...i"],
    *["ij,jk,kl->il", "i,i,i", "...i,...j,ij->...", "i,ij,jk,k", " ij , jk -> ki ", "IJ,JK->IK"],
]
_FAULTY_EQUATIONS = ["ij,jk->iz", "ij,jk->ii", "ij,jk->i->k", "i1,1k->ik", "...i,...i->i", "i..,i->i"]


@domain("linalg.multi_dot")
def multi_dot(d: Draw) -> Arguments:
    # Which order of the products is the cheapest depends on the lengths.
    others = [(2, 3, 4), (5, 2, 4, 2), (2, 5, 2, 4, 3), (3, 2, 4, 2, 3, 2), (1, 1, 1, 1), (2, LONG, 3, 2)]
    empty = [(0, 3, 2), (2, 0, 3), (2, 3, 0), (2, 0, 3, 2), (0, 2, 3, 2)]
    lengths = d.pick(
        "lengths", (2, 3, d.vary(4, 1, 5), 5), *others, *empty, pivots=[(3, 3, 3, 3)], invalid=[(2, 3)]
    )
    first, *middle, last = [lengths[at : at + 2] for at in range(len(lengths) - 1)] * (1 + (len(lengths) < 3))
    invalid = [((2, *first), last), (first, ()), (first, (last[0] + 1, last[1]))]
    first, last = d.pick(
        "ends",
        (first, last),
        pivots=[(first[1:], last), (first, last[:1]), (first[1:], last[:1])],
        invalid=invalid,
    )
    dtype = d.dtype()
    rest = [d.plain(f"x{at}", shape, dtype) for at, shape in enumerate([*middle, last])]
    return {"x": [d.tensor("x", first, dtype), *rest][: len(lengths) - 1]}


@domain("matrix_transpose")
def matrix_transpose(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=d.shape(min_rank=2), dtype=d.dtype(pivots=[DType.complex64]))}


@domain("mv", long_sums=[LongSum(WIDE, VECTOR)])
def mv(d: Draw) -> Arguments:
    x, y = factors(d)
    return pair(
        d, *d.pick("ranks", (x, y[:1]), invalid=[(x, y), (x[1:], y[:1]), (x, ())]), names=("x", "vec")
    )


@domain("baddbmm")
def baddbmm(d: Draw) -> Arguments:
    x, y = factors(d)
    m, n = x[0], y[1]
    left, right = d.pick("batches", (2, 2), (1, 1), (0, 0), invalid=[(2, 3), (2, 1), (1, 2)])
    broadcast = [(1, m, n), (left, 1, n), (left, m, 1), (1, 1, 1), (m, n), (left, n)]
    shape = d.pick("shape of input", (left, m, n), *broadcast, invalid=[(left, m + 1, n), (left + 1, m, n)])
    given = pair(d, (left, *x), d.pick("rank of y", (right, *y), invalid=[y]), pivots=[DType.float64])
    beta, alpha = d.pick("beta and alpha", (1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.1, 0.3), (0.5, -2.5))
    return given | {"input": d.plain("input", shape, given["x"].dtype), "beta": beta, "alpha": alpha}


@domain("outer")
def outer(d: Draw) -> Arguments:
    x = d.pick("shape", (d.vary(3, 1, 6),), (), (1,), (0,), (2, 0), (LONG,), (2, 3))
    return pair(d, x, d.pick("shape of y", (d.vary(2, 1, 6),), (), (1,), (0,), (LONG,), (2, 1, 2)), pivots=[])


@domain("inner", long_sums=OF_TWO_VECTORS)
def inner(d: Draw) -> Arguments:
    k = d.pick("length", d.vary(3, 1, 9), 0, LONG, pivots=[1])
    other = d.pick("length of y", k, invalid=[k + 1, 1, 0])
    x = d.pick("shape", (k,), (), (2, k), (1, k), (0, k), (2, 3, k))
    y = d.pick("shape of y", (4, other), (), (1, other), (0, other), (2, 2, other), pivots=[(other,)])
    return pair(d, x, y, pivots=[])


@domain("vecdot", long_sums=OF_TWO_VECTORS)
def vecdot(d: Draw) -> Arguments:
    x, y = d.pick("shapes", ((2, 3), (2, 3)), *_VECDOT_SHAPES, invalid=[((2, 3), (2,)), ((0,), (2,))])
    return pair(d, x, y, pivots=[]) | {"axis": d.axis(max(len(x), len(y)))}


_VECDOT_SHAPES: list[tuple[Shape, Shape]] = [
    *((it, it) for it in [(), (3,), (0,), (0, 3), (2, 0), (2, LONG), (2, 3, 4)]),
    *[((3,), (2, 3)), ((2, 3), (3,)), ((2, 1), (1, 3)), ((2, 3), ())],
]


@domain("tensordot", long_sums=[LongSum(WIDE, TALL, axes=1)])
def tensordot(d: Draw) -> Arguments:
    n = d.pick("length", d.vary(3, 1, 5), 0, 9)
    of_x, of_y = d.pick("broadcast", (n, n), (n, 1), pivots=[(1, n)], invalid=[(n, n + 1), (0, n)])
    both: Any = [d.integers([1, 2]), d.integers([0, 1])]
    same: list[Any] = [
        [0, 1],
        (1,),
        [],
        [[1, 0]],
        [[], [1]],
        [[1, 0], [1]],
        [[1], [1], [0]],
        d.integers([0, 1]),
    ]
    forms: list[Any] = [
        *(((4, of_x, 2), (of_y, 2, 5), it) for it in (2, [[2, 1], [1, 0]], ([1], [0]), [[-2], [-3]], both)),
        *(((2, of_x, 4), (2, of_y), it) for it in (*same, d.integers([[0, 1], [0, 1]]))),
        *[((2, of_x), (of_y,), 1), ((of_x,), (of_y,), 1), ((of_x,), (2,), 0), ((), (2,), 0), ((), (), 0)],
        *[((0, of_x), (of_y, 2), 1), ((2, of_x), (of_y, 0), 1), ((2, 2, of_x), (2, 2, of_y), 3)],
    ]
    faulty = [((2, 2), (2, 2), it) for it in (-1, 3, [[2], [0]], [[0], [-3]], [[0, 0], [0, 1]], 0.5)]
    x, y, axes = d.pick("axes", *forms, invalid=faulty)
    return pair(d, x, y, pivots=[]) | {"axes": axes}


@domain("einsum", long_sums=[LongSum("ij,jk->ik", WIDE, TALL)])
def einsum(d: Draw) -> Arguments:
    equation = d.pick("equation", "ij,jk->ik", *_EQUATIONS, invalid=_FAULTY_EQUATIONS)
    usual = {"i": 2, "j": d.vary(3, 1, 5), "k": 4, "l": 5, "b": 3}
    changes = [{"j": 1}, {"k": 0}, {"j": LONG}]
    lengths = usual | d.pick("lengths", {}, *changes, pivots=[{"j": 0}, {"i": 0}, dict.fromkeys("ijkl", 3)])
    # What differs in the operands after the first.
    spread, other = d.pick(
        "others", ((3, 2), {}), pivots=[((1,), {}), ((3, 2), {"j": 1})], invalid=[((3, 2), {"j": 7})]
    )

    def shape(term: str, under_dots: Shape, sizes: dict[str, int]) -> Shape:
        return tuple(n for it in term for n in (under_dots if it == "*" else [sizes.get(it, 2)]))

    first, *rest = equation.lower().replace(" ", "").replace("...", "*").partition("->")[0].split(",")
    dtype = d.dtype(pivots=[])
    x = d.tensor("x", d.pick("rank", shape(first, (3, 2), lengths), invalid=[(2,), (2, 3, 1)]), dtype)
    others = [d.plain(f"y{at}", shape(it, spread, lengths | other), dtype) for at, it in enumerate(rest)]
    return {"equation": equation, "operands": (x, *d.pick("count", others, invalid=[[], [x, x]]))}


@domain("cdist")
def cdist(d: Draw) -> Arguments:
    x, y = factors(d)
    unequal = [((2,), ()), ((1,), (2,)), ((0,), (0,))]
    left, right = d.pick("batches", ((), ()), *unequal, pivots=[((2,), (2,))], invalid=[((2,), (3,))])
    p, mode = d.pick(
        "p and mode",
        (2.0, "use_mm_for_euclid_dist_if_necessary"),
        *((p, "use_mm_for_euclid_dist") for p in (2.0, inf, *_ORDERS)),
        (2.0, "donot_use_mm_for_euclid_dist"),
        invalid=[(-1.0, "use_mm_for_euclid_dist"), (2.0, "fast")],
    )
    shapes = d.pick("ranks", (left + x, right + y[::-1]), invalid=[(x[1:], y[::-1])])
    return pair(d, *shapes, pivots=[]) | {"p": p, "compute_mode": mode}


@domain("pdist")
def pdist(d: Draw) -> Arguments:
    others = [(2, 3), (1, 3), (0, 3), (3, 0), (3, 1), (3, LONG), (17, 2)]
    shape = d.pick("shape", (d.vary(4, 2, 6), 3), *others, pivots=[(3, 3)], invalid=[(), (3,), (2, 3, 3)])
    return {"x": d.tensor(shape=shape), "p": d.pick("p", 2.0, *_ORDERS[1:], pivots=[1, inf], invalid=[-1])}


@domain("renorm")
def renorm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=1, pivots=[(2, 3, 4)]))
    return {
        "x": x,
        "p": d.pick("p", 2.0, 1.0, 3.0, 0.5, 1.1, invalid=[0.0, -1.0, inf]),
        "axis": d.axis(x.ndim),
        "max_norm": d.pick("max_norm", 2.5, 0.0, 0.1, 3.0, 100.0, invalid=[-1.0]),
    }
