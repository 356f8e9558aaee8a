"""From what a run learned to its record."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from conformance.generate import notation
from conformance.generate.traits import most_specific
from conformance.judge.compare import shown
from conformance.judge.expected import Expected, dtype_of
from conformance.judge.findings import Group
from conformance.judge.repro import repro
from conformance.judge.verdicts import Facet, Verdict
from conformance.reference import CONTRACT
from conformance.run.bench import Yield
from conformance.run.record import LETTERS, Environment, Finding, Observation, ReleaseRecord, Run, Settings

_KINDS = ("bug", "untriaged", "change")
_MAX_PROBLEMS = 20


def summarise(
    releases: Sequence[str], ops: Sequence[str], settings: Settings, found: Yield, groups: Sequence[Group]
) -> Run:
    usable = [name for name in releases if name not in found.lost]
    findings = [_finding(it, usable, settings, found) for it in groups]
    return Run(
        tool=version("conformance"),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        contract=CONTRACT,
        settings=settings,
        releases=[_release(name, found) for name in releases],
        ops=list(ops),
        findings=sorted(findings, key=_importance),
        coverage=dict(sorted(found.coverage.items())),
    )


def _importance(finding: Finding) -> tuple[int, int, int, str]:
    """Severe before mild, and within a symptom, ordinary input before contrived input."""
    oddity = len(finding.trigger) + 3 * any(trait.startswith("invalid:") for trait in finding.trigger)
    return _KINDS.index(finding.kind), finding.symptom.rank, oddity, finding.id


def _release(name: str, found: Yield) -> ReleaseRecord:
    if name in found.lost:
        return ReleaseRecord(name=name, verdicts=dict.fromkeys(Verdict, 0), problems=[found.lost[name]])
    letters = "".join(coverage.verdicts[name] for coverage in found.coverage.values())
    return ReleaseRecord(
        name=name,
        verdicts={verdict: letters.count(letter) for verdict, letter in LETTERS.items()},
        environment=Environment(**found.fingerprints[name]),
        problems=sorted(set(found.errors[name]))[:_MAX_PROBLEMS],
    )


def _finding(group: Group, releases: Sequence[str], settings: Settings, found: Yield) -> Finding:
    trials = {name: found.trials[group.case.key, name] for name in releases}
    observations = {
        name: Observation(
            symptom=failure.symptom,
            observed=failure.observed,
            intermittent=trials[name].intermittent,
            ops=sorted({it.case.op for it in suspects}),
            cases=sum(it.cases for it in suspects),
        )
        for name, suspects in group.suspects.items()
        if (failure := trials[name].failure(group.facet))
    }
    others = {name: it for name, it in trials.items() if name not in observations}
    unaffected = [
        name for name, it in others.items() if group.facet in it.judged and not it.failure(group.facet)
    ]
    absent = [name for name, it in others.items() if it.lacks(group.facet)]
    symptom = min((it.symptom for it in observations.values()), key=lambda it: it.rank)
    expected, known = Expected(group.case), group.witness.known
    respelled = {api for name in releases for api in found.fingerprints[name]["respelled"]}
    return Finding(
        id=group.id,
        title=group.title(symptom),
        kind=known.kind if known else "untriaged",
        symptom=symptom,
        facet=group.facet,
        ops=sorted({op for it in observations.values() for op in it.ops}),
        trigger=most_specific(group.witness.trigger),
        affected=list(observations),
        unaffected=unaffected,
        absent=absent,
        masked=[name for name in others if name not in unaffected + absent],
        witness=notation.write(group.case),
        expected=_right_answer(expected, group.facet),
        observations=observations,
        link=known.link if known else "",
        evidence=known.evidence if known else "",
        repro=repro(expected, group.facet, respelled, settings.device),
    )


def _right_answer(expected: Expected, facet: Facet) -> str:
    if expected.reading.unspecified:
        return f"any result or an exception ({expected.reading.unspecified})"
    if expected.fault:
        return f"an exception ({expected.fault})"
    if facet is Facet.GRAD:
        names = [name for name, x in expected.case.inputs.items() if x.grad]
        pairs = zip(names, expected.grads, strict=False)
        return "; ".join(f"d{name} = {shown(it.packed)}" for name, it in pairs if it) or "no crash"
    return "; ".join(
        f"{shown(it.packed)} ({dtype_of(it.packed) or 'text'}, shape {list(it.packed[1])})"
        for it in expected.outputs
    )
