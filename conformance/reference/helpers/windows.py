"""What ops on batches of images share: layouts, paddings, and windows that slide over the spatial axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import constant, converted, integers
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move
from conformance.reference.contract import add_trait, may_refuse, raise_unspecified, require, require_room
from conformance.reference.dtypes import Scalar, floating
from conformance.reference.helpers.indexing import Positions
from conformance.reference.tensor import Tensor, result

Taps = NDArray[Any]  # along one axis, a row of positions for each window; a negative one is in the padding
Pads = list[tuple[int, int]]  # before and after each axis
_FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def formats(rank: int) -> tuple[str, str]:
    """Returns the data formats with the channels first and last. The rank counts spatial axes only."""
    require(rank in _FORMATS, "input of another rank")
    return _FORMATS[rank]


def channels_first(x: Tensor, rank: int, data_format: str = "") -> Tensor:
    require(x.ndim == rank + 2, "input of another rank")
    require(data_format in ("", *formats(rank)), "unknown data format")
    may_refuse_if_empty(x)
    return move(lambda positions: np.moveaxis(positions, -1, 1), x) if data_format.endswith("C") else x


def in_format(out: Tensor, data_format: str) -> Tensor:
    return move(lambda positions: np.moveaxis(positions, 1, -1), out) if data_format.endswith("C") else out


def may_refuse_if_empty(*tensors: Tensor) -> None:
    if not all(x.size for x in tensors):
        may_refuse("empty tensor, which no docstring of a layer promises to take")


def per_axis(value: Any, rank: int, what: str, least: int = 1) -> list[int]:
    numbers = integers(value) if isinstance(value, list | tuple | Tensor) else integers(value) * rank
    require(len(numbers) == rank, f"not one {what} for each axis")
    require(min(numbers) >= least, f"{what} that is not positive" if least else f"negative {what}")
    return numbers


def move_among(fill: Scalar, arrange: Callable[..., Positions], *sources: Tensor) -> Tensor:
    """Does what `move` does, with position 0 standing for `fill`."""
    return move(lambda _, *positions: arrange(*positions), constant(fill, sources[0].dtype), *sources)


def windows_of(x: Tensor, taps: Sequence[Taps], fill: Scalar = 0) -> Tensor:
    """Gathers the windows, in the shape [batch, channel, *windows, element of the window]."""
    where, lengths = window_positions(taps, x.shape[2:]), x.shape[2:]
    return result(_gathered(x.array, where, fill), x.dtype, (x, lambda g: _scattered(g, where, lengths)))


def columns_of(x: Tensor, taps: Sequence[Taps]) -> Tensor:
    """Gathers the windows for a matrix product, in the shape [batch, channel, element of the window, window]."""
    where, lengths = _column_positions(taps, x.shape[2:]), x.shape[2:]
    return result(_gathered(x.array, where), x.dtype, (x, lambda g: _scattered(g, where, lengths)))


def overlaid(columns: Tensor, taps: Sequence[Taps], lengths: Sequence[int]) -> Tensor:
    """The adjoint of `columns_of`: each window is added where it lies."""
    where = _column_positions(taps, lengths)
    return result(
        _scattered(columns.array, where, lengths), columns.dtype, (columns, lambda g: _gathered(g, where))
    )


def _gathered(images: Array, where: Positions, fill: Scalar = 0) -> Array:
    """Takes the same positions from the plane of each channel. A place before the plane holds the padding."""
    batch, channels, *lengths = images.shape
    require_room(batch, channels, where.size)
    padding = xp.full((batch, channels, 1), fill, dtype=images.dtype)
    planes = xp.concat([padding, xp.reshape(images, (batch, channels, prod(lengths)))], axis=2)
    taken = xp.take(planes, xp.from_host(where.reshape(-1) + 1), axis=2)
    return xp.reshape(taken, (batch, channels, *where.shape))


def _scattered(values: Array, where: Positions, lengths: Sequence[int]) -> Array:
    """The adjoint of `_gathered`."""
    batch, channels = values.shape[:2]
    plane = 1 + prod(lengths)
    require_room(batch, channels, *lengths)
    targets = np.arange(batch * channels)[:, None] * plane + (where.reshape(-1) + 1)
    total = xp.scatter_add(
        batch * channels * plane, xp.from_host(targets.reshape(-1)), xp.reshape(values, (-1,))
    )
    return xp.reshape(xp.reshape(total, (batch, channels, plane))[..., 1:], (batch, channels, *lengths))


def _column_positions(taps: Sequence[Taps], lengths: Sequence[int]) -> Positions:
    where = window_positions(taps, lengths)
    return where.reshape(prod(where.shape[:-1]), where.shape[-1]).T


def window_positions(taps: Sequence[Taps], lengths: Sequence[int]) -> Positions:
    """Where each element of each window lies in a flattened image, or -1."""
    require_room(*(along.size for along in taps))
    where = np.zeros(1, np.int64)
    for along, length in zip(taps, lengths, strict=True):
        outer, inner = where[..., None, :, None], along[:, None, :]
        where = np.where((outer < 0) | (inner < 0), -1, outer * length + inner)
        where = where.reshape(*where.shape[:-2], -1)
    return where


@dataclass(frozen=True)
class Sliding:
    """How a window slides over an image. Each field has one entry for each spatial axis."""

    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Pads

    @classmethod
    def over(
        cls, x: Tensor, kernel: Any, stride: Any, padding: Any, dilation: Any = 1, data_format: str = ""
    ) -> Self:
        """`x` has its channels first, and `padding` is in any form that convolution and pooling document."""
        rank = x.ndim - 2
        sizes, strides = per_axis(kernel, rank, "kernel size"), per_axis(stride, rank, "stride")
        dilations = per_axis(dilation, rank, "dilation")
        if not isinstance(padding, str):
            return cls(sizes, strides, dilations, given_pads(padding, rank, data_format))
        require(padding.upper() in ("SAME", "VALID"), "unknown padding")
        if padding.upper() == "VALID":
            return cls(sizes, strides, dilations, [(0, 0)] * rank)
        add_trait("dilated-same-padding", max(dilations) > 1)
        axes = zip(x.shape[2:], sizes, strides, dilations, strict=True)
        totals = [max((size - 1) * gap - (n - 1) % step, 0) for n, size, step, gap in axes]
        return cls(sizes, strides, dilations, [(total // 2, total - total // 2) for total in totals])

    @property
    def spans(self) -> list[int]:
        return [(size - 1) * gap + 1 for size, gap in zip(self.kernel, self.dilations, strict=True)]

    def counts(self, lengths: Sequence[int], ceil_mode: bool = False) -> list[int]:
        """The number of windows along each axis. `ceil_mode` adds none that would start past the image."""
        rooms = [n + sum(pad) - span for n, pad, span in zip(lengths, self.pads, self.spans, strict=True)]
        if min(rooms) < 0 or not all(lengths):
            raise_unspecified("image that has no room for a window")
        counts = []
        for length, room, step, (before, _) in zip(lengths, rooms, self.strides, self.pads, strict=True):
            count = room // step + 1
            if ceil_mode and room % step:
                starts_inside = count * step - before < length
                add_trait("window-past-the-image", not starts_inside)
                if starts_inside:
                    count += 1
            counts.append(count)
        return counts

    def taps(self, lengths: Sequence[int], counts: Sequence[int]) -> list[Taps]:
        require_room(*counts, *self.kernel)
        add_trait("uneven-padding", any(before != after for before, after in self.pads))
        axes = zip(counts, self.strides, self.kernel, self.dilations, self.pads, strict=True)
        every = [
            np.arange(count)[:, None] * step + np.arange(size) * gap - before
            for count, step, size, gap, (before, _) in axes
        ]
        return [
            np.where(positions < length, positions, -1)
            for positions, length in zip(every, lengths, strict=True)
        ]


def given_pads(padding: Any, rank: int, data_format: str) -> Pads:
    is_list = isinstance(padding, list | tuple)
    if is_list and padding and all(isinstance(pair, list | tuple) for pair in padding):
        pairs = [integers(pair) for pair in padding]
        require([len(pair) for pair in pairs] == [2] * (rank + 2), "not one padding for each axis")
        others = [*pairs.pop(-1 if data_format.endswith("C") else 1), *pairs.pop(0)]
        require(not any(others), "padding of the batch or the channels")
        sides = [side for pair in pairs for side in pair]
    else:
        sides = integers(padding) if is_list else integers(padding) * rank
        require(len(sides) in (rank, 2 * rank), "not one padding for each axis")
        sides = np.repeat(sides, 2 * rank // len(sides)).tolist()
    if min(sides) < 0:
        raise_unspecified("negative padding")
    return list(zip(sides[::2], sides[1::2], strict=True))


def adaptive_means(x: Tensor, output_size: Any) -> Tensor:
    taps = adaptive_taps(x, output_size)
    return window_means(x, taps, window_sizes(taps))


def adaptive_taps(x: Tensor, output_size: Any) -> list[Taps]:
    taps = []
    for length, count in zip(x.shape[2:], pooled_lengths(x, output_size), strict=True):
        scaled = np.arange(count + 1) * length
        taps.append(taps_between(scaled[:-1] // count, -(-scaled[1:] // count)))
    return taps


def pooled_lengths(x: Tensor, output_size: Any) -> list[int]:
    """Reads an output size, in which None keeps the length of its axis."""
    lengths = x.shape[2:]
    if isinstance(output_size, list | tuple):
        require(len(output_size) == len(lengths), "not one output size for each axis")
        output_size = [n if size is None else size for n, size in zip(lengths, output_size, strict=True)]
    counts = per_axis(output_size, len(lengths), "output size", least=0)
    if not all(lengths + counts):
        raise_unspecified("image with no elements")
    return counts


def taps_between(starts: Positions, ends: Positions) -> Taps:
    positions = starts[:, None] + np.arange((ends - starts).max())
    return np.where(positions < ends[:, None], positions, -1)


def window_sizes(taps: Sequence[Taps]) -> Any:
    """How many elements of the image each window holds."""
    return reduce(np.multiply.outer, [(positions >= 0).sum(-1) for positions in taps])


def window_means(x: Tensor, taps: Sequence[Taps], divisors: Any) -> Tensor:
    windows = windows_of(converted(x, floating(x.dtype)), taps)
    divisors = xp.from_host(np.asarray(divisors, np.float64))
    out = xp.sum(windows.array, axis=-1) / divisors
    return result(out, x.dtype, (windows, lambda g: (g / divisors)[..., None] * xp.ones_like(windows.array)))
