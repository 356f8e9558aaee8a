"""Pooling over sliding or adaptive windows, and the unpooling that puts maxima back."""

from collections.abc import Sequence
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import Integers, converted, integers
from conformance.reference.backend import xp
from conformance.reference.builders import reshaped
from conformance.reference.contract import (
    TIE,
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    require_specified,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, FLOATS_BUT_BFLOAT, FULL_FLOATS, WIDE_INTS, DType, floating
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.windows import (
    Sliding,
    Taps,
    adaptive_means,
    adaptive_taps,
    channels_first,
    in_format,
    move_among,
    per_axis,
    pooled_lengths,
    taps_between,
    window_means,
    window_positions,
    window_sizes,
    windows_of,
)
from conformance.reference.ops.linalg.norms import norm
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result

Maxima = Tensor | tuple[Tensor, Tensor]
_UNPOOL_DTYPES = FULL_FLOATS | {DType.int64}


@functional(FLOATS_BUT_BFLOAT)
def avg_pool1d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
) -> Tensor:
    return _Pool(1, x, kernel_size, stride, padding, ceil_mode).means(exclusive)


@functional(FULL_FLOATS)
def avg_pool2d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    return _Pool(2, x, kernel_size, stride, padding, ceil_mode, data_format).means(
        exclusive, divisor_override
    )


@functional(FULL_FLOATS)
def avg_pool3d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
) -> Tensor:
    return _Pool(3, x, kernel_size, stride, padding, ceil_mode, data_format).means(
        exclusive, divisor_override
    )


@functional(FULL_FLOATS)
def max_pool1d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
) -> Maxima:
    return _Pool(1, x, kernel_size, stride, padding, ceil_mode).maxima(return_mask)


@functional(FULL_FLOATS)
def max_pool2d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Maxima:
    return _Pool(2, x, kernel_size, stride, padding, ceil_mode, data_format).maxima(return_mask)


@functional(FULL_FLOATS)
def max_pool3d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
) -> Maxima:
    return _Pool(3, x, kernel_size, stride, padding, ceil_mode, data_format).maxima(return_mask)


@functional(FLOATS_BUT_BFLOAT)
def lp_pool1d(
    x: Tensor,
    norm_type: float,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    data_format: str = "NCL",
) -> Tensor:
    return _Pool(1, x, kernel_size, stride, padding, ceil_mode, data_format).norms(norm_type)


@functional(FULL_FLOATS)
def lp_pool2d(
    x: Tensor,
    norm_type: float,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Tensor:
    return _Pool(2, x, kernel_size, stride, padding, ceil_mode, data_format).norms(norm_type)


@functional(FULL_FLOATS, also=["paddle.adaptive_avg_pool1d"], keywords="input")
def adaptive_avg_pool1d(x: Tensor, output_size: Any) -> Tensor:
    if isinstance(output_size, list | tuple):
        may_refuse("list where one output size is documented")
    return adaptive_means(channels_first(x, 1), output_size)


@functional(FULL_FLOATS, keywords="input")
def adaptive_avg_pool2d(x: Tensor, output_size: Any, data_format: str = "NCHW") -> Tensor:
    return in_format(adaptive_means(channels_first(x, 2, data_format), output_size), data_format)


@functional(FULL_FLOATS, keywords="input")
def adaptive_avg_pool3d(x: Tensor, output_size: Any, data_format: str = "NCDHW") -> Tensor:
    return in_format(adaptive_means(channels_first(x, 3, data_format), output_size), data_format)


@functional(FULL_FLOATS)
def adaptive_max_pool1d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    if output_size in ([None], (None,)):
        may_refuse("None as an output size, which is documented only for more axes")
    return _maxima(x, adaptive_taps(channels_first(x, 1), output_size), return_mask)


@functional(FLOATS_BUT_BFLOAT)
def adaptive_max_pool2d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    return _maxima(x, adaptive_taps(channels_first(x, 2), output_size), return_mask)


@functional(FULL_FLOATS)
def adaptive_max_pool3d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    return _maxima(x, adaptive_taps(channels_first(x, 3), output_size), return_mask)


@functional(FLOATS)
def fractional_max_pool2d(
    x: Tensor,
    output_size: Any,
    kernel_size: Integers | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
) -> Maxima:
    return _maxima(x, _fractional_taps(channels_first(x, 2), output_size, kernel_size, random_u), return_mask)


@functional(FLOATS)
def fractional_max_pool3d(
    x: Tensor,
    output_size: Any,
    kernel_size: Integers | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
) -> Maxima:
    return _maxima(x, _fractional_taps(channels_first(x, 3), output_size, kernel_size, random_u), return_mask)


@functional(_UNPOOL_DTYPES)
def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCL",
    output_size: Integers | None = None,
) -> Tensor:
    return _unpooled(
        x, indices, _unpooled_lengths(1, x, kernel_size, stride, padding, data_format, output_size)
    )


