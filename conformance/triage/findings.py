"""Joins the leads of all ops and releases into findings, one for each cause.

Only cases that every release ran decide who has a finding. So a run gives the same findings whether it was made
at once, in turns, or in parts that were merged.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from conformance.judge.verdicts import Verdict
from conformance.record.results import ResultMatrix, Status
from conformance.record.schema import Finding, Observation
from conformance.record.store import Candidate, Witness
from conformance.worker.spellings import with_stand_ins

_KINDS = ("bug", "untriaged", "change")


class Grouping:
    def __init__(
        self,
        coverage: Mapping[str, ResultMatrix],
        releases: Sequence[str],
        respelled: Collection[str] = (),
        witnessed: Collection[str] = (),
    ) -> None:
        """`witnessed` are the ops whose known witnesses were run."""
        self.coverage = coverage
        self.releases = releases
        self.respelled = respelled
        self.witnessed = witnessed
        # By cause and release, then op.
        self.cases: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for op, covered in coverage.items():
            for release in releases:
                for outcome, count in covered.tally(release):
                    for cause in {blame.cause for blame in outcome.blames}:
                        self.cases[cause, release][op] += count

    def findings(self, leads: Sequence[Candidate]) -> list[Finding]:
        by_cause = defaultdict(list)
        for lead in leads:
            by_cause[lead.cause].append(lead)
        return sorted((it for own in by_cause.values() for it in self._of_cause(own)), key=_importance)

    def _of_cause(self, leads: Sequence[Candidate]) -> Iterator[Finding]:
        """One finding, unless its witness passes on a release that has the cause.

        A known cause's title speaks of its own witness, so the case most like that one goes first, even if
        another fails on more releases. If that witness ran and failed nowhere, every finding is a further one.
        """
        is_first = leads[0].model_op not in self.witnessed or any(not it.unlike for it in leads)
        witness_crashes = any(not it.unlike and it.symptom is Verdict.CRASH for it in leads)
        statuses = {id(it): self._statuses(it) for it in leads}
        confirmed = defaultdict(set)
        for lead in leads:
            confirmed[_case_of(lead)].update(lead.confirmed)
        left = set(self.releases).intersection(set().union(*confirmed.values()))
        further: Counter[str] = Counter()

        def shown_on(lead: Candidate) -> list[str]:
            return [name for name, it in statuses[id(lead)].items() if it == "affected" and name in left]

        def merit(it: Candidate) -> tuple[object, ...]:
            alone = len(left & confirmed[_case_of(it)])
            order = it.weight, _case_of(it), it.symptom.rank, it.trigger
            # Which input makes a corrupted heap kill is chance, so any crash of the witness's op will do.
            is_as_good = witness_crashes and it.symptom is Verdict.CRASH and it.op == it.model_op
            unlike = it.unlike * is_first
            return not shown_on(it), unlike * (not is_as_good), -len(shown_on(it)), unlike, -alone, *order

        while left and (affected := shown_on(lead := min(leads, key=merit))):
            finding = self._finding([lead, *(it for it in leads if _case_of(it) == _case_of(lead))], affected)
            if not is_first:
                further[lead.name] += 1
                finding.id += f".{lead.name}" + f"-{further[lead.name]}" * (further[lead.name] > 1)
                finding.title += f" (a further case, in {lead.name})"
            yield finding
            left -= set(affected)
            is_first = False

    def _statuses(self, lead: Candidate) -> dict[str, Status]:
        at = self.coverage[lead.op].at
        return {name: at(name, lead.position).status(lead.facet, lead.cause) for name in self.releases}

    def _finding(self, alike: Sequence[Candidate], affected: Sequence[str]) -> Finding:
        """`alike` are leads of one case, the chosen one first."""
        lead = alike[0]
        statuses = self._statuses(lead)
        witness = self._witness(alike, statuses)
        observations = {
            name: Observation(
                symptom=blame.symptom,
                observed=witness.observed.get(name, f"{blame.symptom}; its output was not kept"),
                intermittent=name in witness.intermittent,
                ops=sorted(self.cases[lead.cause, name]),
                cases=self.cases[lead.cause, name].total(),
            )
            for name in affected
            if (blame := self.coverage[lead.op].at(name, lead.position).showing(lead.facet, lead.cause))
        }
        others = {name: it for name, it in statuses.items() if name not in affected}
        return Finding(
            id=lead.cause,
            cause=lead.cause,
            title=lead.title,
            kind=lead.kind,
            symptom=min((it.symptom for it in observations.values()), key=lambda it: it.rank),
            facet=lead.facet,
            ops=sorted({op for it in observations.values() for op in it.ops}),
            trigger=lead.trigger,
            affected=list(affected),
            unaffected=[name for name, it in others.items() if it == "unaffected"],
            absent=[name for name, it in others.items() if it == "absent"],
            masked=[name for name, it in others.items() if it in ("masked", "affected")],
            witness=witness.text,
            expected=witness.expected,
            observations=observations,
            link=lead.link,
            evidence=lead.evidence,
            environment=lead.environment,
            same_in_torch=lead.same_in_torch,
            repro=with_stand_ins(witness.repro, self.respelled),
        )

    def _witness(self, alike: Sequence[Candidate], statuses: Mapping[str, Status]) -> Witness:
        """The shrunk case, if it was tried on every release and says the same of each."""
        shrunk = [it.shrunk for it in alike if it.shrunk]
        if shrunk := [it for it in shrunk if it.text == shrunk[0].text]:
            tried = {name: status for it in shrunk for name, status in it.statuses.items()}
            if all(tried.get(name) == status for name, status in statuses.items()):
                return _pooled(shrunk)
        return _pooled([it.witness for it in alike])


def _pooled(witnesses: Sequence[Witness]) -> Witness:
    observed = {name: text for it in witnesses for name, text in it.observed.items()}
    intermittent = [name for it in witnesses for name in it.intermittent]
    return witnesses[0].model_copy(update={"observed": observed, "intermittent": intermittent})


def _case_of(lead: Candidate) -> tuple[str, int, str]:
    return lead.op, lead.position, lead.facet


def _importance(finding: Finding) -> tuple[int, bool, int, int, str]:
    """Severe before mild, and within a symptom, ordinary input before contrived input."""
    oddity = len(finding.trigger) + 3 * any(trait.startswith("invalid:") for trait in finding.trigger)
    return _KINDS.index(finding.kind), finding.same_in_torch, finding.symptom.rank, oddity, finding.id
