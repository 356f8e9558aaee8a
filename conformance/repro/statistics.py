"""States the one statistic of a random result that a release has wrong."""

from typing import NamedTuple

from conformance.generate.random_result import SHAPE, Statistic
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure, Verdict
from conformance.repro.layout import comment
from conformance.worker.protocol import Report, unpack


class WrongStatistic(NamedTuple):
    statistic: Statistic
    value: int

    @property
    def observed(self) -> str:
        return f"{self.value} {self.statistic.meaning}"

    def check(self, release: str) -> list[str]:
        _, source, fewest, most = self.statistic
        test = f"got == {most}" if fewest == most else f"{fewest} <= got <= {most}"
        chance = (
            []
            if fewest == most
            else ["# A right generator leaves these bounds less than once in 10**11 tries."]
        )
        return [
            *comment(f"Paddle {release} gives {self.observed}."),
            f"got = {source}",
            *chance,
            f'assert {test}, f"expected {self.statistic.allowed}, got {{got}}"',
        ]


def wrong_statistic(expected: Expected, failure: Failure, report: Report | None) -> WrongStatistic | None:
    tests = expected.case.random_tests
    is_of_values = failure.facet is Facet.RESULT and failure.symptom is Verdict.WRONG_VALUE
    if not (is_of_values and tests and tests.statistics and report and report.outputs):
        return None
    if tests.fixed[0] == SHAPE and report.outputs[0] != expected.outputs[0].packed:
        return None  # The bounds are for a sample of the right size.
    found = tests.most_telling(unpack(report.outputs[-1]).tolist())
    return WrongStatistic(*found) if found else None
