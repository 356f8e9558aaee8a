"""When one case counts as worse than it was."""

from conformance.compare.baseline import State, state
from conformance.judge.verdicts import Failure, Judgement, Verdict
from conformance.record.results import Outcome

FINE = (State.DIFFERENTIATES, State.WORKS, State.REFUSED)

_MARKEDLY = 10  # times the earlier error


def is_worse(before: State, now: Outcome | Judgement) -> bool:
    """Whether a case that passed now fails, stops working or loses a gradient."""
    if now.verdict.is_symptom:
        return before in FINE
    if now.verdict is Verdict.ERROR:
        return False
    if before is State.DIFFERENTIATES:
        return not now.gradient
    return before is State.WORKS and not now.returned


def has_worsened(before: Judgement, now: Judgement) -> bool:
    """With both answers at hand, a case that already failed can be seen to fail worse."""
    if is_worse(state(before), now):
        return True
    return before.returned and any(
        failure.facet in before.judged and _is_worse_failure(before.failure(failure.facet), failure)
        for failure in now.failures
    )


def _is_worse_failure(before: Failure | None, now: Failure) -> bool:
    if before is None or before.symptom is not now.symptom:
        return before is None or now.symptom.rank < before.symptom.rank
    if before.errors and not now.errors:  # wrong elements have given way to none at all
        return True
    return any(
        kind not in before.errors or error > _MARKEDLY * before.errors[kind]
        for kind, error in now.errors.items()
        if before.errors
    )
