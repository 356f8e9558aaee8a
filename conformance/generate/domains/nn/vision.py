"""The inputs of the ops in `reference/ops/nn/vision.py`."""

from typing import Any

import numpy as np

from conformance.generate import images
from conformance.generate.domains.nn._shared import functional
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType
from conformance.reference.helpers.windows import formats

_RARER_MODES = [("nearest", 3), ("nearest", 1), ("area", 1), ("area", 2), ("area", 3)]
_COORDINATES = ("zeros", "ones", "halves", "large", "huge", "nan", "inf")


@domain("nn.functional.interpolate", "nn.functional.upsample")
def interpolation(d: Draw) -> Arguments:
    """`upsample` is the same function, so its paired options are the modes that `interpolate` pairs with little."""
    usual, rare = [("nearest", 2), ("bicubic", 2)], [("trilinear", 3), ("linear", 1)]
    pair_with, others = (usual, rare) if d.op.name.endswith("interpolate") else (rare, usual)
    invalid = [("bilinear", 1), ("linear", 2), ("trilinear", 2), ("lanczos", 2)]
    mode, rank = d.pick(
        "mode of resizing", ("bilinear", 2), *others, *_RARER_MODES, pair_with=pair_with, invalid=invalid
    )
    last = d.flag("channels last")
    lengths = images.spatial_lengths(d, (2, 3, 5)[-rank:], long=9 if rank == 3 else 19)
    x = images.images(d, d.pick("channels", 2, 1, 0), lengths, last)
    options: list[Arguments] = [
        {"align_corners": True},
        {"align_mode": 1},
        {"align_corners": True, "align_mode": 1},
    ]
    layout = formats(rank)[last].replace("L", "W")
    return {
        "x": x,
        "mode": mode,
        **_target(d, lengths),
        **d.pick("alignment", {}, *options, invalid=[{"align_mode": 2}]),
        "data_format": d.pick("data format", layout if last or rank != 2 else None, invalid=["CHWN", "NCW"]),
    }


@functional("affine_grid")
def affine_grid(d: Draw) -> Arguments:
    rank, batch = d.pick("rank", 2, pair_with=[3]), d.pick("batch", 2, 1, 0)
    shape = [batch, 2, *images.spatial_lengths(d, (2, 3, 4)[-rank:], long=9)]
    wrong = [shape[:3], [*shape, 2], [batch + 1, *shape[1:]], [*shape[:-1], -1]]
    others = [(batch, rank, rank), (batch, rank + 1, rank + 1), (rank, rank + 1)]
    matrices = d.pick("shape of theta", (batch, rank, rank + 1), invalid=others)
    return {
        "theta": images.operand(d, "theta", matrices, d.dtype()),
        "out_shape": d.pick("out_shape", shape, tuple(shape), d.integers(shape, DType.int32), invalid=wrong),
        "align_corners": d.flag("align_corners", True),
    }


@functional("grid_sample")
def grid_sample(d: Draw) -> Arguments:
    rank = d.pick("rank", 2, pair_with=[3])
    lengths = images.spatial_lengths(d, (2, 3, 5)[-rank:], long=9)
    x = images.images(d, d.pick("channels", 2, 1, 0), lengths, False)
    batch = (*x.shape, 1)[0]
    points = tuple(map(d.stretch, d.pick("points", (2, 2, 3), (1, 1, 1), (1, 2, 0), (1, 1, 19))[-rank:]))
    wrong = [(batch + 1, *points, rank), (batch, *points, 5 - rank), (batch, *points[1:], rank)]
    shape = d.pick("shape of grid", (batch, *points, rank), invalid=wrong)
    reach = d.pick("reach", 1.5, 1.0, 6.0)
    return {
        "x": x,
        "grid": images.operand(d, "grid", shape, x.dtype, _COORDINATES, (-reach, reach)),
        "mode": d.pick("mode of sampling", "bilinear", pair_with=["nearest"], invalid=["area"]),
        "padding_mode": d.pick("padding_mode", "zeros", "border", pair_with=["reflection"], invalid=["wrap"]),
        "align_corners": d.flag("align_corners", True),
    }


@domain("nn.functional.pixel_shuffle", "nn.functional.pixel_unshuffle", "nn.functional.channel_shuffle")
def shuffling(d: Draw) -> Arguments:
    _, name, _ = d.op.signature.parameters
    last, factor = images.is_channels_last(d), d.pick("factor", 2, pair_with=[1, 3])
    channels, lengths = d.pick("channels", 3, 0, 2, pair_with=[1]), images.spatial_lengths(d, (2, 3), long=9)
    if name == "downscale_factor":
        lengths = tuple(length * factor for length in lengths)
    else:
        channels *= factor if name == "groups" else factor**2
    x = images.images(d, channels, lengths, last, d.dtype())
    return {"x": x, name: d.pick("divisor", factor, invalid=[0, -1, 5, 2.0])} | images.format_argument(
        d, 2, last
    )


@functional("temporal_shift")
def temporal_shift(d: Draw) -> Arguments:
    last, lengths = images.is_channels_last(d), images.spatial_lengths(d, (2, 2), long=9)
    clips, count = d.pick("clips", 2, 1, 0), d.pick("frames", 3, 2, pair_with=[1])
    channels = d.pick("channels", d.vary(4, 2, 9), 1, 0, 10, pair_with=[7])
    shape = (clips * count, *lengths, channels) if last else (clips * count, channels, *lengths)
    shape = d.pick("rank of x", shape, invalid=[shape[1:], (*shape, 1), ()])
    return images.format_argument(d, 2, last) | {
        "x": images.operand(d, "x", shape, d.dtype()),
        "seg_num": d.pick("seg_num", count, invalid=[0, -1, 4, 7]),
        "shift_ratio": d.pick("shift_ratio", 0.25, 0.125, 0.2, 0.4, 0.0, 0.5, invalid=[-0.25, 0.75]),
    }


def _target(d: Draw, lengths: Shape) -> Arguments:
    rank = len(lengths)
    usual = [d.stretch(length) for length in [d.vary(length, 1, 9) for length in (3, 7, 4)][-rank:]]
    sizes: list[Any] = [
        list(lengths),
        (1,) * rank,
        [2] * rank,
        [2 * length for length in lengths],
        [*usual[:-1], 1],
    ]
    sizes += [d.integers(usual, DType.int32), [d.integers(length, DType.int32) for length in usual]]
    scales: list[Any] = [
        2,
        1.0,
        0.5,
        1.5,
        1.1,
        0.7,
        [3, 2.5, 0.75][-rank:],
        Input(np.full(rank, 1.5, np.float32)),
    ]
    targets = [{"size": size} for size in sizes] + [{"scale_factor": scale} for scale in scales]
    targets += [{"size": usual, "scale_factor": 2}, {"size": [2] * rank, "align_corners": True}]
    if "antialias" in d.op.signature.parameters:
        targets += [{"size": size, "antialias": True} for size in (usual, [2] * rank)]
        targets += [{"scale_factor": 1.5, "recompute_scale_factor": recompute} for recompute in (True, False)]
    invalid: list[Arguments] = [{"size": size} for size in ([0] * rank, [-1] * rank, [*usual, 2], 3)]
    invalid += [{}, *({"scale_factor": scale} for scale in (0, -2.0, 0.1, [2] * (rank + 1)))]
    return d.pick("target", {"size": usual}, *targets, invalid=invalid)
