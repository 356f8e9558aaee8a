from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    ALONG_EACH_AXIS,
    OF_TWO_MATRICES,
    OF_TWO_VECTORS,
    TALL,
    TERMS,
    WIDE,
    LongSum,
    Placeholder,
)
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.generate.values import held, magnitude
from conformance.reference.dtypes import DType

_ORDERS = [0, 3, 0.5, 1.5, -1, -2, -inf]


def pair(
    d: Draw, x_shape: Shape, y_shape: Shape, names: tuple[str, str] = ("x", "y"), **of_dtype: Any
) -> Arguments:
    dtype = d.dtype(**of_dtype)
    other = d.pick("dtype of y", dtype, invalid=[DType.float64, DType.int64])
    return {names[0]: d.tensor("x", x_shape, dtype), names[1]: d.tensor("y", y_shape, other)}


def factors(d: Draw) -> tuple[Shape, Shape]:
    """Two matrices: each of the three lengths in turn is zero, one and long."""
    m, k, n = d.vary(2, 1, 5), d.vary(3, 1, 9), d.vary(4, 1, 5)
    edges = [it for edge in (0, 1, LONG) for it in ((edge, k, n), (m, edge, n), (m, k, edge))]
    square = (3, 3, 3)  # where a mix-up of rows and columns raises no error
    m, k, n = d.pick("lengths", (m, k, n), *edges, (1, 1, 1), (0, 0, 0), (17, 19, 18), pivots=[square])
    return (m, k), (d.pick("inner length of y", k, invalid=[k + 1, 1, 0]), n)


def _batched_factors(d: Draw) -> tuple[Shape, Shape]:
    """A batch of None stands for a vector."""
    x, y = factors(d)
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
        *(it[::-1] for it in unequal),
    ]
    left, right = d.pick(
        "batches", ((), ()), *others, pivots=[((2,), (2,)), ((), None)], invalid=[((2,), (3,)), ((0,), (2,))]
    )
    shapes = x[1:] if left is None else left + x, y[:1] if right is None else right + y
    return d.pick("ranks", shapes, invalid=[((), ()), ((), (1,)), ((1, 1), ())])


@domain("matmul", long_sums=OF_TWO_MATRICES)
def matmul(d: Draw) -> Arguments:
    def swapped(shape: Shape, swap: bool) -> Shape:
        return shape[:-2] + shape[-2:][::-1] if swap else shape

    x, y = _batched_factors(d)
    of_x, of_y = d.pick("transposes", (False, False), (True, False), (False, True), pivots=[(True, True)])
    return pair(d, swapped(x, of_x), swapped(y, of_y)) | {"transpose_x": of_x, "transpose_y": of_y}


@domain("mm", long_sums=OF_TWO_MATRICES)
def mm(d: Draw) -> Arguments:
    return pair(d, *_batched_factors(d), names=("input", "mat2"))


@domain("bmm", long_sums=[LongSum(Placeholder((1, 2, TERMS)), Placeholder((1, TERMS, 2)))])
def bmm(d: Draw) -> Arguments:
    x, y = factors(d)
    invalid = [((2,), (3,)), ((2,), (1,)), ((2,), ()), ((), ()), ((2, 2), (2, 2))]
    left, right = d.pick("batches", ((2,), (2,)), ((0,), (0,)), pivots=[((1,), (1,))], invalid=invalid)
    return pair(d, left + x, right + y)


@domain("addmm", long_sums=[LongSum(Placeholder((2, 2)), WIDE, TALL)])
def addmm(d: Draw) -> Arguments:
    x, y = factors(d)
    m, n = x[0], y[1]
    shape = d.pick(
        "shape of input", (m, n), (1, n), (m, 1), (1, 1), (), pivots=[(n,)], invalid=[(m + 1, n), (n + 1,)]
    )
    given = pair(d, x, d.pick("rank of y", y, invalid=[y[:1], (2, *y)]))
    scalings = [(0.0, 1.0), (1.0, 0.0), (0.1, 1.0), (1.0, 0.1)]
    beta, alpha = d.pick("beta and alpha", (1.0, 1.0), *scalings, pivots=[(0.5, -2.5)])
    return {"input": d.tensor("input", shape, given["x"].dtype)} | given | {"beta": beta, "alpha": alpha}


