"""More functions of each element of one tensor: the elementary ones, and those on the parts of a float."""

import math

import numpy as np

from conformance.reference.arguments import constant
from conformance.reference.backend import Array, xp
from conformance.reference.contract import KINK, either, require, unspecified, unspecified_where
from conformance.reference.dtypes import FLOATS, HALVES, INEXACT, NUMBERS, REALS, DType
from conformance.reference.ops.unary import WIDE_NUMBERS, WIDE_REALS, analytic, flat, numeric, real_only, sign
from conformance.reference.patterns import apply, elementwise
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_LARGE_REALS = WIDE_REALS - HALVES


@analytic(NUMBERS, lambda g, out, x: g / xp.square(xp.cos(x)), in_place=True)
def tan(x: Array) -> Array:
    return xp.tan(x)


@analytic(NUMBERS, lambda g, out, x: g / xp.sqrt(x * x + 1), in_place=True)
def asinh(x: Array) -> Array:
    return xp.asinh(x)


def _acosh_rule(g: Array, out: Array, x: Array) -> Array:
    """Left of the imaginary axis, one root of x * x - 1 has the wrong sign."""
    return g / xp.sqrt(x * x - 1) * xp.where(xp.real(x) < 0, -1, 1)


@analytic(NUMBERS, _acosh_rule, in_place=True, keywords="out")
def acosh(x: Array) -> Array:
    return xp.acosh(x)


@analytic(NUMBERS, lambda g, out, x: g / (1 - x * x), in_place=True, keywords="out")
def atanh(x: Array) -> Array:
    return xp.atanh(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (x * math.log(2)), in_place=True, keywords="out")
def log2(x: Array) -> Array:
    return xp.log2(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (x * math.log(10)), in_place=True, keywords="out")
def log10(x: Array) -> Array:
    return xp.log10(x)


def _logit_rule(g: Array, out: Array, x: Array, eps: float | None) -> Array:
    slope = g / (x * (1 - x))
    if not eps:
        return slope
    low, high = _clamps(x, eps)
    return xp.where(either((low <= x) & (x <= high), (low < x) & (x < high), reason=KINK), slope, 0)


@analytic(REALS, _logit_rule, in_place=True)
def logit(x: Array, eps: float | None = None) -> Array:
    x = real_only(x)
    if eps:
        if not 0 < eps <= 0.5:
            unspecified("bounds that enclose nothing, or more than the unit interval")
        low, high = _clamps(x, eps)
        x = xp.minimum(xp.maximum(x, low), high)
    return xp.log(x / (1 - x))


@analytic(FLOATS, lambda g, out, x: xp.where(x == 0, 0, g * (xp.cos(math.pi * x) - out) / x), in_place=True)
def sinc(x: Array) -> Array:
    angle = math.pi * real_only(x)
    out = xp.where(x == 0, 1, xp.sin(angle) / angle)
    return unspecified_where(
        xp.isinf(angle), out, "infinity, at which the formula is NaN and its limit is not"
    )


@analytic(_LARGE_REALS, lambda g, out, x: g * math.degrees(1))
def rad2deg(x: Array) -> Array:
    return x * math.degrees(1)


@analytic(_LARGE_REALS, lambda g, out, x: g * math.radians(1))
def deg2rad(x: Array) -> Array:
    return x * math.radians(1)


@elementwise(_LARGE_REALS, flat, in_place=True)
def trunc(input: Array) -> Array:
    return _whole_part(input)


@elementwise(_LARGE_REALS, lambda g, out, x: g, in_place=True, keywords="out")
def frac(x: Array) -> Array:
    return numeric(x) - _whole_part(x)


@op(FLOATS - HALVES)
def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    """The exponent is a float too. That of an infinity or NaN is open, as in C."""
    require(x.dtype in FLOATS, "operand that is not of floats")
    mantissa, exponent = (xp.from_host(np.asarray(part, float)) for part in np.frexp(xp.to_host(x.array)))
    return (
        result(mantissa, x.dtype, (x, lambda g: g * mantissa / x.array)),
        Tensor(unspecified_where(~xp.isfinite(x.array), exponent, "exponent of an infinity or NaN"), x.dtype),
    )


@op(INEXACT - {DType.bfloat16})
def sgn(x: Tensor) -> Tensor:
    return sign(x)


@elementwise(
    NUMBERS, lambda g, out, x: g, method=False, operator="pos", signed_zeros=True, complex_specials=True
)
def positive(x: Array) -> Array:
    return numeric(x)


@op(FLOATS - HALVES, signed_zeros=True, in_place=True)
def nan_to_num(
    x: Tensor, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    require(x.dtype in FLOATS, "operand that is not of floats")
    largest = float(x.dtype.limits.max)
    numbers = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    if any(largest < abs(number) < math.inf for number in numbers):
        unspecified("scalar outside the range of the dtype")

    def replaced(values: Array) -> Array:
        out = values
        for mask, number in zip(
            [xp.isnan(values), values == xp.inf, values == -xp.inf], numbers, strict=True
        ):
            out = xp.where(mask, constant(number, x.dtype).array, out)
        return out

    return apply(replaced, [x], x.dtype, lambda g, out, x: xp.where(xp.isfinite(x), g, 0))


@elementwise(REALS, returns=lambda dtype: DType.bool)
def signbit(x: Array) -> Array:
    """Processors differ in the sign of a NaN."""
    return unspecified_where(xp.isnan(x), xp.signbit(xp.astype(real_only(x), xp.float64)), "sign of a NaN")


@elementwise(REALS, returns=lambda dtype: DType.bool)
def isposinf(x: Array) -> Array:
    return real_only(x) == xp.inf


@elementwise(REALS, returns=lambda dtype: DType.bool)
def isneginf(x: Array) -> Array:
    return real_only(x) == -xp.inf


def _clamps(x: Array, eps: float) -> tuple[Array, Array]:
    low = xp.full_like(x, eps)
    return low, 1 - low


def _whole_part(x: Array) -> Array:
    return xp.trunc(x) if xp.isdtype(real_only(x).dtype, "real floating") else x
