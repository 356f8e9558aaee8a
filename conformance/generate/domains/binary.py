from collections.abc import Collection
from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import held
from conformance.reference.dtypes import INTS, WIDE_INTS, DType


def frame(d: Draw, pivots: Collection[DType] = ()) -> tuple[DType, Shape, Shape]:
    """A dtype and two shapes. One pivot stands for both broadcasting and a long axis, to keep the grid small."""
    return d.dtype(pivots=pivots), *d.shapes(pivots=[((LONG,), (2, LONG))])


@domain("atan2", "hypot", "logaddexp", "fmax", "fmin", "heaviside", "nextafter")
def pair(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = frame(d)
    other = DType.float64 if dtype is DType.float32 else DType.int32
    y_dtype = d.pick("dtype of y", dtype, invalid=[other, DType.complex64])
    return {"x": d.tensor("x", x_shape, dtype), "y": d.tensor("y", y_shape, y_dtype)}


@domain("gcd", "lcm")
def with_magnitudes(d: Draw) -> Arguments:
    """The lowest integer has no magnitude, so it is only tried once, for crashes and hangs."""
    given = pair(d)
    if d.pick("lowest", False, invalid=[True]):
        return dict.fromkeys(given, d.integers([DType.int64.limits.min]))
    return {
        name: Input(held(np.maximum(x.wide, -x.dtype.limits.max), x.dtype)) if x.dtype in WIDE_INTS else x
        for name, x in given.items()
    }


@domain("copysign")
def with_sign(d: Draw) -> Arguments:
    sign: Any = d.pick("number", None, 2, -3, -0.5, -0.0)
    return pair(d) if sign is None else {"x": d.plain("x", (2, 3), d.dtype(pivots=[DType.int64])), "y": sign}


@domain("ldexp")
def with_exponents(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = frame(d, [DType.float64])
    y_dtype = d.pick("dtype of y", DType.int32, DType.int64, DType.float64, pivots=[DType.float32])
    y = d.plain("y", y_shape, y_dtype)
    factor = d.pick("size of y", 1, 0, 13, 120)
    return {"x": d.tensor("x", x_shape, dtype), "y": Input(held(y.wide * factor, y_dtype))}


@domain("lerp")
def with_weight(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = frame(d, [DType.float64])
    x, y = d.tensor("x", x_shape, dtype), d.plain("y", y_shape, dtype)
    each, *others = (d.plain("weight", it, dtype, (0.0, 1.0)) for it in (x_shape, (), (2, *[1] * x.ndim)))
    unfit = d.plain("weight", (7,), dtype)
    weight = d.pick("weight", 0.3, 0.0, 0.5, 1.0, 1.7, -0.4, *others, pivots=[each], invalid=[1, unfit])
    return {"x": x, "y": y, "weight": weight}


@domain("bitwise_left_shift", "bitwise_right_shift")
def with_counts(d: Draw) -> Arguments:
    if numbers := d.pick("number", {}, {"y": 3}, {"y": 0}, {"x": 5}, {"x": -7}):
        d.operator_only = True
        return dict.fromkeys("xy", d.tensor()) | numbers
    dtype, x_shape, y_shape = frame(d, [DType.int8])
    bits = dtype.limits.bits if dtype in INTS else 8
    few = np.abs(d.plain("y", y_shape, DType.int64).wide) % 7 + 1
    counts = d.pick("counts", few, few * 0, bits - few, few * 0 + bits - 1, bits - 1 + few, invalid=[-few])
    return {
        "x": d.tensor("x", x_shape, dtype),
        "y": Input(held(counts, dtype)),
        "is_arithmetic": d.flag("is_arithmetic", True),
    }
