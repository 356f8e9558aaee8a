"""From the parts of a run to its record."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record.results import ResultMatrix
from conformance.record.schema import Environment, Finding, ReleaseRecord, Run
from conformance.record.store import OpResults, PartialRun
from conformance.reference import CONTRACT
from conformance.triage.findings import Grouping

_MAX_PROBLEMS = 20


def summarise(made: PartialRun) -> Run:
    coverage = _joined(made.parts)
    releases = [_release(name, made, coverage.values()) for name in made.releases]
    usable = [it.name for it in releases if it.environment]
    return Run(
        tool=version("conformance"),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        contract=CONTRACT,
        settings=made.settings,
        releases=releases,
        ops=list(coverage),
        findings=_grouped(made.parts, coverage, usable, () if made.settings.generated_only else coverage),
        gates=made.gates,
        coverage=coverage,
    )


def findings(parts: Sequence[OpResults], releases: Sequence[str]) -> list[Finding]:
    """Of cases that are not the catalogue's, and so hold no witness."""
    return _grouped(parts, _joined(parts), releases, ())


def _grouped(
    parts: Sequence[OpResults],
    coverage: Mapping[str, ResultMatrix],
    releases: Sequence[str],
    witnessed: Collection[str],
) -> list[Finding]:
    respelled = {api for part in parts for it in part.environments.values() for api in it.respelled}
    grouping = Grouping(coverage, releases, respelled, witnessed)
    return grouping.findings([lead for part in parts for lead in part.leads])


def _joined(parts: Sequence[OpResults]) -> dict[str, ResultMatrix]:
    joined: dict[str, ResultMatrix] = {}
    for part in sorted(parts, key=lambda it: it.op):
        whole = joined.setdefault(part.op, ResultMatrix(keys=part.coverage.keys, fixed=part.coverage.fixed))
        try:
            whole.absorb(part.coverage)
        except ConformanceError as error:
            raise ConformanceError(f"The runs of {part.op} do not belong together: {error}.") from None
    return joined


def _release(name: str, made: PartialRun, coverage: Collection[ResultMatrix]) -> ReleaseRecord:
    counts = sum((it.verdicts(name) for it in coverage), Counter[Verdict]())
    problems = {problem for part in made.parts for problem in part.problems.get(name, ())}
    return ReleaseRecord(
        name=name,
        verdicts={verdict: counts[verdict] for verdict in Verdict},
        environment=_shared([part.environments[name] for part in made.parts if name in part.environments]),
        excuses=dict(sum((covered.excuses(name) for covered in coverage), Counter[str]()).most_common()),
        problems=[made.lost[name]] if name in made.lost else sorted(problems)[:_MAX_PROBLEMS],
    )


def _shared(environments: Sequence[Environment]) -> Environment | None:
    """Shards may run on different processors. The run can count only on the features that all of them have."""
    if not environments:
        return None
    first, *others = environments
    features = first.processor and [
        feature for feature in first.processor if all(feature in (other.processor or ()) for other in others)
    ]
    return first.model_copy(update={"processor": features})
