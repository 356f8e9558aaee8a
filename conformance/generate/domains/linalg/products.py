"""The inputs of the ops in `reference/ops/linalg/products.py`."""

from itertools import pairwise
from typing import Any

from conformance.generate.domains.linalg._shared import factor_shapes, matrix_operands
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    OF_TWO_MATRICES,
    OF_TWO_VECTORS,
    TALL,
    TERMS,
    VECTOR,
    WIDE,
    LongSum,
    Placeholder,
)
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.reference.dtypes import DType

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
_VECDOT_SHAPES: list[tuple[Shape, Shape]] = [
    *((shape, shape) for shape in [(), (3,), (0,), (0, 3), (2, 0), (2, LONG), (2, 3, 4)]),
    *[((3,), (2, 3)), ((2, 3), (3,)), ((2, 1), (1, 3)), ((2, 3), ())],
]


@domain("matmul", long_sums=OF_TWO_MATRICES)
def matmul(d: Draw) -> Arguments:
    def swapped(shape: Shape, swap: bool) -> Shape:
        return shape[:-2] + shape[-2:][::-1] if swap else shape

    x, y = _batched_factors(d)
    of_x, of_y = d.pick("transposes", (False, False), (True, False), (False, True), pair_with=[(True, True)])
    return matrix_operands(d, swapped(x, of_x), swapped(y, of_y)) | {"transpose_x": of_x, "transpose_y": of_y}


@domain("mm", long_sums=OF_TWO_MATRICES)
def mm(d: Draw) -> Arguments:
    return matrix_operands(d, *_batched_factors(d), names=("input", "mat2"))


@domain("bmm", long_sums=[LongSum(Placeholder((1, 2, TERMS)), Placeholder((1, TERMS, 2)))])
def bmm(d: Draw) -> Arguments:
    x, y = factor_shapes(d)
    invalid = [((2,), (3,)), ((2,), (1,)), ((2,), ()), ((), ()), ((2, 2), (2, 2))]
    left, right = d.pick("batches", ((2,), (2,)), ((0,), (0,)), pair_with=[((1,), (1,))], invalid=invalid)
    return matrix_operands(d, left + x, right + y)


@domain("mv", long_sums=[LongSum(WIDE, VECTOR)])
def mv(d: Draw) -> Arguments:
    x, y = factor_shapes(d)
    return matrix_operands(
        d, *d.pick("ranks", (x, y[:1]), invalid=[(x, y), (x[1:], y[:1]), (x, ())]), names=("x", "vec")
    )


@domain("addmm", long_sums=[LongSum(Placeholder((2, 2)), WIDE, TALL)])
def addmm(d: Draw) -> Arguments:
    x, y = factor_shapes(d)
    m, n = x[0], y[1]
    shape = d.pick(
        "shape of input", (m, n), (1, n), (m, 1), (1, 1), (), pair_with=[(n,)], invalid=[(m + 1, n), (n + 1,)]
    )
    given = matrix_operands(d, x, d.pick("rank of y", y, invalid=[y[:1], (2, *y)]))
    scalings = [(0.0, 1.0), (1.0, 0.0), (0.1, 1.0), (1.0, 0.1)]
    beta, alpha = d.pick("beta and alpha", (1.0, 1.0), *scalings, pair_with=[(0.5, -2.5)])
    return {"input": d.tensor("input", shape, given["x"].dtype)} | given | {"beta": beta, "alpha": alpha}


@domain("baddbmm")
def baddbmm(d: Draw) -> Arguments:
    x, y = factor_shapes(d)
    m, n = x[0], y[1]
    left, right = d.pick("batches", (2, 2), (1, 1), (0, 0), invalid=[(2, 3), (2, 1), (1, 2)])
    broadcast = [(1, m, n), (left, 1, n), (left, m, 1), (1, 1, 1), (m, n), (left, n)]
    shape = d.pick("shape of input", (left, m, n), *broadcast, invalid=[(left, m + 1, n), (left + 1, m, n)])
    given = matrix_operands(
        d, (left, *x), d.pick("rank of y", (right, *y), invalid=[y]), pair_with=[DType.float64]
    )
    beta, alpha = d.pick("beta and alpha", (1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.1, 0.3), (0.5, -2.5))
    return given | {"input": d.plain("input", shape, given["x"].dtype), "beta": beta, "alpha": alpha}


