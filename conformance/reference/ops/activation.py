import math
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of, integer
from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, give_up, may_refuse, open_where, require, unspecified
from conformance.reference.dtypes import COMPLEX, FLOATS, INEXACT, NUMBERS, DType, floating
from conformance.reference.network import (
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    MODULE,
    channel_axis,
    floats,
    paired,
    roughly,
    slope_between,
)
from conformance.reference.ops.reduction import reshaped, squeezed
from conformance.reference.patterns import Derivative, apply, elementwise, move
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result

_CUBIC = 0.044715  # of gelu's approximation by tanh
_TANH_SCALE = math.sqrt(2 / math.pi)


def _activation(
    grad: Derivative, dtypes: Collection[DType] = FULL_FLOATS, **registration: Any
) -> Callable[[Callable[..., Array]], Callable[..., Tensor]]:
    def register(function: Callable[..., Array]) -> Callable[..., Tensor]:
        @wraps(function)
        def checked(x: Array, **options: Any) -> Array:
            require(DType.complex64 in dtypes or not _is_complex(x), "complex operand")
            return function(x, **options)

        return elementwise(dtypes, grad, floating, module=MODULE, method=False, **registration)(checked)

    return register


@_activation(lambda g, out, x: g * slope_between(x, 0))
def relu(x: Array) -> Array:
    return xp.where(x < 0, 0, x)


@_activation(lambda g, out, x: g * slope_between(x, 0, 6))
def relu6(x: Array) -> Array:
    return _clipped(x, 0, 6)


@_activation(lambda g, out, x, min, max: g * slope_between(x, roughly(min), roughly(max)))
def hardtanh(x: Array, min: float = -1.0, max: float = 1.0) -> Array:
    if not min < max:
        unspecified("empty linear region")
    return _clipped(x, min, max)


@_activation(lambda g, out, x, slope, offset: g * slope * slope_between(slope * x + offset, 0, 1))
def hardsigmoid(x: Array, slope: float = 0.1666667, offset: float = 0.5) -> Array:
    """The docstring's corners at -3 and 3 are those of the default slope and offset."""
    return _clipped(slope * x + offset, 0, 1)


def _hardswish_rule(g: Array, out: Array, x: Array) -> Array:
    return g * (_clipped(x + 3, 0, 6) + x * slope_between(x, -3, 3)) / 6


@_activation(_hardswish_rule)
def hardswish(x: Array) -> Array:
    return _vanishing(x, x * (_clipped(x + 3, 0, 6) / 6))


def _leaky_rule(g: Array, out: Array, x: Array, negative_slope: Any) -> Array:
    return xp.where(either(x > 0, x >= 0), g, g * negative_slope)


@_activation(_leaky_rule)
def leaky_relu(x: Array, negative_slope: float = 0.01) -> Array:
    return _leaky(x, negative_slope)


@functional(FULL_FLOATS)
def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW") -> Tensor:
    x, weight = floats(x, weight)
    require(weight.ndim <= 1, "weight that is not a vector")
    shape = []
    if not weight.size:
        may_refuse()
    if weight.size != 1:
        along = channel_axis(data_format, x)
        require(weight.size == x.shape[along], "not one weight for each channel")
        shape = [weight.size] + [1] * (x.ndim - 1 - along)
    rules = [_leaky_rule, lambda g, out, x, weight: xp.where(x < 0, g * x, 0)]
    return apply(_leaky, [x, reshaped(weight, shape)], x.dtype, rules)


def _elu_rule(g: Array, out: Array, x: Array, alpha: float) -> Array:
    return xp.where(either(x > 0, x >= 0), g, g * either(alpha * xp.exp(x), out + alpha))


@_activation(_elu_rule)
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
    return g * slope_between(xp.abs(x), roughly(threshold))


@_activation(_shrink_rule)
def hardshrink(x: Array, threshold: float = 0.5) -> Array:
    if threshold < 0:
        unspecified("negative threshold")
    return _otherwise(x, xp.where(xp.abs(x) > roughly(threshold), x, 0))


@_activation(_shrink_rule)
def softshrink(x: Array, threshold: float = 0.5) -> Array:
    require(threshold >= 0, "negative threshold")
    return _otherwise(x, x - _clipped(x, -threshold, threshold))


@_activation(lambda g, out, x, threshold, value: g * slope_between(x, roughly(threshold)))
def thresholded_relu(x: Array, threshold: float = 1.0, value: float = 0.0) -> Array:
    return _otherwise(x, xp.where(x > roughly(threshold), x, value))


@_activation(lambda g, out, x: g * out * (1 - out), NUMBERS, also=["paddle.sigmoid", "paddle.Tensor.sigmoid"])
def sigmoid(x: Array) -> Array:
    return logistic(x)


@_activation(
    lambda g, out, x: g * logistic(-x),
    FULL_FLOATS | COMPLEX,
    also=["paddle.logsigmoid", "paddle.Tensor.logsigmoid", "logsigmoid"],
)
def log_sigmoid(x: Array) -> Array:
    return -log_one_plus_exp(-x)


def _swish_rule(g: Array, out: Array, x: Array) -> Array:
    gate = logistic(x)
    return g * either(gate * (1 + x * (1 - gate)), out + gate * (1 - out))


@_activation(_swish_rule)
def swish(x: Array) -> Array:
    return _swish(x)


@functional(INEXACT)
def silu(x: Tensor, inplace: bool = False) -> Tensor:
    out = apply(_swish, [x], floating(x.dtype), _swish_rule)
    return x.become(out) if inplace else out


_EXP_OVERFLOWS = 88  # in float32


