"""Functions of each element of one tensor: signs, powers, logarithms, rounding and tests."""

import builtins
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.reference.arguments import constant, converted
from conformance.reference.backend import Array, xp
from conformance.reference.builders import Derivative, analytic, apply, elementwise, zero_gradient
from conformance.reference.contract import KINK, either, may_refuse, require, unspecified, unspecified_where
from conformance.reference.dtypes import (
    FLOATS,
    FULL_FLOATS,
    FULL_REALS,
    INEXACT,
    INTS,
    NUMBERS,
    REALS,
    WIDE_NUMBERS,
    WIDE_REALS,
    DType,
    floating,
    real_part,
)
from conformance.reference.helpers.elements import EXTREMUM_RULES, has_complex, numeric, real_only
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


def _abs_rule(g: Array, out: Array, x: Array) -> Array:
    return g * xp.where(x == 0, either(0, 1, -1, reason=KINK), _direction(x))


@elementwise(
    WIDE_NUMBERS, _abs_rule, real_part, operator="abs", signed_zeros=True, in_place=True, keywords="input out"
)
def abs(x: Array) -> Array:
    return xp.abs(numeric(x))


@elementwise(
    NUMBERS,
    lambda g, out, x: -g,
    also=["negative"],
    operator="neg",
    signed_zeros=True,
    in_place=["neg_", "Tensor.neg_"],
)
def neg(x: Array) -> Array:
    return -numeric(x)


@elementwise(
    NUMBERS, lambda g, out, x: g, method=False, operator="pos", signed_zeros=True, complex_specials=True
)
def positive(x: Array) -> Array:
    return numeric(x)


def _sign_rule(g: Array, out: Array, x: Array) -> Array:
    """A complex sign follows the part of a change that goes round the origin."""
    return (g - xp.conj(out) * xp.real(out * g)) / xp.abs(x) if has_complex(x) else xp.zeros_like(g)


@elementwise(NUMBERS, _sign_rule, keywords="input out")
def sign(x: Array) -> Array:
    return _direction(numeric(x))


@op(INEXACT - {DType.bfloat16})
def sgn(x: Tensor) -> Tensor:
    return sign(x)


@elementwise(WIDE_NUMBERS, lambda g, out, x: g * 2 * x, in_place=True)
def square(x: Array) -> Array:
    return x * x


@analytic(REALS, lambda g, out, x: -g * out * out, in_place=["Tensor.reciprocal_"])
def reciprocal(x: Array) -> Array:
    return 1 / x


@analytic(REALS, lambda g, out, x: g * 0.5 / out, in_place=["Tensor.sqrt_"], keywords="out")
def sqrt(x: Array) -> Array:
    return xp.sqrt(x)


@analytic(
    REALS, lambda g, out, x: -0.5 * g * (out * out * out), in_place=["Tensor.rsqrt_"], keywords="input out"
)
def rsqrt(x: Array) -> Array:
    return 1 / xp.sqrt(x)


@analytic(
    WIDE_NUMBERS,
    lambda g, out, x: g * out,
    complex_specials=True,
    in_place=["Tensor.exp_"],
    keywords="input out",
)
def exp(x: Array) -> Array:
    if not has_complex(x):
        return xp.exp(x)
    if xp.any(~xp.isfinite(x) & (xp.imag(x) != 0)):
        unspecified("complex infinity or NaN off the real axis")
    # On the real axis the result is real, even where it is infinite.
    return xp.where(xp.imag(x) == 0, xp.astype(xp.exp(xp.real(x)), x.dtype), xp.exp(x))


@analytic(WIDE_NUMBERS, lambda g, out, x: g * xp.exp(x), in_place=["expm1_"], keywords="input out")
def expm1(x: Array) -> Array:
    return xp.expm1(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / x, in_place=True, keywords="input out")
def log(x: Array) -> Array:
    return xp.log(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (x * math.log(2)), in_place=True, keywords="out")
def log2(x: Array) -> Array:
    return xp.log2(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (x * math.log(10)), in_place=True, keywords="out")
def log10(x: Array) -> Array:
    return xp.log10(x)


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (1 + x), in_place=True, keywords="out")
def log1p(x: Array) -> Array:
    if not has_complex(x):
        return xp.log1p(x)
    # NumPy's complex log1p adds 1 first, and so loses the digits of a small real part.
    a, b = xp.real(x), xp.imag(x)
    near_zero = xp.log1p(2 * a + a * a + b * b) / 2 + 1j * xp.atan2(b, 1 + a)
    return xp.where(xp.abs(x) < 0.125, near_zero, xp.log1p(x))


