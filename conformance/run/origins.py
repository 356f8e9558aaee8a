"""Tells whether a program fails only because one of its ops already fails alone."""

from collections.abc import Callable
from typing import NamedTuple

from conformance.generate.case import Case
from conformance.generate.inner_calls import inner_calls
from conformance.generate.objects import ObjectCase
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Failure
from conformance.run.session import ReleaseSession


class InnerFailure(NamedTuple):
    """A call that a program makes, and how it fails when it is made alone."""

    call: Expected
    failure: Failure

    @property
    def traits(self) -> frozenset[str]:
        return self.call.traits_for(self.failure.facet)


def inner_failures(
    case: Case, like: Failure, session: ReleaseSession, expect: Callable[[Case], Expected]
) -> list[InnerFailure]:
    """Runs the calls of a class's case alone, and returns those that show this facet and symptom too."""
    if not isinstance(case, ObjectCase):
        return []
    calls = [call for call in map(expect, inner_calls(case)) if not call.reference_error]
    return [
        InnerFailure(call, failure)
        for call, judgement in zip(calls, session.run_batch(calls) if calls else [], strict=True)
        if (failure := judgement.failure(like.facet)) and failure.symptom is like.symptom
    ]
