"""Which cases ended otherwise than on the baseline."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.gate.baseline import Accepted, State, state
from conformance.judge.verdicts import Verdict
from conformance.run.coverage import Outcome
from conformance.run.record import Finding, Gate, Run, Shift


class Doubt(NamedTuple):
    """Cases of one op that ended badly in the same way, and may have been fine on the baseline."""

    op: str
    outcome: Outcome
    positions: Sequence[int]
    on_record: bool  # whether the baseline says that they were fine, or does not know them


class Proof(NamedTuple):
    """Cases of a doubt that are worse than on the baseline."""

    doubt: Doubt
    cases: int
    example: str


@dataclass
class Comparison:
    run: Run
    release: str
    counterpart: str
    accepted: Accepted
    before: Mapping[str, Sequence[State] | None] = field(init=False)  # by op, for the cases at its front

    def __post_init__(self) -> None:
        in_the_run = self.counterpart != self.release and self.counterpart in self.run.release_names
        self.before = {
            op: [*map(state, it.of(self.counterpart))] if in_the_run else self.accepted.states(op, it)
            for op, it in self.run.coverage.items()
        }

    def doubts(self) -> Iterator[Doubt]:
        flaky = self._flaky()
        for op, coverage in self.run.coverage.items():
            before = self.before[op] or ()
            positions = defaultdict(list)
            for at, outcome in enumerate(coverage.of(self.release)):
                if is_worse(before[at], outcome) if at < len(before) else outcome.verdict.is_symptom:
                    positions[outcome, at < len(before)].append(at)
            for (outcome, on_record), alike in positions.items():
                if not (outcome.blames and all(it.cause in flaky for it in outcome.blames)):
                    yield Doubt(op, outcome, alike, on_record)

    def gate(self, proofs: Sequence[Proof]) -> Gate:
        regressions = self._regressions(proofs)
        told = {it.finding for it in regressions}
        discovered = [
            Shift(finding=it.id, title=it.title, ops=seen.ops, cases=seen.cases, example=it.witness)
            for it in self._findings()
            if it.cause not in self.accepted.findings and it.id not in told
            for seen in [it.observations[self.release]]
        ]
        return Gate(
            release=self.release,
            baseline=self.counterpart,
            regressions=regressions,
            discovered=discovered,
            fixed=list(self._fixed()),
            outdated=[op for op, states in self.before.items() if states is None],
        )

    def _findings(self) -> list[Finding]:
        return [it for it in self.run.findings if self.release in it.affected]

    def _flaky(self) -> set[str]:
        """A known bug that comes and goes may have passed on the baseline by luck."""
        tonight = {it.cause for it in self._findings() if it.observations[self.release].intermittent}
        return {*self.accepted.intermittent, *tonight.intersection(self.accepted.findings)}

    def _regressions(self, proofs: Sequence[Proof]) -> list[Shift]:
        findings = {it.cause: it for it in self._findings()}
        shifts: dict[tuple[str, str], Shift] = {}
        for (op, outcome, _, _), cases, example in sorted(proofs, key=_by_severity):
            names = [(it.id, it.title) for blame in outcome.blames if (it := findings.get(blame.cause))]
            stops = f"{op} stops working: {outcome.said or outcome.verdict}"
            for name, title in names or [("", stops)]:
                shift = shifts.setdefault((name, title), Shift(finding=name, title=title, ops=[], cases=0))
                shift.ops = sorted({*shift.ops, op})
                shift.cases += cases
                shift.example = min(shift.example or example, example, key=len)
        return list(shifts.values())

    def _fixed(self) -> Iterator[Shift]:
        """Findings that are gone from every op that showed them, where cases that failed are now fine."""
        titles = {it.cause: it.title for it in self.run.findings}
        present = {it.cause for it in self._findings()}
        for cause, listed in self.accepted.findings.items():
            ops = listed.split()
            if cause not in self.accepted.intermittent and all(self.before.get(op) for op in ops):
                lingers = self._count(ops, lambda _, it: any(blame.cause == cause for blame in it.blames))  # noqa: B023
                mended = self._count(ops, lambda was, it: was is State.FAILS and state(it) in _FINE)
                if mended and not lingers and cause not in present:
                    yield Shift(finding=cause, title=titles.get(cause, cause), ops=ops, cases=mended)

    def _count(self, ops: Sequence[str], holds: Callable[[State, Outcome], bool]) -> int:
        return sum(
            sum(map(holds, self.before[op] or (), self.run.coverage[op].of(self.release))) for op in ops
        )


_FINE = (State.WORKS, State.REFUSED)


def is_worse(before: State, now: Outcome) -> bool:
    """Whether a case that passed now fails or stops working."""
    if now.verdict.is_symptom:
        return before in _FINE
    return before is State.WORKS and not now.returned and now.verdict is not Verdict.ERROR


def _by_severity(proof: Proof) -> tuple[int, str]:
    return proof.doubt.outcome.verdict.rank, proof.doubt.op