def _logit_rule(g: Array, out: Array, x: Array, eps: float | None) -> Array:
    slope = g / (x * (1 - x))
    if not eps:
        return slope
    low, high = _logit_bounds(x, eps)
    return xp.where(either((low <= x) & (x <= high), (low < x) & (x < high), reason=KINK), slope, 0)


@analytic(REALS, _logit_rule, in_place=True)
def logit(x: Array, eps: float | None = None) -> Array:
    x = real_only(x)
    if eps:
        if not 0 < eps <= 0.5:
            unspecified("bounds that enclose nothing, or more than the unit interval")
        low, high = _logit_bounds(x, eps)
        x = xp.minimum(xp.maximum(x, low), high)
    return xp.log(x / (1 - x))


@op(REALS, in_place=["Tensor.ceil_"], keywords="input out")
def ceil(x: Tensor) -> Tensor:
    return _to_whole(xp.ceil, x)


@op(REALS, in_place=["Tensor.floor_"], keywords="input out")
def floor(x: Tensor) -> Tensor:
    return _to_whole(xp.floor, x)


@elementwise(WIDE_NUMBERS, zero_gradient, in_place=["Tensor.round_"], keywords="input out")
def round(x: Array, decimals: int = 0) -> Array:
    """A half goes to the even neighbour."""
    require(isinstance(decimals, int), "not an integer")
    if has_complex(x):
        return _rounded(xp.real(x), decimals) + 1j * _rounded(xp.imag(x), decimals)
    return _rounded(numeric(x), decimals)


@elementwise(FULL_REALS, zero_gradient, in_place=True)
def trunc(input: Array) -> Array:
    return _whole_part(input)


@elementwise(FULL_REALS, lambda g, out, x: g, in_place=True, keywords="out")
def frac(x: Array) -> Array:
    return numeric(x) - _whole_part(x)


@op(FULL_FLOATS)
def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    """The exponent is a float too. That of an infinity or NaN is open, as in C."""
    require(x.dtype in FLOATS, "operand that is not of floats")
    mantissa, exponent = (xp.from_host(np.asarray(part, float)) for part in np.frexp(xp.to_host(x.array)))
    return (
        result(mantissa, x.dtype, (x, lambda g: g * mantissa / x.array)),
        Tensor(unspecified_where(~xp.isfinite(x.array), exponent, "exponent of an infinity or NaN"), x.dtype),
    )


@op(NUMBERS, in_place=["Tensor.scale_"])
def scale(
    x: Tensor,
    scale: float | Tensor = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
) -> Tensor:
    require(act is None or act in _ACTIVATIONS, "unknown activation")
    factor = scale.item() if isinstance(scale, Tensor) else scale

    def affine(values: Any, factor: Any, bias: Any) -> Any:
        return values * factor + bias if bias_after_scale else (values + bias) * factor

    if x.dtype in INEXACT:
        out = affine(x.array, factor, bias)
    elif factor % 1 == bias % 1 == 0:
        out = affine(numeric(x.array), int(factor), int(bias))
    else:  # on the host, where 10 * 1.5 is exact: cut to an integer, the least error would show
        precision = either(DType.float64, DType.float32, reason="precision of a fraction times an integer")
        real = precision.storage.type
        out = xp.from_host(
            np.asarray(affine(xp.to_host(x.array).astype(real), real(factor), real(bias)), float)
        )
    if x.dtype in INTS and not all(
        x.dtype.limits.min <= number <= x.dtype.limits.max for number in (factor, bias)
    ):
        unspecified("scalar outside the range of the dtype")
    scaled = result(out, x.dtype, (x, lambda g: g * factor))
    if act is None:
        return scaled
    if x.dtype not in FLOATS:
        unspecified("activation of other than floats")
    if x.dtype not in FLOATS or not x.size:
        return scaled
    function, rule = _ACTIVATIONS[act]
    return apply(function, [scaled], x.dtype, rule)


@op(FULL_REALS, mutates=True)
def increment(x: Tensor, value: float = 1.0) -> Tensor:
    """Writes to x. Adding a constant changes no gradient, so x keeps its node."""
    require(x.size == 1, "tensor of other than one element")
    if x.dtype in INTS and value % 1:
        unspecified("fraction added to an integer")
    x.array = numeric(x.array) + constant(value, x.dtype).array
    return x


