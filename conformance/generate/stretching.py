"""Makes a call of a given size from an op's domain, which draws its free lengths with `Draw.length`.

Two small calls tell how the inputs and the results grow with those lengths, and so how far to stretch them. The
large tensors are then given seeds.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from math import prod
from typing import Self

import numpy as np

from conformance.generate import values
from conformance.generate.case import Call
from conformance.generate.draw import Draw
from conformance.generate.dry_run import dry_run
from conformance.generate.grid import PreferringDraw
from conformance.generate.inputs import Values
from conformance.generate.seeding import MOST_LITERAL, is_square, with_seeds
from conformance.generate.shapes import Shape
from conformance.generate.values import Span
from conformance.reference.dtypes import DType
from conformance.reference.registry import OPS, Op
from conformance.worker.protocol import unpack

FEWEST = 10_000  # The largest tensor of a large case has at least so many elements.

_UNIT = 16  # Lengths are stretched in steps of one over this.
_MOST_CODE = 500  # A longer program spells out the elements of an array or a list.
_STAND_IN = 1009  # So many ordinary values are repeated in a tensor that is about to get a seed.


@dataclass(frozen=True)
class Plan:
    """How one large case departs from the op's ordinary call."""

    long: int | None = None  # the number of the one length that is stretched, or None for all
    dtypes: Sequence[DType] = ()  # The first that the op takes is used.
    options: Mapping[str, int] = field(default_factory=dict)
    aligned: bool = False  # whether long lengths fill whole vectors; otherwise they are odd
    span: Span | None = None  # in place of the domain's


class StretchedDraw(PreferringDraw):
    """Makes lengths `scale / _UNIT` times as long."""

    def __init__(self, op: Op, plan: Plan, scale: int = _UNIT) -> None:
        super().__init__(op, dict(plan.options), plan.dtypes)
        self.plan = plan
        self.scale = scale
        self.lengths = 0  # how many have been asked for

    def stretch(self, length: int) -> int:
        self.lengths += 1
        if self.plan.long not in (None, self.lengths - 1):
            return length
        length = length * self.scale // _UNIT
        if length < 64:
            return length
        return length + -length % 16 if self.plan.aligned else length | 1

    def at_most(self, length: int, limit: int) -> int:
        return length

    def elements(self, name: str, shape: Shape, dtype: DType, span: Span) -> Values:
        size = prod(shape)
        some = values.ordinary(self.rng(name), (min(size, _STAND_IN),), dtype, self.plan.span or span)
        return np.tile(some, size // _STAND_IN + 1)[:size].reshape(shape)


@dataclass(frozen=True)
class Growth:
    """How the tensors of a call grow under a plan. Each size goes with a power of the scale."""

    op: Op
    plan: Plan
    scale: int
    sizes: list[int]  # of the inputs and then the results, at that scale
    degrees: list[int]

    @classmethod
    def of(cls, op: Op, plan: Plan) -> Self | None:
        """Returns None if nothing grows, or if the result is not specified and finite."""
        # The trials are as large as is cheap, since the smallest lengths are a poor guide where some are cut off.
        size = max((x.values.size for x in StretchedDraw(op, plan).call().inputs.values()), default=0)
        scale = _UNIT * (4 if size < 20 else 2 if size < 150 else 1)
        before = _sizes(_stretched(op, plan, scale))
        after = before and _sizes(_stretched(op, plan, 2 * scale))
        degrees = [_degree(*pair) for pair in zip(before, after, strict=False)]
        return cls(op, plan, 2 * scale, after[: len(degrees)], degrees) if any(degrees) else None

    def call(self, elements: int) -> Call | None:
        """The call whose largest tensor has about so many elements, unless the trials were misleading."""
        scale = bisect_left(range(_UNIT * elements), elements, lo=_UNIT, key=self._largest_size)
        call = _stretched(self.op, self.plan, scale)
        return call if max(_sizes(call), default=0) >= max(FEWEST, elements // 2) else None

    def _largest_size(self, scale: int) -> int:
        pairs = zip(self.sizes, self.degrees, strict=True)
        return int(max(size * scale**degree // self.scale**degree for size, degree in pairs))


def _stretched(op: Op, plan: Plan, scale: int) -> Call:
    return with_seeds(StretchedDraw(op, plan, scale).call(), _takes_square_matrices(op.name))


@cache
def _takes_square_matrices(name: str) -> bool:
    return any(is_square(x.shape) for x in Draw(OPS[name]).call().inputs.values())


def _sizes(call: Call) -> list[int]:
    """Those of the inputs and then of the results. There are none unless the call is fit to be a large case."""
    report = dry_run(call.job, fully_specified=True) if _is_brief(call) else None
    results = report.outputs if report else None
    if not results or not all(np.isfinite(unpack(packed)).all() for packed in results if packed.is_inexact):
        return []
    return [prod(x.shape) for x in call.inputs.values()] + [prod(packed.shape) for packed in results]


def _is_brief(call: Call) -> bool:
    """Whether no elements are spelled out, as those of a NumPy array or a list are."""
    has_arrays = any(isinstance(value, np.ndarray) for value in call.arguments.values())
    are_seeded = all(x.seeded or x.values.size <= MOST_LITERAL for x in call.inputs.values())
    return are_seeded and not has_arrays and len(call.code) < _MOST_CODE


def _degree(before: int, after: int) -> int:
    """The nearest whole logarithm of the ratio, to the base 2."""
    return next(degree for degree in count() if after**2 < 2 * (before << degree) ** 2) if before else 0
