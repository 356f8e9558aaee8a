"""Functions of each element of one tensor, and those that bound an element by another."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from conformance.reference.arguments import constant, converted
from conformance.reference.backend import Array, xp
from conformance.reference.contract import KINK, either, may_refuse, require, unspecified
from conformance.reference.dtypes import (
    FLOATS,
    HALVES,
    INEXACT,
    INTS,
    NUMBERS,
    REALS,
    WIDE_INTS,
    DType,
    floating,
    real_part,
)
from conformance.reference.patterns import Derivative, apply, elementwise
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

WIDE_NUMBERS = WIDE_INTS | INEXACT
WIDE_REALS = WIDE_INTS | FLOATS


def analytic(
    dtypes: Collection[DType], grad: Derivative | Sequence[Derivative], **registration: Any
) -> Callable[[Callable[..., Array]], Callable[..., Tensor]]:
    """An elementwise op that turns integers into floats."""
    return elementwise(dtypes, grad, floating, **registration)


def flat(g: Array, *_: Array, **options: Any) -> Array:
    return xp.zeros_like(g)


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


def _sign_rule(g: Array, out: Array, x: Array) -> Array:
    """A complex sign follows the part of a change that goes round the origin."""
    return (g - xp.conj(out) * xp.real(out * g)) / xp.abs(x) if has_complex(x) else xp.zeros_like(g)


@elementwise(NUMBERS, _sign_rule, keywords="input out")
def sign(x: Array) -> Array:
    return _direction(numeric(x))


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


@analytic(WIDE_NUMBERS, lambda g, out, x: g / (1 + x), in_place=True, keywords="out")
def log1p(x: Array) -> Array:
    if not has_complex(x):
        return xp.log1p(x)
    # NumPy's complex log1p adds 1 first, and so loses the digits of a small real part.
    a, b = xp.real(x), xp.imag(x)
    near_zero = xp.log1p(2 * a + a * a + b * b) / 2 + 1j * xp.atan2(b, 1 + a)
    return xp.where(xp.abs(x) < 0.125, near_zero, xp.log1p(x))


@analytic(NUMBERS, lambda g, out, x: g * xp.cos(x), in_place=True, keywords="input out")
def sin(x: Array) -> Array:
    return xp.sin(x)


@analytic(NUMBERS, lambda g, out, x: -g * xp.sin(x), in_place=True, keywords="input out")
def cos(x: Array) -> Array:
    return xp.cos(x)


@analytic(NUMBERS, lambda g, out, x: g / xp.sqrt(1 - x * x), in_place=True)
def asin(x: Array) -> Array:
    return xp.asin(x)


@analytic(NUMBERS, lambda g, out, x: -g / xp.sqrt(1 - x * x), in_place=True, keywords="out")
def acos(x: Array) -> Array:
    return xp.acos(x)


@analytic(NUMBERS, lambda g, out, x: g / (1 + x * x), in_place=True)
def atan(x: Array) -> Array:
    return xp.atan(x)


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


def _erf_rule(g: Array, out: Array, x: Array) -> Array:
    # A vector exp clamps its argument, so where the square overflows it may still give a denormal.
    return g * (2 / math.sqrt(math.pi)) * xp.exp(-xp.where(xp.abs(x) < 30, x * x, 900))


@analytic(REALS - HALVES, _erf_rule, in_place=["erf_"])
def erf(x: Array) -> Array:
    return xp.special.erf(real_only(x))


@op(REALS, in_place=["Tensor.ceil_"], keywords="input out")
def ceil(x: Tensor) -> Tensor:
    return _to_whole(xp.ceil, x)


@op(REALS, in_place=["Tensor.floor_"], keywords="input out")
def floor(x: Tensor) -> Tensor:
    return _to_whole(xp.floor, x)


@elementwise(WIDE_NUMBERS, flat, in_place=["Tensor.round_"], keywords="input out")
def round(x: Array, decimals: int = 0) -> Array:
    """A half goes to the even neighbour."""
    require(isinstance(decimals, int), "not an integer")
    if has_complex(x):
        return _rounded(xp.real(x), decimals) + 1j * _rounded(xp.imag(x), decimals)
    return _rounded(numeric(x), decimals)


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


@op(WIDE_REALS - HALVES, mutates=True)
def increment(x: Tensor, value: float = 1.0) -> Tensor:
    """In place. Adding a constant changes no gradient, so x keeps its node."""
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
        x = apply(function, [x, constant(bound, x.dtype)], x.dtype, CHOSEN)
    return x


def _chosen_rule(side: int, g: Array, out: Array, x: Array, y: Array) -> Array:
    """At a tie, any share of the gradient is a subgradient."""
    return xp.where(x == y, g * either(0.5, 1, 0, reason=KINK), xp.where((x, y)[side] == out, g, 0))


CHOSEN = [partial(_chosen_rule, 0), partial(_chosen_rule, 1)]


@elementwise(WIDE_REALS, CHOSEN, keywords="out")
def maximum(x: Array, y: Array) -> Array:
    return xp.maximum(real_only(x), y)


@elementwise(WIDE_REALS, CHOSEN, keywords="out")
def minimum(x: Array, y: Array) -> Array:
    return xp.minimum(real_only(x), y)


@elementwise(WIDE_NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isfinite(x: Array) -> Array:
    return xp.isfinite(x)


@elementwise(NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isinf(x: Array) -> Array:
    return xp.isinf(x)


@elementwise(WIDE_NUMBERS, returns=lambda dtype: DType.bool, complex_specials=True, keywords="input")
def isnan(x: Array) -> Array:
    return xp.isnan(x)


def _softmax(x: Array) -> Array:
    powers = xp.exp(x - _over_rows(xp.max, x))
    return powers / _over_rows(xp.sum, powers)


def _over_rows(reduction: Callable[..., Array], x: Array) -> Array:
    return reduction(x, axis=-1, keepdims=True) if x.ndim else x


def _relu_rule(g: Array, out: Array, x: Array) -> Array:
    return xp.where(either(x > 0, x >= 0, reason=KINK), g, 0)


_ACTIVATIONS: dict[str, tuple[Callable[[Array], Array], Derivative]] = {
    "tanh": (lambda x: xp.tanh(x), lambda g, out, x: g * (1 - out * out)),
    "sigmoid": (lambda x: 1 / (1 + xp.exp(-x)), lambda g, out, x: g * out * (1 - out)),
    "relu": (lambda x: xp.where(x < 0, 0, x), _relu_rule),
    "softmax": (_softmax, lambda g, out, x: out * (g - _over_rows(xp.sum, g * out))),
}


def _to_whole(function: Callable[[Array], Array], x: Tensor) -> Tensor:
    """The docstring turns integers into floats."""
    return apply(lambda x: function(real_only(x)), [x], floating(x.dtype), flat)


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


def _direction(x: Array) -> Array:
    return xp.where(x == 0, 0, x / xp.abs(x)) if has_complex(x) else xp.sign(x)


def numeric(x: Array) -> Array:
    require(not xp.isdtype(x.dtype, "bool"), "bool operand")
    return x


def real_only(x: Array) -> Array:
    require(not has_complex(x), "complex operand")
    return x


def has_complex(x: Array) -> bool:
    return bool(xp.isdtype(x.dtype, "complex floating"))
