"""Searches for a smaller case that fails as a given one does."""

import heapq
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import NamedTuple

from conformance.generate.case import Case
from conformance.generate.programs.traits import OF_DATA_FLOW
from conformance.generate.shrink import Size, size, smaller_cases
from conformance.generate.traits import OF_SMALL_CASES, traits_of
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import failure_signature
from conformance.judge.tolerance import SAMPLES
from conformance.judge.verdicts import Facet, Failure, Judgement
from conformance.run.answers import Answers
from conformance.run.session import ReleaseSession

_MAX_STEPS = 24
_MOST_CONVERSIONS = 30  # for one call or layer, since each costs as much as hundreds of eager calls
ROUGH_SAMPLES = 4  # for the error bounds of the cases on the way


class Shrunk(NamedTuple):
    case: Expected
    failure: Failure
    judgement: Judgement  # when it ran alone


@dataclass
class Shrinker:
    """Shrinks the failures of one op on one release. It keeps their signatures, so as not to slip to another bug.

    `behaviour` is a digest of how all the op's plain cases ended. A build that has the same one most likely has the
    same bugs, so the end of an earlier search is tried first.
    """

    session: ReleaseSession
    answers: Answers
    behaviour: str

    def shrink(self, original: Expected, failure: Failure, only_traits: bool) -> Shrunk | None:
        """Returns a smaller case that fails alone. With `only_traits`, it must also have fewer traits."""
        signature = failure_signature(failure)
        key = self.behaviour, original.case.key, signature, only_traits
        # A rough bound may take rounding for the failure. Then the search is made again, with whole bounds.
        for max_samples in (ROUGH_SAMPLES, SAMPLES) if signature.kinds else (ROUGH_SAMPLES,):
            search = partial(self._search, original, failure, only_traits, max_samples)
            smallest = self.answers.found((*key, max_samples), search)
            if not smallest:
                return None
            alone = self.session.confirm(smallest, failure.facet)
            confirmed = alone.failure(failure.facet)
            if confirmed and failure_signature(confirmed) == signature:
                return Shrunk(smallest, confirmed, alone)
        return None

    def _search(
        self, original: Expected, failure: Failure, only_traits: bool, max_samples: int
    ) -> Expected | None:
        signature = failure_signature(failure)
        expect = partial(self.answers.expect, max_samples=max_samples)
        smallest = original
        is_costly = original.case.mode.executor.converts and not original.case.is_chain
        tries = iter(range(_MOST_CONVERSIONS)) if is_costly else count()
        for _ in range(_MAX_STEPS):
            lighter = _lightest_first(expect, smallest, original, failure.facet, only_traits)
            found = self.session.first_failing(
                (candidate for _, candidate in zip(tries, lighter, strict=False)),
                failure,
                lambda _, other: failure_signature(other) == signature,
            )
            if not found:
                break
            smallest = found
        return None if smallest is original else smallest


class _Weight(NamedTuple):
    traits: int
    size: Size


def _lightest_first(
    expect: Callable[[Case], Expected], current: Expected, original: Expected, facet: Facet, only_traits: bool
) -> Iterator[Expected]:
    """Yields the smaller cases that are lighter than `current`, and have no trait that `original` lacks.

    The reference can only add traits to those that a case shows by itself. So it runs on a candidate only when that
    may be the next one, and most never get so far.
    """
    free = OF_SMALL_CASES | (OF_DATA_FLOW - original.traits_for(facet))
    allowed = original.traits_for(facet) | free
    limit = _Weight(len(current.traits_for(facet) - free), Size(0, 0) if only_traits else size(current.case))
    queue: list[tuple[_Weight, int, Case, Expected | None]] = []
    seen = set()

    def enqueue(index: int, case: Case, traits: Set[str], candidate: Expected | None = None) -> None:
        weight = _Weight(len(traits - free), size(case))
        if traits <= allowed and weight < limit:
            heapq.heappush(queue, (weight, index, case, candidate))

    for index, case in enumerate(smaller_cases(current.case)):
        # It takes the reference to tell whether a model can be called again.
        called_once = replace(case, is_called_again=False) if case.is_called_again else case
        enqueue(index, case, facet.relevant(frozenset(traits_of(called_once))))
    while queue:
        _, index, case, candidate = heapq.heappop(queue)
        if candidate:
            yield candidate
        elif (candidate := expect(case)) not in seen and (candidate.has_summary or case.is_sound):
            seen.add(candidate)
            if not candidate.reference_error and candidate.invalid_reason == original.invalid_reason:
                enqueue(index, case, candidate.traits_for(facet), candidate)
