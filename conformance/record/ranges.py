"""Which releases have a finding, as a whole and in each op, and so where it regressed and where it was fixed."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from conformance.judge.verdicts import Facet
from conformance.record.results import ResultMatrix, Status
from conformance.record.schema import Finding, Run
from conformance.releases.table import is_numbered

CASES_BEYOND_LUCK = 5  # So many cases of an intermittent cause do not all pass by chance.

_PRECEDENCE: tuple[Status, ...] = ("affected", "masked", "unaffected", "absent")


@dataclass(frozen=True)
class Range:
    """The status of a finding, or of some of its ops, on each release of a run."""

    finding: Finding
    statuses: dict[str, Status]  # in the order of the releases

    def having(self, status: Status) -> list[str]:
        return [release for release, own in self.statuses.items() if own == status]

    @property
    def decided(self) -> list[str]:
        """The published releases that are known to have it or to be free of it.

        Between two sightings of what comes by chance, a release that passed was only lucky.
        """
        decided = [
            release
            for release, own in self.statuses.items()
            if own in ("affected", "unaffected") and is_numbered(release)
        ]
        if self.finding.intermittent and (
            seen := [name for name in self.having("affected") if name in decided]
        ):
            decided[decided.index(seen[0]) : decided.index(seen[-1]) + 1] = seen
        return decided

    @property
    def lucky(self) -> set[str]:
        """The published releases that passed, and yet are not `decided`."""
        return set(filter(is_numbered, self.having("unaffected"))).difference(self.decided)

    @property
    def regressed_in(self) -> list[str]:
        """The releases that have it, where the last one before that could tell did not."""
        return self._turns("unaffected", "affected")

    @property
    def fixed_in(self) -> list[str]:
        """The releases that are free of it, where the last one before that could tell had it."""
        if self.finding.intermittent:
            last_seen = self.finding.observations[self.finding.affected[-1]]
            if last_seen.cases < CASES_BEYOND_LUCK:
                return []
        return self._turns("affected", "unaffected")

    def _turns(self, before: Status, after: Status) -> list[str]:
        """An intended change is neither a regression nor a fix, and nor is what goes with the environment."""
        if self.finding.kind == "change" or self.finding.environment:
            return []
        return [
            release
            for previous, release in pairwise(self.decided)
            if self.statuses[previous] == before and self.statuses[release] == after
        ]


def status(finding: Finding, release: str) -> Status:
    return _statuses(finding).get(release, "absent")


def whole_range(finding: Finding, releases: Sequence[str]) -> Range:
    statuses = _statuses(finding)
    return Range(finding, {release: statuses.get(release, "absent") for release in releases})


def _statuses(finding: Finding) -> dict[str, Status]:
    """A bug is not gone while other cases show its cause. An intended change dates from when its witness turned."""
    lingering = [] if finding.kind == "change" else finding.lingering
    return {
        **dict.fromkeys(finding.unaffected, "unaffected"),
        **dict.fromkeys(finding.masked + lingering, "masked"),
        **dict.fromkeys(finding.affected, "affected"),
    }


def op_ranges(finding: Finding, run: Run) -> dict[str, Range]:
    """The range in each of the finding's ops."""
    return {op: _op_range(finding, run, op) for op in finding.ops}


def range_in(finding: Finding, run: Run, ops: Collection[str]) -> Range:
    """The range in those of the finding's ops that are among `ops`. A release has it if one of them does."""
    chosen = [op for op in finding.ops if op in ops]
    if len(chosen) in (0, len(finding.ops)):
        return whole_range(finding, run.release_names)
    ranges = [_op_range(finding, run, op) for op in chosen]
    statuses = {
        release: min((of_op.statuses[release] for of_op in ranges), key=_PRECEDENCE.index)
        for release in run.release_names
    }
    return Range(finding, statuses)


def _op_range(finding: Finding, run: Run, op: str) -> Range:
    if len(finding.ops) == 1:
        return whole_range(finding, run.release_names)
    matrix = run.coverage.get(op, ResultMatrix(keys="", fixed=0))
    affected = [release for release, seen in finding.observations.items() if op in seen.ops]
    facets = matrix.facets_blamed_on(finding.cause)
    if not facets:  # The op is only a step of a program.
        return whole_range(finding, run.release_names)
    failing = {
        position: facets[mark]
        for marks in dict.fromkeys(matrix.results.get(release, "") for release in affected)
        for position, mark in enumerate(marks)
        if mark in facets
    }
    statuses: dict[str, Status] = {}
    by_marks: dict[str, Status] = {}  # Most releases end an op's cases just as another does.
    for release in run.release_names:
        if release in affected:
            statuses[release] = "affected"
        elif matrix.results.get(release) in by_marks:
            statuses[release] = by_marks[matrix.results[release]]
        elif release not in matrix.results or not facets.keys().isdisjoint(matrix.results[release]):
            statuses[release] = "masked"  # It was not run, or the cause shows under a further finding.
        else:
            statuses[release] = _status_of_cases(matrix, release, failing, finding.cause)
            by_marks[matrix.results[release]] = statuses[release]
    return Range(finding, statuses)


def _status_of_cases(matrix: ResultMatrix, release: str, cases: dict[int, Facet], cause: str) -> Status:
    """What a release without the cause did with the cases that show it elsewhere."""
    marks = matrix.results[release]
    counts: Counter[Status] = Counter()
    for (mark, facet), count in Counter(
        (marks[position], facet) for position, facet in cases.items()
    ).items():
        counts[matrix.outcome(mark).status(facet, cause)] += count
    if counts["masked"] > counts["unaffected"]:
        return "masked"
    return "unaffected" if counts["unaffected"] else "absent"
