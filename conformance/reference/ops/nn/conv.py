"""Convolutions, and the ops that cut an image into blocks and join them again."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, integer, integers
from conformance.reference.backend import xp
from conformance.reference.builders import reshaped
from conformance.reference.contract import may_refuse, raise_unspecified, require, unspecified
from conformance.reference.dtypes import FLOATS_BUT_BFLOAT, FULL_FLOATS, FULL_INEXACT
from conformance.reference.helpers.windows import (
    Sliding,
    channels_first,
    columns_of,
    in_format,
    overlaid,
    per_axis,
)
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.math.binary import add
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor


@functional(FLOATS_BUT_BFLOAT, also=["paddle.conv1d"], keywords="input", operands=["x", "weight"])
def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    dilation: Integers = 1,
    groups: int = 1,
    data_format: str = "NCL",
) -> Tensor:
    return _convolved(1, x, weight, bias, stride, padding, dilation, groups, data_format)


@functional(FLOATS_BUT_BFLOAT, also=["paddle.conv2d"], keywords="input", operands=["x", "weight"])
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    dilation: Integers = 1,
    groups: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    return _convolved(2, x, weight, bias, stride, padding, dilation, groups, data_format)


@functional(FLOATS_BUT_BFLOAT, also=["paddle.conv3d"], keywords="input", operands=["x", "weight"])
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    dilation: Integers = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
) -> Tensor:
    return _convolved(3, x, weight, bias, stride, padding, dilation, groups, data_format)


@functional(FULL_FLOATS, operands=["x", "weight"])
def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    output_padding: Integers = 0,
    groups: int = 1,
    dilation: Integers = 1,
    output_size: Integers | None = None,
    data_format: str = "NCL",
) -> Tensor:
    return _transposed_convolution(
        1, x, weight, bias, stride, padding, output_padding, groups, dilation, output_size, data_format
    )


@functional(FULL_FLOATS, operands=["x", "weight"])
def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    output_padding: Integers = 0,
    dilation: Integers = 1,
    groups: int = 1,
    output_size: Integers | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    return _transposed_convolution(
        2, x, weight, bias, stride, padding, output_padding, groups, dilation, output_size, data_format
    )


@functional(FULL_FLOATS, operands=["x", "weight"])
def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Integers = 1,
    padding: Any = 0,
    output_padding: Integers = 0,
    groups: int = 1,
    dilation: Integers = 1,
    output_size: Integers | None = None,
    data_format: str = "NCDHW",
) -> Tensor:
    return _transposed_convolution(
        3, x, weight, bias, stride, padding, output_padding, groups, dilation, output_size, data_format
    )


@functional(FULL_FLOATS)
def unfold(
    x: Tensor, kernel_sizes: Integers, strides: Integers = 1, paddings: Integers = 0, dilations: Integers = 1
) -> Tensor:
    x = channels_first(x, 2)
    sliding = Sliding.over(x, kernel_sizes, strides, _by_axis(paddings), dilations)
    counts = sliding.counts(x.shape[2:])
    columns = columns_of(x, sliding.taps(x.shape[2:], counts))
    return reshaped(columns, [x.shape[0], prod(columns.shape[1:3]), prod(counts)])


@functional(
    FULL_INEXACT,
    aliases={
        "output_size": "output_sizes",
        "kernel_size": "kernel_sizes",
        "stride": "strides",
        "padding": "paddings",
        "dilation": "dilations",
    },
)
def fold(
    x: Tensor,
    output_sizes: Integers,
    kernel_sizes: Integers,
    strides: Integers = 1,
    paddings: Integers = 0,
    dilations: Integers = 1,
) -> Tensor:
    if not all(channels_first(x, 1).shape[1:]):
        unspecified("no blocks to combine")
    lengths = per_axis(output_sizes, 2, "output size")
    sliding = Sliding.over(reshaped(x, [*x.shape, 1]), kernel_sizes, strides, _by_axis(paddings), dilations)
    counts, size = sliding.counts(lengths), prod(sliding.kernel)
    require(x.shape[1] % size == 0, "channels that the kernel does not divide")
    require(x.shape[2] == prod(counts), "another number of blocks")
    columns = reshaped(x, [x.shape[0], x.shape[1] // size, size, prod(counts)])
    return overlaid(columns, sliding.taps(lengths, counts), lengths)


def _convolved(
    rank: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Integers,
    padding: Any,
    dilation: Integers,
    groups: int,
    data_format: str,
) -> Tensor:
    x = channels_first(x, rank, data_format)
    _check_filters(x, weight, groups)
    batch, channels, *lengths = x.shape
    filters, depth, *kernel = weight.shape
    require(channels == depth * groups, "weight for another number of channels")
    require(filters % groups == 0, "filters that the groups do not divide")
    sliding = Sliding.over(x, kernel, stride, padding, dilation, data_format)
    if any(map(any, sliding.pads)) and not xp.all(xp.isfinite(weight.array)):
        unspecified("infinite or NaN weight, which a kernel may multiply by the padding")
    counts, terms = sliding.counts(lengths), depth * prod(kernel)
    columns = columns_of(x, sliding.taps(lengths, counts))
    out = matmul(
        reshaped(weight, [groups, filters // groups, terms]),
        reshaped(columns, [batch, groups, terms, prod(counts)]),
    )
    return in_format(_biased(reshaped(out, [batch, filters, *counts]), bias), data_format)


def _transposed_convolution(
    rank: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Integers,
    padding: Any,
    output_padding: Integers,
    groups: int,
    dilation: Integers,
    output_size: Integers | None,
    data_format: str,
) -> Tensor:
    """A transposed convolution: each element adds its multiple of the filters to a window of the result."""
    x = channels_first(x, rank, data_format)
    _check_filters(x, weight, groups)
    batch, channels, *counts = x.shape
    _, filters, *kernel = weight.shape
    require(channels == weight.shape[0], "weight for another number of channels")
    require(channels % groups == 0, "channels that the groups do not divide")
    sliding = Sliding.over(x, kernel, stride, padding, dilation, data_format)
    if str(padding).upper() == "SAME" and max(sliding.strides) > 1:
        unspecified("SAME with a stride, which no docstring defines for a transposed convolution")
    if not xp.all(xp.isfinite(weight.array)):
        unspecified("infinite or NaN weight, which a kernel may multiply by inserted zeros")
    lengths = _transposed_lengths(counts, sliding, output_padding, output_size)
    columns = matmul(
        reshaped(weight, [groups, channels // groups, filters * prod(kernel)]),
        reshaped(x, [batch, groups, channels // groups, prod(counts)]),
        transpose_x=True,
    )
    columns = reshaped(columns, [batch, groups * filters, prod(kernel), prod(counts)])
    out = overlaid(columns, sliding.taps(lengths, counts), lengths)
    return in_format(_biased(out, bias), data_format)


def _by_axis(paddings: Integers) -> Integers:
    """Four paddings of `fold` and `unfold` are the top, left, bottom and right ones."""
    sides = integers(paddings)
    if isinstance(paddings, Tensor):
        may_refuse("tensor where a number or a list is documented")
    return [*sides[::2], *sides[1::2]] if len(sides) == 4 else paddings


def _check_filters(x: Tensor, weight: Tensor, groups: int) -> None:
    if not weight.size or not x.shape[1]:
        raise_unspecified("convolution without channels or filters")
    require(weight.ndim == x.ndim, "weight of another rank")
    require(integer(groups) > 0, "count that is not positive")


def _biased(out: Tensor, bias: Tensor | None) -> Tensor:
    if bias is None:
        return out
    if bias.dtype is not out.dtype:
        unspecified("operands of different dtypes")
    if bias.shape != out.shape[1:2]:
        if bias.ndim != 1 or 1 in (bias.size, out.shape[1]):
            raise_unspecified("bias that may broadcast")
        require(False, "bias for another number of filters")
    return add(out, reshaped(bias, [bias.size] + [1] * (out.ndim - 2)))


def _transposed_lengths(
    counts: Sequence[int], sliding: Sliding, output_padding: Integers, output_size: Integers | None
) -> list[int]:
    strides = np.array(sliding.strides)
    least = (np.array(counts) - 1) * strides + sliding.spans - np.sum(sliding.pads, axis=1)
    if min(least) < 1 or not all(counts):
        raise_unspecified("image with no elements")
    more = np.array(per_axis(output_padding, len(counts), "output padding", least=0))
    if output_size is not None:
        if output_padding != 0:
            unspecified("two ways to give the output size")
        more = per_axis(output_size, len(counts), "output size") - least
        require(((more >= 0) & (more <= strides)).all(), "output size out of range")
    if (more >= strides).any():
        may_refuse("output that the convolution does not map back to the size of the input")
    return [int(length) for length in least + more]