@domain("linalg.multi_dot")
def multi_dot(d: Draw) -> Arguments:
    # Which order of the products is the cheapest depends on the lengths.
    others = [(2, 3, 4), (5, 2, 4, 2), (2, 5, 2, 4, 3), (3, 2, 4, 2, 3, 2), (1, 1, 1, 1), (2, LONG, 3, 2)]
    empty = [(0, 3, 2), (2, 0, 3), (2, 3, 0), (2, 0, 3, 2), (0, 2, 3, 2)]
    lengths = d.pick(
        "lengths",
        (d.length(2), d.length(3), d.length(4, 1, 5), d.length(5)),
        *others,
        *empty,
        pair_with=[(3, 3, 3, 3)],
        invalid=[(2, 3)],
    )
    shapes = list(pairwise(lengths))
    # A single factor is both the first and the last.
    first: Shape = shapes[0]
    last: Shape = shapes[-1]
    middle = shapes[1:-1]
    invalid = [((2, *first), last), (first, ()), (first, (last[0] + 1, last[1]))]
    first, last = d.pick(
        "ends",
        (first, last),
        pair_with=[(first[1:], last), (first, last[:1]), (first[1:], last[:1])],
        invalid=invalid,
    )
    dtype = d.dtype()
    rest = [d.plain(f"x{index}", shape, dtype) for index, shape in enumerate([*middle, last])]
    return {"x": [d.tensor("x", first, dtype), *rest][: len(lengths) - 1]}


@domain("dot", long_sums=OF_TWO_VECTORS)
def dot(d: Draw) -> Arguments:
    shape = d.shape(min_rank=1, max_rank=2)
    invalid = [shape[1:], shape[::-1], (2, 1), (0, 3), *off_by_one(shape)]
    return matrix_operands(d, shape, d.pick("shape of y", shape, invalid=invalid))


@domain("vecdot", long_sums=OF_TWO_VECTORS)
def vecdot(d: Draw) -> Arguments:
    usual = d.length(2), d.length(3)
    x, y = d.pick("shapes", (usual, usual), *_VECDOT_SHAPES, invalid=[((2, 3), (2,)), ((0,), (2,))])
    return matrix_operands(d, x, y, pair_with=[]) | {"axis": d.axis(max(len(x), len(y)))}


@domain("inner", long_sums=OF_TWO_VECTORS)
def inner(d: Draw) -> Arguments:
    k = d.pick("length", d.length(3, 1, 9), 0, LONG, pair_with=[1])
    other = d.pick("length of y", k, invalid=[k + 1, 1, 0])
    x = d.pick("shape", (k,), (), (2, k), (1, k), (0, k), (2, 3, k))
    y = d.pick("shape of y", (4, other), (), (1, other), (0, other), (2, 2, other), pair_with=[(other,)])
    return matrix_operands(d, x, y, pair_with=[])


@domain("outer")
def outer(d: Draw) -> Arguments:
    x = d.pick("shape", (d.length(3, 1, 6),), (), (1,), (0,), (2, 0), (LONG,), (2, 3))
    return matrix_operands(
        d, x, d.pick("shape of y", (d.length(2, 1, 6),), (), (1,), (0,), (LONG,), (2, 1, 2)), pair_with=[]
    )


@domain("cross")
def cross(d: Draw) -> Arguments:
    others = [(3,), (3, 1), (2, 3, 4), (2, 3, 2, 3), (LONG, 3), (3, LONG), (0, 3), (3, 0)]
    shape = d.pick("shape", (d.length(2, 1, 5), 3), *others, pair_with=[(3, 3)], invalid=[(), (2,), (2, 4)])
    operands = matrix_operands(
        d, shape, d.pick("shape of y", shape, invalid=[(3,), (4, 3), *off_by_one(shape)])
    )
    threes = [axis for axis in range(-len(shape), len(shape)) if shape[axis] == 3]
    return operands | {"axis": d.pick("axis", 9, *threes[:-1], pair_with=threes[-1:], invalid=[0, 2, -3])}


