"""Ops that give images another size: by interpolation, by padding, or by trading pixels for channels."""

from collections.abc import Sequence
from math import ceil, floor, isfinite
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, converted, integer, integers
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import COMPLEX, FLOATS, HALVES, INTS, WIDE_INTS, DType, floating
from conformance.reference.ops.pooling import adaptive_means
from conformance.reference.patterns import move
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import (
    Pads,
    Positions,
    channels_first,
    formats,
    in_format,
    move_among,
    note_empty,
    per_axis,
)

_FULL = FLOATS - HALVES
_RANK_OF_MODE = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3, "nearest": None, "area": None}
_NUMPY_MODES: dict[str, Any] = {
    "constant": "constant",
    "reflect": "reflect",
    "replicate": "edge",
    "circular": "wrap",
}


@functional(_FULL | {DType.uint8}, keywords="input")
def interpolate(
    x: Tensor,
    size: Integers | None = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    rank, mode = x.ndim - 2, mode.lower()
    layout = (data_format or "").upper()
    layout = {"NCW": "NCL", "NWC": "NLC"}.get(layout, layout)
    x = channels_first(x, rank, layout)
    _check_mode(x, mode, align_corners, align_mode, antialias)
    if size is not None and recompute_scale_factor:
        may_refuse("scale to be recomputed where a size is given")
    scales = _scales(scale_factor, rank) if size is None else []
    counts = _sizes(size, rank) if size is not None else list(map(_scaled, x.shape[2:], scales))
    if not all(x.shape[2:] + counts):
        raise_unspecified("image with no elements")
    require_room(*x.shape[:2], *counts)
    if mode == "area":
        return in_format(adaptive_means(x, counts), layout)
    for axis, count in enumerate(counts, 2):
        length = x.shape[axis]
        add_trait("single-pixel", count == 1 < length)
        ratio: tuple[float, float] = (length - 1, max(count - 1, 1)) if align_corners else (length, count)
        if scales and not (align_corners or recompute_scale_factor):
            given = (1, scales[axis - 2])
            if recompute_scale_factor is False and count != length:
                ratio = given
            else:
                ratio = either(given, ratio, reason="scale, which may be used as given or from the lengths")
        if mode == "nearest":
            x = _taken(x, axis, _nearest(length, count, ratio[0] / ratio[1]))
        else:
            centred = not align_corners and (align_mode == 0 or mode == "bicubic")
            x = _blended(x, axis, *_blend(length, count, ratio, mode == "bicubic", centred, antialias))
    return in_format(x, layout)


@functional(_FULL | {DType.uint8})
def upsample(
    x: Tensor,
    size: Integers | None = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
) -> Tensor:
    return interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format)


@functional(_FULL | WIDE_INTS | COMPLEX, complex_specials=True, keywords="input")
def pad(
    x: Tensor,
    pad: Integers,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
) -> Tensor:
    require(mode in _NUMPY_MODES, "unknown mode")
    note_empty(x)
    sides = integers(pad)
    if not sides or min(sides) < 0 or isinstance(pad, int):
        raise_unspecified("padding that is negative, or no list of lengths")
    require(len(sides) % 2 == 0 and len(sides) <= 2 * x.ndim, "not two paddings for each axis")
    given = list(zip(sides[::2], sides[1::2], strict=True))
    if mode != "constant" or isinstance(pad, Tensor) or len(given) == x.ndim - 2:
        pads = _spatial_pads(x, given, data_format)
    elif len(given) == x.ndim and pad_from_left_axis:
        pads = given
    else:
        pads = [(0, 0)] * (x.ndim - len(given)) + given[::-1]
    widest = [(max(both), n) for both, n in zip(pads, x.shape, strict=True) if any(both)]
    if mode != "constant" and any(not n for _, n in widest):
        raise_unspecified("no elements to repeat")
    require(mode != "reflect" or all(width < n for width, n in widest), "padding as long as the axis")
    add_trait("wraps-twice", mode == "circular" and any(width > n for width, n in widest))
    value = value.item() if isinstance(value, Tensor) else value
    if x.dtype in INTS and (value % 1 != 0 or abs(value) > x.dtype.limits.max):
        raise_unspecified("value that the dtype cannot hold")
    require_room(*(n + sum(both) for both, n in zip(pads, x.shape, strict=True)))
    return move_among(value, lambda at: np.pad(at, pads, _NUMPY_MODES[mode]), x)


