from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.generate.case import Input, Values
from conformance.generate.domains.linalg import square_shape
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import Shape
from conformance.generate.values import held, magnitude
from conformance.reference.dtypes import DType


def rectangle(d: Draw, pivots: Sequence[Shape] = ()) -> Shape:
    m, n = d.vary(4, 1, 6), d.vary(3, 1, 6)
    others = [(1, 1), (1, 3), (3, 1), (3, 3), (17, 17), (19, 9), (1, m, n), (2, 3, m, n)]
    empty = [(0, 0), (0, 3), (3, 0), (0, m, n), (2, 0, 3)]
    return d.pick("shape", (m, n), *others, *empty, pivots=[(2, 3, 4), *pivots], invalid=[(), (3,)])


def formed(x: Input, form: Any) -> Input:
    """`form` of the elements, if `x` is square."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2] or x.dtype is DType.bool:
        return x
    with np.errstate(all="ignore"):
        return Input(held(form(x.wide), x.dtype))


def hermitian(values: Values) -> Values:
    below = np.tril(values, -1)
    return np.asarray(below + np.conj(below).mT + np.triu(np.tril(values.real)))


def dominant(values: Values) -> Values:
    """With a diagonal that outweighs its row, which keeps each triangle well conditioned."""
    diagonal = values + 1.25 * magnitude(values).sum(-1, keepdims=True)
    return np.where(np.eye(values.shape[-1], dtype=bool), diagonal, values)


def with_a_zero_row(values: Values) -> Values:
    """In the first matrix of a batch only."""
    rows = np.arange(values.size).reshape(values.shape) < values.shape[-1]
    return np.where(rows, 0, values)


def structured(d: Draw, x: Input) -> Input:
    forms = [hermitian, np.triu, with_a_zero_row, lambda it: np.triu(np.tril(it))]
    return formed(x, d.pick("form", np.asarray, *forms))


def pivots_of(d: Draw, shape: Shape) -> Input:
    """The rows that LAPACK may swap with, which are counted from 1."""
    *batch, m, n = (1, 1, *shape)[-max(len(shape), 2) :]
    steps = np.broadcast_to(np.arange(min(m, n)), (*batch, min(m, n)))
    usual = d.rng("pivots").integers(steps, m) + 1
    invalid = [usual * 0, usual + m, usual + 2**30, usual[..., 1:], np.ones((*batch, m + 1))]
    rows = d.pick("pivots", usual, steps + 1, usual * 0 + m, invalid=invalid)
    return d.integers(rows, d.pick("dtype of pivots", DType.int32, invalid=[DType.int64]))


@domain("linalg.qr")
def qr(d: Draw) -> Arguments:
    return {
        "x": d.tensor(shape=rectangle(d)),
        "mode": d.pick("result", "reduced", pivots=["complete", "r"], invalid=["q"]),
    }


@domain("linalg.svd")
def svd(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=rectangle(d)), "full_matrices": d.flag("full_matrices")}


@domain("linalg.svdvals")
def svdvals(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=rectangle(d, pivots=[(3, 3), (9, 5)]))}


@domain("linalg.eigh", "linalg.eigvalsh")
def eigh(d: Draw) -> Arguments:
    x = formed(d.tensor(shape=square_shape(d)), d.pick("form", hermitian, np.asarray, np.zeros_like))
    return {"x": x, "UPLO": d.pick("UPLO", "L", pivots=["U"], invalid=["X"])}


@domain("linalg.eig", "linalg.eigvals", "linalg.det", "linalg.slogdet", "linalg.matrix_exp")
def any_square(d: Draw) -> Arguments:
    return {"x": structured(d, d.tensor(shape=square_shape(d, pivots=[(9, 9)])))}


@domain("linalg.lu")
def lu(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    return {"x": x, "pivot": d.pick("pivot", True, False), "get_infos": d.flag("get_infos")}


@domain("linalg.lu_unpack")
def lu_unpack(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    data, pivots = d.pick("unpack", (True, True), (True, False), (False, True), invalid=[(False, False)])
    return {"x": x, "y": pivots_of(d, x.shape), "unpack_ludata": data, "unpack_pivots": pivots}


def _reflectors(d: Draw, shape: Shape) -> Arguments:
    x = d.tensor("x", shape, d.dtype(pivots=[DType.complex64]), span=(-1, 1))
    if x.ndim > 1 and d.flag("ones on the diagonal"):  # which stands for ones, whatever it holds
        x = Input(held(np.where(np.eye(shape[-2], shape[-1], dtype=bool), 1, x.wide), x.dtype))
    batch, k = shape[:-2], min(shape[-2:], default=1)
    invalid: list[Any] = [(*batch, k + 1), (2, *batch, k), ()]
    lengths = d.pick("shape of tau", (*batch, k), (*batch, max(k - 1, 0)), (*batch, 0), invalid=invalid)
    return {"x": x, "tau": d.plain("tau", lengths, x.dtype, span=(0, 1))}


@domain("linalg.householder_product")
def householder_product(d: Draw) -> Arguments:
    others = [(1, 1), (3, 1), (9, 9), (1, 4, 3), (2, 2, 3, 2), (0, 0), (3, 0), (0, 3, 2)]
    shape = d.pick("shape", (d.vary(4, 3, 6), 3), *others, pivots=[(3, 3), (2, 4, 3)], invalid=[(3,), (2, 3)])
    return _reflectors(d, shape)


@domain("linalg.ormqr")
def ormqr(d: Draw) -> Arguments:
    m = d.vary(3, 1, 5)
    others = [(4, 2), (2, 4), (1, 1), (9, 9), (2, 2, m, m), (0, 0), (0, m, m)]
    shape = d.pick("shape", (m, m), *others, pivots=[(2, m, m)])
    given, left = _reflectors(d, shape), d.flag("left", True)
    sides = d.pick("inner length", shape[-2], invalid=[shape[-2] + 1]), d.pick("outer length", 2, 1, 0)
    y = d.plain("y", shape[:-2] + (sides if left else sides[::-1]), given["x"].dtype)
    return given | {"y": y, "left": left, "transpose": d.flag("transpose")}
