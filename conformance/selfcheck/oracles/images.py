"""torch has the channels first, and pads both sides alike."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, listed


def _in_any_format(function: Oracle) -> Oracle:
    def oracle(x: Any, *args: Any, data_format: str | None = None, **options: Any) -> Any:
        if not (data_format or "").endswith("C"):
            return function(x, *args, **options)
        if isinstance(listed(options.get("padding"))[0], list):
            options["padding"] = [[0, 0], [0, 0], *options["padding"][1:-1]]
        return function(x.movedim(-1, 1), *args, **options).movedim(1, -1)

    return oracle


def _numbers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_numbers(it) for it in value]
    return value.tolist() if torch.is_tensor(value) else value


def _sides(x: Any, padding: Any, kernel: Any = (), stride: Any = 1) -> list[tuple[int, int]]:
    rank = x.ndim - 2
    if str(padding).upper() == "SAME":  # as TensorFlow defines it
        axes = zip(x.shape[2:], listed(kernel) * rank, listed(stride) * rank, strict=False)
        totals = [max((-(-n // step) - 1) * step + size - n, 0) for n, size, step in axes]
        return [(it // 2, it - it // 2) for it in totals]
    given: list[Any] = [0] if isinstance(padding, str) else listed(padding)
    if isinstance(given[0], list):
        return [(before, after) for before, after in given[2:]]
    if len(given) == 2 * rank:
        return list(zip(given[::2], given[1::2], strict=True))
    return [(it, it) for it in (given * rank)[:rank]]


def _padded(x: Any, sides: list[tuple[int, int]], value: float = 0) -> Any:
    return F.pad(x, [side for both in sides[::-1] for side in both], value=value)


def _even(sides: list[tuple[int, int]]) -> list[int]:
    if any(before != after for before, after in sides):
        raise ValueError("torch has no such padding")
    return [before for before, _ in sides]


def _convolution(x: Any, weight: Any, padding: Any = 0, **options: Any) -> Any:
    sides = _sides(x, padding, list(weight.shape[2:]), options.get("stride", 1))
    return getattr(F, f"conv{x.ndim - 2}d")(_padded(x, sides), weight, **options)


def _transposed(x: Any, weight: Any, padding: Any = 0, output_size: Any = None, **options: Any) -> Any:
    function = partial(getattr(F, f"conv_transpose{x.ndim - 2}d"), x, weight, **options)
    cut = [(-before, -after) for before, after in _sides(x, padding, list(weight.shape[2:]))]
    out = _padded(function(), cut)
    if output_size:
        more = [wanted - n for wanted, n in zip(output_size, out.shape[2:], strict=True)]
        return _padded(function(output_padding=more), cut)
    return out


def _average(
    x: Any, kernel: Any, stride: Any = None, padding: Any = 0, exclusive: bool = True, **options: Any
) -> Any:
    pads = _even(_sides(x, padding, kernel, stride or kernel))
    function = getattr(F, f"avg_pool{x.ndim - 2}d")
    return function(x, kernel, stride or kernel, pads, count_include_pad=not exclusive, **options)


def _maximum(
    x: Any, kernel: Any, stride: Any = None, padding: Any = 0, return_mask: bool = False, **options: Any
) -> Any:
    sides, function = _sides(x, padding, kernel, stride or kernel), getattr(F, f"max_pool{x.ndim - 2}d")
    if return_mask:
        return function(x, kernel, stride or kernel, _even(sides), return_indices=True, **options)
    return function(_padded(x, sides, -inf), kernel, stride or kernel, **options)


def _power(
    x: Any, order: float, kernel: Any, stride: Any = None, padding: Any = 0, ceil_mode: bool = False
) -> Any:
    """torch's own scales a window that overhangs."""
    x = _padded(x, _sides(x, padding, kernel, stride or kernel))
    if order == inf:
        return _maximum(x, kernel, stride, ceil_mode=ceil_mode)
    if x.ndim == 3:
        return _power(
            x[:, :, None], order, [1, *listed(kernel)], [1, *listed(stride or kernel)], 0, ceil_mode
        )[:, :, 0]
    return F.avg_pool2d(x**order, kernel, stride or kernel, 0, ceil_mode, divisor_override=1) ** (1 / order)


def _adaptive_maximum(x: Any, output_size: Any, return_mask: bool = False) -> Any:
    return getattr(F, f"adaptive_max_pool{x.ndim - 2}d")(x, output_size, return_mask)