@functional(_FULL | WIDE_INTS | {DType.float16})
def zeropad2d(x: Tensor, padding: Integers, data_format: str = "NCHW") -> Tensor:
    sides = [padding] * 4 if isinstance(padding, int) else integers(padding)
    if x.ndim != 4 or len(sides) != 4:
        raise_unspecified("not the four sides of an image")
    return pad(x, sides, data_format=data_format)


@functional(_FULL)
def pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str = "NCHW") -> Tensor:
    x, r = channels_first(x, 2, data_format), _factor(upscale_factor)
    n, c, h, w = x.shape
    require(c % r**2 == 0, "length that the factor does not divide")
    out = _regrouped(x, (n, c // r**2, r, r, h, w), (0, 1, 4, 2, 5, 3), (n, c // r**2, h * r, w * r))
    return in_format(out, data_format)


@functional(_FULL)
def pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str = "NCHW") -> Tensor:
    x, r = channels_first(x, 2, data_format), _factor(downscale_factor)
    n, c, h, w = x.shape
    require(h % r == w % r == 0, "length that the factor does not divide")
    out = _regrouped(x, (n, c, h // r, r, w // r, r), (0, 1, 3, 5, 2, 4), (n, c * r**2, h // r, w // r))
    return in_format(out, data_format)


@functional(_FULL)
def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW") -> Tensor:
    x, count = channels_first(x, 2, data_format), _factor(groups)
    n, c, h, w = x.shape
    require(c % count == 0, "length that the factor does not divide")
    return in_format(_regrouped(x, (n, count, c // count, h, w), (0, 2, 1, 3, 4), x.shape), data_format)


def _check_mode(x: Tensor, mode: str, align_corners: bool, align_mode: int, antialias: bool) -> None:
    require(mode in _RANK_OF_MODE, "unknown mode")
    require(_RANK_OF_MODE[mode] in (None, x.ndim - 2), "mode for another rank")
    if mode == "nearest" and x.ndim == 3:
        may_refuse("nearest neighbours along one axis, where the docstring has two")
    if align_mode not in (0, 1) or (align_corners and not _RANK_OF_MODE[mode]):
        raise_unspecified("alignment that the mode does not have")
    if antialias and (_RANK_OF_MODE[mode] != 2 or align_corners or align_mode):
        raise_unspecified("antialiasing that Pillow does not have")
    if mode != "nearest" and x.dtype not in FLOATS:
        unspecified("the docstring does not say how integers are rounded")
    if _RANK_OF_MODE[mode] and not xp.all(xp.isfinite(x.array)):
        unspecified("a neighbour of weight zero may be skipped, or spread what is not finite")


def _sizes(size: Integers, rank: int) -> list[int]:
    if not isinstance(size, list | tuple) and not getattr(size, "ndim", 0):
        may_refuse("one number where a list of sizes is documented")
    return per_axis(size, rank, "output size", least=0)


def _scales(scale_factor: Any, rank: int) -> list[float]:
    require(scale_factor is not None, "neither a size nor a scale")
    given = scale_factor.tolist() if isinstance(scale_factor, Tensor) else scale_factor
    scales = [float(scale) for scale in (given if isinstance(given, list | tuple) else [given] * rank)]
    if isinstance(scale_factor, Tensor) and len(scales) == 1 < rank:
        raise_unspecified("one scale in a vector, which may stand for all")
    require(len(scales) == rank, "not one scale for each axis")
    require(all(scale > 0 and isfinite(scale) for scale in scales), "scale that is not positive")
    return scales


def _scaled(length: int, scale: float) -> int:
    single = np.float32(scale)
    if len({floor(length * scale), floor(length * float(single)), floor(np.float32(length) * single)}) > 1:
        unspecified("length that depends on rounding")
    return floor(length * scale)


def _nearest(length: int, count: int, ratio: float) -> Positions:
    """Where a position is whole but the ratio has been rounded, a kernel may land on either side of it."""
    nudge = (
        0 if float(np.float32(ratio)) == ratio else either(2.0**-40, -(2.0**-22), 2.0**-22, reason=FORMULA)
    )
    return np.minimum(np.arange(count) * ratio * (1 + nudge), length - 1).astype(np.int64)


def _blend(
    length: int, count: int, ratio: tuple[float, float], cubic: bool, centred: bool, antialias: bool
) -> tuple[Positions, Array]:
    """For each element of the result, the positions that it blends and their weights."""
    step, shift = xp.from_host(np.float64(ratio[0])) / ratio[1], 0.5 * centred
    sources = (step * (xp.from_host(np.arange(count) + shift)) - shift)[:, None]
    stretch = max(ratio[0] / ratio[1], 1) if antialias else 1
    reach = ceil((1 + cubic) * stretch)
    taps = np.floor(xp.to_host(sources)).astype(np.int64) + np.arange(1 - reach, 1 + reach)
    gaps = xp.abs(xp.from_host(taps.astype(np.float64)) - sources) / stretch
    weights = _cubic(gaps, -0.5 if antialias else -0.75) if cubic else xp.where(gaps < 1, 1 - gaps, 0)
    if antialias:  # Pillow leaves out what lies past the edge, where the others repeat the edge
        weights = xp.where(xp.from_host((taps >= 0) & (taps < length)), weights, 0)
        weights = weights / xp.sum(weights, axis=-1, keepdims=True)
    return taps.clip(0, length - 1), weights


def _cubic(gaps: Array, a: float) -> Array:
    """The convolution kernel of Keys. The docstring defers to torch and Pillow, whose `a` are -0.75 and -0.5."""
    near = ((a + 2) * gaps - (a + 3)) * gaps * gaps + 1
    far = (((gaps - 5) * gaps + 8) * gaps - 4) * a
    return xp.where(gaps <= 1, near, xp.where(gaps < 2, far, 0))


def _taken(x: Tensor, axis: int, positions: Positions) -> Tensor:
    return move(lambda at: at.take(positions, axis), x)


def _blended(x: Tensor, axis: int, taps: Positions, weights: Array) -> Tensor:
    terms = _taken(converted(x, floating(x.dtype)), axis, taps)
    weights = xp.reshape(weights, taps.shape + (1,) * (x.ndim - axis - 1))
    out = xp.sum(terms.array * weights, axis=axis + 1)
    return result(out, terms.dtype, (terms, lambda g: xp.expand_dims(g, axis=axis + 1) * weights))


def _spatial_pads(x: Tensor, given: Pads, data_format: str | None) -> Pads:
    if len(given) != x.ndim - 2 or x.ndim > 5:
        raise_unspecified("padding that is not for each spatial axis of a batch of images")
    layout = (data_format or "").upper()
    require(layout in ("", *formats(x.ndim - 2)), "unknown data format")
    return [(0, 0), *given[::-1], (0, 0)] if layout.endswith("C") else [(0, 0), (0, 0), *given[::-1]]


def _factor(value: int) -> int:
    require(integer(value) > 0, "factor that is not positive")
    return integer(value)


def _regrouped(x: Tensor, split: Sequence[int], order: Sequence[int], joined: Sequence[int]) -> Tensor:
    return move(lambda at: at.reshape(split).transpose(order).reshape(joined), x)
