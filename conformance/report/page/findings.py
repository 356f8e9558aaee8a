"""The findings as the page lists them, with their state on each release, as a whole and in each op."""

from collections import defaultdict
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from conformance.record.intended import before_and_after, dated_title
from conformance.record.ranges import Range, op_ranges, whole_range
from conformance.record.schema import Finding, Run
from conformance.report.matrix import range_text, ranges

_LISTED_FIELDS = {
    "id",
    "replaces",
    "kind",
    "symptom",
    "input",
    "modes",
    "intermittent",
    "same_in_torch",
}


class State(Enum):
    """What a cell says of a finding on one release: the sign, and its meaning."""

    AFFECTED = "×", "has it"
    REGRESSED = "!", "regressed here"
    FIXED = "✓", "fixed here"
    UNAFFECTED = "·", "does not have it"
    DIFFERS = "≠", "differs by intent"
    LUCKY = "~", "passed by chance"
    ABSENT = "–", "lacks the API or kernel"
    MASKED = "?", "fails under another finding"


class OpsRange(NamedTuple):
    """The ops of a finding that have the same range."""

    ops: list[str]
    span: Range


def ranges_of(finding: Finding, run: Run) -> list[OpsRange]:
    alike: dict[tuple[str, ...], OpsRange] = {}
    for op, span in op_ranges(finding, run).items():
        alike.setdefault(tuple(span.statuses.values()), OpsRange([], span)).ops.append(op)
    return list(alike.values())


def listed(
    finding: Finding, by_ops: list[OpsRange], releases: list[str], op_numbers: Mapping[str, int]
) -> dict[str, Any]:
    """What the list of findings and its filters need."""
    return {
        **finding.model_dump(mode="json", include=_LISTED_FIELDS),
        "title": dated_title(finding, releases),
        "signs": _signs(whole_range(finding, releases)),
        "ranges": [{"ops": [op_numbers[op] for op in ops], "signs": _signs(span)} for ops, span in by_ops],
    }


def details(finding: Finding, by_ops: list[OpsRange], releases: list[str]) -> dict[str, Any]:
    """What only the finding's own view needs."""
    releases_by_observation = defaultdict(list)
    for name, seen in finding.observations.items():
        releases_by_observation[seen.symptom, seen.observed, seen.intermittent].append(name)
    return {
        **finding.model_dump(include={"witness", "expected", "evidence", "link", "repro"}),
        "history": range_text(whole_range(finding, releases)),
        "histories": [range_text(span) for _, span in by_ops] if len(by_ops) > 1 else [],
        "change": before_and_after(finding, releases),
        "observed": [
            {"releases": ranges(names, releases), "symptom": symptom, "text": text, "intermittent": by_chance}
            for (symptom, text, by_chance), names in releases_by_observation.items()
        ],
    }


def _signs(span: Range) -> str:
    """The sign of the state on each release."""
    states = {release: State[status.upper()] for release, status in span.statuses.items()}
    if span.finding.kind == "change":
        states |= dict.fromkeys(span.having("affected"), State.DIFFERS)
    states |= dict.fromkeys(span.lucky, State.LUCKY)
    states |= dict.fromkeys(span.regressed_in, State.REGRESSED)
    states |= dict.fromkeys(span.fixed_in, State.FIXED)
    return "".join(state.value[0] for state in states.values())
