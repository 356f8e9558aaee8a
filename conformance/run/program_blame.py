"""Finds out why a program fails: one of its ops fails alone, or else it takes the fewest steps that still fail."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from conformance.generate.case import Call, Case
from conformance.generate.in_modes import in_mode, in_simpler_modes, runs_in
from conformance.generate.programs.program import Program
from conformance.generate.programs.shrinking import shorter_programs
from conformance.generate.programs.soundness import calls_of
from conformance.generate.programs.traits import OF_VALUES
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import failure_signature
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.run.answers import Answers
from conformance.run.origins import InnerFailure, accounts_for
from conformance.run.session import ReleaseSession
from conformance.run.shrinker import Shrinker, Shrunk
from conformance.worker.modes import Mode

_MOST_VARIANTS = 3


class Suspect(NamedTuple):
    """A case that has failed, though perhaps not alone."""

    expected: Expected
    failure: Failure


class Reduced(NamedTuple):
    """What is left of a failing program."""

    trigger: frozenset[str]
    shrunk: Shrunk | None
    origin: InnerFailure | None = None


@dataclass
class ProgramBlame:
    """Runs parts of failing programs on one release. `behaviour` is as for a `Shrinker`."""

    session: ReleaseSession
    answers: Answers
    behaviour: str
    _judgements: dict[Expected, Judgement] = field(default_factory=dict)

    def failing_without(self, suspect: Suspect, trigger: frozenset[str]) -> Suspect | None:
        """Takes as little from a program as breaks the trigger. If it still fails, it has another cause."""
        assert isinstance(suspect.expected.case, Program)
        once = replace(suspect.expected.case, is_called_again=False)
        remaining = trigger - OF_VALUES - {"called-again"}
        variants = {variant.script: variant for variant in shorter_programs(once)}.values()
        without = [variant for variant in variants if not remaining <= traits_of(variant)]
        longest = sorted(without, key=lambda variant: -len(traits_of(variant)))
        for variant in islice((variant for variant in longest if variant.is_sound), _MOST_VARIANTS):
            found = self._failing(variant, suspect.failure)
            if found and failure_signature(found.failure) == failure_signature(suspect.failure):
                return found
        return None

    def call_that_fails_alike(self, suspect: Suspect) -> InnerFailure | None:
        """Returns the first call that has the symptom of the program when it is made alone."""
        program, failure = suspect.expected.case, suspect.failure
        for call, own in self._failing_calls(program):
            is_alike = own.facet is failure.facet and own.symptom is failure.symptom
            if is_alike and accounts_for(own, failure, call.case.mode is program.mode):
                return InnerFailure(*self.simplest(Suspect(call, own)))
        return None

    def simplest(self, suspect: Suspect) -> Suspect:
        """Moves a failure to the simplest mode that has its symptom. One call of a model is simpler than several."""
        case = suspect.expected.case
        once = replace(case, is_called_again=False)
        simpler = list(in_simpler_modes(once))
        if case.other_arguments:
            simpler += [once, *(other for other in in_simpler_modes(case) if other.mode.executor.converts)]
        return next(filter(None, (self._failing(other, suspect.failure) for other in simpler)), suspect)

    def reduced_call(self, origin: InnerFailure) -> Reduced:
        """The op's own cases may lack this one, so its trigger is sought here."""
        shrunk = self._shrunk(Suspect(origin.call, origin.failure), only_traits=True)
        if shrunk:
            origin = InnerFailure(origin.call, shrunk.failure, origin.traits - shrunk.case.traits)
        return Reduced(origin.traits, shrunk, origin)

    def reduced_program(self, suspect: Suspect) -> Reduced:
        """A shrunk program needs each of its steps, so a fault of one may explain another symptom."""
        shrunk = self._shrunk(suspect, only_traits=False)
        smallest = shrunk.case if shrunk else suspect.expected
        # Shrinking may have made a call fail that passed before.
        at_fault = {call.case.op for call, _ in self._failing_calls(suspect.expected.case)}
        for call, own in self._failing_calls(smallest.case) if at_fault else ():
            if call.case.op in at_fault and _may_lead_to(own, suspect.failure):
                origin = InnerFailure(*self.simplest(Suspect(call, own)))
                return self.reduced_call(origin)._replace(shrunk=shrunk)
        return Reduced(smallest.traits, shrunk)

    def _shrunk(self, suspect: Suspect, only_traits: bool) -> Shrunk | None:
        """Returns None unless the case, or a smaller one, fails alone."""
        expected, failure = suspect
        if failure.symptom is Verdict.HANG:  # It would cost the time limit at each try.
            return None
        shrinker = Shrinker(self.session, self.answers, self.behaviour)
        if shrunk := shrinker.shrink(expected, failure, only_traits):
            return shrunk
        alone = self.session.confirm(expected, failure.facet)
        confirmed = alone.failure(failure.facet)
        return Shrunk(expected, confirmed, alone) if confirmed else None

    def _failing(self, case: Case, like: Failure) -> Suspect | None:
        [expected] = self._run([case])
        failure = self._judgements[expected].failure(like.facet)
        return Suspect(expected, failure) if failure and failure.symptom is like.symptom else None

    def _failing_calls(self, program: Case) -> Iterator[Suspect]:
        """Dynamic mode comes first, since it costs next to nothing."""
        assert isinstance(program, Program)
        for mode in dict.fromkeys([Mode.DYNAMIC, program.mode]):
            calls = calls_of(program, is_eager=not mode.executor.traces)
            for expected in self._run([_as_in(program, call, mode) for call in calls if runs_in(call, mode)]):
                yield from (Suspect(expected, failure) for failure in self._judgements[expected].failures)

    def _run(self, cases: list[Case]) -> list[Expected]:
        """Programs share many of their calls, and each runs only once."""
        distinct = list(dict.fromkeys(map(self.answers.expect, cases)))
        if new := [expected for expected in distinct if expected not in self._judgements]:
            self._judgements.update(zip(new, self.session.search(new), strict=True))
        return distinct


def _may_lead_to(inner: Failure, outer: Failure) -> bool:
    """A wrong result can end in anything, as a wrong shape does in a refusal. A refusal could only show as itself."""
    if inner.facet is Facet.GRAD and outer.facet is not Facet.GRAD:
        return False
    if inner.symptom is Verdict.CRASH:
        return outer.symptom in (Verdict.CRASH, Verdict.REJECTS_VALID)
    if inner.errors and outer.errors:
        return accounts_for(inner, outer, is_same_mode=True)
    return inner.symptom is not Verdict.REJECTS_VALID


def _as_in(program: Program, call: Call, mode: Mode) -> Case:
    declared = replace(call, is_called_again=program.is_called_again).with_inputs(program.declared)
    return in_mode(declared, mode)