def _softplus_rule(g: Array, out: Array, x: Array, beta: float, threshold: float) -> Array:
    return xp.where(_is_linear(x, beta, threshold), g, g * logistic(beta * x))


@_activation(_softplus_rule, FULL_FLOATS | COMPLEX)
def softplus(x: Array, beta: float = 1, threshold: float = 20) -> Array:
    if beta <= 0:
        give_up("beta that is not positive")
    is_linear = _is_linear(x, beta, threshold)
    if xp.any(~is_linear & (xp.real(beta * x) > _EXP_OVERFLOWS)):
        unspecified("threshold so high that the documented formula overflows below it")
    return xp.where(is_linear, x, log_one_plus_exp(beta * x) / beta)


def _softsign_rule(g: Array, out: Array, x: Array) -> Array:
    """A complex result also moves with the modulus, which has no complex derivative."""
    size = 1 + xp.abs(x)
    slope = (g - xp.where(x == 0, 0, xp.conj(x) / xp.abs(x)) * xp.real(out * g)) / size
    return slope if _is_complex(x) else either(g / size / size, slope)


@_activation(_softsign_rule, FULL_FLOATS | COMPLEX)
def softsign(x: Array) -> Array:
    return open_where(xp.isinf(x), x / (1 + xp.abs(x)))


def _mish_rule(g: Array, out: Array, x: Array) -> Array:
    soft = log_one_plus_exp(x)
    gate = xp.tanh(soft)
    return g * (gate + x * (1 - gate * gate) * either(logistic(x), 1 - xp.exp(-soft)))


@_activation(_mish_rule)
def mish(x: Array) -> Array:
    return _vanishing(x, x * xp.tanh(log_one_plus_exp(x)))


@_activation(lambda g, out, x: g * either(xp.tanh(x) ** 2, 1 - 1 / xp.cosh(x) ** 2))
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
    gate, content = _halves(x, -1) if y is None else paired(x, y)
    usual = silu(gate) * content  # twice, so that it is taken with each of silu's two gradients
    return either(usual, usual, gate * content * sigmoid(gate))


@functional(FLOATS_BUT_BFLOAT)
def maxout(x: Tensor, groups: int, axis: int = 1) -> Tensor:
    [x] = floats(x)
    require(x.ndim == 4, "rank other than 4")
    require(axis in (1, 3, -1), "axis that holds no channels")
    along, count = axis % 4, integer(groups)
    require(count > 0 and x.shape[along] % count == 0, "groups that do not divide the channels")
    if count == 1:
        may_refuse()
    grouped = reshaped(x, [*x.shape[:along], x.shape[along] // count, count, *x.shape[along + 1 :]])
    out = xp.max(grouped.array, axis=along + 1, keepdims=True)

    def rule(g: Array) -> Array:
        largest = grouped.array == out
        tied = xp.count_nonzero(largest, axis=along + 1, keepdims=True) > 1
        return xp.where(largest, xp.where(tied, g * either(0.5, 1, 0), g), 0)

    return squeezed(result(out, x.dtype, (grouped, rule)), [along + 1], keepdim=False)


def logistic(x: Array) -> Array:
    return 1 / (1 + xp.exp(-x))


def log_one_plus_exp(x: Array) -> Array:
    if _is_complex(x):
        if xp.any(xp.abs(xp.imag(x)) > math.pi):
            unspecified("the ways to write the logarithm end on different branches")
        return xp.where(xp.real(x) > 0, x + xp.log(1 + xp.exp(-x)), xp.log(1 + xp.exp(x)))
    small = xp.exp(-xp.abs(x))
    return xp.where(x > 0, x, 0) + either(xp.log1p(small), xp.log(1 + small))


def _halves(x: Tensor, axis: int) -> list[Tensor]:
    [x] = floats(x)
    require(x.ndim, "0-dim operand")
    along = axis_of(axis, x.ndim)
    require(x.shape[along] % 2 == 0, "axis of odd length")
    if not x.shape[along]:
        may_refuse()
    return [move(lambda at, half=half: np.split(at, 2, along)[half], x) for half in (0, 1)]


def _clipped(x: Array, low: float, high: float) -> Array:
    return xp.where(x < low, low, xp.where(x > high, high, x))


def _leaky(x: Array, negative_slope: Any) -> Array:
    """A slope that is not finite spoils the whole of prelu's documented sum."""
    below = x * negative_slope
    return open_where(xp.isnan(below) & ~xp.isnan(x), xp.where(x >= 0, x, below))


def _swish(x: Array) -> Array:
    return _vanishing(x, x * logistic(x))


def _exp_less_one(x: Array) -> Array:
    return either(xp.expm1(x), xp.exp(x) - 1)


def _share_below(x: Array, approximate: bool | str) -> Array:
    """Of the normal distribution."""
    if approximate in (True, "tanh"):
        return (1 + xp.tanh(_TANH_SCALE * (x + _CUBIC * x * x * x))) / 2
    return (1 + xp.special.erf(x / math.sqrt(2))) / 2


def _is_linear(x: Array, beta: float, threshold: float) -> Array:
    return xp.real(beta * x) > roughly(threshold)


def _vanishing(x: Array, out: Array) -> Array:
    """At minus infinity the limit is 0, and a product with x is NaN."""
    return open_where(x == -xp.inf, out)


def _otherwise(x: Array, out: Array) -> Array:
    """A NaN may stay, or fall under the docstring's last case."""
    return open_where(xp.isnan(x), out)


def _is_complex(x: Array) -> bool:
    return bool(xp.isdtype(x.dtype, "complex floating"))
