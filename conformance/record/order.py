"""The one order of findings, which every list uses: what a program is likeliest to suffer from comes first."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from conformance.judge.verdicts import Verdict
from conformance.record.common_apis import is_common, is_rare_option
from conformance.record.ranges import whole_range
from conformance.record.schema import Finding

# A wrong result that nobody notices does more harm than a crash, and a crash more than a refusal.
HARM = {
    Verdict.WRONG_VALUE: 0,
    Verdict.WRONG_GRAD: 0,
    Verdict.WRONG_SHAPE: 1,
    Verdict.WRONG_DTYPE: 1,
    Verdict.CRASH: 2,
    Verdict.HANG: 2,
    Verdict.ACCEPTS_INVALID: 3,
    Verdict.REJECTS_VALID: 4,
}


class Importance(NamedTuple):
    """Sorts findings with the most important first."""

    same_in_torch: bool
    input_class: int
    harm: int
    is_intended: bool
    is_past: bool  # whether the run's newest release is without it
    is_in_rare_apis: bool
    needs_a_rare_option: bool
    needs_a_mode: bool  # whether eager calls are free of it
    is_old: bool  # as against a regression
    fewer_cases: int
    id: str


def in_order(findings: Iterable[Finding], releases: Sequence[str]) -> list[Finding]:
    """`releases` are all those of the run."""
    return sorted(findings, key=lambda finding: _importance(finding, releases))


def _importance(finding: Finding, releases: Sequence[str]) -> Importance:
    newest = finding.observations.get(finding.affected[-1]) if finding.affected else None
    return Importance(
        same_in_torch=finding.same_in_torch,
        input_class=finding.input.rank,
        harm=HARM.get(finding.symptom, len(HARM)),
        is_intended=finding.kind == "change",
        is_past=finding.affected[-1:] != list(releases[-1:]),
        is_in_rare_apis=not any(map(is_common, newest.ops if newest else finding.ops)),
        needs_a_rare_option=any(map(is_rare_option, finding.trigger)),
        needs_a_mode="dynamic" not in finding.modes,
        is_old=not _is_regression(finding, releases),
        fewer_cases=-newest.cases if newest else 0,
        id=finding.id,
    )


def _is_regression(finding: Finding, releases: Sequence[str]) -> bool:
    """Most findings have no unaffected release before their last affected one, which is quick to see."""
    if not finding.affected or set(releases[: releases.index(finding.affected[-1])]).isdisjoint(
        finding.unaffected
    ):
        return False
    return bool(whole_range(finding, releases).regressed_in)
