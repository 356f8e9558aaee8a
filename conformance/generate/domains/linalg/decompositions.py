"""The inputs of the ops in `reference/ops/linalg/decompositions.py`."""

from typing import Any

import numpy as np

from conformance.generate.domains.linalg._shared import (
    any_square,
    hermitian,
    in_form,
    pivots_of,
    rectangle,
    square_shape,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.generate.values import cast, magnitude
from conformance.reference.dtypes import DType

domain("linalg.eig", "linalg.eigvals")(any_square)


@domain("cholesky")
def cholesky(d: Draw) -> Arguments:
    x = d.tensor(shape=square_shape(d))
    definiteness = d.pick("form", "positive definite", "symmetric", invalid=["any"])
    if definiteness != "any" and x.ndim > 1 and x.shape[-1] == x.shape[-2]:
        matrices = np.tril(x.wide) + np.tril(x.wide, -1).swapaxes(-1, -2)
        if definiteness == "positive definite":  # a diagonal that dominates its row makes it so
            with np.errstate(all="ignore"):
                diagonal = 1.25 * magnitude(matrices).sum(-1, keepdims=True)
            matrices = np.where(np.eye(x.shape[-1], dtype=bool), diagonal, matrices)
        x = Input(cast(matrices, x.dtype))
    return {"x": x, "upper": d.flag("upper")}


@domain("linalg.qr")
def qr(d: Draw) -> Arguments:
    return {
        "x": d.tensor(shape=rectangle(d)),
        "mode": d.pick("result", "reduced", pair_with=["complete", "r"], invalid=["q"]),
    }


@domain("linalg.svd")
def svd(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=rectangle(d)), "full_matrices": d.flag("full_matrices")}


@domain("linalg.svdvals")
def svdvals(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=rectangle(d, pair_with=[(3, 3), (9, 5)]))}


@domain("linalg.eigh", "linalg.eigvalsh")
def eigh(d: Draw) -> Arguments:
    x = in_form(d.tensor(shape=square_shape(d)), d.pick("form", hermitian, np.asarray, np.zeros_like))
    return {"x": x, "UPLO": d.pick("UPLO", "L", pair_with=["U"], invalid=["X"])}


@domain("linalg.lu")
def lu(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    return {"x": x, "pivot": d.pick("pivot", True, False), "get_infos": d.flag("get_infos")}


@domain("linalg.lu_unpack")
def lu_unpack(d: Draw) -> Arguments:
    x = d.tensor(shape=rectangle(d))
    data, pivots = d.pick("unpack", (True, True), (True, False), (False, True), invalid=[(False, False)])
    return {"x": x, "y": pivots_of(d, x.shape), "unpack_ludata": data, "unpack_pivots": pivots}


@domain("linalg.householder_product")
def householder_product(d: Draw) -> Arguments:
    others = [(1, 1), (3, 1), (9, 9), (1, 4, 3), (2, 2, 3, 2), (0, 0), (3, 0), (0, 3, 2)]
    shape = d.pick(
        "shape",
        (d.length(4, 3, 6), d.length(3)),
        *others,
        pair_with=[(3, 3), (2, 4, 3)],
        invalid=[(3,), (2, 3)],
    )
    return _reflectors(d, shape)


@domain("linalg.ormqr")
def ormqr(d: Draw) -> Arguments:
    m = d.length(3, 1, 5)
    others = [(4, 2), (2, 4), (1, 1), (9, 9), (2, 2, m, m), (0, 0), (0, m, m)]
    shape = d.pick("shape", (m, m), *others, pair_with=[(2, m, m)])
    given, left = _reflectors(d, shape), d.flag("left", True)
    sides = d.pick("inner length", shape[-2], invalid=[shape[-2] + 1]), d.pick("outer length", 2, 1, 0)
    y = d.plain("y", shape[:-2] + (sides if left else sides[::-1]), given["x"].dtype)
    return given | {"y": y, "left": left, "transpose": d.flag("transpose")}


def _reflectors(d: Draw, shape: Shape) -> Arguments:
    x = d.tensor("x", shape, d.dtype(pair_with=[DType.complex64]), span=(-1, 1))
    if x.ndim > 1 and d.flag("ones on the diagonal"):  # which stands for ones, whatever it holds
        x = Input(cast(np.where(np.eye(shape[-2], shape[-1], dtype=bool), 1, x.wide), x.dtype))
    batch, k = shape[:-2], min(shape[-2:], default=1)
    invalid: list[Any] = [(*batch, k + 1), (2, *batch, k), ()]
    lengths = d.pick("shape of tau", (*batch, k), (*batch, max(k - 1, 0)), (*batch, 0), invalid=invalid)
    return {"x": x, "tau": d.plain("tau", lengths, x.dtype, span=(0, 1))}
