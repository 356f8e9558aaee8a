"""The reference's answers to the cases of one op, with what earlier runs have learned about them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.generate.case import Case
from conformance.judge.expected import Bounds, Expected, Summary
from conformance.judge.tolerance import SAMPLES
from conformance.judge.verdicts import Judgement
from conformance.reference.backend import NumPy

_KEPT_JUDGEMENTS = 6  # for each case; those of stray memory would never be used again


class _Known(NamedTuple):
    """What is kept of one answer. With this, a report that was seen before is judged without the reference."""

    summary: Summary
    judgements: dict[bytes, Judgement]
    bounds: Bounds


@dataclass
class Learned:
    """What a run of one op leaves for the next."""

    answers: dict[tuple[str, int], _Known] = field(default_factory=dict)
    searches: dict[Hashable, Case | None] = field(default_factory=dict)


class Answers:
    """Hands out one `Expected` for each case, so that releases and shrinking share the work on it."""

    def __init__(self, backend: NumPy | None, earlier: Learned | None = None) -> None:
        self._backend = backend
        self._earlier = earlier or Learned()
        self._given: dict[tuple[str, int], Expected] = {}
        self._searches: dict[Hashable, Case | None] = {}

    def expect(self, case: Case, max_samples: int = SAMPLES) -> Expected:
        key = case.key, max_samples
        if key not in self._given:
            expected = self._given[key] = Expected(case, self._backend, max_samples)
            if known := self._earlier.answers.get(key):
                expected.summary, expected.judgements, expected.bounds = known
        return self._given[key]

    def add(self, expected: Expected) -> None:
        self._given[expected.case.key, expected.max_samples] = expected

    def found(self, key: Hashable, search: Callable[[], Expected | None]) -> Expected | None:
        """Returns the case at which a search ends. A search with the same key is made only once."""
        if key in self._earlier.searches:
            self._searches[key] = self._earlier.searches[key]
        elif key not in self._searches:
            end = search()
            self._searches[key] = end.case if end else None
        case = self._searches[key]
        return self.expect(case) if case else None

    def learned(self) -> Learned:
        """Leaves out what this run had no use for, and the reference's faults, which may come from a lack of memory."""
        answers = {
            key: _Known(
                expected.summary, dict(list(expected.judgements.items())[-_KEPT_JUDGEMENTS:]), expected.bounds
            )
            for key, expected in self._given.items()
            if expected.has_summary and not expected.reference_error
        }
        return Learned(answers, self._searches)
