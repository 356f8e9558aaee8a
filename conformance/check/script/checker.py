"""Checks a script from both sides, by its calls and by what it prints, and draws one conclusion."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path

from tqdm import tqdm

from conformance.check.plan import CheckPlan
from conformance.check.recorded.checker import RecordingsChecker
from conformance.check.recorded.differences import Ending
from conformance.check.recorded.first_step import FirstStep
from conformance.check.recorded.recording import Recording
from conformance.check.recorded.results import DIFFERS, STOPS_WORKING, CheckedRecordings
from conformance.check.recorded.trial import Outcome
from conformance.check.results import Conclusion
from conformance.check.script.agreement import ScriptRuns
from conformance.check.script.judge import ScriptJudge
from conformance.check.script.output import CheckedOutput, OutputChecker, ReleaseGroup
from conformance.check.script.result import CUT_OFF, NOT_RUN, TIMED_OUT
from conformance.check.script.runner import Script, ScriptRunner
from conformance.files import read_source
from conformance.judge.verdicts import Verdict
from conformance.releases.select import Release
from conformance.report.matrix import ranges
from conformance.report.tables import counted
from conformance.run.scratch import ScratchFolder
from conformance.worker.recording.calls import Construction, elements_of
from conformance.worker.recording.surface import BACKWARD

_MOST_BYTES = 500_000_000  # of samples from the first release. The others share four times as many.
_MOST_ELEMENTS_FOR_REFERENCE = 30_000_000  # in all the calls of a script, which it may have to run 25 times
_PHRASES = {
    DIFFERS: "gives another result",
    STOPS_WORKING: "stops working",
    "absent": "is absent",
    "unsupported": "is unsupported",
}


@dataclass
class CheckedScript:
    """All that a check of a script found."""

    path: Path
    releases: list[str]
    reference: ReleaseGroup  # It has no releases.
    groups: list[ReleaseGroup]
    calls: CheckedRecordings
    conclusion: Conclusion
    notes: list[str]  # on what was left out of the comparison
    missing_modules: list[str]


def check_script(script: Script, plan: CheckPlan) -> CheckedScript:
    """The recordings hold the user's data, and go with the scratch folder however the check ends."""
    source = read_source(script.path)
    with (
        closing(ScratchFolder()) as scratch,
        closing(ScriptRunner(script, Path(scratch.path))) as runner,
    ):
        first_runs = _FirstRuns(runner, plan)
        runs, recordings = first_runs.runs, first_runs.recordings
        judge = ScriptJudge(runner, source, _too_much_for_reference(runs, recordings))
        checker = OutputChecker(judge, runs, source)
        calls = RecordingsChecker(script.path, recordings, first_runs.endings(checker.verdicts), plan).check()
        output = checker.check(
            bool(calls.differences), calls.symptoms, _drifts(recordings, calls), first_runs.overtaken()
        )
    return CheckedScript(
        script.path,
        releases=list(runs),
        reference=output.reference,
        groups=_with_verdicts_of_calls(output.groups, calls),
        calls=calls,
        conclusion=_conclusion(output, calls),
        notes=[*_cut_off_notes(runs, recordings), *calls.notes, *output.notes],
        missing_modules=sorted({own.first.missing_module for own in runs.values()} - {""}),
    )


class _FirstRuns:
    """Records the script on each release. How it fails is taken from a plain run, in which we have no hand."""

    def __init__(self, runner: ScriptRunner, plan: CheckPlan) -> None:
        self._runner = runner
        self._releases = plan.releases
        self.runs: dict[str, ScriptRuns] = {}
        self.recordings: dict[str, Recording] = {}
        self._exceptions: dict[str, str] = {}  # as the recorded runs raised them
        pool = ThreadPoolExecutor(plan.jobs)
        try:
            started = pool.map(self._record, plan.releases)
            for runs, recording in tqdm(
                started, total=len(plan.releases), unit="release", leave=False, disable=None
            ):
                self.runs[runs.name], self.recordings[runs.name] = runs, recording
            if any(runs.first.finished for runs in self.runs.values()):  # So the script does have an end.
                cut = [release for release in plan.releases if self.recordings[release.name].cut_off]
                self.runs |= {runs.name: runs for runs in pool.map(self._run_plainly, cut)}
        except BaseException:
            runner.close()  # Otherwise the pool would wait for the scripts.
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def overtaken(self) -> list[str]:
        """The releases on which the script fails, though on another it finishes or is cut off only later."""
        reached = [
            inf if runs.first.finished else self.recordings[name].calls
            for name, runs in self.runs.items()
            if runs.first.error in ("", CUT_OFF)
        ]
        return [
            name
            for name, runs in self.runs.items()
            if runs.first.error not in ("", CUT_OFF) and max(reached, default=0) > self.recordings[name].calls
        ]

    def endings(self, verdicts: Mapping[str, Verdict]) -> dict[str, Ending]:
        """The failures for which a call may be to blame, since the script does better elsewhere.

        `verdicts` are those of the runs that did not finish.
        """
        endings = {}
        for name, verdict in verdicts.items():
            runs = self.runs[name]
            is_overtaken = name in self.overtaken() and verdict not in (Verdict.ERROR, Verdict.PASS)
            may_be_paddles = verdict.is_symptom or is_overtaken or self._refuses_constructor(name)
            if may_be_paddles and runs.first.error != CUT_OFF:
                outcome = Outcome(verdict, runs.first.outcome, works=False)
                endings[name] = Ending(self._exceptions[name], outcome)
        return endings

    def _refuses_constructor(self, release: str) -> bool:
        """Whether the script ends at a constructor that another release takes, even if it fails there later."""
        last = self.recordings[release].last_call(self._exceptions[release])
        if not (last and isinstance(last.form.call, Construction)):
            return False
        return any(recording.goes_past(last.form) for recording in self.recordings.values())

    def _record(self, release: Release) -> tuple[ScriptRuns, Recording]:
        share = 1.0 if release is self._releases[0] else min(1.0, 4 / (len(self._releases) - 1))
        result, recording = self._runner.record(release, int(_MOST_BYTES * share))
        self._exceptions[release.name] = result.exception
        if result.error in ("", CUT_OFF, TIMED_OUT, NOT_RUN):
            return ScriptRuns(release.name, partial(self._runner.on_release, release), result), recording
        runs = self._run_plainly(release)
        if runs.first.finished:
            recording.forget_failure(result.exception)
            failure = f"{result.error} on line {result.line}" if result.line else result.outcome
            recording.cut_off = f"the script failed only while it was recorded ({failure})"
        return runs, recording

    def _run_plainly(self, release: Release) -> ScriptRuns:
        return ScriptRuns(release.name, partial(self._runner.on_release, release))


