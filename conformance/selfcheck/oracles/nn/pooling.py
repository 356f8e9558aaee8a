"""The oracles of the ops in `reference/ops/nn/pooling`."""

from math import inf
from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, listed
from conformance.selfcheck.oracles.nn._shared import even_padding, in_any_format, padded, padding_sides


def _avg_pool(
    x: Any, kernel: Any, stride: Any = None, padding: Any = 0, exclusive: bool = True, **options: Any
) -> Any:
    pads = even_padding(padding_sides(x, padding, kernel, stride or kernel))
    function = getattr(F, f"avg_pool{x.ndim - 2}d")
    return function(x, kernel, stride or kernel, pads, count_include_pad=not exclusive, **options)


def _max_pool(
    x: Any, kernel: Any, stride: Any = None, padding: Any = 0, return_mask: bool = False, **options: Any
) -> Any:
    sides = padding_sides(x, padding, kernel, stride or kernel)
    function = getattr(F, f"max_pool{x.ndim - 2}d")
    if return_mask:
        return function(x, kernel, stride or kernel, even_padding(sides), return_indices=True, **options)
    return function(padded(x, sides, -inf), kernel, stride or kernel, **options)


def _lp_pool(
    x: Any, order: float, kernel: Any, stride: Any = None, padding: Any = 0, ceil_mode: bool = False
) -> Any:
    """torch's own scales a window that overhangs."""
    x = padded(x, padding_sides(x, padding, kernel, stride or kernel))
    if order == inf:
        return _max_pool(x, kernel, stride, ceil_mode=ceil_mode)
    if x.ndim == 3:
        return _lp_pool(
            x[:, :, None], order, [1, *listed(kernel)], [1, *listed(stride or kernel)], 0, ceil_mode
        )[:, :, 0]
    return F.avg_pool2d(x**order, kernel, stride or kernel, 0, ceil_mode, divisor_override=1) ** (1 / order)


def _adaptive_maximum(x: Any, output_size: Any, return_mask: bool = False) -> Any:
    return getattr(F, f"adaptive_max_pool{x.ndim - 2}d")(x, output_size, return_mask)


def _fractional_maximum(
    x: Any, output_size: Any, kernel_size: Any, random_u: float, return_mask: bool = False
) -> Any:
    """torch has only the windows of a given size."""
    rank = x.ndim - 2
    samples = x.new_full((*x.shape[:2], rank), random_u)
    function = getattr(F, f"fractional_max_pool{rank}d")
    return function(x, kernel_size, output_size, return_indices=return_mask, _random_samples=samples)


def _unpooled(x: Any, indices: Any, kernel: Any, **options: Any) -> Any:
    return getattr(F, f"max_unpool{x.ndim - 2}d")(x, indices, kernel, **options)


ORACLES: dict[str, Oracle] = {
    "avg_pool1d": in_any_format(_avg_pool),
    "avg_pool2d": in_any_format(_avg_pool),
    "avg_pool3d": in_any_format(_avg_pool),
    "max_pool1d": in_any_format(_max_pool),
    "max_pool2d": in_any_format(_max_pool),
    "max_pool3d": in_any_format(_max_pool),
    "lp_pool1d": in_any_format(_lp_pool),
    "lp_pool2d": in_any_format(_lp_pool),
    "adaptive_avg_pool1d": in_any_format(F.adaptive_avg_pool1d),
    "adaptive_avg_pool2d": in_any_format(F.adaptive_avg_pool2d),
    "adaptive_avg_pool3d": in_any_format(F.adaptive_avg_pool3d),
    "adaptive_max_pool1d": in_any_format(_adaptive_maximum),
    "adaptive_max_pool2d": in_any_format(_adaptive_maximum),
    "adaptive_max_pool3d": in_any_format(_adaptive_maximum),
    "fractional_max_pool2d": _fractional_maximum,
    "fractional_max_pool3d": _fractional_maximum,
    "max_unpool1d": in_any_format(_unpooled),
    "max_unpool2d": in_any_format(_unpooled),
    "max_unpool3d": in_any_format(_unpooled),
}
