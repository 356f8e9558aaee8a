"""The reference's answers to the cases of one op, with what earlier runs have learned about them."""

from collections.abc import Mapping
from typing import NamedTuple

from conformance.generate.case import Case
from conformance.judge.expected import Expected, Summary
from conformance.judge.tolerance import SAMPLES
from conformance.judge.verdicts import Judgement
from conformance.reference.backend import NumPy

_KEPT_JUDGEMENTS = 6  # for each case; those of stray memory would never be used again


class Learned(NamedTuple):
    """What is kept of one answer. With this, a report that was seen before is judged without the reference."""

    summary: Summary
    judgements: dict[bytes, Judgement]


class Answers:
    """Hands out one `Expected` for each case, so that releases and shrinking share the work on it."""

    def __init__(self, backend: NumPy | None, earlier: Mapping[tuple[str, int], Learned] = {}) -> None:
        self._backend = backend
        self._earlier = earlier
        self._given: dict[tuple[str, int], Expected] = {}

    def expect(self, case: Case, max_samples: int = SAMPLES) -> Expected:
        key = case.key, max_samples
        if key not in self._given:
            expected = self._given[key] = Expected(case, self._backend, max_samples)
            if learned := self._earlier.get(key):
                expected.summary, expected.judgements = learned.summary, dict(learned.judgements)
        return self._given[key]

    def add(self, expected: Expected) -> None:
        self._given[expected.case.key, expected.max_samples] = expected

    def learned(self) -> dict[tuple[str, int], Learned]:
        """Leaves out the faults of the reference, which may come from a lack of memory."""
        return {
            key: Learned(expected.summary, dict(list(expected.judgements.items())[-_KEPT_JUDGEMENTS:]))
            for key, expected in self._given.items()
            if expected.has_summary and not expected.reference_error
        }
