"""When one case counts as worse than it was."""

from enum import StrEnum

from conformance.judge.verdicts import Failure, Judgement, Verdict
from conformance.record.results import Outcome

_MARKEDLY = 10  # times the earlier error


class State(StrEnum):
    """How a case ended, as coarsely as a baseline file keeps it. The values are the file's letters."""

    DIFFERENTIATES = "g"
    WORKS = "w"
    REFUSED = "r"
    ABSENT = "a"
    FAILS = "f"

    @property
    def is_fine(self) -> bool:
        return self in (State.DIFFERENTIATES, State.WORKS, State.REFUSED)


def state_of(outcome: Outcome | Judgement) -> State:
    if outcome.verdict.is_symptom:
        return State.FAILS
    if outcome.returned:
        return State.DIFFERENTIATES if outcome.gradient else State.WORKS
    return State.REFUSED if outcome.verdict in (Verdict.PASS, Verdict.UNSPECIFIED) else State.ABSENT


def is_worse(old: State, new: Outcome | Judgement) -> bool:
    """Whether a case that passed now fails, stops working or loses a gradient."""
    if new.verdict.is_symptom:
        return old.is_fine
    if new.verdict is Verdict.ERROR:
        return False
    if old is State.DIFFERENTIATES:
        return not new.gradient
    return old is State.WORKS and not new.returned


def has_worsened(old: Judgement, new: Judgement) -> bool:
    """With both answers at hand, a case that already failed can be seen to fail worse."""
    if is_worse(state_of(old), new):
        return True
    return old.returned and any(
        failure.facet in old.judged and _is_worse_failure(old.failure(failure.facet), failure)
        for failure in new.failures
    )


def _is_worse_failure(old: Failure | None, new: Failure) -> bool:
    if old is None:
        return True
    if old.symptom is not new.symptom:
        return new.symptom.rank < old.symptom.rank
    if not old.errors:
        return False
    if not new.errors:  # Wrong elements have given way to none at all.
        return True
    return any(
        kind not in old.errors or error > _MARKEDLY * old.errors[kind] for kind, error in new.errors.items()
    )
