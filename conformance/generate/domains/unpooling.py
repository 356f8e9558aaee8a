from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from conformance.generate import images
from conformance.generate.case import Input
from conformance.generate.domains.activation import functional
from conformance.generate.draw import Arguments, Draw
from conformance.generate.values import held
from conformance.reference.dtypes import DType
from conformance.reference.windows import formats


@functional("max_unpool1d", "max_unpool2d", "max_unpool3d")
def unpooling(d: Draw) -> Arguments:
    rank = images.rank_of(d)
    counts = images.spatial_lengths(d, (2, 2, 3)[-rank:], long=9)
    x = images.images(d, d.pick("channels", 2, 1, 0), counts, False, d.dtype())
    uneven = ([1, 3, 2][-rank:], (2, 3, 4)[-rank:], [0, 1, 0][-rank:])
    window: Any = d.pick(
        "window", (2, None, 0), (1, None, 0), (2, 3, 0), (3, 1, 0), uneven, pivots=[(3, 2, 1)]
    )
    kernel, stride, padding = (np.broadcast_to(window[0] if it is None else it, rank) for it in window)
    usual = (np.array(counts) - 1) * stride + kernel - 2 * padding
    more = d.pick("more", None, 0, 5, pivots=[1])
    lengths = (usual + (more or 0)).tolist()
    sizes: list[Any] = (
        [None] if more is None else [[*x.shape[:2], *lengths], lengths, (*x.shape[:2], *lengths)]
    )
    indices = _indices(d, x, _maxima(d, x, lengths, kernel, stride, padding), prod(lengths))
    if indices.shape == x.shape and x.ndim == rank + 2:
        x = _agreeing(x, indices)
    wrong = [{name: it} for name in ("kernel_size", "stride") for it in (0, [2] * (rank + 1))]
    return {
        "x": x,
        "indices": indices,
        **dict(zip(("kernel_size", "stride", "padding"), window, strict=True)),
        "data_format": d.pick("data format", formats(rank)[0], invalid=["CHWN", formats(rank)[1]]),
        "output_size": d.pick("output size", *sizes, invalid=[[*lengths, 2], [0] * rank]),
        **d.pick("wrong window", {}, invalid=[*wrong, {"padding": -1}]),
    }


def _maxima(d: Draw, x: Input, lengths: Sequence[int], *window: Any) -> Any:
    """For each element of `x`, a place in its window."""
    flat, rng = np.zeros(x.shape, np.int64), d.rng("indices")
    for at, length, size, step, pad in zip(np.indices(x.shape)[2:], lengths, *window, strict=False):
        flat = flat * length + (at * step - pad + rng.integers(size, size=x.shape)).clip(0, length - 1)
    return flat


def _indices(d: Draw, x: Input, spots: Any, room: int) -> Input:
    first = np.arange(spots.size).reshape(x.shape) == 0
    wrong = [np.where(first, it, spots) for it in (room, -1, 2**30)]
    wrong += [spots[..., 1:], np.concatenate([spots, spots], -1)] if x.ndim else []
    dtype = d.pick("dtype of indices", DType.int32, DType.int64, invalid=[DType.float32])
    return Input(held(d.pick("indices", spots, invalid=wrong), dtype))


def _agreeing(x: Input, indices: Input) -> Input:
    """Windows that share their maximum have the same value."""
    planes = np.arange(prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * (x.ndim - 2))
    places = planes * 2**32 + indices.values.astype(np.int64)
    _, first, group = np.unique(places.reshape(-1), return_index=True, return_inverse=True)
    return Input(x.values.reshape(-1)[first[group]].reshape(x.shape))