def _cut_off_notes(runs: Mapping[str, ScriptRuns], recordings: Mapping[str, Recording]) -> list[str]:
    """A run that was cut off says so itself. These went on, but were recorded only in part."""
    return [
        f"The recording on {name} ends early: {recording.cut_off}."
        for name, recording in recordings.items()
        if recording.cut_off and runs[name].first.error != CUT_OFF
    ]


def _too_much_for_reference(runs: Mapping[str, ScriptRuns], recordings: Mapping[str, Recording]) -> str:
    """Says why the reference is not to run the whole script, if it is not."""
    if any(own.first.error == CUT_OFF for own in runs.values()):
        return "it runs too long"
    for recording in recordings.values():
        elements = sum(elements_of(form.call) * form.count for form in recording.forms)
        if elements > _MOST_ELEMENTS_FOR_REFERENCE:
            return "it is too large to be run as a whole"
    return ""


def _drifts(recordings: Mapping[str, Recording], calls: CheckedRecordings) -> dict[str, int]:
    """For each release, how much the script printed before rounding could pile up in its weights.

    It is empty unless nothing else could set the runs apart: they start alike, and all that follows is right.
    """
    steps = [FirstStep.of(recording) for recording in recordings.values()]
    unseen = {own.api for coverage in calls.coverage.values() for own in coverage.unseen_calls}
    if calls.differences or any(api in BACKWARD or api.startswith("paddle.optimizer.") for api in unseen):
        return {}
    if not all(step and steps[0] and step.starts_as(steps[0]) for step in steps):
        return {}
    return {name: own.printed_before_training or 0 for name, own in recordings.items()}


def _with_verdicts_of_calls(groups: Sequence[ReleaseGroup], calls: CheckedRecordings) -> list[ReleaseGroup]:
    """A wrong call counts though nothing shows it, and right ones earn a pass where the output could not."""
    differing = {release for difference in calls.differences for release in difference.releases}
    regrouped: dict[object, ReleaseGroup] = {}
    for position, group in enumerate(groups):
        for release in group.releases:
            verdict, coverage = group.verdict, calls.coverage[release]
            is_right = release in calls.proven - differing and coverage.judged == coverage.calls
            if release in calls.symptoms and not verdict.is_symptom:
                verdict = calls.symptoms[release]
            elif verdict is Verdict.UNSPECIFIED and is_right and group.outcome == "finishes":
                verdict = Verdict.PASS
            own = regrouped.setdefault((position, verdict), replace(group, releases=[], verdict=verdict))
            own.releases.append(release)
    return list(regrouped.values())


def _conclusion(output: CheckedOutput, calls: CheckedRecordings) -> Conclusion:
    releases = list(calls.coverage)
    if calls.differences:
        first = calls.differences[0]
        phrase = _PHRASES.get(first.symptom, f"shows {first.symptom}")
        return Conclusion(
            1, f"{first.api} at {first.file}:{first.line} {phrase} on {ranges(first.releases, releases)}"
        )
    status, reason = output.conclusion
    is_proven = calls.proven >= set(releases)
    if status == 1 or (status == 2 and not (output.is_silent and is_proven)):
        return output.conclusion
    reasons = ["no call that was checked is wrong or differs"] if is_proven else []
    if status == 0:
        reasons.append(reason)
    if unseen := max(coverage.unseen for coverage in calls.coverage.values()):
        reasons.append(f"nothing is known of the {counted(unseen, 'call')} not seen")
    if any(coverage.cut_off for coverage in calls.coverage.values()):
        reasons.append("nothing is known of the calls after the end of the recording")
    return Conclusion(0, "; ".join(reasons))
