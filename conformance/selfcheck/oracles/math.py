"""The oracles of the ops in `reference/ops/math`."""

from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from scipy import special

from conformance.selfcheck.adapters import (
    Oracle,
    axes_of,
    cast_to,
    inexact,
    listed,
    reduction,
    with_gradient_of,
)


def _round(x: Any, decimals: int = 0) -> Any:
    if x.is_complex():
        return torch.complex(_round(x.real, decimals), _round(x.imag, decimals))
    return x.round(decimals=decimals) if decimals else x.round()


def _scale(x: Any, scale: Any = 1.0, bias: Any = 0.0, bias_after_scale: bool = True, act: Any = None) -> Any:
    out = x * scale + bias if bias_after_scale else (x + bias) * scale
    out = out.trunc() if x.dtype == torch.int64 else out
    return getattr(torch, act)(out) if act else out


def _nan_to_num(x: Any, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.isinf().any() and None in (posinf, neginf):
        raise ValueError("the result depends on the width, which is lost")
    return x.nan_to_num(nan, posinf, neginf)


def _on_floats(function: Oracle) -> Oracle:
    return lambda *tensors, **options: function(*map(inexact, tensors), **options)


def _quotient(x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    return torch.div(x, _safe_divisor(x, y), rounding_mode=rounding_mode)


def _remainder(x: Any, y: Any) -> Any:
    exact = np.remainder(x.detach().numpy(), y.detach().numpy())  # torch loses the digits of a large quotient
    return with_gradient_of(torch.remainder(x, _safe_divisor(x, y)), exact)


def _pow(x: Any, y: Any) -> Any:
    if x.dtype == torch.int64 and y.is_floating_point() and not y.ndim:
        raise TypeError("the function casts such an exponent, and the operator promotes x")
    return x**y


def _copysign(x: Any, y: Any) -> Any:
    if x.is_floating_point():
        return torch.copysign(x, y)
    return x if x.dtype == torch.bool else torch.where(y.double().signbit(), -x.abs(), x.abs())


def _nextafter(x: Any, y: Any) -> Any:
    if ((x.float() == x) | x.isnan()).all():
        raise ValueError("the result depends on the width, which is lost")
    return torch.nextafter(x, y)


def _by_numpy(function: Oracle) -> Oracle:
    """The lowest integer may kill torch."""
    return lambda x, y: np.asarray(function(x.numpy(), y.numpy()))


def _right_shift(x: Any, y: Any, is_arithmetic: bool = True) -> Any:
    if not is_arithmetic and (x < 0).any():
        raise ValueError("the result depends on the width, which is lost")
    return x >> y


def _polygamma(x: Any, n: int = 0) -> Any:
    """Uses SciPy, because torch's trigamma has only nine digits."""
    values, slope, bend = (special.polygamma(n + more, inexact(x).detach().numpy()) for more in range(3))
    step = x - x.detach()
    return with_gradient_of(
        step * torch.tensor(slope) + step**2 * torch.tensor(bend).nan_to_num() / 2, values
    )


def _clip(x: Any, min: Any = None, max: Any = None) -> Any:
    """The bounds are tensors, since torch 2.11 ignores a NaN that comes as a number."""
    raised = x.clamp(torch.as_tensor(-torch.inf if min is None else min))
    return raised.clamp(max=torch.as_tensor(torch.inf if max is None else max))


def _polar(length: Any, angle: Any) -> Any:
    """The gradient of torch's own has the wrong sign for a negative length."""
    by_parts = torch.complex(length * angle.cos(), length * angle.sin())
    return with_gradient_of(by_parts, torch.polar(length, angle).detach().numpy())


def _incomplete(function: Oracle) -> Oracle:
    """Takes the values from SciPy, and the gradient from torch."""
    name = function.__name__.removeprefix("special_")
    return lambda x, y: with_gradient_of(
        function(x.detach(), y), getattr(special, name)(x.detach().numpy(), y.detach().numpy())
    )


def _product(x: Any, axes: list[int], keepdim: bool) -> Any:
    last_first = sorted((axis % max(x.ndim, 1) for axis in axes), reverse=True)
    return reduce(lambda x, axis: x.prod(axis, keepdim), last_first, x)


def _scan(function: Oracle) -> Oracle:
    return lambda x, axis=None, dtype=None: function(x.flatten() if axis is None else x, axis or 0)


def _integral(function: Oracle) -> Oracle:
    return lambda y, x=None, dx=1.0, axis=-1: function(
        y, torch.arange(y.shape[axis]) * dx if x is None else x, dim=axis
    )


def _safe_divisor(x: Any, y: Any) -> Any:
    if x.dtype == y.dtype == torch.int64 and ((x == torch.iinfo(torch.int64).min) & (y == -1)).any():
        raise OverflowError("this division kills torch")
    return y


ORACLES: dict[str, Oracle] = {
    "abs": torch.abs,
    "neg": torch.neg,
    "positive": torch.positive,
    # torch gives 0 for NaN
    "sign": lambda x: torch.where(x.isnan(), x, x.sgn()),
    "sgn": lambda x: torch.where(x.isnan(), x, x.sgn()),
    "square": torch.square,
    "reciprocal": torch.reciprocal,
    "sqrt": torch.sqrt,
    "rsqrt": torch.rsqrt,
    "exp": torch.exp,
    # torch's own rounds to 0 below -37
    "expm1": lambda x: with_gradient_of(x.exp(), x.expm1()),
    "log": torch.log,
    "log2": torch.log2,
    "log10": torch.log10,
    "log1p": torch.log1p,
    "logit": torch.logit,
    "ceil": torch.ceil,
    "floor": torch.floor,
    "round": _round,
    "trunc": torch.trunc,
    "frac": torch.frac,
    "frexp": torch.frexp,
    "scale": _scale,
    "increment": lambda x, value=1.0: x + value,
    "clip": _clip,
    "nan_to_num": _nan_to_num,
    "isfinite": torch.isfinite,
    "isinf": torch.isinf,
    "isposinf": torch.isposinf,
    "isneginf": torch.isneginf,
    "isnan": torch.isnan,
    "signbit": torch.signbit,
    "sin": torch.sin,
    "cos": torch.cos,
    "tan": torch.tan,
    "asin": torch.asin,
    "acos": torch.acos,
    "atan": torch.atan,
    "atan2": torch.atan2,
    "hypot": _on_floats(torch.hypot),
    "sinh": torch.sinh,
    "cosh": torch.cosh,
    "tanh": torch.tanh,
    "stanh": lambda x, scale_a=0.67, scale_b=1.7159: scale_b * torch.tanh(scale_a * x),
    "asinh": torch.asinh,
    "acosh": torch.acosh,
    "atanh": torch.atanh,
    "sinc": torch.sinc,
    "rad2deg": torch.rad2deg,
    "deg2rad": torch.deg2rad,
    "add": torch.add,
    "add_n": lambda inputs: torch.stack(listed(inputs)).sum(0),
    "sums": lambda inputs: torch.stack(listed(inputs)).sum(0),
    "subtract": torch.subtract,
    "multiply": torch.multiply,
    "divide": _quotient,
    "floor_divide": partial(_quotient, rounding_mode="floor"),
    "mod": _remainder,
    "pow": _pow,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "fmax": torch.fmax,
    "fmin": torch.fmin,
    "logaddexp": _on_floats(torch.logaddexp),
    "heaviside": lambda x, y: with_gradient_of(y * (x == 0), torch.heaviside(x.detach(), y.detach())),
    "copysign": _copysign,
    "nextafter": _nextafter,
    "ldexp": _on_floats(torch.ldexp),
    "lerp": torch.lerp,
    "gcd": _by_numpy(np.gcd),
    "lcm": _by_numpy(np.lcm),
    "bitwise_left_shift": lambda x, y, is_arithmetic=True: x << y,
    "bitwise_right_shift": _right_shift,
    "erf": torch.erf,
    "erfinv": torch.erfinv,
    "lgamma": torch.lgamma,
    "gammaln": _on_floats(torch.special.gammaln),
    "digamma": _polygamma,
    "polygamma": _polygamma,
    "multigammaln": torch.special.multigammaln,
    "gammainc": _incomplete(torch.special.gammainc),
    "gammaincc": _incomplete(torch.special.gammaincc),
    "i0": _on_floats(torch.special.i0),
    "i1": _on_floats(torch.special.i1),
    "i0e": _on_floats(torch.special.i0e),
    "i1e": _on_floats(torch.special.i1e),
    "conj": torch.conj,
    "real": torch.real,
    "imag": torch.imag,
    "angle": torch.angle,
    "isreal": torch.isreal,
    "complex": torch.complex,
    "polar": _polar,
    "as_complex": lambda x: torch.view_as_complex(x.contiguous()),
    "as_real": torch.view_as_real,
    "sum": reduction(torch.sum),
    "nansum": lambda x, axis=None, keepdim=False, dtype=None: torch.nansum(
        cast_to(x.nan_to_num(0, torch.inf, -torch.inf), dtype) if dtype else x, axes_of(x, axis), keepdim
    ),
    "reduce_as": lambda x, target: x.sum_to_size(target.shape),
    "prod": reduction(_product),
    "max": reduction(torch.amax),
    "min": reduction(torch.amin),
    "amax": reduction(torch.amax),
    "amin": reduction(torch.amin),
    "logsumexp": reduction(torch.logsumexp),
    "all": reduction(torch.all),
    "any": reduction(torch.any),
    "count_nonzero": lambda x, axis=None, keepdim=False: np.count_nonzero(
        x.detach().numpy(), tuple(axes_of(x, axis)), keepdims=keepdim
    ),
    "cumsum": lambda x, axis=None, dtype=None: cast_to(x.flatten() if axis is None else x, dtype).cumsum(
        axis or 0
    ),
    "cumprod": lambda x, dim=None, dtype=None: _scan(torch.cumprod)(cast_to(x, dtype), dim),
    "cummax": _scan(torch.cummax),
    "cummin": _scan(torch.cummin),
    "logcumsumexp": lambda x, axis=None, dtype=None: _scan(torch.logcumsumexp)(
        inexact(cast_to(x, dtype)), axis
    ),
    "diff": lambda x, n=1, axis=-1, **ends: x.diff(n, axis, **ends),
    "trapezoid": _integral(torch.trapezoid),
    "cumulative_trapezoid": _integral(torch.cumulative_trapezoid),
}
