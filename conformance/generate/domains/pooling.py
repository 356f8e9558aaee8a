from math import inf
from typing import Any

from conformance.generate import images
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    TERMS,
    LongSum,
    Placeholder,
)
from conformance.generate.values import POSITIVE, SIGNED, Span
from conformance.reference.dtypes import DType


def _ops(kind: str, ranks: str = "123") -> list[str]:
    return [f"nn.functional.{kind}_pool{rank}d" for rank in ranks]


def _images(d: Draw, last: bool, span: Span = SIGNED) -> Arguments:
    rank = images.rank_of(d)
    lengths = images.spatial_lengths(d, (3, 5, 6)[-rank:], long=9 if rank == 3 else 19)
    dtype = d.dtype(
        pivots=() if {"data_format", "stride"} <= {*d.op.signature.parameters} else [DType.float64]
    )
    x = images.images(d, d.pick("channels", 2, 1, 0, 5), lengths, last, dtype, span)
    return {"x": x} | images.format_argument(d, rank, last)


def _pooling(d: Draw, span: Span = SIGNED) -> Arguments:
    rank, last = images.rank_of(d), images.is_channels_last(d)
    general = d.flag("overlapping, padded and rounded up")
    return _images(d, last, span) | {
        "kernel_size": images.steps(d, "kernel", rank, 2 + general, 7),
        "stride": images.steps(d, "stride", rank, 2 if general else None),
        "padding": images.padding(d, rank, last, int(general)),
        "ceil_mode": d.pick("ceil_mode", general, not general),
    }


@domain(*_ops("avg"))
def average(d: Draw) -> Arguments:
    arguments = _pooling(d) | {"exclusive": d.flag("exclusive", True)}
    if "divisor_override" in d.op.signature.parameters:
        arguments["divisor_override"] = d.pick("divisor", None, 3, 2.5, invalid=[0])
    return arguments


@domain(*_ops("max"))
def maximum(d: Draw) -> Arguments:
    return _pooling(d) | {"return_mask": d.flag("return_mask")}


@domain(*_ops("lp", "12"))
def power(d: Draw) -> Arguments:
    order = d.pick("norm_type", 2, 1, 4, 0.5, 1.5, inf, pivots=[3.0], invalid=[0, -2])
    return _pooling(d, SIGNED if order in (2, 4) else POSITIVE) | {"norm_type": order}


@domain(*_ops("adaptive_avg", "1"), long_sums=[LongSum(Placeholder((1, 1, TERMS)), 1)])
@domain(*_ops("adaptive_avg", "23"), *_ops("adaptive_max"))
def adaptive(d: Draw) -> Arguments:
    rank = images.rank_of(d)
    arguments = _images(d, images.is_channels_last(d))
    sizes: list[Any] = [3, 5, 6, 13, [2, 3, 4][-rank:], (4, 1, 2)[-rank:], [2, 2, None][-rank:]]
    pivots = [1, 7, 2, 9][: 6 - len(d.op.signature.parameters)]
    invalid = [0, -1, [2] * (rank + 1), [2] * (rank - 1)]
    arguments["output_size"] = d.pick("output size", d.vary(4, 1, 9), *sizes, pivots=pivots, invalid=invalid)
    if "return_mask" in d.op.signature.parameters:
        arguments["return_mask"] = d.flag("return_mask")
    return arguments
