"""The inputs of the ops in `reference/ops/nn/conv.py`."""

from math import prod

import numpy as np

from conformance.generate import images
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import off_by_one
from conformance.reference.dtypes import DType

# Groups, and the channels and filters of each.
_GROUPINGS = [(3, 1, 1), (2, 1, 2), (2, 2, 1), (1, 1, 1), (1, 17, 2), (1, 2, 17), (1, 0, 2), (1, 2, 0)]


@domain(*(f"nn.functional.conv{rank}d{kind}" for rank in (1, 2, 3) for kind in ("", "_transpose")))
def convolution(d: Draw) -> Arguments:
    rank, transposed = images.rank_of(d), d.op.name.endswith("transpose")
    general = d.flag("with strides, padding, groups and a bias")
    last, dtype = images.is_channels_last(d), d.dtype(pair_with=())
    groups, depth, filters = d.pick("channels", (1 + general, d.length(2), d.length(3)), *_GROUPINGS)
    lengths = images.spatial_lengths(
        d, ((2, 3, 4) if transposed else (3, 4, 5))[-rank:], long=9 if rank == 3 else 19
    )
    usual = (2, 2, 3)[-rank:]
    whole = [lengths] if prod(lengths) < 100 else [usual[::-1]]
    kernel = d.pick("kernel", usual, (1,) * rank, (2,) * rank, *whole, invalid=[(0,) * rank, (7,) * rank])
    shape = (groups * depth, filters, *kernel) if transposed else (groups * filters, depth, *kernel)
    shape = d.pick("shape of weight", shape, invalid=[*off_by_one(shape)[:4], shape[:-1], (*shape, 1)])
    x = images.images(d, groups * depth, lengths, last, dtype)
    other = d.pick("dtype of weight", dtype, invalid=[DType.float64])
    weight = images.operand(d, "weight", shape, other, images.FEW_BOUNDARIES)
    biases = [None, d.plain("bias", (groups * filters,), dtype)]
    unfit = [
        d.plain("bias", shape, dtype)
        for shape in ((groups * filters + 1,), (1,), (0,), (groups * filters, 1))
    ]
    arguments = {
        "x": x,
        "weight": weight,
        "bias": d.pick("bias", biases[general], biases[not general], invalid=unfit),
        "stride": images.steps(d, "stride", rank, 1 + general),
        "padding": images.padding(d, rank, last, int(general)),
        "dilation": images.steps(d, "dilation", rank, 1),
        "groups": d.pick("groups", groups, invalid=[0, -1, 2, 3]),
    }
    if transposed:
        least = np.array(lengths) * (1 + general) + kernel - 1 - 3 * general
        sizes = [{"output_size": (least + extra).tolist()} for extra in (0, int(general), -1, 3)]
        more = [{"output_padding": padding} for padding in (1, [0, 0, 1][-rank:], -1, 3)]
        arguments |= d.pick("output", {}, *sizes[:2], *more[:2], invalid=[*sizes[2:], *more[2:]])
    return arguments | images.format_argument(d, rank, last)


@domain("nn.functional.unfold")
def unfold(d: Draw) -> Arguments:
    lengths = images.spatial_lengths(d, (5, 6))
    return {"x": images.images(d, d.pick("channels", 2, 0, 3, pair_with=[1]), lengths, last=False)} | _blocks(
        d
    )


@domain("nn.functional.fold")
def fold(d: Draw) -> Arguments:
    lengths, blocks = images.spatial_lengths(d, (5, 6)), _blocks(d)
    kernel, strides, pads, gaps = (np.resize(option, 4).astype(int) for option in blocks.values())
    rooms = lengths + pads[:2] + pads[2:] - (kernel[:2] - 1) * gaps[:2] - 1
    count = int(prod((rooms // strides[:2].clip(1) + 1).clip(1)))
    depth = d.pick("channels", 2, 0, 3, pair_with=[1]) * int(prod(kernel[:2].clip(1)))
    depth, count = d.pick("blocks", (depth, count), invalid=off_by_one((depth, count)))
    sizes = d.pick("output sizes", list(lengths), lengths, invalid=[lengths[0], [*lengths, 1], [-1, 6]])
    return {"x": images.images(d, depth, (count,), last=False), "output_sizes": sizes} | blocks


def _blocks(d: Draw) -> Arguments:
    general = d.flag("with strides and padding")
    paddings = [int(not general), 2, [1, 0], (0, 2), [1, 0, 0, 0], [0, 1, 2, 0], [1, 2, 1, 2]]
    return {
        "kernel_sizes": images.steps(d, "kernel", 2, [2, 3]),
        "strides": images.steps(d, "stride", 2, 1 + general),
        "paddings": d.pick("padding", int(general), *paddings, invalid=[-1, [1], [1, 1, 1]]),
        "dilations": images.steps(d, "dilation", 2, 1 + d.flag("dilated")),
    }
