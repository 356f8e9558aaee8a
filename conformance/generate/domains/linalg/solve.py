"""The inputs of the ops in `reference/ops/linalg/solve.py`."""

from math import inf
from typing import Any

import numpy as np

from conformance.generate.domains.linalg._shared import (
    hermitian,
    in_form,
    pivots_of,
    rectangle,
    square_shape,
    structured,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input, Values
from conformance.generate.shapes import LONG
from conformance.generate.values import magnitude
from conformance.reference.dtypes import DType


@domain("inverse")
def inverse(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=square_shape(d))}


@domain("linalg.pinv")
def pinv(d: Draw) -> Arguments:
    tensor: Any = d.integers(0.5, DType.float32)
    return _any_or_hermitian(d) | {"rcond": d.pick("rcond", 1e-15, 0.0, 0.5, 2.0, tensor, pair_with=[0.05])}


@domain("linalg.solve")
def solve(d: Draw) -> Arguments:
    x = structured(d, d.tensor(shape=square_shape(d)))
    y, left = _right_hand_side(d, x), d.flag("left", True)
    return {"x": x, "y": y if left or y.ndim < 2 else Input(y.values.mT.copy()), "left": left}


@domain("linalg.triangular_solve")
def triangular_solve(d: Draw) -> Arguments:
    x = _well_conditioned(d)
    forms = [(False, False, False), (True, True, False), (True, False, True), (False, True, False)]
    upper, transpose, unit = d.pick("flags", (True, False, False), *forms, pair_with=[(False, True, True)])
    return {
        "x": x,
        "y": _right_hand_side(d, x),
        "upper": upper,
        "transpose": transpose,
        "unitriangular": unit,
    }


@domain("linalg.cholesky_solve")
def cholesky_solve(d: Draw) -> Arguments:
    factor = cholesky_inverse(d)
    return factor | {"x": _right_hand_side(d, factor["x"]), "y": factor["x"]}


@domain("linalg.cholesky_inverse")
def cholesky_inverse(d: Draw) -> Arguments:
    x, upper = _well_conditioned(d), d.flag("upper")
    return {
        "x": in_form(x, d.pick("form", np.triu if upper else np.tril, invalid=[np.asarray])),
        "upper": upper,
    }


@domain("linalg.lu_solve")
def lu_solve(d: Draw) -> Arguments:
    lu = _well_conditioned(d)
    trans = d.pick("trans", "N", "T", pair_with=["C"], invalid=["X"])
    return {"b": _right_hand_side(d, lu), "lu": lu, "pivots": pivots_of(d, lu.shape), "trans": trans}


@domain("linalg.lstsq")
def lstsq(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    return {
        "x": x,
        "y": _right_hand_side(d, x),
        "driver": d.pick("driver", "gelsd", "gelsy", "gelss", pair_with=[None, "gels"], invalid=["gesv"]),
        "rcond": d.pick("rcond", None, 0.01, 0.5),
    }


@domain("linalg.matrix_rank")
def matrix_rank(d: Draw) -> Arguments:
    given = _any_or_hermitian(d)
    each = d.plain("tolerances", given["x"].shape[:-2], DType.float32, span=(0, 1))
    others: list[Arguments] = [
        *({name: tolerance} for name in ("tol", "atol", "rtol") for tolerance in (0.0, 0.5, each)),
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
    return given | d.pick("tolerance", {}, *others, pair_with=[{"tol": 0.1}], invalid=invalid)


@domain("linalg.cond")
def cond(d: Draw) -> Arguments:
    shape = rectangle(d) if d.pick("rectangle", False, True) else square_shape(d)
    p = d.pick("p", None, 2, "nuc", -1, inf, -inf, pair_with=[-2, 1, "fro"], invalid=[0, 3, "max"])
    return {"x": d.tensor(shape=shape), "p": p}


def _any_or_hermitian(d: Draw) -> Arguments:
    if d.flag("hermitian"):
        x = in_form(d.tensor(shape=square_shape(d)), d.pick("form", hermitian, np.asarray))
        return {"x": x, "hermitian": True}
    return {"x": d.tensor(shape=rectangle(d))}


def _right_hand_side(d: Draw, x: Input, rows: int = -2) -> Input:
    batch, m = x.shape[:-2], (1, 1, *x.shape)[rows]
    others = [(*batch, m, k) for k in (1, m, 0, LONG)] + [(m, 2), (3, 1, m, 2), (m,), (*batch, m)]
    invalid = [(*batch, m + 1, 2), (*batch, 0, 2), ()]
    shape = d.pick("shape of y", (*batch, m, 2), *others, invalid=invalid)
    return d.plain("y", shape, d.pick("dtype of y", x.dtype, invalid=[DType.float64]))


def _well_conditioned(d: Draw) -> Input:
    return in_form(d.tensor(shape=square_shape(d)), dominant)


def dominant(values: Values) -> Values:
    """With a diagonal that outweighs its row, which keeps each triangle well conditioned."""
    diagonal = values + 1.25 * magnitude(values).sum(-1, keepdims=True)
    return np.where(np.eye(values.shape[-1], dtype=bool), diagonal, values)
