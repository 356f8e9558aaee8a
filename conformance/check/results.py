"""The results of a check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.judge.verdicts import Verdict
from conformance.record.schema import Finding


class Conclusion(NamedTuple):
    """The exit status of `conformance check`, and the reason for it."""

    status: int
    reason: str


class CallResult(NamedTuple):
    """What came of one call on one release."""

    verdict: Verdict
    note: str = ""  # what was observed, or why nothing was


class TraceLine(NamedTuple):
    """One call as the user wrote it, with its results. A single call is line 1 of a trace of its own."""

    number: int
    text: str
    results: Mapping[str, CallResult]  # by release

    @property
    def worst_verdict(self) -> Verdict:
        return min((result.verdict for result in self.results.values()), key=lambda verdict: verdict.rank)


@dataclass
class CheckedCalls:
    """All that a check of a call or a trace found. `lines` can be read once, and comes in the file's order."""

    releases: list[str]
    lines: Iterator[TraceLine]
    findings: list[Finding] = field(default_factory=list)
    lines_by_finding: Mapping[str, Sequence[int]] = field(default_factory=dict)  # some that show it
    facts: dict[str, str] = field(default_factory=dict)  # a single call's case and expected result
    problems: list[str] = field(default_factory=list)  # such as a release that could not be installed
