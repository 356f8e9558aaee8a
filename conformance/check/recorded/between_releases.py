"""Holds the reports of two releases against each other, for a call to which the reference has no answer."""

from collections.abc import Sequence

from conformance.check.recorded.excerpts import Focus
from conformance.judge import model_outputs
from conformance.judge.answer import dtype_of, widened
from conformance.judge.model_outputs import Agreement
from conformance.judge.tolerance import coarsest_float
from conformance.judge.verdicts import Facet
from conformance.worker.protocol import Packed, Report


def compare_reports(first: Report, other: Report, again: Sequence[Report] = ()) -> tuple[Agreement, Focus]:
    """Returns the worst agreement among the results and the gradients, and where to look for it.

    `again` are further reports of the first release, which show what is chance.
    """
    if len(first.outputs or ()) != len(other.outputs or ()):
        return Agreement.DIFFERS, Focus(Facet.RESULT, position=None)
    ours, theirs, repeats = _tensors(first), _tensors(other), list(map(_tensors, again))
    precision = coarsest_float(dtype_of(packed) for packed in ours.values() if packed)
    worst = Agreement.AGREES
    for focus, mine in ours.items():
        yours = theirs.get(focus)
        own_repeats = [packed for tensors in repeats if (packed := tensors.get(focus))]
        if mine == yours and all(repeat == mine for repeat in own_repeats):
            continue
        if mine is None or yours is None:  # No gradient is as good as one of zeros.
            given = mine or yours
            agreement = Agreement.DIFFERS if given and widened(given).any() else Agreement.AGREES
        elif not (dtype_of(mine) and dtype_of(yours)):  # Releases word a repr differently.
            agreement = Agreement.AGREES
        else:
            agreement = model_outputs.compare(mine, yours, precision, own_repeats).agreement
        if agreement is Agreement.DIFFERS:
            return agreement, focus.at_largest_gap(mine, yours)
        if agreement is Agreement.OPEN:
            worst = agreement
    return worst, Focus(Facet.RESULT)


def _tensors(report: Report) -> dict[Focus, Packed | None]:
    """A vector of one element counts as 0-dim, since no release before 2.5 has those."""
    return {
        Focus(facet, position): packed._replace(shape=()) if packed and packed.shape == (1,) else packed
        for facet, tensors in ((Facet.RESULT, report.outputs), (Facet.GRAD, report.grads))
        for position, packed in enumerate(tensors or ())
    }
