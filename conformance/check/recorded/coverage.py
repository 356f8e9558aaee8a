"""Counts the calls of a run that were judged, and says why the others were not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from conformance.check.recorded.cases import obstacle
from conformance.check.recorded.differences import shown_path, stands_for_its_call
from conformance.check.recorded.recording import Form, Recording
from conformance.check.recorded.results import Coverage, Unjudged
from conformance.check.recorded.trial import RANDOM, Outcome, Trial
from conformance.judge.verdicts import Verdict
from conformance.worker.recording.calls import Backward, Unseen, elements_of
from conformance.worker.recording.recorder import MOST_ELEMENTS

_JUDGED, _COMPARED = "judged", "compared"


def coverage_of(
    recording: Recording, comparisons: Mapping[Trial, Mapping[str, Outcome]], script: Path
) -> Coverage:
    release = recording.release
    by_outline: dict[str, list[Trial]] = defaultdict(list)
    for trial in comparisons:
        if release in trial.releases:
            by_outline[trial.sample.form.outline].append(trial)
    forms = [form for form in recording.forms if form.is_counted]
    states = {form: _state(form, release, by_outline[form.outline], comparisons) for form in forms}
    through = {states[form] for form in forms if form.is_differentiated}

    sampled = sum(sample.form.is_counted for sample in recording.samples)
    coverage = Coverage(sampled=sampled, cut_off=recording.cut_off)
    unjudged: dict[tuple[str, str], Unjudged] = {}
    for form, state in states.items():
        if isinstance(form.call, Backward):
            is_whole = through and through <= {_JUDGED, _COMPARED}
            state = min(through) if is_whole else "it goes through calls that were not seen"
        coverage.calls += form.count
        if state == _JUDGED:
            coverage.judged += form.count
        elif state == _COMPARED:
            coverage.compared += form.count
        else:
            coverage.unseen += form.count
            first = Unjudged(form.call.api, shown_path(form.place.file, script), form.place.line, 0, state)
            unjudged.setdefault((form.call.api, state), first).calls += form.count
    coverage.unseen_calls = sorted(unjudged.values(), key=lambda own: -own.calls)
    return coverage


def _state(
    form: Form, release: str, trials: Sequence[Trial], comparisons: Mapping[Trial, Mapping[str, Outcome]]
) -> str:
    """Returns `_JUDGED`, `_COMPARED`, or the reason for neither."""
    if isinstance(form.call, Unseen):
        return form.call.reason
    if reason := obstacle(form.call):
        return reason
    if not trials:
        is_large = elements_of(form.call) > MOST_ELEMENTS
        return f"it has over {MOST_ELEMENTS:,} elements" if is_large else "no sample of it could be kept"
    usable = [trial for trial in trials if stands_for_its_call(trial) and release in trial.outcomes]
    if not usable:
        return "it cannot be made again outside the script"
    outcomes = [trial.outcomes[release] for trial in usable]
    if any(outcome.verdict is Verdict.PASS or outcome.verdict.is_symptom for outcome in outcomes):
        return _JUDGED
    for trial in usable:
        if release in comparisons[trial] or len({outcome.works for outcome in trial.outcomes.values()}) > 1:
            return _COMPARED
    return RANDOM if usable[0].is_random else outcomes[0].reason or outcomes[0].text
