"""What follows from the measured parts of findings. Triage works it out, and so does reading an older run."""

from collections import defaultdict
from collections.abc import Sequence

from conformance.judge.verdicts import Verdict
from conformance.record.input_class import InputClass, classify, error_between
from conformance.record.order import in_order
from conformance.record.schema import Finding
from conformance.releases.table import POSITIONS


def completed(findings: Sequence[Finding], releases: Sequence[str]) -> list[Finding]:
    """Fills in the fields that were not given, and returns the findings in the one order."""
    releases_by_cause = defaultdict(set)
    for finding in findings:
        releases_by_cause[finding.cause].update(finding.affected)
    for finding in findings:
        given = finding.model_fields_set
        if "input" not in given:
            finding.input = input_class(finding)
        if "modes" not in given:
            is_static = {"static", "unknown-dims"} & {*finding.trigger} or "enable_static" in finding.witness
            finding.modes = ["static" if is_static else "dynamic"]
        if "intermittent" not in given:
            finding.intermittent = _comes_by_chance(finding)
        if "lingering" not in given:
            finding.lingering = [
                name for name in finding.unaffected if name in releases_by_cause[finding.cause]
            ]
    return in_order(findings, releases)


def input_class(finding: Finding, error: float | None = None) -> InputClass:
    """`error` is that of the witness, if it was stored."""
    if not finding.observations:
        return classify(finding.trigger, finding.symptom, finding.witness, finding.expected, error)
    *_, newest = finding.observations.values()
    if error is None and newest.symptom in (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD):
        error = error_between(finding.expected, newest.observed)
    return classify(finding.trigger, newest.symptom, finding.witness, finding.expected, error)


def _comes_by_chance(finding: Finding) -> bool:
    """A crash that skips a single release was not fixed and brought back: that release survived it."""
    if any(observation.intermittent for observation in finding.observations.values()):
        return True
    if finding.symptom is not Verdict.CRASH:
        return False
    affected = {POSITIONS.get(release) for release in finding.affected}
    unaffected = [POSITIONS[release] for release in finding.unaffected if release in POSITIONS]
    return any(position - 1 in affected and position + 1 in affected for position in unaffected)
