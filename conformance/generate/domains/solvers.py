from math import inf
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.factorisations import (
    dominant,
    formed,
    hermitian,
    pivots_of,
    rectangle,
    structured,
)
from conformance.generate.domains.linalg import square_shape
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    ALONG_EACH_AXIS,
)
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType


def _right_hand_side(d: Draw, x: Input, rows: int = -2) -> Input:
    batch, m = x.shape[:-2], (1, 1, *x.shape)[rows]
    others = [(*batch, m, k) for k in (1, m, 0, LONG)] + [(m, 2), (3, 1, m, 2), (m,), (*batch, m)]
    invalid = [(*batch, m + 1, 2), (*batch, 0, 2), ()]
    shape = d.pick("shape of y", (*batch, m, 2), *others, invalid=invalid)
    return d.plain("y", shape, d.pick("dtype of y", x.dtype, invalid=[DType.float64]))


def _well_conditioned(d: Draw) -> Input:
    return formed(d.tensor(shape=square_shape(d)), dominant)


@domain("linalg.solve")
def solve(d: Draw) -> Arguments:
    x = structured(d, d.tensor(shape=square_shape(d)))
    y, left = _right_hand_side(d, x), d.flag("left", True)
    return {"x": x, "y": y if left or y.ndim < 2 else Input(y.values.mT.copy()), "left": left}


@domain("linalg.triangular_solve")
def triangular_solve(d: Draw) -> Arguments:
    x = _well_conditioned(d)
    forms = [(False, False, False), (True, True, False), (True, False, True), (False, True, False)]
    upper, transpose, unit = d.pick("flags", (True, False, False), *forms, pivots=[(False, True, True)])
    return {
        "x": x,
        "y": _right_hand_side(d, x),
        "upper": upper,
        "transpose": transpose,
        "unitriangular": unit,
    }


@domain("linalg.cholesky_inverse")
def cholesky_inverse(d: Draw) -> Arguments:
    x, upper = _well_conditioned(d), d.flag("upper")
    return {
        "x": formed(x, d.pick("form", np.triu if upper else np.tril, invalid=[np.asarray])),
        "upper": upper,
    }


@domain("linalg.cholesky_solve")
def cholesky_solve(d: Draw) -> Arguments:
    factor = cholesky_inverse(d)
    return factor | {"x": _right_hand_side(d, factor["x"]), "y": factor["x"]}


@domain("linalg.lu_solve")
def lu_solve(d: Draw) -> Arguments:
    lu = _well_conditioned(d)
    trans = d.pick("trans", "N", "T", pivots=["C"], invalid=["X"])
    return {"b": _right_hand_side(d, lu), "lu": lu, "pivots": pivots_of(d, lu.shape), "trans": trans}


