"""Finds out why a program fails: one of its ops fails alone, or else it takes the fewest steps that still fail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from conformance.generate.case import Call, Case
from conformance.generate.in_modes import in_mode, in_simpler_modes, runs_in
from conformance.generate.programs.program import Program
from conformance.generate.programs.soundness import calls_of
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure, Judgement
from conformance.run.origins import InnerFailure, accounts_for
from conformance.run.session import ReleaseSession
from conformance.run.shrinker import Shrunk
from conformance.worker.modes import Mode


@dataclass
class ProgramBlame:
    """Runs the parts of failing programs on one release. Programs share many calls, and each runs only once."""

    session: ReleaseSession
    expect: Callable[[Case], Expected]

    def __post_init__(self) -> None:
        self._judgements: dict[Expected, Judgement] = {}

    def call_that_fails_alike(self, program: Program, failure: Failure) -> InnerFailure | None:
        """Returns the first call that has the symptom of the program when it is made alone."""
        for inner in self._failing_calls(program):
            is_alike = (inner.failure.facet, inner.failure.symptom) == (failure.facet, failure.symptom)
            if is_alike and accounts_for(inner.failure, failure, inner.call.case.mode is program.mode):
                return inner
        return None

    def call_that_fails(self, shrunk: Program, failure: Failure) -> InnerFailure | None:
        """A shrunk program needs each of its steps, so any fault of one counts, as a wrong shape that the next refuses."""
        for inner in self._failing_calls(shrunk):
            if failure.facet is Facet.GRAD or inner.failure.facet is not Facet.GRAD:
                return inner
        return None

    def in_simplest_mode(self, program: Program, failure: Failure) -> Shrunk | None:
        """Returns None if no simpler mode has the symptom. A single call of a model is simpler than several."""
        once = replace(program, is_called_again=False)
        simpler = [*in_simpler_modes(once), once] if program.other_arguments else list(in_simpler_modes(once))
        for expected in map(self.expect, simpler):
            if self.session.first_failing(
                [expected], failure, lambda _, other: other.symptom is failure.symptom
            ):
                return self.confirmed(expected, failure.facet)
        return None

    def confirmed(self, expected: Expected, facet: Facet) -> Shrunk | None:
        alone = self.session.confirm(expected, facet)
        failure = alone.failure(facet)
        return Shrunk(expected, failure, alone) if failure else None

    def _failing_calls(self, program: Program) -> Iterator[InnerFailure]:
        """Dynamic mode comes first, since a failure belongs to the simplest mode that shows it."""
        calls = calls_of(program)
        for mode in dict.fromkeys([Mode.DYNAMIC, program.mode]):
            moved = [_as_in(program, call, mode) for call in calls if runs_in(call, mode)]
            cases = [case for case in dict.fromkeys(map(self.expect, moved)) if case.is_specified]
            if new := [case for case in cases if case not in self._judgements]:
                self._judgements.update(zip(new, self.session.search(new), strict=True))
            for case in cases:
                yield from (InnerFailure(case, failure) for failure in self._judgements[case].failures)


def _as_in(program: Program, call: Call, mode: Mode) -> Call:
    unknown_dims = program.has_unknown_dims
    return in_mode(
        call.with_inputs(lambda x: replace(x, unknown_dims=unknown_dims and not x.is_parameter)), mode
    )
