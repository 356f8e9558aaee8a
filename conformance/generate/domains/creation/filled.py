"""The inputs of the ops in `reference/ops/creation/filled.py`."""

from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

_FILL_VALUES = [0.1, -2.5, -0.0, 0, 3, True, 2**24 + 1, 2**53 + 1, 1e-30, 1e300, np.inf, -np.inf, np.nan]
_RANGES: list[tuple[Any, Any, Any]] = [
    *[(5, None, 1), (0, None, 1), (-3, None, 1), (2.5, None, 1), (3, 3, 1), (5, 1, 1), (1, 5, -1)],
    *[(0, 6, 3), (0, 7, 3), (0, 1, 5), (-7, 3, 4), (6, 0, -3), (-1, -8, -2), (0, 1031, 1)],
    *[(0.0, 5.0, 1.0), (0, 1, 0.25), (0.5, 4, 1), (1, -1.1, -0.3), (0, 6.65, 0.1), (0, 1, 0.1)],
    *[(2**24, 2**24 + 5, 1), (2**53, 2**53 + 5, 1), (0, 2**53 + 1, 2**52), (1 - 2**31, 2**31 - 1, 2**30)],
]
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


@domain("empty", "ones", "zeros")
def of_a_shape(d: Draw) -> Arguments:
    shape = list(d.shape())
    forms = [tuple(shape), d.integers(shape, DType.int32), [d.integers(length) for length in shape]]
    forms += [[*shape[:1], *(d.integers(length, DType.int32) for length in shape[1:])]]
    invalid = [[-1, *shape], [*shape, -2], [2.5], d.integers([-1, 2]), d.integers([2, 3], DType.float32)]
    return {
        "shape": d.pick("form", shape, *forms, pair_with=[d.integers(shape)], invalid=invalid),
        "dtype": _result_dtype(d),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("empty_like", "ones_like", "zeros_like")
def like_a_tensor(d: Draw) -> Arguments:
    dtype = d.dtype()
    x = d.plain("x", d.shape(), dtype)
    spoilt = Input(np.full(x.shape, np.nan if dtype.kind > 1 else 0, dtype.storage))
    return {
        "x": d.pick("values", x, spoilt),
        "dtype": _result_dtype(d),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("full")
def full(d: Draw) -> Arguments:
    tensors = [d.plain("fill", (), DType.float32), d.plain("fill", (), DType.float64), d.integers(2**53 + 1)]
    invalid = [d.plain("fill", (2,), DType.float32), d.plain("fill", (0,), DType.float32), None]
    return of_a_shape(d) | {"fill_value": d.pick("fill", 2.0, *_FILL_VALUES, *tensors, invalid=invalid)}


@domain("full_like")
def full_like(d: Draw) -> Arguments:
    return like_a_tensor(d) | {"fill_value": d.pick("fill", 2.0, *_FILL_VALUES, invalid=[None])}


@domain("arange", "range")
def stepped_range(d: Draw) -> Arguments:
    ordinary = (d.vary(1, -9, 9), d.vary(8, -9, 40), d.vary(2, 1, 5))
    invalid = [(0, 5, 0), (0, 5, 0.0), (0, np.inf, 1), (np.nan, 5, 1), (0, 5, np.nan)]
    bounds: tuple[Any, ...] = d.pick("range", ordinary, *_RANGES, invalid=invalid)
    if (times := 2 * d.length(1) - 1) > 1:  # An odd multiple keeps an end that lies between two steps.
        start, end = (0, bounds[0]) if bounds[1] is None else bounds[:2]
        bounds = (start, round(start + (end - start) * times, 6), bounds[2])
    if d.flag("as tensors"):
        bounds = tuple(None if bound is None else Input(np.array(bound, type(bound))) for bound in bounds)
    dtypes = ["int32", "int64", "float32", "float64"]
    dtype = d.pick("result dtype", None, pair_with=dtypes, invalid=["bool", "uint8", "float16", "complex64"])
    return dict(zip(("start", "end", "step"), bounds, strict=True)) | {"dtype": dtype}


@domain("linspace")
def linspace(d: Draw) -> Arguments:
    return _spacing(d, *_WIDE_INTERVALS) | {"requires_grad": d.pick("requires_grad", False, True)}


@domain("logspace")
def logspace(d: Draw) -> Arguments:
    base = d.pick("base", 10.0, 2, 0.5, 1, 1.1, d.plain("base", (), DType.float32, (1, 3)), invalid=[0, -2])
    return _spacing(d, (-30, 30), (0, 50)) | {"base": base}


def _result_dtype(d: Draw) -> str | None:
    pair_with = ["int64", "float64"]
    others = [str(dtype) for dtype in DType if dtype not in pair_with]
    return d.pick("result dtype", None, *others, pair_with=pair_with, invalid=["no_such_dtype"])


def _spacing(d: Draw, *intervals: tuple[Any, Any]) -> Arguments:
    ordinary = (d.vary(1, -9, 9), d.vary(9, -9, 9))
    start, stop = d.pick(
        "interval", ordinary, *_INTERVALS, *intervals, pair_with=[(7, -5)], invalid=[(0, np.inf), (np.nan, 1)]
    )
    num = d.pick("num", d.length(5, 2, 40), 0, 1031, pair_with=[1, 2, 3, 4, LONG], invalid=[-1, 2.5])
    given = {"start": start, "stop": stop, "num": num}
    if d.flag("as tensors"):
        given = {
            name: Input(np.array(value, np.int32 if name == "num" else type(value)))
            for name, value in given.items()
        }
    dtypes = ["float64", "int64", "int32"]
    return given | {
        "dtype": d.pick("result dtype", None, "float32", pair_with=dtypes, invalid=["float16", "bool"])
    }
