"""Makes a sampled call again on each release, and tells how it ended there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.check.recorded.between_releases import compare_reports
from conformance.check.recorded.cases import Replay, replay_of
from conformance.check.recorded.excerpts import Focus
from conformance.check.recorded.expected import LARGE, expect
from conformance.check.recorded.recording import Sample
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.model_outputs import Agreement
from conformance.judge.refusals import normalize_message
from conformance.judge.verdicts import NO_BACKWARD, Facet, Failure, Judgement, Verdict
from conformance.reference.backend import NumPy
from conformance.repro.statistics import wrong_statistic
from conformance.run.runner import OpRunner
from conformance.run.session import ReleaseSession
from conformance.worker.protocol import HANG, Report, Stage

RANDOM = "its result is random"
NO_REFERENCE = "the reference lacks it, or takes other arguments"

_REPEATS = 4  # A small random result may come out the same twice.


class Outcome(NamedTuple):
    """How a call ended on one release."""

    verdict: Verdict
    text: str = ""  # what it gave, for the user
    failure: Failure | None = None  # as the judge found it
    works: bool = True  # whether it gave a result, and the gradients that were asked for
    reason: str = ""  # why it was not judged
    gives_vector: bool = False  # whether a 0-dim result came as a vector, as they did before 2.5


class _Judged(NamedTuple):
    report: Report
    judgement: Judgement


@dataclass(eq=False)
class Trial:
    """One sampled call, and how it ends on the releases whose runs make calls of its form."""

    sample: Sample
    releases: Sequence[str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    in_script: dict[str, Outcome] = field(default_factory=dict)  # where the script itself got a wrong result
    right: str = ""  # what the reference gives, where some release is wrong
    is_random: bool = False
    is_faithful: bool = True  # False if the case is wrong where the call itself was right
    # Where the reference has no answer, these are each release's reports of several runs.
    _reports: dict[str, list[Report]] = field(default_factory=dict)
    _focus: Focus | None = None

    @property
    def lead(self) -> str:
        """The release that the sample comes from."""
        return self.sample.recording.release

    def replay(self) -> Replay:
        return replay_of(self.sample.load(), self.sample.form.is_differentiated)

    def run(self, releases: Sequence[str], runner: OpRunner) -> None:
        """Adds the outcomes on these releases. They share the reference's answer, and nothing large is kept."""
        replay = self.replay()
        expected = expect(replay.case, runner.backend)
        self.is_random = replay.case.is_random
        if reason := _why_no_answer(replay, expected):
            for release, session in runner.sessions(releases).items():
                self._keep_for_comparison(release, session, expected, reason)
            return

        judged: dict[str, _Judged] = {}
        in_script = _script_report(self.sample, replay, expected) if self.lead in releases else None
        if in_script and not expected.grads:  # A result that was right in the script needs no replay there.
            judgement = judge(expected, in_script)
            if judgement.verdict is Verdict.PASS:
                judged[self.lead] = _Judged(in_script, judgement)
        remaining = [release for release in releases if release not in judged]
        for release, session in runner.sessions(remaining).items() if remaining else ():
            judged[release] = _replayed(expected, session, judged.values())
        self._take_outcomes(expected, judged)

        if in_script and self.lead in judged and in_script.outputs != judged[self.lead].report.outputs:
            self._hold_against_script(runner.backend)

    def compare_releases(self) -> dict[str, Outcome]:
        """Holds each release against the recorded one, where the reference has no answer.

        Returns `pass` for those that agree with another, and a symptom for those that differ.
        """
        steady = {name: runs for name, runs in self._reports.items() if self.outcomes[name].works}
        if self.lead not in steady:
            return {}
        first, *again = steady.pop(self.lead)
        found = {}
        for release, (other, *_) in steady.items():
            agreement, focus = compare_reports(first, other, again)
            if agreement is Agreement.DIFFERS:
                found[release] = Outcome(Verdict.WRONG_VALUE, focus.of_report(other))
                found[self.lead] = Outcome(Verdict.PASS, focus.of_report(first))
            elif agreement is Agreement.AGREES:
                found[release] = Outcome(Verdict.PASS, f"the same as {self.lead}")
                found.setdefault(self.lead, Outcome(Verdict.PASS))
            else:
                self.is_random = True
        return found

    def _take_outcomes(self, expected: Expected, judged: Mapping[str, _Judged]) -> None:
        """All releases show the elements at which the first goes wrong."""
        for report, judgement in judged.values():
            if not self._focus and (failure := _real_failure(expected, judgement)):
                self._focus = Focus.of(expected, report, failure)
                wrong = wrong_statistic(expected, failure, report)
                self.right = wrong.statistic.allowed if wrong else self._focus.of_reference(expected)
        for release, (report, judgement) in judged.items():
            self.outcomes[release] = _outcome(expected, judgement, report, self._focus)

    def _keep_for_comparison(
        self, release: str, session: ReleaseSession, expected: Expected, reason: str
    ) -> None:
        """A crash is wrong whatever the call. The worker has seen it twice."""
        case = expected.case
        [report] = session.worker.run([case.job], fresh_child=False)
        if report.death and report.death != HANG:
            failures = judge(expected, report).failures if reason != NO_REFERENCE else ()
            text = f"killed: {report.death}"
            self.outcomes[release] = Outcome(Verdict.CRASH, text, next(iter(failures), None), works=False)
        elif report.error or report.death:
            text = f"raises {normalize_message(report.error)}" if report.error else "takes too long"
            self.outcomes[release] = Outcome(Verdict.UNSPECIFIED, text, works=False, reason=reason)
        else:
            self.outcomes[release] = Outcome(Verdict.UNSPECIFIED, "works", reason=reason)
            if len(self.releases) > 1:
                # They run in the same child, whose random numbers go on.
                repeats = (_REPEATS if case.elements < LARGE else 1) if release == self.lead else 0
                again = session.worker.run([case.job] * repeats, fresh_child=False)
                self._reports[release] = [report, *again]

    def _hold_against_script(self, backend: NumPy) -> None:
        """Where a call gave other results in the script than alone, those in the script count."""
        wrong, failure = judge_script_result(self.sample, backend), self.outcomes[self.lead].failure
        if wrong and not failure:
            self.in_script[self.lead], self.right = wrong.outcome, self.right or wrong.right
        elif failure and not wrong and failure.facet is not Facet.GRAD:
            self.is_faithful = False


