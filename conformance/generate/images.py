"""Choices that ops on batches of images share. They have many arguments, so values and dtypes are not paired."""

from collections.abc import Iterable, Sequence
from typing import Any

from conformance.generate import values
from conformance.generate.draw import Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.generate.values import SIGNED, Span
from conformance.reference.dtypes import DType
from conformance.reference.helpers.windows import formats

FEW_BOUNDARIES = ("zeros", "nan", "inf", "large")


def rank_of(d: Draw) -> int:
    """The 2 of `conv2d`."""
    return int(next(filter(str.isdigit, d.op.name)))


def is_channels_last(d: Draw) -> bool:
    return "data_format" in d.op.signature.parameters and d.flag("channels last")


def format_argument(d: Draw, rank: int, last: bool) -> dict[str, str]:
    if "data_format" not in d.op.signature.parameters:
        return {}
    return {
        "data_format": d.pick("data format", formats(rank)[last], invalid=["CHWN", formats(rank % 3 + 1)[0]])
    }


def replaced(lengths: Sequence[int], axis: int, length: int) -> Shape:
    return tuple(length if index == axis % len(lengths) else old for index, old in enumerate(lengths))


def spatial_lengths(d: Draw, ordinary: Sequence[int], long: int = 19) -> Shape:
    """Each axis in turn has no element, one and many."""
    lengths = tuple(d.length(length, length - 1, length + 2) for length in ordinary)
    edges = [replaced(lengths, axis, length) for axis in range(len(lengths)) for length in (0, 1, long)]
    return d.pick("lengths", lengths, *edges, (4,) * len(lengths))


def operand(
    d: Draw, name: str, shape: Sequence[int], dtype: DType, kinds: Iterable[str] = (), span: Span = SIGNED
) -> Input:
    """With each of these kinds of boundary value, or with all."""
    kind = d.pick(f"values of {name}", "ordinary", *(kinds or values.boundaries(dtype)))
    return Input(values.at_boundary(kind, d.plain(name, shape, dtype, span).values, dtype))


def images(
    d: Draw,
    channels: int,
    lengths: Sequence[int],
    last: bool,
    dtype: DType | None = None,
    span: Span = SIGNED,
) -> Input:
    batch = d.pick("batch", 2, 1, 0)
    shape = (batch, *lengths, channels) if last else (batch, channels, *lengths)
    shape = d.pick("rank of x", shape, invalid=[shape[1:], (1, *shape), ()])
    return operand(d, "x", shape, dtype or d.dtype(pair_with=()), span=span)


def steps(d: Draw, name: str, rank: int, ordinary: Any, *others: Any) -> Any:
    """A kernel size, stride or dilation: one for all axes, or one for each."""
    uneven = [[1, 3, 2][-rank:], (2, 2, 1)[-rank:]]
    invalid = [0, -1, [*[1] * (rank - 1), 0], [1] * (rank + 1), []]
    rest = [step for step in (1, 2, 3, *uneven, *others) if step != ordinary]
    return d.pick(name, ordinary, *rest, invalid=invalid)


def padding(d: Draw, rank: int, last: bool, ordinary: Any) -> Any:
    def nested(pairs: list[list[int]], others: list[int]) -> list[list[int]]:
        return [[0, 0], *pairs, others] if last else [[0, 0], others, *pairs]

    uneven = [[1, 1], [1, 0], [0, 1]][-rank:]
    forms = [0, 1, 2, "SAME", "valid", [1, 0, 1][-rank:], [0, 1] * rank, (1, 0) * rank, [1] * 2 * rank]
    forms += [nested(uneven, [0, 0]), nested([[1, 1]] * rank, [0, 0])]
    invalid = [-1, "full", [1] * (2 * rank + 1), [], nested(uneven, [1, 1])]
    return d.pick("padding", ordinary, *(form for form in forms if form != ordinary), invalid=invalid)
