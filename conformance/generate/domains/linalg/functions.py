"""The inputs of the ops in `reference/ops/linalg/functions.py`."""

import numpy as np

from conformance.generate.domains.linalg._shared import any_square, square_shape
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

domain("linalg.det", "linalg.slogdet", "linalg.matrix_exp")(any_square)


@domain("matrix_transpose")
def matrix_transpose(d: Draw) -> Arguments:
    return {"x": d.tensor(shape=d.shape(min_rank=2), dtype=d.dtype(pair_with=[DType.complex64]))}


@domain("trace")
def trace(d: Draw) -> Arguments:
    x = d.tensor(shape=d.shape(min_rank=2))
    rows, columns = (*x.shape, 1, 1)[:2]
    offset = d.pick("offset", 0, -1, columns - 1, columns, columns + 2, -rows, -rows - 2, pair_with=[1])
    invalid = [(0, 0), (0, -x.ndim), (0, x.ndim), (-x.ndim - 1, 1)]
    first, second = d.pick("axes", (0, 1), (1, 0), (-2, -1), pair_with=[(-1, 0)], invalid=invalid)
    return {"x": x, "offset": offset, "axis1": first, "axis2": second}


@domain("linalg.matrix_power")
def matrix_power(d: Draw) -> Arguments:
    x = d.tensor(shape=square_shape(d))
    return {"x": x, "n": d.pick("n", 3, 1, 2, 4, 5, 8, 11, -1, -2, -5, pair_with=[0, -3], invalid=[0.5])}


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
        | d.pick("weights", {}, *others, pair_with=[both], invalid=invalid)
    )


@domain("linalg.corrcoef")
def corrcoef(d: Draw) -> Arguments:
    others = [(4, 1), (2, 2), (2, LONG), (1,), (0,), (0, 3), (3, 0)]
    shape = d.pick(
        "shape",
        (d.length(3, 1, 5), d.length(4, 2, 7)),
        *others,
        pair_with=[(5,), (1, 4)],
        invalid=[(), (2, 3, 4)],
    )
    return {"x": d.tensor(shape=shape), "rowvar": d.flag("rowvar", True)}
