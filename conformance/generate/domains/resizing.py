from typing import Any

import numpy as np

from conformance.generate import images
from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType
from conformance.reference.windows import formats

_RARER_MODES = [("nearest", 3), ("nearest", 1), ("area", 1), ("area", 2), ("area", 3)]


@domain("nn.functional.interpolate", "nn.functional.upsample")
def interpolation(d: Draw) -> Arguments:
    """`upsample` is the same function, so its pivots are the modes that `interpolate` pairs with little."""
    usual, rare = [("nearest", 2), ("bicubic", 2)], [("trilinear", 3), ("linear", 1)]
    pivots, others = (usual, rare) if d.op.name.endswith("interpolate") else (rare, usual)
    invalid = [("bilinear", 1), ("linear", 2), ("trilinear", 2), ("lanczos", 2)]
    mode, rank = d.pick(
        "mode of resizing", ("bilinear", 2), *others, *_RARER_MODES, pivots=pivots, invalid=invalid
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


def _target(d: Draw, lengths: Shape) -> Arguments:
    rank = len(lengths)
    usual = [d.vary(it, 1, 9) for it in (3, 7, 4)][-rank:]
    sizes: list[Any] = [list(lengths), (1,) * rank, [2] * rank, [2 * it for it in lengths], [*usual[:-1], 1]]
    sizes += [d.integers(usual, DType.int32), [d.integers(it, DType.int32) for it in usual]]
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
    targets = [{"size": it} for it in sizes] + [{"scale_factor": it} for it in scales]
    targets += [{"size": usual, "scale_factor": 2}, {"size": [2] * rank, "align_corners": True}]
    if "antialias" in d.op.signature.parameters:
        targets += [{"size": it, "antialias": True} for it in (usual, [2] * rank)]
        targets += [{"scale_factor": 1.5, "recompute_scale_factor": it} for it in (True, False)]
    invalid: list[Arguments] = [{"size": it} for it in ([0] * rank, [-1] * rank, [*usual, 2], 3)]
    invalid += [{}, *({"scale_factor": it} for it in (0, -2.0, 0.1, [2] * (rank + 1)))]
    return d.pick("target", {"size": usual}, *targets, invalid=invalid)


def _sides(d: Draw, lengths: Shape, *others: Any) -> Any:
    """Two paddings for each of the axes, last axis first."""
    usual = [d.vary(it, 0, 2) for it in (1, 2, 0, 1, 1, 0)][: 2 * len(lengths)]
    widest = [[max(n + more, 0) for n in lengths[::-1] for _ in "ab"] for more in (-1, 0, 1)]
    forms = [tuple(usual), [0] * len(usual), *widest[:2], d.integers(usual, DType.int32), *others]
    invalid = [widest[2], [-1, *usual[1:]], [-9] * len(usual), usual[1:], [1] * (len(usual) + 6), []]
    return d.pick("pad", usual, *forms, invalid=invalid)


@domain("nn.functional.pad")
def padding(d: Draw) -> Arguments:
    mode = d.pick(
        "mode of padding", "constant", pivots=["reflect", "replicate", "circular"], invalid=["mirror"]
    )
    rank, last = d.pick("layout", (2, False), (2, True), (1, False), (1, True), (3, False), (3, True))
    value = d.pick("value", 0.0, 2, 0.1, -np.inf, np.nan, 2**24 + 1) if mode == "constant" else 0.0
    if mode == "constant" and d.flag("any rank"):
        x = images.operand(d, "x", d.shape(pivots=()), d.dtype(pivots=()))
        every = [1, 2, 0, 1, 1, 0] * 2
        sides = d.pick(
            "sides", every[: 2 * x.ndim], every[:2], (0, 0), invalid=[every[:3], every[: 2 * x.ndim + 2]]
        )
        return {"x": x, "pad": sides, "value": value, "pad_from_left_axis": d.pick("order", True, False)}
    lengths = images.spatial_lengths(d, (2, 3, 4)[-rank:])
    return {
        "x": images.images(
            d,
            d.pick("channels", 2, 1, 0),
            lengths,
            last,
            d.dtype(pivots=[DType.float64] * (mode == "constant")),
        ),
        "pad": _sides(d, lengths),
        "mode": mode,
        "value": value,
        "data_format": d.pick(
            "data format", formats(rank)[last] if last or rank != 2 else None, invalid=["CHWN"]
        ),
    }


@domain("nn.functional.zeropad2d")
def zero_padding(d: Draw) -> Arguments:
    last, lengths = images.is_channels_last(d), images.spatial_lengths(d, (3, 4))
    x = images.images(d, d.pick("channels", 2, 0, 5, pivots=[1, 3]), lengths, last, d.dtype())
    return {"x": x, "padding": _sides(d, lengths, 1)} | images.format_argument(d, 2, last)


@domain("nn.functional.pixel_shuffle", "nn.functional.pixel_unshuffle", "nn.functional.channel_shuffle")
def shuffling(d: Draw) -> Arguments:
    _, name, _ = d.op.signature.parameters
    last, factor = images.is_channels_last(d), d.pick("factor", 2, pivots=[1, 3])
    channels, lengths = d.pick("channels", 3, 0, 2, pivots=[1]), images.spatial_lengths(d, (2, 3), long=9)
    if name == "downscale_factor":
        lengths = tuple(it * factor for it in lengths)
    else:
        channels *= factor if name == "groups" else factor**2
    x = images.images(d, channels, lengths, last, d.dtype())
    return {"x": x, name: d.pick("divisor", factor, invalid=[0, -1, 5, 2.0])} | images.format_argument(
        d, 2, last
    )