def _unpooled(x: Any, indices: Any, kernel: Any, **options: Any) -> Any:
    return getattr(F, f"max_unpool{x.ndim - 2}d")(x, indices, kernel, **options)


def _shifted(x: Any, frames: int, shift_ratio: float = 0.25) -> Any:
    """torch has none, so these are the steps of the docstring."""
    padded = F.pad(x.unflatten(0, (-1, frames)), [0, 0, 0, 0, 0, 0, 1, 1])
    parts = padded.tensor_split([int(x.shape[1] * shift_ratio * it) for it in (1, 2)], 2)
    return torch.cat([parts[0][:, :-2], parts[1][:, 2:], parts[2][:, 1:-1]], 2).flatten(0, 1)


def _interpolation(
    x: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_mode: int = 0,
    **options: Any,
) -> Any:
    if "linear" in mode and align_mode and not options.get("align_corners"):
        raise ValueError("torch has no such alignment")
    return F.interpolate(
        x, _numbers(size), None if size is not None else _numbers(scale_factor), mode, **options
    )


def _pad(
    x: Any, pad: Any, data_format: str | None = None, pad_from_left_axis: bool = True, **options: Any
) -> Any:
    sides = _numbers(pad)
    if len(sides) == 2 * x.ndim and pad_from_left_axis:
        return _padded(x, list(zip(sides[::2], sides[1::2], strict=True)), **options)
    if len(sides) != 2 * (x.ndim - 2):
        return F.pad(x, sides, **options)
    return _in_any_format(F.pad)(x, sides, data_format=data_format, **options)


def _blocks(function: Callable[..., Any]) -> Oracle:
    def oracle(x: Any, *sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1) -> Any:
        top, left, bottom, right = (listed(paddings) * 4)[:4]
        return function(x, *sizes, dilations, _even([(top, bottom), (left, right)]), strides)

    return oracle


def _unshuffled(x: Any, factor: int) -> Any:
    if not x.numel():
        raise ValueError("torch keeps the shape of an empty tensor")
    return F.pixel_unshuffle(x, factor)


def _embedding(x: Any, weight: Any, padding_idx: int | None = None, **options: Any) -> Any:
    table = weight.clone()
    if limit := options.pop("max_norm", None):  # torch adds 1e-7 to the norm that it divides by
        norms = table.detach().norm(options.pop("norm_type", 2.0), dim=1, keepdim=True)
        table.data *= (limit / norms).clamp(max=1)
    out = F.embedding(x, table, padding_idx, **options)
    return out if padding_idx is None else out.masked_fill((x == padding_idx % len(weight))[..., None], 0)


ORACLES: dict[str, Oracle] = {
    **{
        name.format(rank): _in_any_format(oracle)
        for rank in (1, 2, 3)
        for name, oracle in {
            "conv{}d": _convolution,
            "conv{}d_transpose": _transposed,
            "avg_pool{}d": _average,
            "max_pool{}d": _maximum,
            "max_unpool{}d": _unpooled,
            "lp_pool{}d": _power,
            "adaptive_avg_pool{}d": getattr(F, f"adaptive_avg_pool{rank}d"),
            "adaptive_max_pool{}d": _adaptive_maximum,
        }.items()
        if (name, rank) != ("lp_pool{}d", 3)
    },
    **{name: _in_any_format(getattr(F, name)) for name in ("pixel_shuffle", "channel_shuffle")},
    "pixel_unshuffle": _in_any_format(_unshuffled),
    "paddle.nn.functional.unfold": _blocks(F.unfold),
    "fold": _blocks(F.fold),
    "interpolate": _in_any_format(_interpolation),
    "upsample": _in_any_format(_interpolation),
    "temporal_shift": _in_any_format(_shifted),
    "affine_grid": lambda theta, shape, align_corners=True: F.affine_grid(
        theta, _numbers(shape), align_corners
    ),
    "grid_sample": partial(F.grid_sample, align_corners=True),
    "pad": _pad,
    "zeropad2d": _in_any_format(lambda x, padding: torch.nn.ZeroPad2d(_numbers(padding))(x)),
    "linear": lambda x, weight, bias=None: F.linear(x, weight.mT, bias),
    "bilinear": lambda x1, x2, weight, bias=None: F.bilinear(
        x1, x2, weight, bias if bias is None else bias[0]
    ),
    "embedding": _embedding,
    "one_hot": lambda x, num_classes=-1: F.one_hot(x, int(num_classes)),
    "sequence_mask": lambda x, maxlen=None, dtype=None: (
        torch.arange(int(x.max() if maxlen is None else maxlen)) < x[..., None]
    ),
}
