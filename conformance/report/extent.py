"""How much was compared. An empty answer means nothing without it."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.schema import Run
from conformance.report.tables import counted

JUDGED = (*SYMPTOMS, Verdict.PASS)
NOTHING_COMPARED = "Nothing was compared"


class Extent(NamedTuple):
    """The number of cases that were compared, and the ops and releases that they belong to."""

    cases: int  # a case counts once, on however many releases it was compared
    ops: frozenset[str]
    releases: frozenset[str]

    @classmethod
    def of(
        cls, run: Run, releases: Collection[str], ops: Iterable[str], verdicts: Collection[Verdict] = JUDGED
    ) -> Self:
        """Counts the cases of these ops that have one of the verdicts on one of these releases."""
        cases: Counter[str] = Counter()
        reached = set()
        for op in filter(run.coverage.__contains__, set(ops)):
            matrix = run.coverage[op]
            positions: set[int] = set()
            for release in matrix.results.keys() & releases:
                marks = matrix.results[release]
                wanted = {mark for mark in set(marks) if matrix.outcome(mark).verdict in verdicts}
                if wanted:
                    reached.add(release)
                    positions.update(position for position, mark in enumerate(marks) if mark in wanted)
            if positions:
                cases[op] = len(positions)
        return cls(cases.total(), frozenset(cases), frozenset(reached))

    @classmethod
    def of_run(cls, run: Run) -> Self:
        return cls.of(run, run.release_names, run.ops)

    def no_findings(self, subject: str = "No findings") -> str:
        if not self.cases:
            return f"{NOTHING_COMPARED}."
        cases, ops = counted(self.cases, "case"), counted(len(self.ops), "op")
        return f"{subject} in {cases} of {ops} on {counted(len(self.releases), 'release')}."
