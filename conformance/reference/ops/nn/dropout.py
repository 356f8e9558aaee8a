"""The functions of `paddle.nn.functional` that are random in training: dropout, `rrelu` and `gumbel_softmax`."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from conformance.reference import rng
from conformance.reference.arguments import NEGATIVE_AXIS, axis_of, integers
from conformance.reference.backend import xp
from conformance.reference.contract import may_refuse, note_draw, require, require_specified, unspecified
from conformance.reference.draws import GumbelSoftmax, Mask, Slopes
from conformance.reference.dtypes import FLOATS, FLOATS_BUT_BFLOAT, FULL_FLOATS
from conformance.reference.helpers.nn import floats, slope_between
from conformance.reference.in_place import write_in_place
from conformance.reference.ops.nn.activation import softmax
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result

_random = partial(functional, is_random=True)
_SELU_FLOOR = -1.0507009873554805 * 1.6732632423543772


@_random(FLOATS_BUT_BFLOAT)
def dropout(
    x: Tensor,
    p: float | Tensor = 0.5,
    axis: int | Sequence[int] | None = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
) -> Tensor:
    """The mask varies along the axes in `axis`, and is shared along the others."""
    if inplace:
        return write_in_place(x, dropout, [x, p, axis, training, False, mode], {}, keeps_dtype=True)
    rate = _rate(p)
    require(mode in ("upscale_in_train", "downscale_in_infer"), "unknown mode")
    if not (training and rate):
        return _scaled(x, 1.0 if mode == "upscale_in_train" else 1 - rate)
    if axis is not None:
        require_specified(integers(axis) and x.ndim, "mask without axes")
        if min(integers(axis)) < 0:
            may_refuse(NEGATIVE_AXIS)
    varying = range(x.ndim) if axis is None else [axis_of(dim, x.ndim) for dim in integers(axis)]
    return _masked(x, varying, rate, 1 / (1 - rate) if mode == "upscale_in_train" and rate < 1 else 1.0)


@_random(FLOATS_BUT_BFLOAT)
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Each channel of each sample is dropped on its own. The docstring says that `inplace` does nothing."""
    require(input.ndim in (2, 3), "input of another rank")
    return dropout(input, p, list(range(input.ndim - 1)), training)


@_random(FLOATS_BUT_BFLOAT)
def dropout2d(x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCHW") -> Tensor:
    return _of_channels(x, p, training, data_format, ("NCHW", "NHWC"))


@_random(FULL_FLOATS)
def dropout3d(x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCDHW") -> Tensor:
    return _of_channels(x, p, training, data_format, ("NCDHW", "NDHWC"))


@_random(FLOATS)
def alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    return _self_normalizing(x, range(x.ndim), _rate(p), training)


@_random(FLOATS)
def feature_alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    require_specified(x.ndim >= 2, "input without channels")
    return _self_normalizing(x, (0, 1), _rate(p), training)


@_random(FLOATS_BUT_BFLOAT)
def rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = True) -> Tensor:
    [x] = floats(x)
    require(lower <= upper, "empty range")
    if not (isinstance(lower, float) and isinstance(upper, float) and lower >= 0 and upper <= 1):
        may_refuse("slope that is no float between 0 and 1")
    slopes = np.full(x.shape, (lower + upper) / 2)
    if training and lower < upper:
        slopes = rng.generator().uniform(lower, upper, x.shape)
        note_draw(Slopes(xp.to_host(x.array), lower, upper))
    values, slope = x.array, xp.from_host(slopes)
    out = xp.where(values < 0, values * slope, values)
    return result(out, x.dtype, (x, lambda g: g * (slope + (1 - slope) * slope_between(values, 0))))


@_random(FLOATS_BUT_BFLOAT)
def gumbel_softmax(x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1) -> Tensor:
    [x] = floats(x)
    along = axis_of(axis, x.ndim)
    require(temperature >= 0, "negative temperature")
    require_specified(temperature > 0 and xp.all(xp.isfinite(x.array)), "softmax of what is not finite")
    noisy = x + result(xp.from_host(rng.generator().gumbel(size=x.shape)), x.dtype)
    soft = softmax(noisy / temperature, along)
    if x.ndim and x.size:
        note_draw(GumbelSoftmax(xp.to_host(x.array), temperature, bool(hard), along))
    if not (hard and x.ndim and x.size):
        return soft
    is_largest = noisy.array == xp.max(noisy.array, axis=along, keepdims=True)
    return result(xp.astype(is_largest, xp.float64), x.dtype, (soft, lambda g: g))


def _rate(p: float | Tensor) -> float:
    require(isinstance(p, int | float | Tensor), "probability that is no number")
    if isinstance(p, Tensor):
        may_refuse("probability in a tensor, which the docstring does not mention")
    require(0 <= float(p) <= 1, "probability out of range")
    return float(p)


def _of_channels(x: Tensor, p: float, training: bool, data_format: str, layouts: tuple[str, str]) -> Tensor:
    require(data_format in layouts, "unknown data format")
    require(x.ndim == len(data_format), "input of another rank")
    return dropout(x, p, [0, data_format.index("C")], training)


def _self_normalizing(x: Tensor, varying: Collection[int], rate: float, training: bool) -> Tensor:
    """Drops to the floor of `selu`, and then restores a mean of 0 and a variance of 1."""
    if not training or rate in (0, 1):
        return dropout(x, rate, training=training)
    scale = ((1 - rate) * (1 + rate * _SELU_FLOOR**2)) ** -0.5
    shift = -scale * _SELU_FLOOR * rate
    return _masked(x, varying, rate, scale, shift, blank=scale * _SELU_FLOOR + shift)


def _masked(
    x: Tensor, varying: Collection[int], rate: float, scale: float, shift: float = 0.0, blank: float = 0.0
) -> Tensor:
    [x] = floats(x)
    shape = tuple(length if axis in varying else 1 for axis, length in enumerate(x.shape))
    kept = xp.from_host(np.asarray(rng.generator().random(shape) >= rate))
    if rate < 1:
        note_draw(Mask(xp.to_host(x.array), shape, rate, scale, shift, blank))
    elif not xp.all(xp.isfinite(x.array)):
        unspecified("dropped element that is not finite, which may be skipped or multiplied by zero")
    out = xp.where(kept, x.array * scale + shift, blank)
    return result(out, x.dtype, (x, lambda g: xp.where(kept, g * scale, 0.0)))


def _scaled(x: Tensor, scale: float) -> Tensor:
    return result(x.array if scale == 1 else x.array * scale, x.dtype, (x, lambda g: g * scale))
