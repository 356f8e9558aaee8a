"""What an upgrade does to models that were saved before it."""

from collections import defaultdict
from collections.abc import Collection

from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.judge.verdicts import Verdict
from conformance.record.saved_models import APIS, OP, Loader, family_of
from conformance.record.schema import Change, Run, Section
from conformance.releases.table import is_numbered, order

_CAUSE = "saved models"
_NAMES = {
    Loader.JIT: "paddle.jit.load",
    Loader.PREDICTOR: "The Predictor with oneDNN off",
    Loader.ONEDNN: "The Predictor with oneDNN on",
    Loader.CHECKPOINT: "Training that resumes through paddle.load",
}
# By the verdict on the new release: the section, the symptom, and the verb of the title.
_CHANGES = {
    ModelVerdict.CRASH: (Section.STOPS_WORKING, Verdict.CRASH, "crashes on"),
    ModelVerdict.HANG: (Section.STOPS_WORKING, Verdict.HANG, "hangs on"),
    ModelVerdict.REFUSED: (Section.STOPS_WORKING, Verdict.REJECTS_VALID, "refuses"),
    ModelVerdict.DIFFERS: (Section.NEW_BUGS, Verdict.WRONG_VALUE, "gives other results for"),
    ModelVerdict.AGREES: (Section.FIXED, None, "now works with"),
}


def _saver_for(old_run: Run, old: str, run: Run, new: str) -> str | None:
    """The release whose models `new` has loaded for those of `old`: that one itself, or a later one of its series."""
    if old_run is not run and not is_numbered(old):  # A user's build in another run may be another build.
        return None
    savers = [
        saver
        for saver, loads in run.saved_models.get(new, {}).items()
        if saver != new and family_of(saver) == family_of(old) and any(loads.values())
    ]
    return min((saver for saver in savers if order(saver) >= order(old)), key=order, default=None)


def model_changes(old_run: Run, old: str, run: Run, new: str) -> list[Change]:
    """The changes from `old` to `new`, as their gate has them if the run has one."""
    if old_run is run and any((gate.baseline, gate.release) == (old, new) for gate in run.gates):
        return gated_changes(run, old, new)
    return _changes(old_run, old, run, new)


def gated_changes(run: Run, old: str, new: str) -> list[Change]:
    """Each loss is a regression. It needs no replay, since each load had a process of its own."""
    changes = _changes(run, old, run, new) if OP in run.ops else []
    for change in changes:
        if change.section is not Section.FIXED:
            change.status = "confirmed"
    return changes


def _changes(old_run: Run, old: str, run: Run, new: str) -> list[Change]:
    """One change for each loader and each way in which `new` ends otherwise than the release that saved the models."""
    saver = _saver_for(old_run, old, run, new)
    if not saver:
        return []
    before = run.saved_models.get(saver, {}).get(saver, {})
    turned: dict[tuple[Loader, ModelVerdict], dict[str, ModelResult]] = defaultdict(dict)
    for loader, results in run.saved_models[new][saver].items():
        for model, result in results.items():
            own = before.get(loader, {}).get(model)
            if (
                own
                and own.verdict in _CHANGES
                and result.verdict in _CHANGES
                and _works(own) != _works(result)
            ):
                turned[loader, result.verdict][model] = own if _works(result) else result
    return [_change(loader, verdict, failures, saver) for (loader, verdict), failures in turned.items()]


def loading_apis(change: Change) -> Collection[str]:
    """The APIs through which a project meets a change in a loader. There are none for any other change."""
    return next((apis for loader, apis in APIS.items() if change.cause.startswith(f"{_CAUSE} {loader} ")), ())


def caveats(old_run: Run, old: str, run: Run, new: str, ops: Collection[str]) -> list[str]:
    """Says where the comparison of saved models is missing or indirect."""
    saver = _saver_for(old_run, old, run, new)
    if OP not in ops or saver == old or old == new:
        return []
    if saver:
        return [f"The models that {saver} saved stand for those of {old}."]
    return [
        f"Not compared: whether {new} loads models that {old} saved."
        f" That takes one run of --op {OP} on both, and an upgrade from 2.0 or later."
    ]


def _works(result: ModelResult) -> bool:
    return result.verdict is ModelVerdict.AGREES


def _change(loader: Loader, verdict: ModelVerdict, failures: dict[str, ModelResult], saver: str) -> Change:
    section, symptom, verb = _CHANGES[verdict]
    model, failure = next(iter(failures.items()))
    return Change(
        finding="",
        title=f"{_NAMES[loader]} {verb} models that {saver} saved: {', '.join(failures)}",
        symptom=symptom,
        ops=[OP],
        cases=len(failures),
        example=f"{model}{f' on {saver}' if section is Section.FIXED else ''}, {failure.detail}",
        section=section,
        cause=f"{_CAUSE} {loader} {verdict}",
    )
