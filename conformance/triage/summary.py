"""Triage as a whole: from raw results and the case files to `run.json`. It is a pure function of the two."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record.results import ResultMatrix
from conformance.record.schema import Environment, Finding, ReleaseRecord, Run
from conformance.record.store import OpResults, ResultStore
from conformance.reference import CONTRACT
from conformance.triage.attribution import attribute
from conformance.triage.findings import FindingBuilder
from conformance.triage.known_issues import KnownIssue
from conformance.triage.origins import Origins
from conformance.triage.witnessed import Witnessed
from conformance.worker.modes import Mode

_MAX_PROBLEMS = 20


class Triaged(NamedTuple):
    coverage: dict[str, ResultMatrix]  # by op, with a cause for each failure
    findings: list[Finding]


def build_run(store: ResultStore, known: Sequence[KnownIssue]) -> Run:
    """Returns the run without its gates, which compare releases and so come after triage."""
    usable = [name for name in store.releases if any(name in part.environments for part in store.parts)]
    coverage, findings = triage(store.parts, usable, known)
    return Run(
        tool=store.tool,
        date=store.date,
        contract=CONTRACT,
        settings=store.settings,
        releases=[_release_record(name, store, coverage.values()) for name in store.releases],
        ops=list(coverage),
        findings=findings,
        saved_models={name: stored.loads for name, stored in store.saved_models.items() if name in usable},
        coverage=coverage,
    )


def triage(parts: Sequence[OpResults], releases: Sequence[str], known: Sequence[KnownIssue]) -> Triaged:
    witnesses_run = {key for part in parts for key in part.known_witnesses}
    coverage: dict[str, ResultMatrix] = {}
    candidates = []
    witnessed = Witnessed(parts, known)
    origins = Origins(parts, witnessed)
    modes: dict[str, set[Mode]] = defaultdict(set)
    for part in sorted(parts, key=lambda part: part.op):
        attribution = attribute(part, witnessed, witnesses_run, origins)
        candidates += attribution.candidates
        for cause, seen_in in attribution.modes.items():
            modes[cause].update(seen_in)
        layout = part.coverage.model_dump(include={"keys", "fixed", "fixed_by_mode"})
        whole = coverage.setdefault(part.op, ResultMatrix(**layout))
        try:
            whole.merge(attribution.coverage)
        except ConformanceError as error:
            raise ConformanceError(f"The runs of {part.op} do not belong together: {error}.") from None
    return Triaged(coverage, FindingBuilder(coverage, releases, modes).findings(candidates))


def _release_record(name: str, store: ResultStore, coverage: Collection[ResultMatrix]) -> ReleaseRecord:
    verdicts: Counter[Verdict] = Counter()
    excuses: Counter[str] = Counter()
    for matrix in coverage:
        verdicts.update(matrix.verdicts(name))
        excuses.update(matrix.excuses(name))
    problems = {problem for part in store.parts for problem in part.problems.get(name, ())}
    environments = [part.environments[name] for part in store.parts if name in part.environments]
    return ReleaseRecord(
        name=name,
        verdicts={verdict: verdicts[verdict] for verdict in Verdict},
        environment=_common_environment(environments),
        excuses=dict(excuses.most_common()),
        problems=[store.lost[name]] if name in store.lost else sorted(problems)[:_MAX_PROBLEMS],
    )


def _common_environment(environments: Sequence[Environment]) -> Environment | None:
    """Shards may run on different processors. The run can count only on the features that all of them have."""
    if not environments:
        return None
    first, *others = environments
    features = first.processor and [
        feature for feature in first.processor if all(feature in (other.processor or ()) for other in others)
    ]
    return first.model_copy(update={"processor": features})
