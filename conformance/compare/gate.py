"""Which cases ended otherwise than on the baseline."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from conformance.compare.baseline import ReleaseBaseline, State, state
from conformance.compare.worsening import FINE, is_worse
from conformance.judge.verdicts import NO_BACKWARD, NO_PROCESSOR_SUPPORT, Aspect, Verdict
from conformance.record.results import Outcome
from conformance.record.schema import Finding, Gate, Run, Shift
from conformance.releases.launch import PROCESSOR_LIMITS
from conformance.releases.table import is_numbered


class Doubt(NamedTuple):
    """Cases of one op that ended badly in the same way, and may have been better on the baseline."""

    op: str
    outcome: Outcome
    positions: Sequence[int]
    on_record: bool  # whether the baseline says that they were fine, or only a replay can tell
    flaky: bool = False  # whether they are put down to known causes that come and go


class Proof(NamedTuple):
    """Cases of a doubt that are worse than on the baseline."""

    doubt: Doubt
    cases: int
    example: str
    baseline_too: bool = False  # whether the baseline's own release now ends the same way


@dataclass
class Comparison:
    """Of one release in a run with its `counterpart` in the baseline."""

    run: Run
    release: str
    counterpart: str
    accepted: ReleaseBaseline
    can_replay: bool = False  # whether the counterpart is another release, and one that can be run here

    @cached_property
    def before(self) -> Mapping[str, Sequence[State] | None]:
        """By op, for the cases at its front."""
        if self.counterpart != self.release and self.counterpart in self.run.release_names:
            return {op: [*map(state, cases.of(self.counterpart))] for op, cases in self.run.coverage.items()}
        return {op: self.accepted.states(op, cases) for op, cases in self.run.coverage.items()}

    @cached_property
    def platform_differences(self) -> Mapping[Aspect, str]:
        platform = self.accepted.platform
        return platform.differences(self.run.environment_of(self.release)) if platform else {}

    def doubts(self) -> Iterator[Doubt]:
        """Those that are worth trying again."""
        for doubt in self._doubts:
            is_chance = doubt.flaky and (self._is_same_build or not doubt.on_record)
            can_tell = doubt.on_record or self.can_replay
            if can_tell and not is_chance and doubt.outcome.reason != NO_PROCESSOR_SUPPORT:
                yield doubt

    def gate(self, proofs: Sequence[Proof]) -> Gate:
        of_platform = [proof for proof in proofs if self._goes_with_platform(proof)]
        of_paddle = [proof for proof in proofs if proof not in of_platform and not proof.baseline_too]
        of_platform += [
            Proof(doubt, len(doubt.positions), "")
            for doubt in self._doubts
            if doubt.on_record and doubt.outcome.reason == NO_PROCESSOR_SUPPORT
        ]
        gate = Gate(
            release=self.release,
            baseline=self.counterpart,
            cases=self._cases_compared(),
            regressions=self._shifts(of_paddle),
            environment=self._shifts(of_platform),
            platform_differences=list(self.platform_differences.values()),
            outdated=[op for op, states in self.before.items() if states is None],
        )
        told = {shift.finding for shift in (*gate.regressions, *gate.environment)}
        for finding in self._findings.values():
            if finding.cause not in self.accepted.findings and finding.id not in told:
                seen = finding.observations[self.release]
                shift = Shift(
                    finding=finding.id,
                    title=finding.title,
                    ops=seen.ops,
                    cases=seen.cases,
                    example=finding.witness,
                )
                (gate.environment if self._is_of_platform(finding.cause) else gate.discovered).append(shift)
        for shift in self._fixed():
            if self._only_platform_differs or self._is_of_platform(shift.finding):
                gate.environment.append(
                    shift.model_copy(update={"finding": "", "title": f"gone: {shift.title}"})
                )
            else:
                gate.fixed.append(shift)
        return gate

    @cached_property
    def _doubts(self) -> list[Doubt]:
        doubts = []
        for op, coverage in self.run.coverage.items():
            before = self.before[op] or ()
            positions = defaultdict(list)
            for position, outcome in enumerate(coverage.of(self.release)):
                was = before[position] if position < len(before) else None
                on_record = was is not None and is_worse(was, outcome)
                if on_record or self._needs_replay(op, was, outcome):
                    positions[outcome, on_record].append(position)
            for (outcome, on_record), alike in positions.items():
                flaky = bool(outcome.blames) and all(blame.cause in self._flaky for blame in outcome.blames)
                doubts.append(Doubt(op, outcome, alike, on_record, flaky))
        return doubts

    def _cases_compared(self) -> int:
        if self.can_replay:
            return sum(coverage.size for coverage in self.run.coverage.values())
        return sum(len(states or ()) for states in self.before.values())

    def _needs_replay(self, op: str, was: State | None, now: Outcome) -> bool:
        if was is None:
            return now.verdict.is_symptom or now.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED)
        if was is State.FAILS:  # a new fault may hide in a case that a known one spoils
            return any(op not in self.accepted.findings.get(blame.cause, "").split() for blame in now.blames)
        # A baseline of format 1 has no platform, and does not say which cases had a gradient.
        return was is State.WORKS and now.reason == NO_BACKWARD and not self.accepted.platform

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        """By cause."""
        return {finding.cause: finding for finding in self.run.findings if self.release in finding.affected}

    @cached_property
    def _flaky(self) -> Collection[str]:
        """A known bug that comes and goes may have passed on the baseline by luck."""
        tonight = {
            cause
            for cause, finding in self._findings.items()
            if finding.observations[self.release].intermittent
        }
        return {*self.accepted.intermittent, *tonight.intersection(self.accepted.findings)}

    @cached_property
    def _is_same_build(self) -> bool:
        """A published release does not change, unless --env changes it."""
        is_limit = [
            any(fnmatchcase(name, glob) for glob in PROCESSOR_LIMITS) for name in self.run.settings.env
        ]
        return self.release == self.counterpart and is_numbered(self.release) and all(is_limit)

    @property
    def _only_platform_differs(self) -> bool:
        return self._is_same_build and bool(self.platform_differences)

    def _is_of_platform(self, cause: str) -> bool:
        aspects = (finding.environment for finding in self.run.findings if finding.cause == cause)
        return next(aspects, None) in self.platform_differences

    def _goes_with_platform(self, proof: Proof) -> bool:
        if proof.baseline_too:
            return Aspect.PROCESSOR in self.platform_differences
        causes = [blame.cause for blame in proof.doubt.outcome.blames]
        return self._only_platform_differs or (bool(causes) and all(map(self._is_of_platform, causes)))

    def _shifts(self, proofs: Sequence[Proof]) -> list[Shift]:
        shifts: dict[tuple[str, str], Shift] = {}
        for proof in sorted(proofs, key=_by_severity):
            op, outcome = proof.doubt.op, proof.doubt.outcome
            findings = [
                self._findings[blame.cause] for blame in outcome.blames if blame.cause in self._findings
            ]
            names = [(finding.id, finding.title) for finding in findings] or [("", _title(op, outcome))]
            for name, title in names:
                shift = shifts.setdefault((name, title), Shift(finding=name, title=title, ops=[], cases=0))
                shift.ops = sorted({*shift.ops, op})
                shift.cases += proof.cases
                shift.example = min(shift.example or proof.example, proof.example, key=len)
        return list(shifts.values())

    def _fixed(self) -> Iterator[Shift]:
        """Findings that are gone from every op that showed them, where cases that failed are now fine."""
        titles = {finding.cause: finding.title for finding in self.run.findings}
        for cause, listed in self.accepted.findings.items():
            ops = listed.split()
            if (
                cause in self.accepted.intermittent
                or cause in self._findings
                or not all(map(self.before.get, ops))
            ):
                continue
            pairs = [
                pair
                for op in ops
                for pair in zip(self.before[op] or (), self.run.coverage[op].of(self.release), strict=False)
            ]
            lingers = any(blame.cause == cause for _, now in pairs for blame in now.blames)
            mended = sum(was is State.FAILS and state(now) in FINE for was, now in pairs)
            if mended and not lingers:
                yield Shift(finding=cause, title=titles.get(cause, cause), ops=ops, cases=mended)


def _title(op: str, outcome: Outcome) -> str:
    """For cases that are worse without a finding."""
    if outcome.reason == NO_PROCESSOR_SUPPORT:
        return outcome.reason
    if outcome.returned and not outcome.verdict.is_symptom:
        return f"{op} no longer gives a gradient"
    return f"{op} stops working: {outcome.said or outcome.verdict}"


def _by_severity(proof: Proof) -> tuple[int, str]:
    return proof.doubt.outcome.verdict.rank, proof.doubt.op
