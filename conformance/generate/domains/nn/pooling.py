"""The inputs of the ops in `reference/ops/nn/pooling.py`."""

from collections.abc import Sequence
from math import inf, prod
from typing import Any

import numpy as np

from conformance.generate import images
from conformance.generate.domains.nn._shared import functional
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.long_sums import TERMS, LongSum, Placeholder
from conformance.generate.values import POSITIVE, SIGNED, Span, cast
from conformance.reference.dtypes import DType
from conformance.reference.helpers.windows import formats


def _ops(kind: str, ranks: str = "123") -> list[str]:
    return [f"nn.functional.{kind}_pool{rank}d" for rank in ranks]


@domain(*_ops("avg"))
def average_pooling(d: Draw) -> Arguments:
    arguments = _pooling(d) | {"exclusive": d.flag("exclusive", True)}
    if "divisor_override" in d.op.signature.parameters:
        arguments["divisor_override"] = d.pick("divisor", None, 3, 2.5, invalid=[0])
    return arguments


@domain(*_ops("max"))
def max_pooling(d: Draw) -> Arguments:
    return _pooling(d) | {"return_mask": d.flag("return_mask")}


@domain(*_ops("lp", "12"))
def lp_pooling(d: Draw) -> Arguments:
    order = d.pick("norm_type", 2, 1, 4, 0.5, 1.5, inf, pair_with=[3.0], invalid=[0, -2])
    return _pooling(d, SIGNED if order in (2, 4) else POSITIVE) | {"norm_type": order}


@domain(*_ops("adaptive_avg", "1"), long_sums=[LongSum(Placeholder((1, 1, TERMS)), 1)])
@domain(*_ops("adaptive_avg", "23"), *_ops("adaptive_max"))
def adaptive_pooling(d: Draw) -> Arguments:
    rank = images.rank_of(d)
    arguments = _pooled_images(d, images.is_channels_last(d))
    sizes: list[Any] = [3, 5, 6, 13, [2, 3, 4][-rank:], (4, 1, 2)[-rank:], [2, 2, None][-rank:]]
    pair_with = [1, 7, 2, 9][: 6 - len(d.op.signature.parameters)]
    invalid = [0, -1, [2] * (rank + 1), [2] * (rank - 1)]
    arguments["output_size"] = d.pick(
        "output size", d.vary(4, 1, 9), *sizes, pair_with=pair_with, invalid=invalid
    )
    if "return_mask" in d.op.signature.parameters:
        arguments["return_mask"] = d.flag("return_mask")
    return arguments


@domain(*_ops("fractional_max", "23"))
def fractional_pooling(d: Draw) -> Arguments:
    rank = images.rank_of(d)
    sizes = [(2, 3, 4)[-rank:], [2, 2, None][-rank:], 3, 1]
    return _pooled_images(d, last=False) | {
        "output_size": d.pick("output size", [2, 4, 5][-rank:], *sizes, invalid=[0, 9, [2] * (rank + 1)]),
        "kernel_size": d.pick("kernel", None, 1, [1, 2, 1][-rank:], pair_with=[2], invalid=[-1, 9]),
        "random_u": d.pick("random_u", 0.3, 0.11, 0.57, invalid=[0.0, 1.0]),
        "return_mask": d.pick("return_mask", False, True),
    }


@functional("max_unpool1d", "max_unpool2d", "max_unpool3d")
def unpooling(d: Draw) -> Arguments:
    rank = images.rank_of(d)
    counts = images.spatial_lengths(d, (2, 2, 3)[-rank:], long=9)
    x = images.images(d, d.pick("channels", 2, 1, 0), counts, False, d.dtype())
    uneven = ([1, 3, 2][-rank:], (2, 3, 4)[-rank:], [0, 1, 0][-rank:])
    window: Any = d.pick(
        "window", (2, None, 0), (1, None, 0), (2, 3, 0), (3, 1, 0), uneven, pair_with=[(3, 2, 1)]
    )
    kernel, stride, padding = (
        np.broadcast_to(window[0] if option is None else option, rank) for option in window
    )
    usual = (np.array(counts) - 1) * stride + kernel - 2 * padding
    more = d.pick("more", None, 0, 5, pair_with=[1])
    lengths = (usual + (more or 0)).tolist()
    sizes: list[Any] = (
        [None] if more is None else [[*x.shape[:2], *lengths], lengths, (*x.shape[:2], *lengths)]
    )
    indices = _indices(d, x, _places_of_maxima(d, x, lengths, kernel, stride, padding), prod(lengths))
    if indices.shape == x.shape and x.ndim == rank + 2:
        x = _agreeing(x, indices)
    wrong = [{name: value} for name in ("kernel_size", "stride") for value in (0, [2] * (rank + 1))]
    return {
        "x": x,
        "indices": indices,
        **dict(zip(("kernel_size", "stride", "padding"), window, strict=True)),
        "data_format": d.pick("data format", formats(rank)[0], invalid=["CHWN", formats(rank)[1]]),
        "output_size": d.pick("output size", *sizes, invalid=[[*lengths, 2], [0] * rank]),
        **d.pick("wrong window", {}, invalid=[*wrong, {"padding": -1}]),
    }


def _pooling(d: Draw, span: Span = SIGNED) -> Arguments:
    rank, last = images.rank_of(d), images.is_channels_last(d)
    general = d.flag("overlapping, padded and rounded up")
    return _pooled_images(d, last, span) | {
        "kernel_size": images.steps(d, "kernel", rank, 2 + general, 7),
        "stride": images.steps(d, "stride", rank, 2 if general else None),
        "padding": images.padding(d, rank, last, int(general)),
        "ceil_mode": d.pick("ceil_mode", general, not general),
    }


def _pooled_images(d: Draw, last: bool, span: Span = SIGNED) -> Arguments:
    rank = images.rank_of(d)
    lengths = images.spatial_lengths(d, (3, 5, 6)[-rank:], long=9 if rank == 3 else 19)
    dtype = d.dtype(
        pair_with=() if {"data_format", "stride"} <= {*d.op.signature.parameters} else [DType.float64]
    )
    x = images.images(d, d.pick("channels", 2, 1, 0, 5), lengths, last, dtype, span)
    return {"x": x} | images.format_argument(d, rank, last)


def _indices(d: Draw, x: Input, spots: Any, room: int) -> Input:
    first = np.arange(spots.size).reshape(x.shape) == 0
    wrong = [np.where(first, stray, spots) for stray in (room, -1, 2**30)]
    wrong += [spots[..., 1:], np.concatenate([spots, spots], -1)] if x.ndim else []
    dtype = d.pick("dtype of indices", DType.int32, DType.int64, invalid=[DType.float32])
    return Input(cast(d.pick("indices", spots, invalid=wrong), dtype))


def _places_of_maxima(d: Draw, x: Input, lengths: Sequence[int], *window: Any) -> Any:
    """Draws a place in its window for each element of `x`."""
    flat, rng = np.zeros(x.shape, np.int64), d.rng("indices")
    for indices, length, size, step, pad in zip(np.indices(x.shape)[2:], lengths, *window, strict=False):
        flat = flat * length + (indices * step - pad + rng.integers(size, size=x.shape)).clip(0, length - 1)
    return flat


def _agreeing(x: Input, indices: Input) -> Input:
    """Windows that share their maximum have the same value."""
    planes = np.arange(prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * (x.ndim - 2))
    places = planes * 2**32 + indices.values.astype(np.int64)
    _, first, group = np.unique(places.reshape(-1), return_index=True, return_inverse=True)
    return Input(x.values.reshape(-1)[first[group]].reshape(x.shape))
