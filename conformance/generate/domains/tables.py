from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.creation import like, shaped
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import DType

domain("empty")(shaped)
domain("empty_like")(like)

_INTERVALS: list[tuple[Any, Any]] = [
    (0, 1),
    (8, 0),
    (3, 3),
    (-4, 4),
    (0.1, 0.7),
    (-2.5, 1.25),
    (1e-9, 3e-9),
    (0, 0),
]
_WIDE_INTERVALS = [
    (1000.1, 1000.2),
    (2**24 + 1, 2**24 + 9),
    (-(2**31) + 4, 2**31 - 4),
    (-3e38, 3e38),
    (0, 1e300),
]


def _spacing(d: Draw, *intervals: tuple[Any, Any]) -> Arguments:
    ordinary = (d.vary(1, -9, 9), d.vary(9, -9, 9))
    start, stop = d.pick(
        "interval", ordinary, *_INTERVALS, *intervals, pivots=[(7, -5)], invalid=[(0, np.inf), (np.nan, 1)]
    )
    num = d.pick("num", d.vary(5, 2, 40), 0, 1031, pivots=[1, 2, 3, 4, LONG], invalid=[-1, 2.5])
    given = {"start": start, "stop": stop, "num": num}
    if d.flag("as tensors"):
        given = {
            name: Input(np.array(value, np.int32 if name == "num" else type(value)))
            for name, value in given.items()
        }
    dtypes = ["float64", "int64", "int32"]
    return given | {
        "dtype": d.pick("result dtype", None, "float32", pivots=dtypes, invalid=["float16", "bool"])
    }


@domain("linspace")
def evenly_spaced(d: Draw) -> Arguments:
    return _spacing(d, *_WIDE_INTERVALS) | {"requires_grad": d.pick("requires_grad", False, True)}


@domain("logspace")
def powers(d: Draw) -> Arguments:
    base = d.pick("base", 10.0, 2, 0.5, 1, 1.1, d.plain("base", (), DType.float32, (1, 3)), invalid=[0, -2])
    return _spacing(d, (-30, 30), (0, 50)) | {"base": base}


def _matrix(d: Draw) -> tuple[Any, Any]:
    rows = d.pick("rows", d.vary(3, 1, 9), 4, 19, pivots=[0, 1, 2, 5], invalid=[-1, 2.5])
    return rows, d.pick("columns", d.vary(4, 1, 9), 2, pivots=[0, 1, 3, 19, None], invalid=[-1, -2, 2.5])


@domain("eye")
def identity(d: Draw) -> Arguments:
    lengths = _matrix(d)
    if d.flag("as tensors"):
        lengths = tuple(None if length is None else d.integers(length) for length in lengths)  # type: ignore[assignment]
    return {
        "num_rows": lengths[0],
        "num_columns": lengths[1],
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("tril_indices", "triu_indices")
def triangle(d: Draw) -> Arguments:
    rows, columns = _matrix(d)
    return {
        "row": rows,
        "col": columns,
        "offset": d.pick("offset", 0, 2, 3, 4, 5, 40, -2, -3, -4, -40, pivots=[1, -1], invalid=[0.5]),
        "dtype": d.pick("result dtype", "int64", pivots=["int32"], invalid=["float32", "no_such_dtype"]),
    }


def _vector(d: Draw, *lengths: int) -> Input:
    shape: Shape = d.pick(
        "shape", (d.vary(4, 1, 6),), (0,), (1,), (2,), *zip(lengths), invalid=[(), (2, 3), (1, 1)]
    )
    return d.tensor(shape=shape)


@domain("vander")
def vandermonde(d: Draw) -> Arguments:
    return {
        "x": _vector(d, 9),
        "n": d.pick("n", None, 0, 1, 2, pivots=[7], invalid=[-1]),
        "increasing": d.flag("increasing"),
    }


@domain("combinations")
def chosen(d: Draw) -> Arguments:
    return {
        "x": _vector(d, 3, 9),
        "r": d.pick("r", 2, 1, 4, 5, pivots=[3], invalid=[0, -1, 1.5]),
        "with_replacement": d.flag("with_replacement"),
    }


def _several(d: Draw, first: Input, usual: Shape, *others: Shape) -> Any:
    shape = d.pick("shape of y", usual, *others, invalid=[(), (2, 1), (2, 1, 2)])
    second = d.plain("y", shape, d.pick("dtype of y", first.dtype, invalid=[DType.float64, DType.int64]))
    three = [first, second, d.plain("z", usual[::-1], first.dtype)]
    return d.pick("list", three[:2], (second, first), pivots=[[first], three], invalid=[[]])


@domain("cartesian_prod")
def product(d: Draw) -> Arguments:
    return {"x": _several(d, _vector(d, 19), (3,), (0,), (1,))}


@domain("block_diag")
def blocks(d: Draw) -> Arguments:
    first = d.tensor("inputs", d.shape(max_rank=2, pivots=()), d.dtype(pivots=[DType.int64]))
    return {"inputs": _several(d, first, (1, 2), (), (3,), (0,), (0, 2), (2, 0))}
