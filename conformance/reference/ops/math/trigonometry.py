"""The circular and hyperbolic functions, and their inverses."""

import math

from conformance.reference.arguments import NO_BROADCASTING
from conformance.reference.backend import Array, xp
from conformance.reference.builders import analytic, apply
from conformance.reference.contract import may_refuse, unspecified_where
from conformance.reference.dtypes import FLOATS, FULL_REALS, NUMBERS, REALS, WIDE_REALS, DType
from conformance.reference.helpers.elements import real_only, real_operands
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor


@analytic(NUMBERS, lambda g, out, x: g * xp.cos(x), in_place=True, keywords="input out")
def sin(x: Array) -> Array:
    return xp.sin(x)


@analytic(NUMBERS, lambda g, out, x: -g * xp.sin(x), in_place=True, keywords="input out")
def cos(x: Array) -> Array:
    return xp.cos(x)


@analytic(NUMBERS, lambda g, out, x: g / xp.square(xp.cos(x)), in_place=True)
def tan(x: Array) -> Array:
    return xp.tan(x)


@analytic(NUMBERS, lambda g, out, x: g / xp.sqrt(1 - x * x), in_place=True)
def asin(x: Array) -> Array:
    return xp.asin(x)


@analytic(NUMBERS, lambda g, out, x: -g / xp.sqrt(1 - x * x), in_place=True, keywords="out")
def acos(x: Array) -> Array:
    return xp.acos(x)


@analytic(NUMBERS, lambda g, out, x: g / (1 + x * x), in_place=True)
def atan(x: Array) -> Array:
    return xp.atan(x)


@op(WIDE_REALS - {DType.bfloat16})
def atan2(x: Tensor, y: Tensor) -> Tensor:
    """The docstring leaves the origin undefined, and differs from IEEE 754 on which side of the cut -0.0 is."""

    def turn(x: Array, y: Array) -> Array:
        undefined = (x == 0) & ((y == 0) | ((y < 0) & xp.signbit(x)))
        return unspecified_where(
            undefined, xp.atan2(x, y), "angle of the origin, or of -0.0 on the branch cut"
        )

    x, y = real_operands(x, y)
    if x.shape != y.shape:
        may_refuse(NO_BROADCASTING)
    rules = [lambda g, out, x, y: g * y / (x * x + y * y), lambda g, out, x, y: -g * x / (x * x + y * y)]
    return apply(turn, [x, y], x.dtype if x.dtype in FLOATS else DType.float64, rules)


@analytic(FULL_REALS, [lambda g, out, x, y: g * x / out, lambda g, out, x, y: g * y / out], in_place=True)
def hypot(x: Array, y: Array) -> Array:
    disputed = (xp.isinf(real_only(x)) & xp.isnan(y)) | (xp.isnan(x) & xp.isinf(y))
    return unspecified_where(
        disputed, xp.hypot(x, y), "infinity with NaN, on which the docstring and IEEE 754 differ"
    )


@analytic(NUMBERS, lambda g, out, x: g * xp.cosh(x), in_place=True, keywords="out")
def sinh(x: Array) -> Array:
    return xp.sinh(x)


@analytic(NUMBERS, lambda g, out, x: g * xp.sinh(x), in_place=True, keywords="out")
def cosh(x: Array) -> Array:
    return xp.cosh(x)


@analytic(
    REALS,
    lambda g, out, x: g * (1 - out * out),
    also=["paddle.nn.functional.tanh"],
    in_place=True,
    keywords="input out",
)
def tanh(x: Array) -> Array:
    return xp.tanh(x)


def _stanh_rule(g: Array, out: Array, x: Array, scale_a: float, scale_b: float) -> Array:
    return g * scale_a * scale_b * (1 - xp.tanh(scale_a * x) ** 2)


@analytic(REALS, _stanh_rule)
def stanh(x: Array, scale_a: float = 0.67, scale_b: float = 1.7159) -> Array:
    return scale_b * xp.tanh(scale_a * x)


@analytic(NUMBERS, lambda g, out, x: g / xp.sqrt(x * x + 1), in_place=True)
def asinh(x: Array) -> Array:
    return xp.asinh(x)


def _acosh_rule(g: Array, out: Array, x: Array) -> Array:
    """Of the two roots of x * x - 1, the right one is sinh(out). Left of the imaginary axis it is not the principal one."""
    root = xp.sqrt(x * x - 1)
    return g / root * xp.where(xp.real(root / xp.sinh(out)) < 0, -1, 1)


@analytic(NUMBERS, _acosh_rule, in_place=True, keywords="out")
def acosh(x: Array) -> Array:
    return xp.acosh(x)


@analytic(NUMBERS, lambda g, out, x: g / (1 - x * x), in_place=True, keywords="out")
def atanh(x: Array) -> Array:
    return xp.atanh(x)


@analytic(FLOATS, lambda g, out, x: xp.where(x == 0, 0, g * (xp.cos(math.pi * x) - out) / x), in_place=True)
def sinc(x: Array) -> Array:
    angle = math.pi * real_only(x)
    out = xp.where(x == 0, 1, xp.sin(angle) / angle)
    return unspecified_where(
        xp.isinf(angle), out, "infinity, at which the formula is NaN and its limit is not"
    )


@analytic(FULL_REALS, lambda g, out, x: g * math.degrees(1))
def rad2deg(x: Array) -> Array:
    return x * math.degrees(1)


@analytic(FULL_REALS, lambda g, out, x: g * math.radians(1))
def deg2rad(x: Array) -> Array:
    return x * math.radians(1)
