"""Ops that resize images, read them on a grid, or trade their pixels, channels and frames."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import ceil, floor, isfinite
from operator import add, mul
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, converted, integer, integers
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped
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
from conformance.reference.dtypes import FLOATS, FULL_FLOATS, DType, floating
from conformance.reference.helpers.indexing import Positions
from conformance.reference.helpers.nn import floats, within_range
from conformance.reference.helpers.windows import (
    adaptive_means,
    channels_first,
    in_format,
    may_refuse_if_empty,
    move_among,
    per_axis,
)
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result

_RANK_OF_MODE = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3, "nearest": None, "area": None}


@functional(FULL_FLOATS | {DType.uint8}, keywords="input")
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
    counts = _sizes(size, rank) if size is not None else list(map(_scaled_length, x.shape[2:], scales))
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


@functional(FULL_FLOATS | {DType.uint8})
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


@functional(FULL_FLOATS, operands=["theta"])
def affine_grid(theta: Tensor, out_shape: Integers, align_corners: bool = True) -> Tensor:
    [theta], shape = floats(theta), integers(out_shape)
    rank, lengths = len(shape) - 2, shape[2:]
    require(rank in (2, 3), "shape of another rank")
    require(theta.shape[1:] == [rank, rank + 1], "matrices of another shape")
    if min(shape[1:]) < 1:
        raise_unspecified("image with no elements")
    if shape[0] != theta.shape[0]:
        raise_unspecified("shape with another batch")
    if align_corners and 1 in lengths:
        unspecified("single pixel, which cannot lie in both corners")
    if xp.any(xp.isinf(theta.array)):
        unspecified("infinity times a coordinate that may be rounded to zero")
    may_refuse_if_empty(theta)
    require_room(shape[0], *lengths)
    columns = []
    for indices, n in zip(np.indices(lengths)[::-1], lengths[::-1], strict=True):
        steps = xp.from_host(2.0 * indices + (not align_corners))
        columns.append(steps / max(n - bool(align_corners), 1) - 1)
    points = Tensor(xp.stack([*columns, xp.ones_like(columns[0])], axis=-1)[..., None, :], theta.dtype)
    return sum(reshaped(theta, [shape[0], *[1] * rank, rank, rank + 1]) * points, -1)


@functional(FULL_FLOATS)
def grid_sample(
    x: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> Tensor:
    """Between two pixels, and at each kink, a kernel may take either side along each axis."""
    x, grid = floats(x, grid)
    _check_sampling(x, grid, mode, padding_mode)
    rank = x.ndim - 2
    sides = either(
        (0,) * rank, *product((-1, 1), repeat=rank), reason="position on a kink or a step between pixels"
    )
    axes: list[list[tuple[Positions, Tensor | None]]] = []
    for axis, (n, side) in enumerate(zip(x.shape[2:], sides, strict=True)):
        stretched = within_range((_coordinate(grid, rank - 1 - axis) + 1) * (n - bool(align_corners)))
        position = (stretched if align_corners else stretched - 1) / 2
        exact = np.asarray(xp.to_host(position.array))
        doubt = 4 * float(x.dtype.limits.eps) * (np.abs(exact) + n)
        if not np.isfinite(exact).all():
            raise_unspecified("position that is not finite")
        if padding_mode == "reflection" and (doubt > 0.25).any():
            raise_unspecified("reflection that is lost in rounding")
        add_trait("outside-the-image", ((exact < 0) | (exact > n - 1)).any())
        add_trait("on-the-edge", ((exact == 0) | (exact == n - 1)).any() and n > 1)
        probe = exact + side * doubt
        slope, offset = _folding(probe, n, padding_mode, align_corners)
        if mode == "nearest":
            axes.append([(np.rint(slope * probe + offset), None)])
            continue
        low = np.floor(slope * probe + offset)
        past = position * Tensor(xp.from_host(slope), x.dtype) + Tensor(xp.from_host(offset - low), x.dtype)
        axes.append([(low, 1 - past), (low + 1, past)])
    terms = []
    for corner in product(*axes):
        pixels = _pixels(x, [positions.astype(np.int64) for positions, _ in corner])
        terms.append(reduce(mul, [weight for _, weight in corner if weight is not None], pixels))
    out = reduce(add, terms)
    # The nearest pixel has a gradient in the grid too, which is zero.
    return result(out.array, x.dtype, (out, lambda g: g), (grid, lambda g: xp.zeros_like(grid.array)))


@functional(FULL_FLOATS)
def pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str = "NCHW") -> Tensor:
    x, r = channels_first(x, 2, data_format), _factor(upscale_factor)
    n, c, h, w = x.shape
    require(c % r**2 == 0, "length that the factor does not divide")
    out = _regrouped(x, (n, c // r**2, r, r, h, w), (0, 1, 4, 2, 5, 3), (n, c // r**2, h * r, w * r))
    return in_format(out, data_format)


@functional(FULL_FLOATS)
def pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str = "NCHW") -> Tensor:
    x, r = channels_first(x, 2, data_format), _factor(downscale_factor)
    n, c, h, w = x.shape
    require(h % r == w % r == 0, "length that the factor does not divide")
    out = _regrouped(x, (n, c, h // r, r, w // r, r), (0, 1, 3, 5, 2, 4), (n, c * r**2, h // r, w // r))
    return in_format(out, data_format)


@functional(FULL_FLOATS)
def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW") -> Tensor:
    x, count = channels_first(x, 2, data_format), _factor(groups)
    n, c, h, w = x.shape
    require(c % count == 0, "length that the factor does not divide")
    return in_format(_regrouped(x, (n, count, c // count, h, w), (0, 2, 1, 3, 4), x.shape), data_format)


@functional(FULL_FLOATS)
def temporal_shift(x: Tensor, seg_num: int, shift_ratio: float = 0.25, data_format: str = "NCHW") -> Tensor:
    """One share of the channels comes from the frame before, and the next share from the frame after."""
    x, frames = channels_first(x, 2, data_format), integer(seg_num)
    require(frames > 0 and x.shape[0] % frames == 0, "segments that do not divide the batch")
    if not 0 <= shift_ratio <= 0.5:
        raise_unspecified("shares that do not fit in the channels")
    ends = [x.shape[1], 2 * x.shape[1]]
    first, second = (int(end * shift_ratio) for end in ends)
    if [first, second] != [int(np.float32(end) * np.float32(shift_ratio)) for end in ends]:
        unspecified("length that depends on rounding")

    def shifted(positions: Positions) -> Positions:
        clips = positions.reshape(len(positions) // frames, frames, *positions.shape[1:])
        out = clips.copy()
        out[:, :, :second] = 0
        out[:, 1:, :first] = clips[:, :-1, :first]
        out[:, :-1, first:second] = clips[:, 1:, first:second]
        return out.reshape(positions.shape)

    return in_format(move_among(0, shifted, x), data_format)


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


def _scales(scale_factor: Any, rank: int) -> list[float]:
    require(scale_factor is not None, "neither a size nor a scale")
    given = scale_factor.tolist() if isinstance(scale_factor, Tensor) else scale_factor
    scales = [float(scale) for scale in (given if isinstance(given, list | tuple) else [given] * rank)]
    if isinstance(scale_factor, Tensor) and len(scales) == 1 < rank:
        raise_unspecified("one scale in a vector, which may stand for all")
    require(len(scales) == rank, "not one scale for each axis")
    require(all(scale > 0 and isfinite(scale) for scale in scales), "scale that is not positive")
    return scales


def _sizes(size: Integers, rank: int) -> list[int]:
    if not isinstance(size, list | tuple) and not getattr(size, "ndim", 0):
        may_refuse("one number where a list of sizes is documented")
    return per_axis(size, rank, "output size", least=0)


def _scaled_length(length: int, scale: float) -> int:
    single = np.float32(scale)
    if len({floor(length * scale), floor(length * float(single)), floor(np.float32(length) * single)}) > 1:
        unspecified("length that depends on rounding")
    return floor(length * scale)


def _taken(x: Tensor, axis: int, positions: Positions) -> Tensor:
    return move(lambda all_positions: all_positions.take(positions, axis), x)


def _nearest(length: int, count: int, ratio: float) -> Positions:
    """Where a position is whole but the ratio has been rounded, a kernel may land on either side of it."""
    nudge = (
        0 if float(np.float32(ratio)) == ratio else either(2.0**-40, -(2.0**-22), 2.0**-22, reason=FORMULA)
    )
    return np.minimum(np.arange(count) * ratio * (1 + nudge), length - 1).astype(np.int64)


def _blended(x: Tensor, axis: int, taps: Positions, weights: Array) -> Tensor:
    terms = _taken(converted(x, floating(x.dtype)), axis, taps)
    weights = xp.reshape(weights, taps.shape + (1,) * (x.ndim - axis - 1))
    out = xp.sum(terms.array * weights, axis=axis + 1)
    return result(out, terms.dtype, (terms, lambda g: xp.expand_dims(g, axis=axis + 1) * weights))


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


def _check_sampling(x: Tensor, grid: Tensor, mode: str, padding_mode: str) -> None:
    require(mode in ("bilinear", "nearest"), "unknown mode")
    require(padding_mode in ("zeros", "border", "reflection"), "unknown padding")
    require(x.ndim in (4, 5), "input of another rank")
    require(grid.ndim == x.ndim and grid.shape[-1] == x.ndim - 2, "not one coordinate for each axis")
    require(grid.shape[0] == x.shape[0], "not one grid for each image")
    may_refuse_if_empty(x, grid)
    if not all(x.shape[2:]):
        raise_unspecified("image with no elements")
    if mode == "bilinear" and not xp.all(xp.isfinite(x.array)):
        unspecified("a neighbour of weight zero may be skipped, or spread what is not finite")


def _coordinate(grid: Tensor, index: int) -> Tensor:
    """Takes one coordinate of each point, with an axis for the channels."""
    return move(lambda positions: positions[:, None, ..., index], grid)


def _folding(positions: Any, length: int, padding_mode: str, align_corners: bool) -> tuple[Any, Any]:
    """The slope and offset of the line that takes each position to where the padding makes it read."""
    slope, offset = np.ones_like(positions), np.zeros_like(positions)
    if padding_mode == "reflection" and length > 1:
        start, span = (0, length - 1) if align_corners else (-0.5, length)
        turns = np.floor((positions - start) / span)
        slope = 1 - 2 * (turns % 2)
        offset = np.where(slope > 0, -turns * span, 2 * start + (turns + 1) * span)
    low, high = (-1, length) if padding_mode == "zeros" else (0, length - 1)
    folded = slope * positions + offset
    inside = (folded > low) & (folded < high)
    return slope * inside, np.where(inside, offset, folded.clip(low, high))


def _pixels(x: Tensor, where: list[Positions]) -> Tensor:
    """Reads the pixels at these positions, and zero outside the image."""
    axes = list(zip(where, x.shape[2:], strict=True))
    inside = np.all([(positions >= 0) & (positions < n) for positions, n in axes], axis=0)
    planes = np.indices((*x.shape[:2], *[1] * len(where)), sparse=True)[:2]
    return move_among(
        0, lambda positions: positions[*planes, *(along.clip(0, n - 1) for along, n in axes)] * inside, x
    )


def _factor(value: int) -> int:
    require(integer(value) > 0, "factor that is not positive")
    return integer(value)


def _regrouped(x: Tensor, split: Sequence[int], order: Sequence[int], joined: Sequence[int]) -> Tensor:
    return move(lambda positions: positions.reshape(split).transpose(order).reshape(joined), x)


def _cubic(gaps: Array, a: float) -> Array:
    """The convolution kernel of Keys. The docstring defers to torch and Pillow, whose `a` are -0.75 and -0.5."""
    near = ((a + 2) * gaps - (a + 3)) * gaps * gaps + 1
    far = (((gaps - 5) * gaps + 8) * gaps - 4) * a
    return xp.where(gaps <= 1, near, xp.where(gaps < 2, far, 0))
