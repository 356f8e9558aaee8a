"""Choices that several domains of `nn` share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw, DrawArguments, domain
from conformance.generate.inputs import Input
from conformance.generate.long_sums import LongSum
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import Span
from conformance.reference.dtypes import DType

UNIT: Span = (0.0, 1.0)


def functional(*names: str, long_sums: Sequence[LongSum] = ()) -> Callable[[DrawArguments], DrawArguments]:
    return domain(*(f"nn.functional.{name}" for name in names), long_sums=long_sums)


def per_channel_vector(d: Draw, name: str, length: int, dtype: DType, span: Span = (0.5, 2.0)) -> Input:
    """A weight for each of `length` classes or channels, or one too many or too few."""
    wrong = [(length + 1,), (max(length - 1, 0),)]
    return d.plain(name, d.pick(f"shape of {name}", (length,), invalid=wrong), dtype, span)


def shape_and_layout(d: Draw, ordinary: Shape, *others: Shape, pair_with: Any = ()) -> tuple[Shape, str]:
    """A shape, given with the channels second, in each layout."""
    batch, channels, *rest = ordinary
    ordinary = (
        d.length(batch, 1, 4),
        channels * d.length(1, 1, 3),
        *(d.length(length, 2, 6) for length in rest),
    )
    edges = [(*ordinary[:dim], edge, *ordinary[dim + 1 :]) for dim in range(3) for edge in (0, 1)]
    shape = d.pick("shape", ordinary, *others, *edges, pair_with=pair_with, invalid=[(), (4,)])
    first = {2: "NC", 3: "NCL", 5: "NCDHW"}.get(len(shape), "NCHW")
    layout = d.pick("layout", first, pair_with=[f"N{first[2:]}C"], invalid=["CHWN"])
    return (shape if layout == first else (*shape[:1], *shape[2:], *shape[1:2])), layout


def vector_batches(d: Draw, first: str, *others: str) -> Arguments:
    """Batches of vectors. The others are plain, or have the same boundary values as the first."""
    dtype = d.dtype()
    n, width = d.length(2, 1, 5), d.length(3, 1, 9)
    shapes = [(1, width), (n, 1), (1, 1), (width,), (LONG, 2), (2, 3, 4), (0, width), (n, 0), (0,)]
    shape = d.pick("shape", (n, width), *shapes, pair_with=[(2, LONG)], invalid=[()])
    x = d.tensor(first, shape, dtype)
    mirrored = Input(np.flip(x.values).copy())
    given = {first: x} | {name: d.plain(name, shape, dtype) for name in others}
    last = d.pick(
        "last",
        given[others[-1]],
        x,
        *(d.plain("last", smaller, dtype) for smaller in (shape[-1:], (*shape[:-1], 1))),
        pair_with=[mirrored],
        invalid=[d.plain("last", (*shape[:-1], width + 1), dtype)],
    )
    return given | {others[-1]: last}
