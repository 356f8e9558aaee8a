"""Cases whose integers lie between small and extreme.

An extreme integer overflows in almost any op, and then any result is valid. These fit with their squares and sums,
and still show a step that is taken in fewer bits or in floats.
"""

from collections.abc import Iterator
from itertools import product

from conformance.generate import values
from conformance.generate.case import Call
from conformance.generate.dry_run import dry_run
from conformance.generate.grid import PreferringDraw
from conformance.generate.inputs import Values
from conformance.generate.shapes import Shape
from conformance.generate.values import Span
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

_PAST_INT32_WHEN_SQUARED = 25_000
_PAST_FLOAT32 = 10_000_000

# Ordinary integers, most of which lie from 2 to 9, are multiplied by these.
_FACTORS = {
    DType.int64: [_PAST_INT32_WHEN_SQUARED, _PAST_FLOAT32, 2**28, 2**32],  # 2**28 passes int32 in a sum.
    DType.int32: [2_500, _PAST_FLOAT32],  # 2,500 passes float32 in a square.
}


class _MagnifiedDraw(PreferringDraw):
    """Multiplies the elements of the first tensor in `dtype` by a factor, or those of every one."""

    def __init__(self, op: Op, options: dict[str, int], dtype: DType, factor: int, only_first: bool) -> None:
        super().__init__(op, options, [dtype])
        self.factor = factor
        self.only_first = only_first
        self.magnified = False

    def elements(self, name: str, shape: Shape, dtype: DType, span: Span) -> Values:
        ordinary = super().elements(name, shape, dtype, span)
        if dtype not in self.dtypes or (self.only_first and self.magnified):
            return ordinary
        self.magnified = True
        low_bits = self.rng(f"low bits of {name}").integers(self.factor, size=shape) | 1
        return values.cast(ordinary.astype(dtype.wide) * self.factor + low_bits, dtype)


def mid_range_cases(op: Op) -> Iterator[Call]:
    """Yields the ordinary call with each factor, and each paired option with one. All results are specified."""
    ordinary = _MagnifiedDraw(op, {}, DType.int64, 1, only_first=False)
    ordinary.call()
    if op.is_random or not ordinary.magnified:
        return
    draws = [
        _MagnifiedDraw(op, {}, dtype, factor, only_first)
        for dtype, factors in _FACTORS.items()
        for factor, only_first in product(factors, (False, True))
    ]
    draws += [
        _MagnifiedDraw(op, {choice.name: option}, DType.int64, _PAST_INT32_WHEN_SQUARED, only_first=False)
        for choice in ordinary.later_choices
        for option in range(1, choice.paired + 1)
    ]
    calls = {draw: draw.call() for draw in draws}
    distinct = {call.key: call for draw, call in calls.items() if draw.magnified}
    yield from (call for call in distinct.values() if dry_run(call.job, fully_specified=True))
