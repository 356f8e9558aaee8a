from collections.abc import Sequence
from functools import reduce
from math import inf, prod
from typing import Any

import numpy as np

from conformance.reference import ties
from conformance.reference.arguments import Integers, converted
from conformance.reference.backend import xp
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, HALVES, DType, floating
from conformance.reference.ops.linalg import norm
from conformance.reference.ops.reduction import reals, reshaped
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import (
    Sliding,
    Taps,
    channels_first,
    in_format,
    per_axis,
    spots,
    windows_of,
)

Maxima = Tensor | tuple[Tensor, Tensor]

_FULL = FLOATS - HALVES
_WITH_HALF = _FULL | {DType.float16}


@functional(_WITH_HALF)
def avg_pool1d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
) -> Tensor:
    return _Pool(1, x, kernel_size, stride, padding, ceil_mode).means(exclusive)


@functional(_FULL)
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


@functional(_FULL)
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


@functional(_FULL)
def max_pool1d(
    x: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
) -> Maxima:
    return _Pool(1, x, kernel_size, stride, padding, ceil_mode).maxima(return_mask)


@functional(_FULL)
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


@functional(_FULL)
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


@functional(_WITH_HALF)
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


@functional(_FULL)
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


@functional(_FULL, also=["paddle.adaptive_avg_pool1d"], keywords="input")
def adaptive_avg_pool1d(x: Tensor, output_size: Any) -> Tensor:
    if isinstance(output_size, list | tuple):
        may_refuse("list where one output size is documented")
    return adaptive_means(channels_first(x, 1), output_size)


@functional(_FULL, keywords="input")
def adaptive_avg_pool2d(x: Tensor, output_size: Any, data_format: str = "NCHW") -> Tensor:
    return in_format(adaptive_means(channels_first(x, 2, data_format), output_size), data_format)


@functional(_FULL, keywords="input")
def adaptive_avg_pool3d(x: Tensor, output_size: Any, data_format: str = "NCDHW") -> Tensor:
    return in_format(adaptive_means(channels_first(x, 3, data_format), output_size), data_format)


@functional(_FULL)
def adaptive_max_pool1d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    if output_size in ([None], (None,)):
        may_refuse("None as an output size, which is documented only for more axes")
    return _maxima(x, _adaptive_taps(channels_first(x, 1), output_size), return_mask)


@functional(_WITH_HALF)
def adaptive_max_pool2d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    return _maxima(x, _adaptive_taps(channels_first(x, 2), output_size), return_mask)


@functional(_FULL)
def adaptive_max_pool3d(x: Tensor, output_size: Any, return_mask: bool = False) -> Maxima:
    return _maxima(x, _adaptive_taps(channels_first(x, 3), output_size), return_mask)


def adaptive_means(x: Tensor, output_size: Any) -> Tensor:
    taps = _adaptive_taps(x, output_size)
    return _means(x, taps, _filled(taps))


class _Pool:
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
        if not _filled(self.taps).all():
            raise_unspecified("window that lies outside the image")

    def means(self, exclusive: bool, divisor: float | None = None) -> Tensor:
        """Where `ceil_mode` lets a window overhang the padding, that part may count as padding or not."""
        if divisor == 0:
            raise_unspecified("divisor of zero")
        add_trait("partial-window", any((at < 0).any() for at in self.taps))
        sliding = self.sliding
        padded = [n + sum(pad) for n, pad in zip(self.x.shape[2:], sliding.pads, strict=True)]
        within = Sliding(sliding.kernel, sliding.strides, sliding.dilations, [(0, 0)] * len(padded))
        inclusive = either(
            _filled(within.taps(padded, self.counts)),
            prod(sliding.kernel),
            reason="window that overhangs the padding",
        )
        divisors = divisor or (_filled(self.taps) if exclusive else inclusive)
        return in_format(_means(self.x, self.taps, divisors), self.data_format)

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


def _adaptive_taps(x: Tensor, output_size: Any) -> list[Taps]:
    lengths = x.shape[2:]
    if isinstance(output_size, list | tuple):
        require(len(output_size) == len(lengths), "not one output size for each axis")
        output_size = [n if size is None else size for n, size in zip(lengths, output_size, strict=True)]
    counts = per_axis(output_size, len(lengths), "output size", least=0)
    if not all(lengths + counts):
        raise_unspecified("image with no elements")
    taps = []
    for length, count in zip(lengths, counts, strict=True):
        scaled = np.arange(count + 1)[:, None] * length
        starts, ends = scaled[:-1] // count, -(-scaled[1:] // count)
        at = starts + np.arange((ends - starts).max())
        taps.append(np.where(at < ends, at, -1))
    return taps


def _filled(taps: Sequence[Taps]) -> Any:
    """How many elements of the image each window holds."""
    return reduce(np.multiply.outer, [(at >= 0).sum(-1) for at in taps])


def _means(x: Tensor, taps: Sequence[Taps], divisors: Any) -> Tensor:
    windows = windows_of(converted(x, floating(x.dtype)), taps)
    divisors = xp.from_host(np.asarray(divisors, np.float64))
    out = xp.sum(windows.array, axis=-1) / divisors
    return result(out, x.dtype, (windows, lambda g: (g / divisors)[..., None] * xp.ones_like(windows.array)))


def _maxima(x: Tensor, taps: Sequence[Taps], return_mask: bool) -> Maxima:
    """The padding never wins. Any of several equal maxima may, and then gets the whole gradient."""
    windows = windows_of(converted(x, floating(x.dtype)), taps, -inf)
    values, where = ties.on_host(reals(windows)), spots(taps, x.shape[2:])
    wins = (where >= 0) & ties.same(values, values.max(-1, keepdims=True))
    winners, chosen = ties.one_of(windows, wins)
    out = reshaped(winners, windows.shape[:-1])
    if not return_mask:
        return out
    spot = np.take_along_axis(np.broadcast_to(where, wins.shape), chosen, -1)[..., 0]
    mask = result(xp.from_host(spot), DType.int32)
    return out, ties.judged_by(mask, chosen.shape, lambda _, at: np.asarray((wins & (where == at)).any(-1)))
