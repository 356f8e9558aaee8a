"""Joins the candidates of all ops and releases into findings, one for each cause.

Only cases that every release ran decide who has a finding. So a run gives the same findings whether it was made
at once, in turns, or in parts that were merged.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from conformance.judge.verdicts import Facet, Verdict
from conformance.record.candidates import Candidate
from conformance.record.derived import completed, input_class
from conformance.record.results import ResultMatrix, Status
from conformance.record.schema import Finding, Observation
from conformance.reference.registry import short_name
from conformance.triage.witnesses import shown_repro, shown_witness
from conformance.worker.modes import Mode


class FailedCase(NamedTuple):
    op: str
    position: int
    facet: Facet


class WitnessRank(NamedTuple):
    """Orders the candidates of a cause, with the best witness first."""

    fails_nowhere: bool
    distance_unless_crash: int
    releases_missed: int
    distance_to_known_witness: int
    releases_unconfirmed: int
    plainness: tuple[int, ...]
    case: FailedCase
    severity: int
    trigger: list[str]


class FindingBuilder:
    """Makes findings from candidates, given the coverage of each op with the causes written in.

    `modes` are those of each cause's cases.
    """

    def __init__(
        self,
        coverage: Mapping[str, ResultMatrix],
        releases: Sequence[str],
        modes: Mapping[str, Collection[Mode]] | None = None,
    ) -> None:
        self.coverage = coverage
        self.releases = releases
        self.modes = modes or {}
        # By cause and release, then by op.
        self.case_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for op, matrix in coverage.items():
            for release in releases:
                for outcome, count in matrix.tally(release):
                    for cause in {blame.cause for blame in outcome.blames}:
                        self.case_counts[cause, release][op] += count

    def findings(self, candidates: Sequence[Candidate]) -> list[Finding]:
        by_cause = defaultdict(list)
        for candidate in candidates:
            by_cause[candidate.cause].append(candidate)
        findings = [
            finding for of_cause in by_cause.values() for finding in self._findings_of_cause(of_cause)
        ]
        return completed(findings, self.releases)

    def _findings_of_cause(self, candidates: Sequence[Candidate]) -> Iterator[Finding]:
        """Gives one finding, and further ones if its witness passes on a release that has the cause.

        They cannot be joined, since the repro of a finding must fail on the releases that it names.
        A known cause's title speaks of its own witness, so the case most like that one goes first, even if
        another fails on more releases. If that witness ran and failed nowhere, every finding is a further one.
        """
        own_witnesses = [candidate for candidate in candidates if not candidate.distance_to_witness]
        is_first = bool(own_witnesses) or not candidates[0].witness_was_run
        witness_crashes = any(candidate.symptom is Verdict.CRASH for candidate in own_witnesses)
        affected_by_case = {
            _case_of(candidate): {
                name for name, status in self._statuses(candidate).items() if status == "affected"
            }
            for candidate in candidates
        }
        confirmed_by_case = defaultdict(set)
        for candidate in candidates:
            confirmed_by_case[_case_of(candidate)].update(candidate.confirmed)
        unreported = set(self.releases) & set().union(*confirmed_by_case.values())
        # One try cannot tell a steady crash from a lucky one, so the op's other cases have a say.
        ops_crashing_by_chance = {
            candidate.op
            for candidate in candidates
            if candidate.symptom is Verdict.CRASH
            and (candidate.intermittent or candidate.witness.intermittent)
        }
        further_per_op: Counter[str] = Counter()

        def rank(candidate: Candidate) -> WitnessRank:
            case = _case_of(candidate)
            distance = candidate.distance_to_witness if is_first else 0
            # Which input makes a corrupted heap kill is chance, so any crash of the witness's op will do.
            crashes_too = (
                witness_crashes
                and candidate.symptom is Verdict.CRASH
                and candidate.op == candidate.witness_op
            )
            return WitnessRank(
                fails_nowhere=unreported.isdisjoint(affected_by_case[case]),
                distance_unless_crash=0 if crashes_too else distance,
                releases_missed=len(unreported - affected_by_case[case]),
                distance_to_known_witness=distance,
                releases_unconfirmed=len(unreported - confirmed_by_case[case]),
                plainness=candidate.sort_key,
                case=case,
                severity=candidate.symptom.rank,
                trigger=candidate.trigger,
            )

        while unreported:
            best = min(candidates, key=rank)
            affected = unreported & affected_by_case[_case_of(best)]
            if not affected:
                break
            same_case = [candidate for candidate in candidates if _case_of(candidate) == _case_of(best)]
            finding = self._finding([best, *same_case], [name for name in self.releases if name in affected])
            if best.op in ops_crashing_by_chance:
                finding.intermittent = True
            if not is_first:
                op = short_name(best.op)
                further_per_op[op] += 1
                finding.id += f".{op}" if further_per_op[op] == 1 else f".{op}-{further_per_op[op]}"
                call = "another call" if best.op == best.witness_op else "a call"
                finding.title += f" (shown by {call} of {op})"
            yield finding
            unreported -= affected
            is_first = False

    def _statuses(self, candidate: Candidate) -> dict[str, Status]:
        matrix = self.coverage[candidate.op]
        return {
            name: matrix.at(name, candidate.position).status(candidate.facet, candidate.cause)
            for name in self.releases
        }

    def _finding(self, same_case: Sequence[Candidate], affected: Sequence[str]) -> Finding:
        """`same_case` are the candidates of one case, with the chosen one first."""
        best = same_case[0]
        statuses = self._statuses(best)
        witness = shown_witness(same_case, statuses, affected)
        observations = {
            name: Observation(
                symptom=blame.symptom,
                observed=witness.observed.get(name, f"{blame.symptom}; its output was not kept"),
                intermittent=best.intermittent or name in witness.intermittent,
                ops=sorted({*self.case_counts[best.cause, name], *best.ops}),
                cases=self.case_counts[best.cause, name].total(),
            )
            for name in affected
            if (blame := self.coverage[best.op].at(name, best.position).showing(best.facet, best.cause))
        }
        others = {name: status for name, status in statuses.items() if name not in affected}
        finding = Finding(
            id=best.cause,
            cause=best.cause,
            title=best.title,
            kind=best.kind,
            symptom=min((seen.symptom for seen in observations.values()), key=lambda symptom: symptom.rank),
            facet=best.facet,
            ops=sorted({op for seen in observations.values() for op in seen.ops}),
            trigger=best.trigger,
            affected=list(affected),
            unaffected=[name for name, status in others.items() if status == "unaffected"],
            absent=[name for name, status in others.items() if status == "absent"],
            masked=[name for name, status in others.items() if status in ("masked", "affected")],
            witness=witness.text,
            expected=witness.expected,
            observations=observations,
            link=best.link,
            evidence=best.evidence,
            environment=best.environment,
            same_in_torch=best.same_in_torch,
            lingering=[
                name
                for name, status in others.items()
                if status == "unaffected" and self.case_counts[best.cause, name]
            ],
            replaces=best.replaces,
            repro=shown_repro(witness, observations),
        )
        finding.input = best.input or input_class(finding, best.error)
        if modes := self.modes.get(best.cause):
            finding.modes = [mode.value for mode in Mode if mode in modes]
        return finding


def _case_of(candidate: Candidate) -> FailedCase:
    return FailedCase(candidate.op, candidate.position, candidate.facet)
