"""Sorts the failures of one op on one release by cause.

The failure with the fewest traits is confirmed alone and shrunk. The traits that remain are a trigger, which
explains every other failure of that kind that has them all.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from conformance.errors import ConformanceError
from conformance.generate.case import Case
from conformance.generate.shrink import size, smaller_cases
from conformance.generate.traits import OF_SMALL_CASES
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.run.session import ReleaseSession
from conformance.triage.known_issues import KnownIssue, explaining

_MAX_STEPS = 24


@dataclass
class Suspect:
    """A case that stands for one cause on one release."""

    origin: Expected  # as it was generated, so that every release has run it
    shrunk: Expected
    failure: Failure  # of the origin
    trigger: frozenset[str]
    known: KnownIssue | None
    members: list[Expected]  # the failing cases that it explains

    def is_like(self, failure: Failure) -> bool:
        return (self.failure.facet, self.failure.symptom) == (failure.facet, failure.symptom)

    def fits(self, failure: Failure) -> bool:
        """A known cause answers only for what its rules describe, so that other garbage is a new finding."""
        return self.known is None or self.known.fits(self.origin.case.op, failure)


class Sorter:
    def __init__(
        self,
        session: ReleaseSession,
        known: Sequence[KnownIssue],
        settled: Collection[str],
        expect: Callable[[Case], Expected],
    ) -> None:
        """`settled` holds the keys of the cases that a known cause may claim as they are, without shrinking.

        Those are grid cases and witnesses. The grid has each case without each of its departures too, so the
        plainest grid case that fails needs every one of them.
        """
        self.session = session
        self.known = known
        self.settled = settled
        self.expect = expect

    def sort(self, judgements: dict[Expected, Judgement], complain: Callable[[str], None]) -> list[Suspect]:
        """Also corrects `judgements`, where a failure does not repeat alone."""
        suspects: list[Suspect] = []
        for expected in sorted((it for it in judgements if judgements[it].failures), key=self._turn):
            try:
                self._place(expected, judgements, suspects)
            except ConformanceError:
                raise
            except Exception as error:  # a fault of ours must not cost the rest of the run
                complain(f"sorting `{expected.case.code}` failed: {error!r}")
        return _merged(suspects)

    def _place(
        self, expected: Expected, judgements: dict[Expected, Judgement], suspects: list[Suspect]
    ) -> None:
        for facet in [failure.facet for failure in judgements[expected].failures]:
            failure = judgements[expected].failure(facet)
            if failure and not self._joins(suspects, expected, failure):
                alone = self.session.confirm(expected, facet)
                # Output that differs between two tries is garbage, which may also happen to be right.
                varies = alone.intermittent or alone.failure(facet) != failure
                judgements[expected] = _corrected(judgements[expected], alone, facet, varies)
                if failure := alone.failure(facet):
                    suspects.append(self._suspect(expected, failure))

    def _turn(self, expected: Expected) -> tuple[bool, int, tuple[int, int]]:
        """The grid goes before exploration, so that its triggers do not depend on the seed."""
        return expected.case.key not in self.settled, len(expected.traits), size(expected.case)

    def _joins(self, suspects: list[Suspect], expected: Expected, failure: Failure) -> bool:
        traits = expected.traits_for(failure.facet)
        alike = [suspect for suspect in suspects if suspect.is_like(failure)]
        known = explaining(self.known, expected.case.op, failure, traits)
        if known and known.call and known.call.key == expected.case.key:
            return False  # a cause's own witness always stands for it, whatever else would explain it
        triggered = [suspect for suspect in alike if suspect.trigger <= traits]
        cause = next((suspect for suspect in triggered if suspect.fits(failure)), None)
        cause = cause or next((suspect for suspect in alike if known and suspect.known is known), None)
        cause = cause or _one_of_several(triggered, failure)
        if cause:
            cause.members.append(expected)
        return cause is not None

    def _suspect(self, expected: Expected, failure: Failure) -> Suspect:
        op, facet = expected.case.op, failure.facet
        trigger = expected.traits_for(facet)
        known = explaining(self.known, op, failure, trigger) if expected.case.key in self.settled else None
        shrunk = expected
        # A cause without a witness has only its rule to go by. A hang would cost the time limit at each step.
        if not (known and known.call) and failure.symptom is not Verdict.HANG:
            small = self._shrink(expected, failure)
            if small is not expected and (again := self.session.confirm(small, facet).failure(facet)):
                shrunk, trigger = small, trigger & small.traits
                known = explaining(
                    [cause for cause in self.known if cause.fits(op, failure)], op, again, trigger
                )
        known = known or explaining(self.known, op, failure, trigger)
        return Suspect(expected, shrunk, failure, trigger, known, [expected])

    def _shrink(self, expected: Expected, failure: Failure) -> Expected:
        def weight(it: Expected) -> tuple[int, tuple[int, int]]:
            return len(it.traits_for(failure.facet) - OF_SMALL_CASES), size(it.case)

        def fails_alike(smaller: Expected, found: Failure) -> bool:
            """Shrinking must not slip from a new fault to a known one."""
            if found.symptom is not failure.symptom:
                return False
            known = explaining(self.known, smaller.case.op, found, smaller.traits_for(found.facet))
            return known is None or known.fits(smaller.case.op, failure)

        allowed = expected.traits_for(failure.facet) | OF_SMALL_CASES
        for _ in range(_MAX_STEPS):
            lighter = [
                it
                for it in dict.fromkeys(map(self.expect, smaller_cases(expected.case)))
                if not it.reference_error and it.invalid_reason == expected.invalid_reason
                if it.traits_for(failure.facet) <= allowed and weight(it) < weight(expected)
            ]
            found = self.session.first_failing(sorted(lighter, key=weight), failure, fails_alike)
            if not found:
                break
            expected = found
        return expected


def _one_of_several(suspects: list[Suspect], failure: Failure) -> Suspect | None:
    """A case may meet several causes, each of which explains one kind of its wrong elements."""
    parts = [replace(failure, errors={kind: error}) for kind, error in failure.errors.items()]
    causes = [next((suspect for suspect in suspects if suspect.fits(part)), None) for part in parts]
    return causes[0] if causes and all(causes) else None


def _corrected(before: Judgement, alone: Judgement, facet: Facet, varies: bool) -> Judgement:
    """Of the other facets, only the failures that showed both times count."""
    others = [it for it in before.failures if it.facet is not facet and alone.failure(it.facet)]
    failures = tuple(it for it in (alone.failure(facet), *others) if it)
    verdict = min((it.symptom for it in failures), key=lambda it: it.rank, default=alone.verdict)
    verdict = Verdict.PASS if verdict.is_symptom and not failures else verdict
    return replace(alone, verdict=verdict, failures=failures, intermittent=before.intermittent or varies)


def _merged(suspects: list[Suspect]) -> list[Suspect]:
    """A failure that came later may have shrunk further, and explain an earlier one."""
    kept: list[Suspect] = []
    for suspect in sorted(suspects, key=lambda it: len(it.trigger)):
        wider = (it for it in kept if it.is_like(suspect.failure) and it.trigger < suspect.trigger)
        if not suspect.known and (
            cause := next((other for other in wider if other.fits(suspect.failure)), None)
        ):
            cause.members += suspect.members
        else:
            kept.append(suspect)
    return kept
