"""The oracles of the ops in `reference/ops/nn/activation`."""

from math import copysign
from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, cast_to, inexact
from conformance.selfcheck.oracles.nn._shared import channels_second, renamed


def _swiglu(x: Any, y: Any = None) -> Any:
    gate, content = x.chunk(2, -1) if y is None else (x, y)
    return F.silu(gate) * content


def _celu(x: Any, alpha: float = 1.0) -> Any:
    """The gradient of torch's own rounds alpha to float32."""
    return F.celu(x / abs(alpha), copysign(1.0, alpha)) * abs(alpha)


ORACLES: dict[str, Oracle] = {
    "relu": F.relu,
    "relu6": F.relu6,
    "hardtanh": renamed(F.hardtanh, min="min_val", max="max_val"),
    "hardsigmoid": lambda x, slope=0.1666667, offset=0.5: (slope * x + offset).clamp(0, 1),
    # torch overflows in 6 * x, and multiplies minus infinity by 0.
    "hardswish": lambda x: torch.where(x >= 3, x, F.hardswish(x.clamp(min=-4))),
    "leaky_relu": F.leaky_relu,
    "prelu": channels_second(F.prelu),
    "elu": F.elu,
    "celu": _celu,
    "selu": lambda x, scale=None, alpha=None: F.selu(x) if scale is None else scale * F.elu(x, alpha),
    "hardshrink": renamed(F.hardshrink, threshold="lambd"),
    "softshrink": renamed(F.softshrink, threshold="lambd"),
    "thresholded_relu": lambda x, threshold=1.0, value=0.0: F.threshold(x, threshold, value),
    "sigmoid": lambda x: inexact(x).sigmoid(),
    "log_sigmoid": F.logsigmoid,
    "swish": F.silu,
    "silu": F.silu,
    "softplus": F.softplus,
    "softsign": F.softsign,
    "mish": F.mish,
    "tanhshrink": F.tanhshrink,
    "gelu": lambda x, approximate=False: F.gelu(
        x, approximate="tanh" if approximate in (True, "tanh") else "none"
    ),
    "glu": renamed(F.glu, axis="dim"),
    "swiglu": _swiglu,
    "maxout": lambda x, groups, axis=1: x.unflatten(axis, (-1, groups)).amax(axis % 4 + 1),
    "softmax": lambda x, axis=-1, dtype=None: cast_to(x, dtype).softmax(axis),
    "paddle.softmax": lambda x, dim=None, dtype=None: F.softmax(cast_to(x, dtype), dim),
    "log_softmax": lambda x, axis=-1, dtype=None: cast_to(x, dtype).log_softmax(axis),
}
