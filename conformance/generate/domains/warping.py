from conformance.generate import images
from conformance.generate.domains.activation import functional
from conformance.generate.draw import Arguments, Draw
from conformance.reference.dtypes import DType

_COORDINATES = ("zeros", "ones", "halves", "large", "huge", "nan", "inf")


@functional("temporal_shift")
def frames(d: Draw) -> Arguments:
    last, lengths = images.is_channels_last(d), images.spatial_lengths(d, (2, 2), long=9)
    clips, count = d.pick("clips", 2, 1, 0), d.pick("frames", 3, 2, pivots=[1])
    channels = d.pick("channels", d.vary(4, 2, 9), 1, 0, 10, pivots=[7])
    shape = (clips * count, *lengths, channels) if last else (clips * count, channels, *lengths)
    shape = d.pick("rank of x", shape, invalid=[shape[1:], (*shape, 1), ()])
    return images.format_argument(d, 2, last) | {
        "x": images.operand(d, "x", shape, d.dtype()),
        "seg_num": d.pick("seg_num", count, invalid=[0, -1, 4, 7]),
        "shift_ratio": d.pick("shift_ratio", 0.25, 0.125, 0.2, 0.4, 0.0, 0.5, invalid=[-0.25, 0.75]),
    }


@functional("affine_grid")
def transforms(d: Draw) -> Arguments:
    rank, batch = d.pick("rank", 2, pivots=[3]), d.pick("batch", 2, 1, 0)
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
def sampling(d: Draw) -> Arguments:
    rank = d.pick("rank", 2, pivots=[3])
    lengths = images.spatial_lengths(d, (2, 3, 5)[-rank:], long=9)
    x = images.images(d, d.pick("channels", 2, 1, 0), lengths, False)
    batch = (*x.shape, 1)[0]
    points = d.pick("points", (2, 2, 3), (1, 1, 1), (1, 2, 0), (1, 1, 19))[-rank:]
    wrong = [(batch + 1, *points, rank), (batch, *points, 5 - rank), (batch, *points[1:], rank)]
    shape = d.pick("shape of grid", (batch, *points, rank), invalid=wrong)
    reach = d.pick("reach", 1.5, 1.0, 6.0)
    return {
        "x": x,
        "grid": images.operand(d, "grid", shape, x.dtype, _COORDINATES, (-reach, reach)),
        "mode": d.pick("mode of sampling", "bilinear", pivots=["nearest"], invalid=["area"]),
        "padding_mode": d.pick("padding_mode", "zeros", "border", pivots=["reflection"], invalid=["wrap"]),
        "align_corners": d.flag("align_corners", True),
    }