@op(WIDE_REALS, also=["clamp"], in_place=["Tensor.clip_", "Tensor.clamp_"], keywords="input out")
def clip(x: Tensor, min: float | Tensor | None = None, max: float | Tensor | None = None) -> Tensor:
    """A float bound makes floats of integers."""
    low, high = (bound.item() if isinstance(bound, Tensor) else bound for bound in (min, max))
    real_only(numeric(x.array))
    if low is not None and high is not None and low > high:
        may_refuse("lower bound above the upper one")
    if isinstance(low, float) or isinstance(high, float):
        x = converted(x, floating(x.dtype))
    lowest, highest = float(x.dtype.limits.min), float(x.dtype.limits.max)
    for bound, function, idle_sign in ((low, xp.maximum, -1), (high, xp.minimum, 1)):
        if bound is None:
            continue
        if math.isfinite(bound) and not lowest <= bound <= highest:
            if bound * idle_sign < 0:
                unspecified("scalar outside the range of the dtype")
            may_refuse("scalar outside the range of the dtype")
            if x.dtype in INTS:  # No element can reach this bound.
                continue
        x = apply(function, [x, constant(bound, x.dtype)], x.dtype, EXTREMUM_RULES)
    return x


@op(FULL_FLOATS, signed_zeros=True, in_place=True)
def nan_to_num(
    x: Tensor, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    require(x.dtype in FLOATS, "operand that is not of floats")
    largest = float(x.dtype.limits.max)
    numbers = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    if any(largest < builtins.abs(number) < math.inf for number in numbers):
        unspecified("scalar outside the range of the dtype")

    def replaced(values: Array) -> Array:
        out = values
        for mask, number in zip(
            [xp.isnan(values), values == xp.inf, values == -xp.inf], numbers, strict=True
        ):
            out = xp.where(mask, constant(number, x.dtype).array, out)
        return out

    return apply(replaced, [x], x.dtype, lambda g, out, x: xp.where(xp.isfinite(x), g, 0))


@elementwise(WIDE_NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isfinite(x: Array) -> Array:
    return xp.isfinite(x)


@elementwise(NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isinf(x: Array) -> Array:
    return xp.isinf(x)


@elementwise(REALS, returns=lambda dtype: DType.bool)
def isposinf(x: Array) -> Array:
    return real_only(x) == xp.inf


@elementwise(REALS, returns=lambda dtype: DType.bool)
def isneginf(x: Array) -> Array:
    return real_only(x) == -xp.inf


@elementwise(WIDE_NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isnan(x: Array) -> Array:
    return xp.isnan(x)


@elementwise(REALS, returns=lambda dtype: DType.bool)
def signbit(x: Array) -> Array:
    """Processors differ in the sign of a NaN."""
    return unspecified_where(xp.isnan(x), xp.signbit(xp.astype(real_only(x), xp.float64)), "sign of a NaN")


def _direction(x: Array) -> Array:
    return xp.where(x == 0, 0, x / xp.abs(x)) if has_complex(x) else xp.sign(x)


def _logit_bounds(x: Array, eps: float) -> tuple[Array, Array]:
    low = xp.full_like(x, eps)
    return low, 1 - low


def _to_whole(function: Callable[[Array], Array], x: Tensor) -> Tensor:
    """The docstring turns integers into floats."""
    return apply(lambda x: function(real_only(x)), [x], floating(x.dtype), zero_gradient)


def _rounded(x: Array, decimals: int) -> Array:
    unit = 10 ** max(decimals, -decimals)
    if xp.isdtype(x.dtype, "integral"):
        if decimals >= 0:
            return x
        units, rest = x // unit, x % unit
        return (units + xp.astype(2 * rest + units % 2 > unit, x.dtype)) * unit
    if not decimals:
        return xp.round(x)
    return xp.round(x * float(unit)) / float(unit) if decimals > 0 else xp.round(x / unit) * unit


def _whole_part(x: Array) -> Array:
    return xp.trunc(x) if xp.isdtype(real_only(x).dtype, "real floating") else x


def _relu_rule(g: Array, out: Array, x: Array) -> Array:
    return xp.where(either(x > 0, x >= 0, reason=KINK), g, 0)


def _softmax(x: Array) -> Array:
    powers = xp.exp(x - _over_rows(xp.max, x))
    return powers / _over_rows(xp.sum, powers)


_ACTIVATIONS: dict[str, tuple[Callable[[Array], Array], Derivative]] = {
    "tanh": (lambda x: xp.tanh(x), lambda g, out, x: g * (1 - out * out)),
    "sigmoid": (lambda x: 1 / (1 + xp.exp(-x)), lambda g, out, x: g * out * (1 - out)),
    "relu": (lambda x: xp.where(x < 0, 0, x), _relu_rule),
    "softmax": (_softmax, lambda g, out, x: out * (g - _over_rows(xp.sum, g * out))),
}


def _over_rows(reduction: Callable[..., Array], x: Array) -> Array:
    return reduction(x, axis=-1, keepdims=True) if x.ndim else x
