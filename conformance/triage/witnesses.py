"""Chooses between a failing case and its shrunk form, as the witness that a finding shows."""

from collections.abc import Mapping, Sequence

from conformance.record.candidates import Candidate, Witness
from conformance.record.results import Status
from conformance.record.schema import Observation
from conformance.repro.preamble import for_chance


def shown_witness(
    same_case: Sequence[Candidate], statuses: Mapping[str, Status], affected: Sequence[str]
) -> Witness:
    """Returns the case that was shrunk on the newest affected release, unless some release ends it otherwise.

    Each batch of releases shrinks for itself. A release of another batch is quoted on the case that all of them ran.
    """
    whole = _pooled([candidate.witness for candidate in same_case])
    texts = [
        candidate.shrunk.text
        for candidate in same_case
        if candidate.shrunk and candidate.shrunk_statuses.get(affected[-1]) == "affected"
    ]
    shrunk: list[Witness] = []
    for candidate in same_case:
        if candidate.shrunk and candidate.shrunk.text in texts[:1]:
            for release, status in candidate.shrunk_statuses.items():
                if statuses.get(release) in ("affected", "unaffected") and status != statuses[release]:
                    return whole
            shrunk.append(candidate.shrunk)
    if not shrunk:
        return whole
    small = _pooled(shrunk)
    untried = {name: text for name, text in whole.observed.items() if name not in small.observed}
    small.observed |= {name: f"before the case was shrunk: {text}" for name, text in untried.items()}
    # One try of the shrunk case does not show that it fails each time.
    small.intermittent = list(dict.fromkeys(small.intermittent + whole.intermittent))
    return small


def shown_repro(witness: Witness, observations: Mapping[str, Observation]) -> str:
    """The script for the newest affected release that has one.

    A batch of releases keeps scripts only of the cases that it chose. None is left if writing failed, which the run reports.
    """
    for release, seen in reversed(list(observations.items())):
        if script := witness.repros.get(release):
            return for_chance(script, seen.symptom) if seen.intermittent else script
    return ""


def _pooled(witnesses: Sequence[Witness]) -> Witness:
    """Joins what several batches of releases did with one case."""
    return witnesses[0].model_copy(
        update={
            "observed": {name: text for witness in witnesses for name, text in witness.observed.items()},
            "repros": {name: text for witness in witnesses for name, text in witness.repros.items()},
            "intermittent": [name for witness in witnesses for name in witness.intermittent],
        }
    )
