"""What activations, normalisations and losses share."""

import math
from typing import Any

import numpy as np

from conformance.reference.arguments import broadcast_shape, promote
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import FLOATS
from conformance.reference.helpers.elements import has_complex
from conformance.reference.tensor import Tensor, result

_LAYOUTS = ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")


def floats(*tensors: Tensor) -> list[Tensor]:
    """Returns the tensors in one float dtype."""
    if not all(isinstance(x, Tensor) and x.dtype in FLOATS for x in tensors):
        raise_unspecified("undocumented dtype")
    if len({x.dtype for x in tensors}) > 1:
        unspecified("operands of different dtypes")
    return promote(tensors)


def same_shape_floats(*tensors: Tensor) -> list[Tensor]:
    """Checks floats that are documented to have one shape. Where they only broadcast, some kernels go along."""
    if len({tuple(x.shape) for x in tensors}) > 1:
        may_refuse("operands of different shapes, which the docstring does not broadcast")
    broadcast_shape(*(x.shape for x in tensors))
    return floats(*tensors)


def batched_floats(*tensors: Tensor) -> list[Tensor]:
    """Does what `same_shape_floats` does, where the docstring also asks for a batch axis."""
    if not tensors[0].ndim:
        may_refuse("0-dim operand where a batch is documented")
    return same_shape_floats(*tensors)


def maybe_float32(number: float) -> float:
    """Lets a kernel round an epsilon or a threshold to float32, in which it does its job as well."""
    return either(number, float(np.float32(number)), reason="epsilon or threshold rounded to float32")


def within_range(x: Tensor) -> Tensor:
    """Marks a step that every kernel takes. Once it overflows, they differ in what they make of the infinity."""
    if xp.any(xp.abs(x.array) > float(x.dtype.limits.max)):
        unspecified("step that overflows")
    return x


def masked(x: Tensor, keep: Array, fill: float = 0.0) -> Tensor:
    return result(xp.where(keep, x.array, fill), x.dtype, (x, lambda g: xp.where(keep, g, 0)))


def unspecified_elements(x: Tensor, mask: Array, reason: str) -> Tensor:
    """Returns `x`, of which the elements under `mask` may be anything, as may their gradients."""
    return result(
        unspecified_where(mask, x.array, reason), x.dtype, (x, lambda g: unspecified_where(mask, g, reason))
    )


def slope_between(x: Array, low: float, high: float = np.inf) -> Array:
    """Gives 1 inside the interval and 0 outside. At an end, any subgradient is valid."""
    inside = either((x > low) & (x < high), (x >= low) & (x <= high), reason=KINK)
    return xp.astype(inside, xp.float64)


def at_least(x: Tensor, low: float) -> Tensor:
    values = x.array
    return result(xp.where(values < low, low, values), x.dtype, (x, lambda g: g * slope_between(values, low)))


def channel_axis(data_format: Any, x: Tensor) -> int:
    require(data_format in _LAYOUTS, "unknown data format")
    require(x.ndim >= 2, "input without channels")
    if x.ndim > 5:
        may_refuse("rank above that of every documented data format")
    return 1 if data_format[1] == "C" else x.ndim - 1


def logistic(x: Array) -> Array:
    return 1 / (1 + xp.exp(-x))


def log_one_plus_exp(x: Array) -> Array:
    if has_complex(x):
        if xp.any(xp.abs(xp.imag(x)) > math.pi):
            unspecified("complex input at which the ways to write the logarithm end on different branches")
        return xp.where(xp.real(x) > 0, x + xp.log(1 + xp.exp(-x)), xp.log(1 + xp.exp(x)))
    small = xp.exp(-xp.abs(x))
    return xp.where(x > 0, x, 0) + either(xp.log1p(small), xp.log(1 + small), reason=FORMULA)


def smoothed_label(label: Tensor, epsilon: float, along: int) -> Tensor:
    return label * (1 - epsilon) + epsilon / label.shape[along] if epsilon else label