class WrongInScript(NamedTuple):
    outcome: Outcome
    right: str


def judge_script_result(sample: Sample, backend: NumPy) -> WrongInScript | None:
    """Holds what a call gave in the script itself against the reference. Returns None unless that is wrong."""
    replay = replay_of(sample.load(), with_gradients=False)
    if not replay.is_exact:
        return None
    expected = expect(replay.case, backend)
    if _why_no_answer(replay, expected) or not (report := _script_report(sample, replay, expected)):
        return None
    judgement = judge(expected, report)
    if not (failure := _real_failure(expected, judgement)):
        return None
    focus = Focus.of(expected, report, failure)
    return WrongInScript(_outcome(expected, judgement, report, focus), focus.of_reference(expected))


def _script_report(sample: Sample, replay: Replay, expected: Expected) -> Report | None:
    """What the call gave in the script, where that is what its case must give."""
    results = sample.recording.journal.results(sample.number)
    if (
        results is None
        or not replay.is_exact
        or replay.case.is_random
        or len(results) != len(expected.outputs)
    ):
        return None
    return Report(Stage.CLEANUP, results)


def _replayed(expected: Expected, session: ReleaseSession, earlier: Iterable[_Judged]) -> _Judged:
    """Releases mostly report the very same bytes. A failure counts only if a fresh process shows it again."""
    [report] = session.worker.run([expected.case.job], fresh_child=False)
    alike = (own.judgement for own in earlier if own.report == report)
    judgement = next(alike, None) or judge(expected, report, session.capabilities)
    if failure := _real_failure(expected, judgement):
        judgement = session.confirm(expected, failure.facet)
    return _Judged(judgement.report or report, judgement)


def _why_no_answer(replay: Replay, expected: Expected) -> str:
    """A release that takes a call which the contract forbids does the script no harm, so that is no answer either."""
    if not replay.has_reference or expected.reference_error:
        return NO_REFERENCE
    if reason := expected.summary.unspecified or expected.invalid_reason:
        return f"the contract leaves it open ({reason})"
    if expected.interpretation.has_random_results and not replay.case.is_random:
        return RANDOM
    return ""


def _real_failure(expected: Expected, judgement: Judgement) -> Failure | None:
    failures = (failure for failure in judgement.failures if not _is_vector_for_0_dim(expected, failure))
    return min(failures, key=lambda failure: failure.symptom.rank, default=None)


def _is_vector_for_0_dim(expected: Expected, failure: Failure) -> bool:
    has_0_dim = any(not answer.packed.shape for answer in expected.outputs)
    return failure.facet is Facet.SHAPE and failure.observed == "shape [1]" and has_0_dim


def _outcome(expected: Expected, judgement: Judgement, report: Report, focus: Focus | None) -> Outcome:
    works = report.outputs is not None and not (report.error or report.death)
    if failure := _real_failure(expected, judgement):
        if wrong := wrong_statistic(expected, failure, report):
            return Outcome(failure.symptom, wrong.observed, failure)
        has_elements = focus and failure.errors and failure.facet is focus.facet
        text = focus.of_report(report) if focus and has_elements else failure.observed
        prefix = "raises " if failure.symptom is Verdict.REJECTS_VALID else ""
        return Outcome(failure.symptom, prefix + text, failure, works)
    if judgement.verdict is Verdict.PASS or judgement.failures:
        text = focus.of_report(report) if focus and not expected.case.is_random else ""
        return Outcome(Verdict.PASS, text or "right", gives_vector=bool(judgement.failures))
    text = f"raises {normalize_message(report.error)}" if report.error else "works"
    if report.death:  # The call has only run out of time.
        text, works = "takes too long", True
    reason = judgement.reason or judgement.note
    return Outcome(
        judgement.verdict, text, works=works, reason=NO_BACKWARD if NO_BACKWARD in reason else reason
    )