@domain("dot", long_sums=OF_TWO_VECTORS)
def dot(d: Draw) -> Arguments:
    shape = d.shape(min_rank=1, max_rank=2)
    invalid = [shape[1:], shape[::-1], (2, 1), (0, 3), *off_by_one(shape)]
    return pair(d, shape, d.pick("shape of y", shape, invalid=invalid))


@domain("kron")
def kron(d: Draw) -> Arguments:
    shape = d.pick("shape of y", (3, 2), (), (1, 1), (0, 2), (2, 1, 2), pivots=[(2,)])
    return pair(d, d.shape(max_rank=4), shape)


@domain("cross")
def cross(d: Draw) -> Arguments:
    others = [(3,), (3, 1), (2, 3, 4), (2, 3, 2, 3), (LONG, 3), (3, LONG), (0, 3), (3, 0)]
    shape = d.pick("shape", (d.vary(2, 1, 5), 3), *others, pivots=[(3, 3)], invalid=[(), (2,), (2, 4)])
    operands = pair(d, shape, d.pick("shape of y", shape, invalid=[(3,), (4, 3), *off_by_one(shape)]))
    threes = [axis for axis in range(-len(shape), len(shape)) if shape[axis] == 3]
    return operands | {"axis": d.pick("axis", 9, *threes[:-1], pivots=threes[-1:], invalid=[0, 2, -3])}


@domain("trace")
def trace(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=2))
    rows, columns = (*x.shape, 1, 1)[:2]
    offset = d.pick("offset", 0, -1, columns - 1, columns, columns + 2, -rows, -rows - 2, pivots=[1])
    invalid = [(0, 0), (0, -x.ndim), (0, x.ndim), (-x.ndim - 1, 1)]
    first, second = d.pick("axes", (0, 1), (1, 0), (-2, -1), pivots=[(-1, 0)], invalid=invalid)
    return {"x": x, "offset": offset, "axis1": first, "axis2": second}


def square_shape(d: Draw, pivots: Sequence[Shape] = ()) -> Shape:
    n = d.vary(3, 1, 6)
    others = [(1, 1), (2, 2), (17, 17), (1, n, n), (2, 3, n, n), (0, 0), (0, n, n), (2, 0, 0)]
    return d.pick(
        "shape", (n, n), *others, pivots=[(2, n, n), *pivots], invalid=[(), (3,), (2, 3), (0, 3), (2, 3, 2)]
    )


@domain("inverse")
def inverse(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=square_shape(d))}


@domain("cholesky")
def cholesky(d: Draw) -> Arguments:
    x = d.tensor(shape=square_shape(d))
    form = d.pick("form", "positive definite", "symmetric", invalid=["any"])
    if form != "any" and x.ndim > 1 and x.shape[-1] == x.shape[-2]:
        matrices = np.tril(x.wide) + np.tril(x.wide, -1).swapaxes(-1, -2)
        if form == "positive definite":  # a diagonal that dominates its row makes it so
            with np.errstate(all="ignore"):
                diagonal = 1.25 * magnitude(matrices).sum(-1, keepdims=True)
            matrices = np.where(np.eye(x.shape[-1], dtype=bool), diagonal, matrices)
        x = Input(held(matrices, x.dtype))
    return {"x": x, "upper": d.flag("upper")}


@domain("dist", long_sums=OF_TWO_VECTORS)
def dist(d: Draw) -> Arguments:
    return pair(d, *d.shapes()) | {"p": d.pick("p", 2, 1, *_ORDERS, pivots=[inf])}


@domain("norm", long_sums=ALONG_EACH_AXIS)
def norm(d: Draw) -> Arguments:
    x = d.tensor()
    rank = max(x.ndim, 1)
    pairs = [[-2, -1]] if x.ndim > 1 else []
    others = [0, [0], *([(-1, 0), [0, 1]] if pairs else [])]
    invalid = [rank, -rank - 1, [0, rank], [0, 0], []]
    return {
        "x": x,
        "axis": d.pick("axis", None, *others, pivots=[-1, *pairs], invalid=invalid),
        "p": d.pick("p", None, 2, *_ORDERS, "fro", "nuc", pivots=[1, inf], invalid=["max"]),
        "keepdim": d.pick("keepdim", False, True),
        "dtype": d.pick("result dtype", None, "float64"),
    }