@functional(_UNPOOL_DTYPES)
def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCHW",
    output_size: Integers | None = None,
) -> Tensor:
    return _unpooled(
        x, indices, _unpooled_lengths(2, x, kernel_size, stride, padding, data_format, output_size)
    )


@functional(_UNPOOL_DTYPES)
def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCDHW",
    output_size: Integers | None = None,
) -> Tensor:
    return _unpooled(
        x, indices, _unpooled_lengths(3, x, kernel_size, stride, padding, data_format, output_size)
    )


class _Pool:
    """The windows of one call of a pooling op, and the ways to reduce each of them to a number."""

    def __init__(
        self,
        rank: int,
        x: Tensor,
        kernel: Any,
        stride: Any,
        padding: Any,
        ceil_mode: bool,
        data_format: str = "",
    ) -> None:
        self.x, self.data_format = channels_first(x, rank, data_format), data_format
        self.sliding = Sliding.over(
            self.x, kernel, kernel if stride is None else stride, padding, 1, data_format
        )
        self.counts = self.sliding.counts(self.x.shape[2:], ceil_mode)
        self.taps = self.sliding.taps(self.x.shape[2:], self.counts)
        if not window_sizes(self.taps).all():
            raise_unspecified("window that lies outside the image")

    def means(self, exclusive: bool, divisor: float | None = None) -> Tensor:
        """Where `ceil_mode` lets a window overhang the padding, that part may count as padding or not."""
        if divisor == 0:
            raise_unspecified("divisor of zero")
        add_trait("partial-window", any((positions < 0).any() for positions in self.taps))
        sliding = self.sliding
        padded = [n + sum(pad) for n, pad in zip(self.x.shape[2:], sliding.pads, strict=True)]
        within = Sliding(sliding.kernel, sliding.strides, sliding.dilations, [(0, 0)] * len(padded))
        inclusive = either(
            window_sizes(within.taps(padded, self.counts)),
            prod(sliding.kernel),
            reason="window that overhangs the padding",
        )
        divisors = divisor or (window_sizes(self.taps) if exclusive else inclusive)
        return in_format(window_means(self.x, self.taps, divisors), self.data_format)

    def maxima(self, return_mask: bool) -> Maxima:
        if return_mask and self.data_format.endswith("C"):
            raise_unspecified("mask with the channels last")
        out = _maxima(self.x, self.taps, return_mask)
        return in_format(out, self.data_format) if isinstance(out, Tensor) else out

    def norms(self, order: float) -> Tensor:
        if not order > 0:
            raise_unspecified("power that is not positive")
        windows = windows_of(self.x, self.taps)
        has_negative = xp.any(reals(windows) < 0)
        if has_negative and order % 2 == 1:  # the documented formula keeps the signs, unlike a norm
            total = (windows**order).sum(-1)
            if order > 1 and xp.any(total.array < 0):
                raise_unspecified("root of a negative sum")
            out = total ** (1 / order)
        else:
            if has_negative and order % 2 != 0:
                unspecified("negative element under a power that is not whole")
            out = norm(windows, order, -1)
        if order < inf and xp.any((out.array > 0) & (out.array**order < float(out.dtype.limits.tiny))):
            unspecified("powers that underflow")
        return in_format(out, self.data_format)


def _maxima(x: Tensor, taps: Sequence[Taps], return_mask: bool) -> Maxima:
    """The padding never wins. Any of several equal maxima may, and then gets the whole gradient."""
    windows = windows_of(converted(x, floating(x.dtype)), taps, -inf)
    values, where = ties.on_host(reals(windows)), window_positions(taps, x.shape[2:])
    wins = (where >= 0) & ties.same(values, values.max(-1, keepdims=True))
    winners, chosen = ties.one_of(windows, wins)
    out = reshaped(winners, windows.shape[:-1])
    if not return_mask:
        return out
    spot = np.take_along_axis(np.broadcast_to(where, wins.shape), chosen, -1)[..., 0]
    mask = result(xp.from_host(spot), DType.int32)
    return out, ties.judged_by(
        mask, chosen.shape, lambda _, indices: np.asarray((wins & (where == indices)).any(-1))
    )


