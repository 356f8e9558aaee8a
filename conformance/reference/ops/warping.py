"""Ops that read images at other places: on a grid of coordinates, or a frame earlier or later."""

from functools import reduce
from itertools import product
from operator import add, mul
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, integer, integers
from conformance.reference.backend import xp
from conformance.reference.contract import (
    add_trait,
    either,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.network import FULL_FLOATS, floats, within_range
from conformance.reference.ops.reduction import reshaped, sum
from conformance.reference.patterns import move
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import Positions, channels_first, in_format, move_among, note_empty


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

    def shifted(at: Positions) -> Positions:
        clips = at.reshape(len(at) // frames, frames, *at.shape[1:])
        out = clips.copy()
        out[:, :, :second] = 0
        out[:, 1:, :first] = clips[:, :-1, :first]
        out[:, :-1, first:second] = clips[:, 1:, first:second]
        return out.reshape(at.shape)

    return in_format(move_among(0, shifted, x), data_format)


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
    note_empty(theta)
    require_room(shape[0], *lengths)
    columns = []
    for at, n in zip(np.indices(lengths)[::-1], lengths[::-1], strict=True):
        steps = xp.from_host(2.0 * at + (not align_corners))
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
        pixels = _pixels(x, [at.astype(np.int64) for at, _ in corner])
        terms.append(reduce(mul, [weight for _, weight in corner if weight is not None], pixels))
    out = reduce(add, terms)
    # The nearest pixel has a gradient in the grid too, which is zero.
    return result(out.array, x.dtype, (out, lambda g: g), (grid, lambda g: xp.zeros_like(grid.array)))


def _check_sampling(x: Tensor, grid: Tensor, mode: str, padding_mode: str) -> None:
    require(mode in ("bilinear", "nearest"), "unknown mode")
    require(padding_mode in ("zeros", "border", "reflection"), "unknown padding")
    require(x.ndim in (4, 5), "input of another rank")
    require(grid.ndim == x.ndim and grid.shape[-1] == x.ndim - 2, "not one coordinate for each axis")
    require(grid.shape[0] == x.shape[0], "not one grid for each image")
    note_empty(x, grid)
    if not all(x.shape[2:]):
        raise_unspecified("image with no elements")
    if mode == "bilinear" and not xp.all(xp.isfinite(x.array)):
        unspecified("a neighbour of weight zero may be skipped, or spread what is not finite")


def _coordinate(grid: Tensor, index: int) -> Tensor:
    """With an axis for the channels."""
    return move(lambda at: at[:, None, ..., index], grid)


def _folding(at: Any, length: int, padding_mode: str, align_corners: bool) -> tuple[Any, Any]:
    """The slope and offset of the line that takes each position to where the padding makes it read."""
    slope, offset = np.ones_like(at), np.zeros_like(at)
    if padding_mode == "reflection" and length > 1:
        start, span = (0, length - 1) if align_corners else (-0.5, length)
        turns = np.floor((at - start) / span)
        slope = 1 - 2 * (turns % 2)
        offset = np.where(slope > 0, -turns * span, 2 * start + (turns + 1) * span)
    low, high = (-1, length) if padding_mode == "zeros" else (0, length - 1)
    folded = slope * at + offset
    inside = (folded > low) & (folded < high)
    return slope * inside, np.where(inside, offset, folded.clip(low, high))


def _pixels(x: Tensor, where: list[Positions]) -> Tensor:
    """Zero outside the image."""
    axes = list(zip(where, x.shape[2:], strict=True))
    inside = np.all([(at >= 0) & (at < n) for at, n in axes], axis=0)
    planes = np.indices((*x.shape[:2], *[1] * len(where)), sparse=True)[:2]
    return move_among(0, lambda at: at[*planes, *(along.clip(0, n - 1) for along, n in axes)] * inside, x)
