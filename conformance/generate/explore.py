"""Seeded exploration: Hypothesis draws the structure of a call, and NumPy fills in the values."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st

from conformance.generate.case import Call
from conformance.generate.class_grid import by_position
from conformance.generate.draw import Choice, Draw
from conformance.generate.objects import ObjectCase
from conformance.reference.registry import Api, Op

T = TypeVar("T")

# Every drawn number stays under 100. Above that, Hypothesis mixes in constants from whatever source files are
# loaded, and a seed would no longer fix the cases.
_between = cache(st.integers)

SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)


class _RandomDraw(Draw):
    """Leaves every choice to Hypothesis."""

    def __init__(self, op: Api, seed: int, draw: Callable[[st.SearchStrategy[int]], int]) -> None:
        super().__init__(op, seed)
        self.draw = draw

    def choose(self, choice: Choice) -> int:
        # Half of the choices stay ordinary, or most calls would stop at their first oddity.
        return self.vary(0, 1, choice.valid - 1) if choice.valid > 1 and self.vary(0, 0, 1) else 0

    def vary(self, ordinary: int, low: int, high: int) -> int:
        return low + self.draw(_between(0, high - low))


def examples_of(strategy: st.SearchStrategy[T], seed: str, count: int) -> list[T]:
    found: list[T] = []
    if count:
        collect = hypothesis.given(strategy)(lambda example: found.append(example))
        hypothesis.seed(seed)(hypothesis.settings(SETTINGS, max_examples=count)(collect))()
    return found


def explore(op: Op, seed: int, count: int) -> list[Call]:
    @st.composite
    def calls(draw: st.DrawFn) -> Call:
        return _RandomDraw(op, seed * 100 + draw(_between(0, 99)), draw).call()

    return examples_of(calls(), f"{seed} {op.name}", count)


def explore_class(record: Api, seed: int, count: int) -> list[ObjectCase]:
    @st.composite
    def cases(draw: st.DrawFn) -> ObjectCase:
        case = _RandomDraw(record, seed * 100 + draw(_between(0, 99)), draw).object_case()
        return by_position(case) if draw(_between(0, 3)) == 3 else case

    return examples_of(cases(), f"{seed} {record.name}", count)
