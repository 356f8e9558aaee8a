import numpy as np

from conformance.generate.draw import Arguments, Draw, domain


@domain("Tensor.zero_")
def any_tensor(d: Draw) -> Arguments:
    return {"x": d.tensor(dtype=d.dtype(pivots=[]), shape=d.shape(pivots=[]))}


@domain("Tensor.fill_")
def with_value(d: Draw) -> Arguments:
    dtype = d.dtype()
    return {"x": d.plain("x", d.shape(pivots=[]), dtype), "value": _value(d)}


@domain("Tensor.fill_diagonal_")
def with_diagonal(d: Draw) -> Arguments:
    dtype = d.dtype()
    others = [(1, 1), (1, 3), (3, 1), (0, 0), (0, 3), (2, 0), (3, 3, 3), (2, 2, 2, 2), (9, 9)]
    shape = d.pick("shape", (3, 3), *others, pivots=[(2, 4), (7, 2)], invalid=[(), (3,), (2, 3, 3)])
    return {
        "x": d.plain("x", shape, dtype),
        "value": _value(d),
        "offset": d.pick("offset", 0, 1, -1, 2, -2, 9, -9),
        "wrap": d.flag("wrap"),
    }


def _value(d: Draw) -> float:
    return d.pick("value", 11, 0, -3, 0.1, -0.0, 2**24 + 1, 2**53 + 1, np.inf, np.nan)
