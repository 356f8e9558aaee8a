"""Tells whether a case fails only because it already does in a simpler mode, or because one of its ops fails alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from conformance.generate.case import Call, Case
from conformance.generate.in_modes import in_mode, in_simpler_modes, runs_in
from conformance.generate.inner_calls import inner_calls
from conformance.generate.objects import ObjectCase
from conformance.generate.second_order import penalized_like
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import FINITE_KINDS, failure_signature
from conformance.judge.verdicts import Failure, Verdict
from conformance.run.session import ReleaseSession
from conformance.worker.modes import Mode

_MOST_GROWTH = 1e9  # of a slight error on its way through a layer


class InnerFailure(NamedTuple):
    """A call that a program makes, or the case in a simpler mode, and how that fails."""

    call: Expected
    failure: Failure
    needless: frozenset[str] = frozenset()  # those of its traits that shrinking has shed

    @property
    def traits(self) -> frozenset[str]:
        return self.call.traits_for(self.failure.facet) - self.needless


def inner_failures(
    case: Case, like: Failure, session: ReleaseSession, expect: Callable[[Case], Expected]
) -> Iterator[InnerFailure]:
    """Runs the calls of a class's case alone, and then the case in the simpler modes.

    Yields those that show this facet and symptom too.
    """
    for suspects in _suspects(case, like):
        calls = [call for call in map(expect, suspects) if not call.reference_error]
        for call, judgement in zip(calls, session.run_batch(calls) if calls else [], strict=True):
            if (failure := judgement.failure(like.facet)) and failure.symptom is like.symptom:
                yield InnerFailure(call, failure)


def _suspects(case: Case, like: Failure) -> Iterator[Iterable[Case]]:
    """Yields them in batches, so that a later one runs only if none before it is to blame."""
    made = one_of_each_form(inner_calls(case)) if isinstance(case, ObjectCase) else []

    def calls_in(mode: Mode) -> list[Case]:
        return [_declared_like(case, in_mode(call, mode)) for call in made if runs_in(call, mode)]

    if like.is_second_order:  # No other mode can show it.
        yield [penalized_like(case, call) for call in calls_in(case.mode)]
        return
    yield from map(calls_in, dict.fromkeys([Mode.DYNAMIC, case.mode]))
    if case.mode is not Mode.STATIC:
        yield in_simpler_modes(case)


def one_of_each_form(calls: Iterable[Call]) -> list[Call]:
    """A recurrent layer makes hundreds of calls that differ only in everyday values."""
    forms: dict[object, Call] = {}
    for call in calls:
        tensors = tuple((x.shape, x.dtype, x.grad) for x in call.inputs.values())
        forms.setdefault((call.code, tensors, frozenset(traits_of(call))), call)
    return list(forms.values())


def _declared_like(case: Case, call: Case) -> Case:
    """Where a converted layer has unknown lengths, so have the tensors of its call, but for those of its state."""
    if not (case.has_unknown_dims and call.mode is case.mode):
        return call
    state = {case.inputs[name].shape for name in case.loaded}
    data = next(x for x in case.inputs.values() if x.unknown_dims)
    return replace(call, is_called_again=case.is_called_again).with_inputs(
        lambda x: x if x.shape in state else replace(x, unknown_dims=True, batch_only=data.batch_only)
    )


def accounts_for(inner: Failure, outer: Failure, is_same_mode: bool) -> bool:
    """A refusal must be the same one, though each mode words it anew. Lost digits do not explain a value far off."""
    cause, effect = failure_signature(inner), failure_signature(outer)
    if outer.symptom is Verdict.REJECTS_VALID:
        return cause.message == effect.message or not is_same_mode
    is_slight = cause.kinds <= FINITE_KINDS and not cause.error_size
    inner_error, outer_error = (max(failure.errors.values(), default=0) for failure in (inner, outer))
    has_grown = bool(effect.error_size) or outer_error > _MOST_GROWTH * inner_error
    return bool(inner.errors) == bool(outer.errors) and not (is_slight and has_grown)
