"""Activations, softmax among them."""

import math
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of, converted, integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import Derivative, apply, elementwise, move, reshaped, squeezed
from conformance.reference.contract import (
    FORMULA,
    KINK,
    TIE,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import (
    FLOATS,
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    FULL_INEXACT,
    INEXACT,
    NUMBERS,
    DType,
    as_dtype,
    floating,
)
from conformance.reference.helpers.elements import has_complex
from conformance.reference.helpers.nn import (
    channel_axis,
    floats,
    log_one_plus_exp,
    logistic,
    maybe_float32,
    same_shape_floats,
    slope_between,
)
from conformance.reference.registry import functional, op
from conformance.reference.tensor import Tensor, result

_CUBIC = 0.044715  # of gelu's approximation by tanh
_TANH_SCALE = math.sqrt(2 / math.pi)
_LIMIT = "infinity at which the formula gives NaN and has a limit"
_INFINITE_PEAK = "softmax of a row whose largest element is infinite"


def _activation(
    grad: Derivative, dtypes: Collection[DType] = FULL_FLOATS, **registration: Any
) -> Callable[[Callable[..., Array]], Callable[..., Tensor]]:
    def register(function: Callable[..., Array]) -> Callable[..., Tensor]:
        @wraps(function)
        def checked(x: Array, **options: Any) -> Array:
            require(DType.complex64 in dtypes or not has_complex(x), "complex operand")
            return function(x, **options)

        return elementwise(
            dtypes, grad, floating, module="paddle.nn.functional", method=False, **registration
        )(checked)

    return register


@_activation(lambda g, out, x: g * slope_between(x, 0), in_place=True)
def relu(x: Array) -> Array:
    return xp.where(x < 0, 0, x)


@_activation(lambda g, out, x: g * slope_between(x, 0, 6))
def relu6(x: Array) -> Array:
    return _clipped(x, 0, 6)


@_activation(
    lambda g, out, x, min, max: g * slope_between(x, maybe_float32(min), maybe_float32(max)), in_place=True
)
def hardtanh(x: Array, min: float = -1.0, max: float = 1.0) -> Array:
    if not min <= max:
        unspecified("minimum above the maximum")
    return _clipped(x, min, max)


@_activation(lambda g, out, x, slope, offset: g * slope * slope_between(slope * x + offset, 0, 1))
def hardsigmoid(x: Array, slope: float = 0.1666667, offset: float = 0.5) -> Array:
    """The docstring's corners at -3 and 3 are those of the default slope and offset."""
    return _clipped(slope * x + offset, 0, 1)


def _hardswish_rule(g: Array, out: Array, x: Array) -> Array:
    return g * (_clipped(x + 3, 0, 6) + x * slope_between(x, -3, 3)) / 6


@_activation(_hardswish_rule)
def hardswish(x: Array) -> Array:
    return _clipped(x, -3, math.inf) * (_clipped(x + 3, 0, 6) / 6)


def _leaky_rule(g: Array, out: Array, x: Array, negative_slope: Any) -> Array:
    return xp.where(either(x > 0, x >= 0, reason=KINK), g, g * negative_slope)


@_activation(_leaky_rule, in_place=True)
def leaky_relu(x: Array, negative_slope: float = 0.01) -> Array:
    return xp.where(x >= 0, x, x * negative_slope)


@functional(FULL_FLOATS, operands=["x", "weight"])
def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW") -> Tensor:
    x, weight = floats(x, weight)
    require(weight.ndim <= 1, "weight that is not a vector")
    shape = []
    if not weight.size:
        may_refuse("no channels")
    if weight.size != 1:
        along = channel_axis(data_format, x)
        require(weight.size == x.shape[along], "not one weight for each channel")
        shape = [weight.size] + [1] * (x.ndim - 1 - along)
    rules = [_leaky_rule, lambda g, out, x, weight: xp.where(x < 0, g * x, 0)]
    return apply(_prelu, [x, reshaped(weight, shape)], x.dtype, rules)


def _elu_rule(g: Array, out: Array, x: Array, alpha: float) -> Array:
    slope_below = either(alpha * xp.exp(x), out + alpha, reason=FORMULA)
    return xp.where(either(x > 0, x >= 0, reason=KINK), g, g * slope_below)


@_activation(_elu_rule, in_place=True)
def elu(x: Array, alpha: float = 1.0) -> Array:
    return xp.where(x > 0, x, alpha * _exp_less_one(x))


@_activation(lambda g, out, x, alpha: xp.where(x > 0, g, g * xp.exp(x / alpha)), FLOATS_BUT_BFLOAT)
def celu(x: Array, alpha: float = 1.0) -> Array:
    require(alpha, "alpha of zero")
    return xp.where(x > 0, x, alpha * _exp_less_one(x / alpha))


@_activation(lambda g, out, x, scale, alpha: scale * _elu_rule(g, out / scale, x, alpha))
def selu(x: Array, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Array:
    require(scale > 1 and alpha >= 0, "scale or alpha out of range")
    return scale * xp.where(x > 0, x, alpha * _exp_less_one(x))


def _shrink_rule(g: Array, out: Array, x: Array, threshold: float) -> Array:
    return g * slope_between(xp.abs(x), maybe_float32(threshold))


@_activation(_shrink_rule)
def hardshrink(x: Array, threshold: float = 0.5) -> Array:
    return _otherwise(x, xp.where(xp.abs(x) > maybe_float32(threshold), x, 0), 0)


@_activation(_shrink_rule)
def softshrink(x: Array, threshold: float = 0.5) -> Array:
    require(threshold >= 0, "negative threshold")
    shrunk = xp.where(x > 0, x - threshold, x + threshold)
    return _otherwise(x, xp.where(xp.abs(x) > threshold, shrunk, 0), 0)


@_activation(
    lambda g, out, x, threshold, value: g * slope_between(x, maybe_float32(threshold)), in_place=True
)
def thresholded_relu(x: Array, threshold: float = 1.0, value: float = 0.0) -> Array:
    return _otherwise(x, xp.where(x > maybe_float32(threshold), x, value), value)


@_activation(
    lambda g, out, x: g * out * (1 - out),
    NUMBERS,
    also=["paddle.sigmoid", "paddle.Tensor.sigmoid"],
    in_place=["Tensor.sigmoid_"],
    keywords="input out",
)
def sigmoid(x: Array) -> Array:
    return logistic(x)


@_activation(
    lambda g, out, x: g * logistic(-x),
    FULL_INEXACT,
    also=["paddle.logsigmoid", "paddle.Tensor.logsigmoid", "logsigmoid"],
    keywords="input",
)
def log_sigmoid(x: Array) -> Array:
    return -log_one_plus_exp(-x)


def _swish_rule(g: Array, out: Array, x: Array) -> Array:
    gate = logistic(x)
    return g * either(gate * (1 + x * (1 - gate)), out + gate * (1 - out), reason=FORMULA)


@_activation(_swish_rule)
def swish(x: Array) -> Array:
    return _swish(x)


@functional(INEXACT, keywords="input")
def silu(x: Tensor, inplace: bool = False) -> Tensor:
    out = apply(_swish, [x], floating(x.dtype), _swish_rule)
    return x.become(out) if inplace else out


def _softplus_rule(g: Array, out: Array, x: Array, beta: float, threshold: float) -> Array:
    return xp.where(_is_linear(x, beta, threshold), g, g * logistic(beta * x))


@_activation(_softplus_rule, FULL_INEXACT)
def softplus(x: Array, beta: float = 1, threshold: float = 20) -> Array:
    if not beta:
        raise_unspecified("beta of zero")
    return xp.where(_is_linear(x, beta, threshold), x, log_one_plus_exp(beta * x) / beta)


def _softsign_rule(g: Array, out: Array, x: Array) -> Array:
    """A complex result also moves with the modulus, which has no complex derivative."""
    size = 1 + xp.abs(x)
    slope = (g - xp.where(x == 0, 0, xp.conj(x) / xp.abs(x)) * xp.real(out * g)) / size
    return slope if has_complex(x) else either(g / size / size, slope, reason=FORMULA)


@_activation(_softsign_rule, FULL_INEXACT)
def softsign(x: Array) -> Array:
    out = x / (1 + xp.abs(x))
    if has_complex(x):
        return unspecified_where(xp.isinf(x), out, "complex infinity")
    return either(out, xp.where(xp.isinf(x), xp.sign(x), out), reason=_LIMIT)


def _mish_rule(g: Array, out: Array, x: Array) -> Array:
    soft = log_one_plus_exp(x)
    gate = xp.tanh(soft)
    return g * (gate + x * (1 - gate * gate) * either(logistic(x), 1 - xp.exp(-soft), reason=FORMULA))


@_activation(_mish_rule)
def mish(x: Array) -> Array:
    return _vanishing(x, x * xp.tanh(log_one_plus_exp(x)))


@_activation(lambda g, out, x: g * either(xp.tanh(x) ** 2, 1 - 1 / xp.cosh(x) ** 2, reason=FORMULA))
def tanhshrink(x: Array) -> Array:
    return x - xp.tanh(x)


def _gelu_rule(g: Array, out: Array, x: Array, approximate: bool | str) -> Array:
    share = _share_below(x, approximate)
    if approximate in (True, "tanh"):
        density = 2 * share * (1 - share) * _TANH_SCALE * (1 + 3 * _CUBIC * x * x)
    else:
        density = xp.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return g * (share + x * density)


@_activation(_gelu_rule)
def gelu(x: Array, approximate: bool | str = False) -> Array:
    require(approximate in (False, True, "none", "tanh"), "unknown approximation")
    return _vanishing(x, x * _share_below(x, approximate))


@functional(FULL_FLOATS)
def glu(x: Tensor, axis: int = -1) -> Tensor:
    content, gate = _halves(x, axis)
    return content * sigmoid(gate)


@functional(FLOATS, also=["paddle.incubate.nn.functional.swiglu"])
def swiglu(x: Tensor, y: Tensor | None = None) -> Tensor:
    gate, content = _halves(x, -1) if y is None else same_shape_floats(x, y)
    usual = silu(gate) * content  # twice, so that it is taken with each of silu's two gradients
    return either(usual, usual, gate * content * sigmoid(gate), reason=FORMULA)


@functional(FLOATS_BUT_BFLOAT)
def maxout(x: Tensor, groups: int, axis: int = 1) -> Tensor:
    [x] = floats(x)
    require(x.ndim == 4, "rank other than 4")
    require(axis in (1, 3, -1), "axis that holds no channels")
    along, count = axis % 4, integer(groups)
    require(count > 0 and x.shape[along] % count == 0, "groups that do not divide the channels")
    grouped = reshaped(x, [*x.shape[:along], x.shape[along] // count, count, *x.shape[along + 1 :]])
    out = xp.max(grouped.array, axis=along + 1, keepdims=True)

    def rule(g: Array) -> Array:
        largest = grouped.array == out
        ties = xp.count_nonzero(largest, axis=along + 1, keepdims=True)
        share = either(g / ties, g, xp.where(ties > 1, 0, g), reason=TIE)
        return xp.where(largest, share, 0)

    return squeezed(result(out, x.dtype, (grouped, rule)), [along + 1], keepdim=False)


@functional(FLOATS, in_place=True, keywords="out")
def softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Tensor:
    x, peak, axes = _with_peak(x, axis, dtype)
    powers = xp.exp(x.array - peak)
    out = unspecified_where(xp.isinf(peak), powers / xp.sum(powers, axis=axes, keepdims=True), _INFINITE_PEAK)
    return result(out, x.dtype, (x, lambda g: out * (g - xp.sum(g * out, axis=axes, keepdims=True))))


def _softmax_as_in_torch(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    return softmax(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)


_softmax_as_in_torch.__name__ = "softmax"
softmax_as_in_torch = op(FLOATS, also=["paddle.compat.nn.functional.softmax"], keywords="out")(
    _softmax_as_in_torch
)


@functional(FULL_FLOATS)
def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Tensor:
    x, peak, axes = _with_peak(x, axis, dtype)
    shifted = x.array - peak
    logs = shifted - xp.log(xp.sum(xp.exp(shifted), axis=axes, keepdims=True))
    out = unspecified_where(xp.isinf(peak), logs, _INFINITE_PEAK)
    return result(out, x.dtype, (x, lambda g: g - xp.exp(out) * xp.sum(g, axis=axes, keepdims=True)))


def _clipped(x: Array, low: float, high: float) -> Array:
    return xp.where(x < low, low, xp.where(x > high, high, x))


def _prelu(x: Array, weight: Array) -> Array:
    """The documented sum multiplies the weight by 0 where it is not needed."""
    out = xp.where(x >= 0, x, x * weight)
    spoiled = xp.where((x >= 0) & ~xp.isfinite(weight), xp.nan, out)
    return either(out, spoiled, reason="weight that is not finite, for an element that does not need it")


def _exp_less_one(x: Array) -> Array:
    return either(xp.expm1(x), xp.exp(x) - 1, reason=FORMULA)


def _otherwise(x: Array, out: Array, last_case: float) -> Array:
    kept, replaced = (xp.where(xp.isnan(x), value, out) for value in (xp.nan, last_case))
    return either(kept, replaced, reason="NaN that may stay, or fall under the formula's last case")


def _swish(x: Array) -> Array:
    return _vanishing(x, x * logistic(x))


def _is_linear(x: Array, beta: float, threshold: float) -> Array:
    return xp.real(beta * x) > maybe_float32(threshold)


def _vanishing(x: Array, out: Array) -> Array:
    """At minus infinity the limit is 0, and a product with x is NaN."""
    return either(out, xp.where(x == -xp.inf, -0.0, out), reason=_LIMIT)


def _share_below(x: Array, approximate: bool | str) -> Array:
    """Gives the share of the standard normal distribution that lies below x."""
    if approximate in (True, "tanh"):
        return (1 + xp.tanh(_TANH_SCALE * (x + _CUBIC * x * x * x))) / 2
    return (1 + xp.special.erf(x / math.sqrt(2))) / 2


def _halves(x: Tensor, axis: int) -> list[Tensor]:
    [x] = floats(x)
    require(x.ndim, "0-dim operand")
    along = axis_of(axis, x.ndim)
    require(x.shape[along] % 2 == 0, "axis of odd length")
    if not x.shape[along]:
        may_refuse("axis of length 0")
    return [move(lambda positions, half=half: np.split(positions, 2, along)[half], x) for half in (0, 1)]


def _with_peak(x: Tensor, axis: int, dtype: Any) -> tuple[Tensor, Array, tuple[int, ...]]:
    """`x` in the dtype asked for, its largest elements along the axis, and that axis if there is one."""
    [x] = floats(converted(x, as_dtype(dtype or x.dtype)))
    axes = (axis_of(axis, x.ndim),)[: x.ndim]
    return x, xp.max(x.array, axis=axes, keepdims=True) if x.size else x.array, axes
