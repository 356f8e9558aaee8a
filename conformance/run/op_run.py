"""Takes the cases of one op to some releases, sorts the failures by cause, and writes down what was seen."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.case import Case
from conformance.generate.shrink import size
from conformance.generate.traits import most_specific
from conformance.judge.elements import described, shown
from conformance.judge.expected import Expected
from conformance.judge.repro import repro
from conformance.judge.verdicts import Facet, Judgement, Verdict
from conformance.record.results import KEY_LENGTH, Blame, Outcome, ResultMatrix
from conformance.record.schema import Environment
from conformance.record.store import Candidate, OpResults, Shrunk, Witness
from conformance.reference.backend import NumPy
from conformance.run.cluster import Sorter, Suspect
from conformance.run.session import ReleaseSession
from conformance.triage import naming
from conformance.triage.known_issues import KnownIssue


def examine(
    op: str,
    cases: Sequence[Expected],
    sessions: Mapping[str, ReleaseSession],
    known: Sequence[KnownIssue],
    *,
    settled: Collection[str] = (),
    fixed: int = 0,
    backend: NumPy | None = None,
) -> OpResults:
    """`cases` are distinct. `settled` is as for `Sorter`, and `fixed` as in `Coverage`."""
    answers = {it.case.key: it for it in cases}

    def expect(case: Case) -> Expected:
        if case.key not in answers:
            answers[case.key] = Expected(case, backend)
        return answers[case.key]

    examination = _Examination(op, cases, fixed)
    for release, session in sessions.items():
        try:
            examination.take_to(release, Sorter(session, known, settled, expect))
        except ConformanceError as error:  # a broken release must not cost the results of the others
            examination.part.problems[release] = [str(error)]
    return examination.conclusion()


def outcome_of(judgement: Judgement, causes: Mapping[Facet, str] = {}) -> Outcome:
    blames = tuple(Blame(it.facet, it.symptom, causes.get(it.facet, "")) for it in judgement.failures)
    return _outcome(
        judgement.verdict,
        judgement.judged,
        blames,
        returned=judgement.returned,
        gradient=judgement.gradient,
        said=judgement.signature,
        reason=judgement.reason,
    )


def example(case: Case) -> str:
    """One short line."""
    return notation.summary(case)


def right_answer(expected: Expected, facet: Facet) -> str:
    if expected.reading.unspecified:
        return f"any result or an exception ({expected.reading.unspecified})"
    if expected.invalid_reason:
        return f"an exception ({expected.invalid_reason})"
    if facet is Facet.GRAD:
        names = [name for name, x in expected.case.inputs.items() if x.grad]
        pairs = zip(names, expected.grads, strict=False)
        return "; ".join(f"d{name} = {shown(it.packed)}" for name, it in pairs if it) or "no crash"
    if expected.reading.may_refuse and _is_all_open(expected):
        return "any elements, or an exception"
    text = "; ".join(described(answer.packed) for answer in expected.outputs)
    if any(map(expected.has_validator, expected.outputs)):
        return f"{text}, or another valid choice among equal elements"
    return text


class _Examination:
    def __init__(self, op: str, cases: Sequence[Expected], fixed: int) -> None:
        self.cases = cases
        self.apis = [it.case.apis if it.is_specified else () for it in cases]
        keys = "".join(it.case.key[:KEY_LENGTH] for it in cases)
        exercised: dict[str, list[str]] = {api: [] for it in cases for api in it.case.apis}
        self.part = OpResults(op=op, coverage=ResultMatrix(keys=keys, fixed=fixed, exercised=exercised))
        self.sessions: dict[str, ReleaseSession] = {}
        self.judgements: dict[str, dict[Expected, Judgement]] = {}
        self.suspects: dict[tuple[str, Expected, Facet, Verdict], dict[str, Suspect]] = defaultdict(dict)

    def take_to(self, release: str, sorter: Sorter) -> None:
        judgements = dict(zip(self.cases, sorter.session.run_batch(self.cases), strict=True))
        errors = [it.note for it in judgements.values() if it.verdict is Verdict.ERROR]
        causes: dict[Expected, dict[Facet, str]] = defaultdict(dict)
        for suspect in sorter.sort(judgements, errors.append):
            cause, failure = naming.cause_id(suspect), suspect.failure
            self.suspects[cause, suspect.origin, failure.facet, failure.symptom][release] = suspect
            for member in suspect.members:
                causes[member][failure.facet] = cause
        self.sessions[release], self.judgements[release] = sorter.session, judgements
        self.part.environments[release] = Environment(**sorter.session.worker.fingerprint._asdict())
        if errors:
            self.part.problems[release] = sorted({f"{self.part.op}: {error}" for error in errors})
        coverage = self.part.coverage
        coverage.results[release] = coverage.marks(
            [outcome_of(it, causes.get(case, {})) for case, it in judgements.items()]
        )
        answered = zip(self.apis, judgements.values(), strict=True)
        for api in {api for apis, it in answered if Facet.DTYPE in it.judged for api in apis}:
            coverage.exercised[api].append(release)

    def conclusion(self) -> OpResults:
        self.part.leads = [self._lead(key[0], suspects) for key, suspects in self.suspects.items()]
        self.part.coverage.examples = self._examples()
        return self.part

    def _lead(self, cause: str, suspects: Mapping[str, Suspect]) -> Candidate:
        first = min(suspects.values(), key=lambda it: (len(it.trigger), sorted(it.trigger)))
        origin, known = first.origin, first.known
        lead = Candidate(
            cause=cause,
            op=self.part.op,
            name=naming.short(self.part.op),
            position=self.cases.index(origin),
            facet=first.failure.facet,
            symptom=first.failure.symptom,
            title=naming.title(first),
            trigger=most_specific(first.trigger),
            unlike=naming.unlike_the_known(first),
            weight=(len(first.trigger), *size(origin.case)),
            confirmed=list(suspects),
            witness=self._witness(
                origin, first.failure.facet, {name: it[origin] for name, it in self.judgements.items()}
            ),
        )
        if known:
            lead.kind, lead.link, lead.evidence = known.kind, known.link, known.evidence
            lead.environment, lead.same_in_torch = known.environment, known.same_in_torch
            if known.intermittent:
                lead.witness.intermittent = list(lead.witness.observed)
            lead.model_op = known.call.op if known.call else ""
        if first.shrunk is not origin:
            lead.shrunk = self._replayed(first.shrunk, lead)
        return lead

    def _replayed(self, shrunk: Expected, lead: Candidate) -> Shrunk | None:
        try:
            seen = {
                name: session.confirm(shrunk, lead.facet)
                if name in lead.confirmed
                else session.run_batch([shrunk])[0]
                for name, session in self.sessions.items()
            }
        except ConformanceError:  # the origin will do
            return None
        statuses = {}
        for name, judgement in seen.items():
            causes = {it.facet: it.cause for it in self.part.coverage.at(name, lead.position).blames}
            statuses[name] = outcome_of(judgement, causes).status(lead.facet, lead.cause)
        return Shrunk(**vars(self._witness(shrunk, lead.facet, seen)), statuses=statuses)

    def _witness(self, expected: Expected, facet: Facet, seen: Mapping[str, Judgement]) -> Witness:
        failures = {name: failure for name, it in seen.items() if (failure := it.showing(facet))}
        intermittent = [name for name in failures if seen[name].intermittent]
        exits = any(it.observed == "killed: exit status 0" for it in failures.values())
        device = next(iter(self.part.environments.values())).device
        return Witness(
            text=notation.write(expected.case),
            expected=right_answer(expected, facet),
            repro=repro(expected, facet, device, bool(intermittent), exits, list(failures.values())),
            observed={name: failure.observed for name, failure in failures.items()},
            intermittent=intermittent,
        )

    def _examples(self) -> dict[int, str]:
        """The plainest among the cases that end alike on every release, unless they simply pass."""
        coverage = self.part.coverage
        alike = defaultdict(list)
        for position, marks in enumerate(zip(*coverage.results.values(), strict=True)):
            alike[marks].append(position)
        plainest = [
            min(positions, key=lambda at: (at >= coverage.fixed, _oddity(self.cases[at].traits)))
            for marks, positions in alike.items()
            if not all(it.returned and it.verdict is Verdict.PASS for it in map(coverage.outcome, marks))
        ]
        return {at: example(self.cases[at].case) for at in sorted(plainest)}


@cache
def _outcome(
    verdict: Verdict, judged: frozenset[Facet], blames: tuple[Blame, ...], **details: Any
) -> Outcome:
    in_order = tuple(facet for facet in Facet if facet in judged)
    return Outcome(verdict=verdict, judged=in_order, blames=tuple(sorted(blames)), **details)


def _is_all_open(expected: Expected) -> bool:
    expected.sample_fully()
    return all(it.tolerance.size and np.isinf(it.tolerance).all() for it in expected.outputs)


def _oddity(traits: frozenset[str]) -> int:
    """An empty tensor has no values, and so none of their traits, but it makes a poor example."""
    return len(traits) + 3 * ("zero-size" in traits)
