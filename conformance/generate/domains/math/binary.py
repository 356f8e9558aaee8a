"""The inputs of the ops in `reference/ops/math/binary.py`."""

from typing import Any

import numpy as np

from conformance.generate.domains._shared import two_operands
from conformance.generate.domains.math._shared import dtype_and_shapes, real_operands
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.long_sums import IN_THE_GRADIENT_OF_Y
from conformance.generate.values import POSITIVE, cast
from conformance.reference.dtypes import INTS, WIDE_INTS, DType

domain("fmax", "fmin", "logaddexp", "heaviside", "nextafter")(real_operands)
domain("multiply", long_sums=IN_THE_GRADIENT_OF_Y)(two_operands)
domain("mod", "maximum", "minimum")(two_operands)


@domain("add", long_sums=IN_THE_GRADIENT_OF_Y)
@domain("subtract")
def with_alpha(d: Draw) -> Arguments:
    return d.operands() | {"alpha": d.pick("alpha", 1, 2, -0.5, 0)}


@domain("add_n", "sums")
def list_of_terms(d: Draw) -> Arguments:
    x = d.tensor()
    y = d.tensor("y", x.shape, x.dtype)
    many = [x, y, *(d.plain(f"term {index}", x.shape, x.dtype) for index in range(3))]
    unlike = [d.plain("y", shape, x.dtype) for shape in ((4,), x.shape[1:], x.shape[::-1])]
    invalid = [[], *([x, other] for other in unlike), [x, d.plain("y", x.shape, DType.int32)]]
    (name,) = d.op.signature.parameters
    return {name: d.pick("list", [x, y], (x, y), [x], x, many[:3], many, invalid=invalid)}


@domain("divide")
def divide(d: Draw) -> Arguments:
    return d.operands() | {"rounding_mode": d.pick("rounding", None, "floor", "trunc", invalid=["ceil"])}


@domain("floor_divide")
def floor_divide(d: Draw) -> Arguments:
    return d.operands(scalar_y=True)


@domain("pow")
def pow_(d: Draw) -> Arguments:
    return d.operands(POSITIVE, scalar_y=True)


@domain("copysign")
def copysign(d: Draw) -> Arguments:
    sign: Any = d.pick("number", None, 2, -3, -0.5, -0.0)
    return (
        real_operands(d)
        if sign is None
        else {"x": d.plain("x", (2, 3), d.dtype(pair_with=[DType.int64])), "y": sign}
    )


@domain("ldexp")
def ldexp(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = dtype_and_shapes(d, [DType.float64])
    y_dtype = d.pick("dtype of y", DType.int32, DType.int64, DType.float64, pair_with=[DType.float32])
    y = d.plain("y", y_shape, y_dtype)
    factor = d.pick("size of y", 1, 0, 13, 120)
    return {"x": d.tensor("x", x_shape, dtype), "y": Input(cast(y.wide * factor, y_dtype))}


@domain("lerp")
def lerp(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = dtype_and_shapes(d, [DType.float64])
    x, y = d.tensor("x", x_shape, dtype), d.plain("y", y_shape, dtype)
    each, *others = (
        d.plain("weight", shape, dtype, (0.0, 1.0)) for shape in (x_shape, (), (2, *[1] * x.ndim))
    )
    unfit = d.plain("weight", (7,), dtype)
    weight = d.pick("weight", 0.3, 0.0, 0.5, 1.0, 1.7, -0.4, *others, pair_with=[each], invalid=[1, unfit])
    return {"x": x, "y": y, "weight": weight}


@domain("gcd", "lcm")
def integers_with_magnitudes(d: Draw) -> Arguments:
    """The lowest integer has no magnitude, so it is only tried once, for crashes and hangs."""
    given = real_operands(d)
    if d.pick("lowest", False, invalid=[True]):
        return dict.fromkeys(given, d.integers([DType.int64.limits.min]))
    return {
        name: Input(cast(np.maximum(x.wide, -x.dtype.limits.max), x.dtype)) if x.dtype in WIDE_INTS else x
        for name, x in given.items()
    }


@domain("bitwise_left_shift", "bitwise_right_shift")
def shift_counts(d: Draw) -> Arguments:
    if numbers := d.pick("number", {}, {"y": 3}, {"y": 0}, {"x": 5}, {"x": -7}):
        d.operator_only = True
        return dict.fromkeys("xy", d.tensor()) | numbers
    dtype, x_shape, y_shape = dtype_and_shapes(d, [DType.int8])
    bits = dtype.limits.bits if dtype in INTS else 8
    few = np.abs(d.plain("y", y_shape, DType.int64).wide) % 7 + 1
    counts = d.pick("counts", few, few * 0, bits - few, few * 0 + bits - 1, bits - 1 + few, invalid=[-few])
    return {
        "x": d.tensor("x", x_shape, dtype),
        "y": Input(cast(counts, dtype)),
        "is_arithmetic": d.flag("is_arithmetic", True),
    }
