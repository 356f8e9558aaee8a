"""How the cases of each op ended on each release, as the cells of the page's coverage."""

from collections import Counter
from collections.abc import Collection
from enum import Enum, StrEnum
from typing import Any

from conformance.judge.verdicts import Verdict
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.schema import Run


class State(Enum):
    """What a cell says of an op on one release: the sign, and its meaning."""

    PASSING = "✓", "most cases were judged, and none fails"
    PARTIAL = "◔", "none fails, but at most half were judged"
    FAILING = "%", "share of the cases that fail"
    DIFFERS = "≠", "differs by intent"
    ABSENT = "–", "absent"
    UNSUPPORTED = "u", "unsupported"
    UNSPECIFIED = "?", "nothing specified"
    UNTESTED = "∅", "not run in full"


class Ending(StrEnum):
    """How a case ended, in the words that stand beside the counts of a cell."""

    FAIL = "failed"
    DIFFER = "differed by intent"
    PASS = "passed"
    REFUSED = "rightly refused"
    ABSENT = "needed an API or argument that is absent"
    UNSUPPORTED = "needed a kernel or feature that is unsupported"
    UNSPECIFIED = "left open by the contract"
    NOT_RUN = "not run"


_UNJUDGED = {
    Verdict.ABSENT: Ending.ABSENT,
    Verdict.UNSUPPORTED: Ending.UNSUPPORTED,
    Verdict.UNSPECIFIED: Ending.UNSPECIFIED,
}


def coverage(run: Run) -> dict[str, Any]:
    """A cell is the name of its state, and then the count of each of the `endings`."""
    intended = {finding.cause for finding in run.findings if finding.kind == "change"}
    no_cases = ResultMatrix(keys="", fixed=0)
    cells = {op: _cells(run.coverage.get(op, no_cases), run.release_names, intended) for op in run.ops}
    return {"endings": list(Ending), "cells": cells}


def _cells(matrix: ResultMatrix, releases: list[str], intended: Collection[str]) -> list[list[str | int]]:
    # Most releases end an op's cases just as another does.
    by_marks: dict[str | None, list[str | int]] = {}
    for release in releases:
        if (marks := matrix.results.get(release)) not in by_marks:
            counts: Counter[Ending] = Counter()
            for outcome, count in matrix.tally(release):
                counts[_ending(outcome, intended)] += count
            by_marks[marks] = [_state(counts).name.lower(), *(counts[ending] for ending in Ending)]
    return [by_marks[matrix.results.get(release)] for release in releases]


def _ending(outcome: Outcome, intended: Collection[str]) -> Ending:
    if outcome.verdict is Verdict.PASS:
        return Ending.PASS if outcome.returned else Ending.REFUSED
    if outcome.blames and all(blame.cause in intended for blame in outcome.blames):
        return Ending.DIFFER
    return Ending.FAIL if outcome.verdict.is_symptom else _UNJUDGED.get(outcome.verdict, Ending.NOT_RUN)


def _state(counts: Counter[Ending]) -> State:
    if counts[Ending.FAIL]:
        return State.FAILING
    if counts[Ending.DIFFER]:
        return State.DIFFERS
    if counts[Ending.NOT_RUN] or not counts.total():
        return State.UNTESTED
    # It takes a right result, since a release that lacks the op also refuses all that is invalid.
    if counts[Ending.PASS]:
        judged = counts[Ending.PASS] + counts[Ending.REFUSED]
        return State.PASSING if 2 * judged > counts.total() else State.PARTIAL
    if counts[Ending.UNSPECIFIED] > counts[Ending.ABSENT] + counts[Ending.UNSUPPORTED]:
        return State.UNSPECIFIED
    return State.ABSENT if counts[Ending.ABSENT] >= counts[Ending.UNSUPPORTED] else State.UNSUPPORTED