def _fractional_taps(x: Tensor, output_size: Any, kernel_size: Any, shift: float | None) -> list[Taps]:
    if shift is None:
        unspecified("windows that are placed at random")
        shift = 0.01
    require(0 < shift < 1, "random_u out of range")
    axes = list(zip(x.shape[2:], pooled_lengths(x, output_size), strict=True))
    if kernel_size is None:
        return [_disjoint_taps(length, count, shift) for length, count in axes]
    sizes = per_axis(kernel_size, len(axes), "kernel size", least=0)
    return [_overlapping_taps(*axis, size, shift) for axis, size in zip(axes, sizes, strict=True)]


def _disjoint_taps(length: int, count: int, shift: float) -> Taps:
    require_specified(count <= length, "more windows than elements")
    add_trait("uneven-windows", length % count)
    bounds = _whole_parts(length / count * (np.arange(count + 1) + shift))
    if bounds[-1] > length:
        unspecified("random_u at which the documented windows leave the image")
    return taps_between(bounds[:-1] - bounds[0], bounds[1:] - bounds[0])


def _overlapping_taps(length: int, count: int, size: int, shift: float) -> Taps:
    """The docstring does not place windows of a given size. As in torch, they reach from edge to edge."""
    require_specified(size > 0 and count + size - 1 <= length, "more windows than elements")
    require_specified(count > 1, "single window, which cannot lie at both edges")
    starts = _whole_parts((length - size) / (count - 1) * (np.arange(count) + shift))
    return taps_between(starts - starts[0], starts - starts[0] + size)


def _whole_parts(positions: NDArray[Any]) -> NDArray[Any]:
    if np.isclose(positions, np.rint(positions), rtol=2.0**-20, atol=0).any():
        unspecified("length that depends on rounding")
    return positions.astype(np.int64)


def _unpooled(x: Tensor, indices: Tensor, lengths: list[int]) -> Tensor:
    """Windows that overlap may share a maximum. Then each copy of it may get the gradient, or only one."""
    if indices.dtype not in WIDE_INTS:
        raise_unspecified("indices that are not integers")
    require(indices.shape == x.shape, "indices of another shape")
    shape, spots = [*x.shape[:2], *lengths], xp.to_host(indices.array)
    require_room(*shape)
    require(((spots >= 0) & (spots < prod(lengths))).all(), "index out of range")
    planes = np.arange(prod(shape[:2])).reshape(*shape[:2], *[1] * len(lengths))
    targets = planes * prod(lengths) + spots
    sources = np.zeros(prod(shape), np.int64)
    sources[targets] = 1 + np.arange(x.size).reshape(x.shape)
    values = xp.to_host(x.array)
    if not np.array_equal(values.reshape(-1)[sources[targets] - 1], values, equal_nan=True):
        unspecified("different values for one place")
    out = move_among(0, lambda positions: sources.reshape(shape), x)
    shared = np.bincount(targets.reshape(-1), minlength=sources.size)[targets] > 1
    shares = xp.from_host(np.where(shared, either(1.0, 0.0, reason=TIE), 1.0))
    return result(out.array, x.dtype, (x, lambda g: xp.reshape(g, (-1,))[xp.from_host(targets)] * shares))


def _unpooled_lengths(
    rank: int, x: Tensor, kernel: Any, stride: Any, padding: Any, data_format: str, output_size: Any
) -> list[int]:
    """Returns the lengths of the result's spatial axes."""
    channels_first(x, rank, data_format)
    if data_format.endswith("C") or isinstance(padding, str):
        raise_unspecified("channels last or padding by name, which the docstring does not mention")
    if not all(x.shape[2:]):
        raise_unspecified("image with no elements")
    given = [integers(option) for option in (kernel, kernel if stride is None else stride, padding)]
    if len(given[2]) == 2 * rank or min(given[0] + given[1], default=1) < 1 or min(given[2], default=0) < 0:
        raise_unspecified("window that no pooling has, or padding for each side")
    sizes = per_axis(kernel, rank, "kernel size")
    steps = sizes if stride is None else per_axis(stride, rank, "stride")
    axes = zip(x.shape[2:], sizes, steps, per_axis(padding, rank, "padding", least=0), strict=True)
    lengths = usual = [(n - 1) * step + size - 2 * pad for n, size, step, pad in axes]
    if output_size is not None:
        wanted = integers(output_size)
        require(len(wanted) in (rank, rank + 2), "not one output size for each axis")
        if wanted[:-rank] not in ([], x.shape[:2]):
            raise_unspecified("output size with another batch or other channels")
        lengths = wanted[-rank:]
        if len(wanted) > rank:
            may_refuse("output size that includes the batch and the channels")
        if any(abs(n - default) >= step for n, default, step in zip(lengths, usual, steps, strict=True)):
            may_refuse("output size that no such pooling starts from")
    if min(lengths) < 1:
        raise_unspecified("image with no elements")
    return lengths