@domain("kron")
def kron(d: Draw) -> Arguments:
    shape = d.pick("shape of y", (3, 2), (), (1, 1), (0, 2), (2, 1, 2), pair_with=[(2,)])
    return matrix_operands(d, d.shape(max_rank=4), shape)


@domain("tensordot", long_sums=[LongSum(WIDE, TALL, axes=1)])
def tensordot(d: Draw) -> Arguments:
    n = d.pick("length", d.length(3, 1, 5), 0, 9)
    of_x, of_y = d.pick("broadcast", (n, n), (n, 1), pair_with=[(1, n)], invalid=[(n, n + 1), (0, n)])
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
        *(
            ((4, of_x, 2), (of_y, 2, 5), axes)
            for axes in (2, [[2, 1], [1, 0]], ([1], [0]), [[-2], [-3]], both)
        ),
        *(((2, of_x, 4), (2, of_y), axes) for axes in (*same, d.integers([[0, 1], [0, 1]]))),
        *[((2, of_x), (of_y,), 1), ((of_x,), (of_y,), 1), ((of_x,), (2,), 0), ((), (2,), 0), ((), (), 0)],
        *[((0, of_x), (of_y, 2), 1), ((2, of_x), (of_y, 0), 1), ((2, 2, of_x), (2, 2, of_y), 3)],
    ]
    faulty = [((2, 2), (2, 2), axes) for axes in (-1, 3, [[2], [0]], [[0], [-3]], [[0, 0], [0, 1]], 0.5)]
    x, y, axes = d.pick("axes", *forms, invalid=faulty)
    return matrix_operands(d, x, y, pair_with=[]) | {"axes": axes}


@domain("einsum", long_sums=[LongSum("ij,jk->ik", WIDE, TALL)])
def einsum(d: Draw) -> Arguments:
    equation = d.pick("equation", "ij,jk->ik", *_EQUATIONS, invalid=_FAULTY_EQUATIONS)
    usual = {"i": d.length(2), "j": d.length(3, 1, 5), "k": d.length(4), "l": 5, "b": 3}
    changes = [{"j": 1}, {"k": 0}, {"j": LONG}]
    lengths = usual | d.pick(
        "lengths", {}, *changes, pair_with=[{"j": 0}, {"i": 0}, dict.fromkeys("ijkl", 3)]
    )
    # What differs in the operands after the first.
    spread, other = d.pick(
        "others", ((3, 2), {}), pair_with=[((1,), {}), ((3, 2), {"j": 1})], invalid=[((3, 2), {"j": 7})]
    )

    def shape(term: str, under_dots: Shape, sizes: dict[str, int]) -> Shape:
        return tuple(n for letter in term for n in (under_dots if letter == "*" else [sizes.get(letter, 2)]))

    first, *rest = equation.lower().replace(" ", "").replace("...", "*").partition("->")[0].split(",")
    dtype = d.dtype(pair_with=[])
    x = d.tensor("x", d.pick("rank", shape(first, (3, 2), lengths), invalid=[(2,), (2, 3, 1)]), dtype)
    others = [
        d.plain(f"y{index}", shape(term, spread, lengths | other), dtype) for index, term in enumerate(rest)
    ]
    return {"equation": equation, "operands": (x, *d.pick("count", others, invalid=[[], [x, x]]))}


def _batched_factors(d: Draw) -> tuple[Shape, Shape]:
    """A batch of None stands for a vector."""
    x, y = factor_shapes(d)
    unequal: list[Any] = [
        ((2,), ()),
        ((2,), (1,)),
        ((2, 1), (3,)),
        ((1, 1), (2,)),
        ((0,), ()),
        ((0,), (1,)),
        ((2,), None),
    ]
    others = [
        ((2, 3), (2, 3)),
        ((0,), (0,)),
        (None, None),
        (None, ()),
        *unequal,
        *(batches[::-1] for batches in unequal),
    ]
    left, right = d.pick(
        "batches",
        ((), ()),
        *others,
        pair_with=[((2,), (2,)), ((), None)],
        invalid=[((2,), (3,)), ((0,), (2,))],
    )
    shapes = x[1:] if left is None else left + x, y[:1] if right is None else right + y
    return d.pick("ranks", shapes, invalid=[((), ()), ((), (1,)), ((1, 1), ())])