@domain("linalg.lstsq")
def lstsq(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    return {
        "x": x,
        "y": _right_hand_side(d, x),
        "driver": d.pick("driver", "gelsd", "gelsy", "gelss", pivots=[None, "gels"], invalid=["gesv"]),
        "rcond": d.pick("rcond", None, 0.01, 0.5),
    }


def _any_or_hermitian(d: Draw) -> Arguments:
    if d.flag("hermitian"):
        x = formed(d.tensor(shape=square_shape(d)), d.pick("form", hermitian, np.asarray))
        return {"x": x, "hermitian": True}
    return {"x": d.tensor(shape=rectangle(d))}


@domain("linalg.pinv")
def pinv(d: Draw) -> Arguments:
    tensor: Any = d.integers(0.5, DType.float32)
    return _any_or_hermitian(d) | {"rcond": d.pick("rcond", 1e-15, 0.0, 0.5, 2.0, tensor, pivots=[0.05])}


@domain("linalg.matrix_rank")
def matrix_rank(d: Draw) -> Arguments:
    given = _any_or_hermitian(d)
    each = d.plain("tolerances", given["x"].shape[:-2], DType.float32, span=(0, 1))
    others: list[Arguments] = [
        *({name: it} for name in ("tol", "atol", "rtol") for it in (0.0, 0.5, each)),
        {"tol": 3},
        {"atol": 3.0},
        {"atol": 3.0, "rtol": 0.1},
        {"atol": 0.1, "rtol": 0.7},
    ]
    invalid: list[Arguments] = [
        {"tol": 0.1, "atol": 0.1},
        {"tol": -1.0},
        {"tol": d.plain("too many", (5,), DType.float32, (0, 1))},
    ]
    return given | d.pick("tolerance", {}, *others, pivots=[{"tol": 0.1}], invalid=invalid)


@domain("linalg.cond")
def cond(d: Draw) -> Arguments:
    shape = rectangle(d) if d.pick("rectangle", False, True) else square_shape(d)
    p = d.pick("p", None, 2, "nuc", -1, inf, -inf, pivots=[-2, 1, "fro"], invalid=[0, 3, "max"])
    return {"x": d.tensor(shape=shape), "p": p}


@domain("linalg.matrix_power")
def matrix_power(d: Draw) -> Arguments:
    x = d.tensor(shape=square_shape(d))
    return {"x": x, "n": d.pick("n", 3, 1, 2, 4, 5, 8, 11, -1, -2, -5, pivots=[0, -3], invalid=[0.5])}


@domain("linalg.corrcoef")
def corrcoef(d: Draw) -> Arguments:
    others = [(4, 1), (2, 2), (2, LONG), (1,), (0,), (0, 3), (3, 0)]
    shape = d.pick(
        "shape", (d.vary(3, 1, 5), d.vary(4, 2, 7)), *others, pivots=[(5,), (1, 4)], invalid=[(), (2, 3, 4)]
    )
    return {"x": d.tensor(shape=shape), "rowvar": d.flag("rowvar", True)}


@domain("linalg.cov")
def cov(d: Draw) -> Arguments:
    given = corrcoef(d)
    x = given["x"]
    n = (1, *x.shape)[-1 if given["rowvar"] or x.ndim < 2 else -2]
    counts, shares = d.integers(np.arange(n) % 3 + 1), d.plain("aweights", (n,), x.dtype, span=(0, 3))
    others = [{"fweights": counts}, {"aweights": shares}, {"fweights": d.integers(np.arange(n), DType.int32)}]
    invalid = [
        {name: d.integers(values, dtype)}
        for name, dtype in (("fweights", DType.int64), ("aweights", DType.float32))
        for values in (np.ones(n + 1), -np.ones(n), np.zeros(n), np.ones((1, n)))
    ]
    both = {"fweights": counts, "aweights": shares}
    return (
        given
        | {"ddof": d.flag("ddof", True)}
        | d.pick("weights", {}, *others, pivots=[both], invalid=invalid)
    )


@domain("linalg.vector_norm", long_sums=ALONG_EACH_AXIS)
def vector_norm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(pivots=[]))
    rank = max(x.ndim, 1)
    axis = d.pick(
        "axis", None, 0, [0], (*range(rank),), pivots=[-1, [-1, 0][:rank]], invalid=[rank, [0, -rank - 1]]
    )
    return {
        "x": x,
        "axis": axis,
        "p": d.pick("p", 2.0, 1, 0, 3, 0.5, -1, -inf, pivots=[inf], invalid=["fro"]),
        "keepdim": d.pick("keepdim", False, True),
        "dtype": d.pick("result dtype", None, "float64"),
    }


@domain("linalg.matrix_norm")
def matrix_norm(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=2, pivots=[(2, 3, 4)]))
    invalid = [0, [0], [0, 0], [0, x.ndim], [0, -x.ndim - 1]]
    return {
        "x": x,
        "axis": d.pick("axis", (-2, -1), [0, 1], (-1, 0), invalid=invalid),
        "p": d.pick("p", "fro", -1, -2, 2, inf, -inf, pivots=[1, "nuc"], invalid=[0, 3, "max"]),
        "keepdim": d.flag("keepdim"),
    }
