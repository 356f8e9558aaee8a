"""Sorts the failures of one op on one release by cause.

The failure with the fewest traits is confirmed alone and shrunk. The traits that remain are a trigger, which
explains every other failure of that kind that has them all.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from conformance.generate.case import Case
from conformance.generate.simplify import neighbours, size
from conformance.generate.traits import OF_SMALL_CASES
from conformance.judge.expected import Expected
from conformance.judge.known import Known, explaining
from conformance.judge.trial import Trial
from conformance.judge.verdicts import Failure, Judgement, Verdict

_MAX_STEPS = 24


@dataclass
class Suspect:
    """A case that stands for one cause on one release."""

    case: Case
    failure: Failure
    trigger: frozenset[str]
    known: Known | None
    cases: int = 1


class Sorter:
    def __init__(
        self,
        trial: Trial,
        known: Sequence[Known],
        settled: Collection[str],
        expect: Callable[[Case], Expected],
    ) -> None:
        """`settled` holds the keys of the cases that a known cause may claim as they are, without shrinking.

        Those are grid cases and witnesses. The grid has each case without each of its departures too, so the
        plainest grid case that fails needs every one of them.
        """
        self.trial = trial
        self.known = known
        self.settled = settled
        self.expect = expect

    def sort(self, judgements: dict[Expected, Judgement]) -> list[Suspect]:
        """Also corrects `judgements`, where a failure does not repeat alone."""
        suspects: list[Suspect] = []
        failing = [expected for expected, judgement in judgements.items() if judgement.failures]
        for expected in sorted(
            failing, key=lambda it: (it.case.key not in self.settled, len(it.traits), size(it.case))
        ):
            for facet in [failure.facet for failure in judgements[expected].failures]:
                if (failure := judgements[expected].failure(facet)) and not self._joins(
                    suspects, expected, failure
                ):
                    judgements[expected] = self.trial.alone(expected, facet)
                    if failure := judgements[expected].failure(facet):
                        suspects.append(self._suspect(expected, failure))
        return suspects

    def _joins(self, suspects: list[Suspect], expected: Expected, failure: Failure) -> bool:
        alike = [
            it
            for it in suspects
            if (it.failure.facet, it.failure.symptom) == (failure.facet, failure.symptom)
        ]
        cause = next((it for it in alike if it.trigger <= expected.traits), None)
        if (
            not cause
            and alike
            and (known := explaining(self.known, expected.case.op, failure, expected.traits))
        ):
            cause = next((it for it in alike if it.known is known), None)
        if cause:
            cause.cases += 1
        return cause is not None

    def _suspect(self, expected: Expected, failure: Failure) -> Suspect:
        op, trigger = expected.case.op, expected.traits
        known = explaining(self.known, op, failure, trigger) if expected.case.key in self.settled else None
        if (
            not known and failure.symptom is not Verdict.HANG
        ):  # each step of shrinking would wait for the limit
            shrunk = self._shrink(expected, failure)
            again = shrunk is not expected and self.trial.alone(shrunk, failure.facet).failure(failure.facet)
            if again:
                expected, failure, trigger = shrunk, again, trigger & shrunk.traits
        return Suspect(expected.case, failure, trigger, known or explaining(self.known, op, failure, trigger))

    def _shrink(self, expected: Expected, failure: Failure) -> Expected:
        allowed = expected.traits | OF_SMALL_CASES

        def weight(it: Expected) -> tuple[int, tuple[int, int]]:
            return len(it.traits - OF_SMALL_CASES), size(it.case)

        for _ in range(_MAX_STEPS):
            lighter = [
                it
                for it in dict.fromkeys(map(self.expect, neighbours(expected.case)))
                if not it.error
                and it.fault == expected.fault
                and it.traits <= allowed
                and weight(it) < weight(expected)
            ]
            found = self.trial.first_failing(sorted(lighter, key=weight), failure.facet, failure.symptom)
            if not found:
                break
            expected = found
        return expected
