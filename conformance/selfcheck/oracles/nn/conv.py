"""The oracles of the ops in `reference/ops/nn/conv`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, listed
from conformance.selfcheck.oracles.nn._shared import even_padding, in_any_format, padded, padding_sides


def _convolution(x: Any, weight: Any, padding: Any = 0, **options: Any) -> Any:
    dilations = listed(options.get("dilation", 1)) * x.ndim
    spans = [(size - 1) * gap + 1 for size, gap in zip(weight.shape[2:], dilations, strict=False)]
    sides = padding_sides(x, padding, spans, options.get("stride", 1))
    return getattr(F, f"conv{x.ndim - 2}d")(padded(x, sides), weight, **options)


def _transposed_convolution(
    x: Any, weight: Any, padding: Any = 0, output_size: Any = None, **options: Any
) -> Any:
    function = partial(getattr(F, f"conv_transpose{x.ndim - 2}d"), x, weight, **options)
    cut = [(-before, -after) for before, after in padding_sides(x, padding, list(weight.shape[2:]))]
    out = padded(function(), cut)
    if output_size:
        more = [wanted - n for wanted, n in zip(output_size, out.shape[2:], strict=True)]
        return padded(function(output_padding=more), cut)
    return out


def _blocks(function: Callable[..., Any]) -> Oracle:
    def oracle(x: Any, *sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1) -> Any:
        top, left, bottom, right = (listed(paddings) * 4)[:4]
        return function(x, *sizes, dilations, even_padding([(top, bottom), (left, right)]), strides)

    return oracle


ORACLES: dict[str, Oracle] = {
    "conv1d": in_any_format(_convolution),
    "conv2d": in_any_format(_convolution),
    "conv3d": in_any_format(_convolution),
    "conv1d_transpose": in_any_format(_transposed_convolution),
    "conv2d_transpose": in_any_format(_transposed_convolution),
    "conv3d_transpose": in_any_format(_transposed_convolution),
    "paddle.nn.functional.unfold": _blocks(F.unfold),
    "fold": _blocks(F.fold),
}
