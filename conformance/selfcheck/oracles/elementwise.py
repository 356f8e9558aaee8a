"""Elementary and special functions, complex numbers, and functions of two tensors."""

from typing import Any

import numpy as np
import torch
from scipy import special

from conformance.selfcheck.adapters import Oracle, cast_to, inexact, with_gradient_of


def _polygamma(x: Any, n: int = 0) -> Any:
    """By SciPy, because torch's trigamma has only nine digits."""
    values, slope = (special.polygamma(order, inexact(x).detach().numpy()) for order in (n, n + 1))
    return with_gradient_of(x * torch.tensor(slope), values)


def _on_floats(function: Oracle) -> Oracle:
    return lambda *tensors, **options: function(*map(inexact, tensors), **options)


def _copysign(x: Any, y: Any) -> Any:
    if x.is_floating_point():
        return torch.copysign(x, y)
    return x if x.dtype == torch.bool else torch.where(y.double().signbit(), -x.abs(), x.abs())


def _incomplete(function: Oracle) -> Oracle:
    """By SciPy, with torch's gradient."""
    name = function.__name__.removeprefix("special_")
    return lambda x, y: with_gradient_of(
        function(x.detach(), y), getattr(special, name)(x.detach().numpy(), y.detach().numpy())
    )


def _by_numpy(function: Oracle) -> Oracle:
    """The lowest integer may kill torch."""
    return lambda x, y: np.asarray(function(x.numpy(), y.numpy()))


def _right_shift(x: Any, y: Any, is_arithmetic: bool = True) -> Any:
    if not is_arithmetic and (x < 0).any():
        raise ValueError("the result depends on the width, which is lost")
    return x >> y


def _nan_to_num(x: Any, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.isinf().any() and None in (posinf, neginf):
        raise ValueError("the result depends on the width, which is lost")
    return x.nan_to_num(nan, posinf, neginf)


def _nextafter(x: Any, y: Any) -> Any:
    if ((x.float() == x) | x.isnan()).all():
        raise ValueError("the result depends on the width, which is lost")
    return torch.nextafter(x, y)


def _fill_diagonal(x: Any, value: float, offset: int = 0, wrap: bool = False) -> Any:
    out = x.clone()
    if offset:
        out.diagonal(offset).fill_(value)
    else:
        out.fill_diagonal_(value, wrap)
    return out


_SAME_IN_TORCH = """
    tan asinh acosh atanh log2 log10 logit sinc rad2deg deg2rad trunc frac frexp positive signbit isposinf
    isneginf isclose lgamma erfinv conj real imag angle isreal complex polar atan2 fmax fmin lerp is_complex
    is_floating_point is_tensor
"""

ORACLES: dict[str, Oracle] = {
    **{name: getattr(torch, name) for name in _SAME_IN_TORCH.split()},
    **{name: _on_floats(getattr(torch.special, name)) for name in ("i0", "i0e", "i1", "i1e", "gammaln")},
    "as_complex": lambda x: torch.view_as_complex(x.contiguous()),
    "as_real": torch.view_as_real,
    "as_tensor": lambda data, dtype=None: cast_to(torch.as_tensor(data), dtype),
    "bitwise_left_shift": lambda x, y, is_arithmetic=True: x << y,
    "bitwise_right_shift": _right_shift,
    "broadcast_shape": lambda x, y: list(torch.broadcast_shapes(x, y)),
    "broadcast_shapes": lambda shapes: list(torch.broadcast_shapes(*shapes)),
    "copysign": _copysign,
    "digamma": _polygamma,
    "fill_": lambda x, value: x.clone().fill_(value),
    "fill_diagonal_": _fill_diagonal,
    "gammainc": _incomplete(torch.special.gammainc),
    "gammaincc": _incomplete(torch.special.gammaincc),
    "gcd": _by_numpy(np.gcd),
    "heaviside": lambda x, y: with_gradient_of(y * (x == 0), torch.heaviside(x.detach(), y.detach())),
    "hypot": _on_floats(torch.hypot),
    "is_integer": lambda x: x.dtype == torch.int64,
    "lcm": _by_numpy(np.lcm),
    "ldexp": _on_floats(torch.ldexp),
    "logaddexp": _on_floats(torch.logaddexp),
    "multigammaln": torch.special.multigammaln,
    "nan_to_num": _nan_to_num,
    "nextafter": _nextafter,
    "polygamma": _polygamma,
    "range": lambda start=0, end=None, step=1, dtype=None: torch.range(
        *((0, start) if end is None else (start, end)), step
    ),
    "sgn": lambda x: torch.where(x.isnan(), x, x.sgn()),
    "shape": lambda x: torch.tensor(x.shape, dtype=torch.int64),
    "tolist": torch.Tensor.tolist,
    "zero_": lambda x: x.clone().zero_(),
}
