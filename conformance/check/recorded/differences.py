"""Tells from its trials which calls of a script are wrong, or differ between releases."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conformance.check.recorded import written
from conformance.check.recorded.cases import moved_argument
from conformance.check.recorded.first_step import FirstStep
from conformance.check.recorded.recording import Form, Occurrence, Recording
from conformance.check.recorded.results import DIFFERS, STOPS_WORKING, Difference
from conformance.check.recorded.trial import Outcome, Trial
from conformance.judge.verdicts import Verdict
from conformance.worker.recording.calls import Backward

_ONLY_IN_SCRIPT = "The same call is right when it is made alone, so what went before it matters."


class Ending(NamedTuple):
    """How a script failed on a release, though Paddle may be at fault."""

    exception: str
    outcome: Outcome


class Found(NamedTuple):
    """A difference, with what it takes to order and to explain it."""

    number: int  # of the call
    form: Form
    difference: Difference
    trial: Trial | None = None


def shown_path(file: str, script: Path) -> str:
    """The script is named as the user did, and another file from the current folder if it lies within that."""
    if file == str(script.absolute()):
        return str(script)
    return os.path.relpath(file) if Path(file).is_relative_to(Path.cwd()) else file


def stands_for_its_call(trial: Trial) -> bool:
    """A case that fails where the call itself worked has lost something on the way, and proves nothing."""
    own = trial.outcomes.get(trial.lead)
    if own is None or not trial.is_faithful:
        return False
    return own.works or not trial.sample.has_returned or _fails_backward_too(trial)


def _fails_backward_too(trial: Trial) -> bool:
    recording = trial.sample.recording
    failed = [call for call, _ in recording.errors.values()] + list(recording.unfinished.values())
    return any(isinstance(call.form.call, Backward) for call in failed)


@dataclass
class DifferenceFinder:
    """Gathers the differences of all trials and runs. There is one for each API on a line."""

    script: Path
    recordings: Mapping[str, Recording]
    comparisons: Mapping[Trial, Mapping[str, Outcome]]  # for every trial, though most have none
    endings: Mapping[str, Ending]

    def find(self) -> list[Found]:
        found = [own for trial in self.comparisons if (own := self._of_trial(trial))]
        found = [own for own in found if not self._is_explained_within(own, found)]
        found += [own for own in self._of_endings() if not self._is_explained(own, found)]
        by_line: dict[object, Found] = {}
        for own in sorted(found or self._of_first_gradients(), key=lambda own: own.number):
            first = by_line.setdefault((own.form.call.api, own.form.place), own).difference
            added = [release for release in own.difference.releases if release not in first.releases]
            first.results |= {release: own.difference.results[release] for release in added}
            first.releases = [name for name in self.recordings if name in (*first.releases, *added)]
        return list(by_line.values())

    def _of_trial(self, trial: Trial) -> Found | None:
        if not stands_for_its_call(trial):
            return None
        compared = self.comparisons[trial]
        outcomes = {**trial.outcomes, **compared, **trial.in_script}
        some_work = any(outcome.works for outcome in outcomes.values())
        symptoms = {}
        for release, outcome in outcomes.items():
            if outcome.verdict.is_symptom:
                symptoms[release] = DIFFERS if release in compared else outcome.verdict.value
            elif some_work and not outcome.works:
                is_lack = outcome.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED)
                symptoms[release] = outcome.verdict.value if is_lack else STOPS_WORKING
        results = {release: outcome.text for release, outcome in outcomes.items()}
        note = _ONLY_IN_SCRIPT if trial.in_script else ""
        if (symptoms or trial.is_random) and (meanings := self._meanings(trial)):
            symptoms = symptoms or {
                name: DIFFERS for name in meanings if meanings[name] != meanings[trial.lead]
            }
            results |= {name: meanings[name] for name in meanings if results[name] in ("works", "right")}
            note = "An argument that is passed by position has moved. Pass it by keyword."
        if not symptoms:
            return None
        call = Occurrence(trial.sample.form, trial.sample.number)
        found = self._found(call, list(symptoms), next(iter(symptoms.values())), results, trial)
        found.difference.call = written.describe(trial.sample.load())
        found.difference.expected, found.difference.note = trial.right, note
        return found

    def _meanings(self, trial: Trial) -> dict[str, str]:
        """What each release takes an argument for, if they do not agree."""
        form, invocations = trial.sample.form, {}
        for release in trial.outcomes:
            alike = (own for own in self.recordings[release].forms if own.outline == form.outline)
            if same := next(alike, None):
                invocations[release] = same.call.invocation
        own = form.call.invocation
        for name in filter(None, (moved_argument(own, other.names) for other in invocations.values())):
            position = own.names.index(name)
            return {
                release: f"takes argument {position + 1} as {other.names[position]}"
                for release, other in invocations.items()
                if position < len(other.names)
            }
        return {}

    def _is_explained_within(self, own: Found, found: Sequence[Found]) -> bool:
        """A composite layer is to blame only if no call within it is."""
        inner = (
            other for other in found if not other.form.is_composite and other.form.place == own.form.place
        )
        return own.form.is_composite and any(
            {*own.difference.releases} <= {*other.difference.releases} for other in inner
        )

    def _of_endings(self) -> Iterator[Found]:
        for release, ending in self.endings.items():
            if call := self.recordings[release].last_call(ending.exception):
                verdict = ending.outcome.verdict
                results = {
                    name: "goes on" for name, own in self.recordings.items() if own.goes_past(call.form)
                }
                symptom = STOPS_WORKING if verdict in (Verdict.UNSPECIFIED, Verdict.ERROR) else verdict.value
                yield self._found(call, [release], symptom, results | {release: ending.outcome.text})

    def _is_explained(self, ending: Found, found: Sequence[Found]) -> bool:
        """A backward pass that fails is put down to the call whose gradient fails alone."""
        [release] = ending.difference.releases
        return isinstance(ending.form.call, Backward) and any(
            own.trial and release in own.trial.outcomes and not own.trial.outcomes[release].works
            for own in found
        )

    def _of_first_gradients(self) -> Iterator[Found]:
        """With every call right, runs that come to the same loss from the same weights must get the same gradients."""
        steps = {name: step for name, own in self.recordings.items() if (step := FirstStep.of(own))}
        if len(steps) < 2 or any(trial.is_random for trial in self.comparisons):
            return
        (lead, first), *others = steps.items()
        for release, step in others:
            if step.starts_as(first) and not step.has_gradients_of(first):
                results = {
                    name: f"the sampled gradients have the norm {np.linalg.norm(own.gradients):.7g}"
                    for name, own in ((lead, first), (release, step))
                }
                yield self._found(first.backward, [release], DIFFERS, results)

    def _found(
        self,
        call: Occurrence,
        releases: list[str],
        symptom: str,
        results: dict[str, str],
        trial: Trial | None = None,
    ) -> Found:
        form = call.form
        difference = Difference(
            form.call.api,
            shown_path(form.place.file, self.script),
            form.place.line,
            releases,
            symptom,
            written.describe(form.call),
            results,
            script_line=form.script_line,
        )
        return Found(call.number, form, difference, trial)
