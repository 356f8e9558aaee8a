"""Takes the recordings of a script through their trials, to the differences and the coverage."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from conformance.check.plan import CheckPlan
from conformance.check.recorded import written
from conformance.check.recorded.cases import obstacle
from conformance.check.recorded.coverage import coverage_of
from conformance.check.recorded.differences import (
    DifferenceFinder,
    Ending,
    Found,
    shown_path,
    stands_for_its_call,
)
from conformance.check.recorded.explain import finding_of
from conformance.check.recorded.plain_repro import plain_repro
from conformance.check.recorded.recording import Recording, Sample
from conformance.check.recorded.results import CheckedRecordings
from conformance.check.recorded.trial import Outcome, Trial, judge_script_result
from conformance.check.saved_calls import SavedCall
from conformance.errors import ConformanceError
from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.schema import Finding
from conformance.releases.select import acquire
from conformance.report.matrix import ranges
from conformance.run.runner import OpRunner
from conformance.run.scheduler import release_batches
from conformance.worker.recording.calls import Backward, Construction, FunctionCall, Unseen

_MOST_EXPLAINED = 5  # So many differences get a finding and a repro.


class _Explanation(NamedTuple):
    repro: str = ""
    finding: Finding | None = None


@dataclass
class RecordingsChecker:
    """Checks the calls of one script. `endings` has the releases on which it failed, where Paddle may be at fault."""

    script: Path
    recordings: Mapping[str, Recording]
    endings: Mapping[str, Ending]
    plan: CheckPlan
    _notes: list[str] = field(default_factory=list)

    def check(self) -> CheckedRecordings:
        has_run = [release for release in self.plan.releases if self.recordings[release.name].calls]
        wanted = [
            release for release in self.plan.releases if release in has_run or release.name in self.endings
        ]
        with acquire(wanted, {}) as pythons, closing(OpRunner(pythons, self.plan.settings)) as runner:
            batches = [[release.name for release in batch] for batch in release_batches(wanted)]
            trials = list(self._trials(runner))
            for batch in batches:
                self._run(trials, batch, runner)
                if len(batches) > 1:
                    runner.close()
            comparisons = {trial: trial.compare_releases() for trial in trials}
            found = DifferenceFinder(self.script, self.recordings, comparisons, self.endings).find()
            findings = self._explain(found, runner)
        self._note_vectors(trials)
        return CheckedRecordings(
            differences=[own.difference for own in found],
            coverage={
                name: coverage_of(own, comparisons, self.script) for name, own in self.recordings.items()
            },
            symptoms=_worst_symptoms(found),
            proven=_proven(comparisons),
            findings=findings,
            notes=self._notes,
            saved=self._saved_calls(),
        )

    def _trials(self, runner: OpRunner) -> Iterator[Trial]:
        """The first release to make a call lends its arguments to all.

        On the others, that call is only judged as it was in the script, unless it is wrong there.
        """
        outlines = {name: {form.outline for form in own.forms} for name, own in self.recordings.items()}
        tried = set()
        for recording in self.recordings.values():
            for sample in recording.samples:
                form = sample.form
                if isinstance(form.call, Backward) or obstacle(form.call):
                    continue
                key = form.outline, form.place, sample.variant, form.is_differentiated, sample.has_returned
                if key not in tried or self._is_wrong_in_script(sample, runner):
                    tried.add(key)
                    releases = [name for name in outlines if form.outline in outlines[name]]
                    yield Trial(sample, [*releases, *self._stopped_before(sample, releases)])

    def _is_wrong_in_script(self, sample: Sample, runner: OpRunner) -> bool:
        try:
            return judge_script_result(sample, runner.backend) is not None
        except Exception:  # A trial of it will report our fault.
            return True

    def _stopped_before(self, sample: Sample, releases: Collection[str]) -> list[str]:
        """A release on which the script failed is also tried on the calls that would have come next."""
        return [
            name
            for name in self.endings
            if name not in releases and sample.form.is_direct and sample.number > self.recordings[name].calls
        ]

    def _run(self, trials: Sequence[Trial], batch: Sequence[str], runner: OpRunner) -> None:
        for trial in tqdm(trials, ", ".join(batch), unit="call", leave=False, disable=None):
            if not (releases := [name for name in batch if name in trial.releases]):
                continue
            try:
                trial.run(releases, runner)
            except Exception as error:  # A fault of ours must not cost the other calls.
                self._note_fault("judging", trial, error)
        self._notes += [reason for name, reason in runner.lost.items() if name in batch]

    def _explain(self, found: Sequence[Found], runner: OpRunner) -> list[Finding]:
        """Calls of one API that fail alike share their explanation."""
        explanations: dict[object, _Explanation] = {}
        for _, _, difference, trial in found:
            if trial is None:
                continue
            key = difference.api, difference.symptom, *difference.releases
            if key not in explanations and len(explanations) < _MOST_EXPLAINED:
                try:
                    explanations[key] = self._explanation(trial, difference.releases, runner)
                except Exception as error:  # The difference stands without its repro.
                    self._note_fault("shrinking", trial, error)
            difference.repro, finding = explanations.get(key, _Explanation())
            difference.finding = finding.id if finding and finding.kind != "untriaged" else ""
        return list({finding.id: finding for _, finding in explanations.values() if finding}.values())

    def _explanation(self, trial: Trial, affected: Sequence[str], runner: OpRunner) -> _Explanation:
        """The newest release that is not affected takes part, so that the repro tells the two apart."""
        tried = [name for name in self.recordings if name in trial.outcomes]
        others = [name for name in tried if name not in affected and trial.outcomes[name].works]
        if wrong := [name for name in tried if name in affected and trial.outcomes[name].failure]:
            sessions = runner.sessions([name for name in tried if name in (wrong[-1], *others[-1:])])
            finding = finding_of(trial, wrong[-1], sessions, self.plan, runner.backend)
            return _Explanation(finding.repro if finding else "", finding)
        differing = [name for name in tried if name in affected]
        if not (others and differing) or trial.is_random or trial.in_script:
            return _Explanation()
        works, differs = (runner.session(names[-1]).worker for names in (others, differing))
        return _Explanation(plain_repro(trial, works, differs))

    def _note_fault(self, activity: str, trial: Trial, error: Exception) -> None:
        form = trial.sample.form
        place = f"{shown_path(form.place.file, self.script)}:{form.place.line}"
        reason = str(error) if isinstance(error, ConformanceError) else repr(error)
        self._notes.append(f"{place}: {activity} {form.call.api} failed: {reason}")

    def _note_vectors(self, trials: Sequence[Trial]) -> None:
        old = {name for trial in trials for name, outcome in trial.outcomes.items() if outcome.gives_vector}
        if old:
            self._notes.append(
                f"On {ranges(list(old), list(self.recordings))}, a 0-dim result has the shape [1]."
                " That alone is not counted as a difference."
            )

    def _saved_calls(self) -> list[SavedCall]:
        """A release that went further adds the calls that the earlier ones did not make."""
        saved: dict[object, SavedCall] = {}
        for recording in self.recordings.values():
            for form in recording.forms:
                if isinstance(form.call, FunctionCall | Construction | Backward) or (
                    isinstance(form.call, Unseen) and form.call.api.startswith("paddle.")
                ):
                    args, keywords = written.forms_of_arguments(form.call.invocation)
                    file = shown_path(form.place.file, self.script)
                    call = SavedCall(form.call.api, file, form.place.line, args, keywords, form.count)
                    saved.setdefault((form.outline, form.place), call)
        return list(saved.values())


def _worst_symptoms(found: Sequence[Found]) -> dict[str, Verdict]:
    worst: dict[str, Verdict] = {}
    for difference in (own.difference for own in found if own.difference.symptom in SYMPTOMS):
        for release in difference.releases:
            symptoms = Verdict(difference.symptom), worst.get(release, Verdict.PASS)
            worst[release] = min(symptoms, key=lambda symptom: symptom.rank)
    return worst


def _proven(comparisons: Mapping[Trial, Mapping[str, Outcome]]) -> set[str]:
    return {
        release
        for trial, compared in comparisons.items()
        if stands_for_its_call(trial) and not trial.is_random
        for release, outcome in {**trial.outcomes, **compared}.items()
        if outcome.verdict is Verdict.PASS
    }
