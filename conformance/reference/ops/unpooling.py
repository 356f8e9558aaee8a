"""Puts the maxima of a pooling back where they came from, among zeros."""

from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, integers
from conformance.reference.backend import xp
from conformance.reference.contract import (
    TIE,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import WIDE_INTS, DType
from conformance.reference.network import FULL_FLOATS
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import channels_first, move_among, per_axis

_DTYPES = FULL_FLOATS | {DType.int64}


@functional(_DTYPES)
def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCL",
    output_size: Integers | None = None,
) -> Tensor:
    return _placed(x, indices, _lengths(1, x, kernel_size, stride, padding, data_format, output_size))


@functional(_DTYPES)
def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCHW",
    output_size: Integers | None = None,
) -> Tensor:
    return _placed(x, indices, _lengths(2, x, kernel_size, stride, padding, data_format, output_size))


@functional(_DTYPES)
def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Any = 0,
    data_format: str = "NCDHW",
    output_size: Integers | None = None,
) -> Tensor:
    return _placed(x, indices, _lengths(3, x, kernel_size, stride, padding, data_format, output_size))


def _lengths(
    rank: int, x: Tensor, kernel: Any, stride: Any, padding: Any, data_format: str, output_size: Any
) -> list[int]:
    """Of the result's spatial axes."""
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


def _placed(x: Tensor, indices: Tensor, lengths: list[int]) -> Tensor:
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
    out = move_among(0, lambda at: sources.reshape(shape), x)
    shared = np.bincount(targets.reshape(-1), minlength=sources.size)[targets] > 1
    shares = xp.from_host(np.where(shared, either(1.0, 0.0, reason=TIE), 1.0))
    return result(out.array, x.dtype, (x, lambda g: xp.reshape(g, (-1,))[xp.from_host(targets)] * shares))
