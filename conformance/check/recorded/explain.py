"""Shrinks a wrong call, to find the known finding behind it and to write a repro."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from conformance.check.plan import CheckPlan
from conformance.check.recorded.cases import replay_of
from conformance.check.recorded.expected import expect
from conformance.check.recorded.trial import Trial
from conformance.generate.case import Case
from conformance.generate.inputs import Input
from conformance.generate.seeding import MOST_LITERAL, seeded_like
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Failure, Verdict
from conformance.record.schema import Finding
from conformance.reference.backend import NumPy
from conformance.run.answers import Answers
from conformance.run.op_run import run_op
from conformance.run.session import ReleaseSession
from conformance.run.shrinker import Shrinker
from conformance.worker.recording.calls import OptimizerSteps

MOST_WRITTEN = 5000  # A case with more elements to spell out makes no repro.


def finding_of(
    trial: Trial, release: str, sessions: Mapping[str, ReleaseSession], plan: CheckPlan, backend: NumPy
) -> Finding | None:
    """`release` has the failure. Returns None if no small case shows it."""
    failure = trial.outcomes[release].failure
    assert failure
    for case in starts(trial):
        small = _shrunk(expect(case, backend), failure, sessions[release], backend)
        if small and written_elements(small.case) <= MOST_WRITTEN:
            results = run_op(small.case.op, [small], sessions, backend)
            findings = plan.triage([results], list(sessions)).findings
            alike = [own for own in findings if own.facet is failure.facet and release in own.affected]
            return next(iter(alike), None)
    return None


def starts(trial: Trial) -> Iterator[Case]:
    """Numbers from a seed go first, since they keep a repro short and the user's data out of it."""
    call = trial.sample.load()
    cases = [trial.replay().case]
    if isinstance(call, OptimizerSteps):
        singles = [replace(call, parameters=[trained]) for trained in call.parameters]
        cases[:0] = [replay_of(single, with_gradients=False).case for single in singles]
    for case in cases:
        if any(x.values.size > MOST_LITERAL for x in case.inputs.values()):
            yield case.with_inputs(_seeded)
        yield case


def _seeded(x: Input) -> Input:
    return seeded_like(x) if x.values.size > MOST_LITERAL else x


def _shrunk(start: Expected, like: Failure, session: ReleaseSession, backend: NumPy) -> Expected | None:
    """Returns None unless the case has that symptom."""
    if start.reference_error or (start.invalid_reason and like.symptom is not Verdict.CRASH):
        return None
    failure = session.run_once(start).failure(like.facet)
    if not failure or failure.symptom is not like.symptom:
        return None
    shrunk = Shrinker(session, Answers(backend), behaviour="").shrink(start, failure, only_traits=False)
    return shrunk.case if shrunk else start


def written_elements(case: Case) -> int:
    return sum(x.values.size for x in case.inputs.values() if not x.seeded)
