"""Groups the failures of one op on one release, so that only a few need to be confirmed and shrunk.

Failures are taken with the plainest first. One that has the signature and the traits of an earlier cluster joins
it. Any other is confirmed alone, shrunk, and starts a cluster. No rule of a case file is read here: which
clusters have the same cause is for triage to say.
"""

import heapq
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.generate.shrink import Size, size, smaller_cases
from conformance.generate.traits import OF_SMALL_CASES, traits_of
from conformance.judge.expected import Expected
from conformance.judge.tolerance import SAMPLES
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict, WrongKind
from conformance.run.answers import Answers
from conformance.run.origins import InnerFailure, inner_failures
from conformance.run.session import ReleaseSession

_MAX_SHRINK_STEPS = 24
_ROUGH_SAMPLES = 4  # for the error bounds of the cases on the way to a shrunk one
_NUMBERS = re.compile(r"-?\d[\d.e+-]*(, ?-?\d+)*,?")
_TELLING_LENGTH = 300  # The rest of a message only lists particulars.
_TELLING_SHAPES = ("shape [0]", "shape [1]")
_FINITE_KINDS = frozenset({WrongKind.ZERO, WrongKind.COPY, WrongKind.NUMBER})
# These part lost digits, plausible values and values that are far off. Rounding must not move an error of 1e-4 across.
_ERROR_SIZES = (3e-4, 1)


class FailureSignature(NamedTuple):
    """What a failure looks like, without the particulars of its input."""

    facet: Facet
    symptom: Verdict
    message: str  # without its numbers; for wrong elements, the name of the gradient if it is one
    kinds: frozenset[WrongKind]
    error_size: int

    @property
    def without_elements(self) -> tuple[Facet, Verdict, str]:
        """The part that does not depend on the values of the elements."""
        return self.facet, self.symptom, self.message


def failure_signature(failure: Failure) -> FailureSignature:
    if failure.symptom is Verdict.ACCEPTS_INVALID:
        message = ""  # What is returned for invalid input says nothing.
    elif failure.errors:
        message = failure.observed.rpartition(" = ")[0]
    elif failure.symptom is Verdict.WRONG_DTYPE or failure.observed.endswith(_TELLING_SHAPES):
        message = failure.observed
    else:
        message = _NUMBERS.sub("N", failure.observed[:_TELLING_LENGTH])
    kinds = frozenset(failure.errors)
    if WrongKind.NUMBER in kinds:  # Among arbitrary numbers, a zero or a copy is chance.
        kinds -= {WrongKind.ZERO, WrongKind.COPY}
    error = max((error for kind, error in failure.errors.items() if kind in _FINITE_KINDS), default=0)
    return FailureSignature(failure.facet, failure.symptom, message, kinds, bisect_left(_ERROR_SIZES, error))


class Shrunk(NamedTuple):
    case: Expected
    failure: Failure
    judgement: Judgement  # when it ran alone


@dataclass
class FailureCluster:
    """Failures that look alike. The first has failed alone, and every release has run it."""

    first: Expected
    signature: FailureSignature
    members: dict[Expected, Failure]  # the first case included
    required: frozenset[str]  # the traits that a failure must have to join
    trigger: frozenset[str]  # those traits of the first case that are left after shrinking
    shrunk: Shrunk | None = None
    origin: InnerFailure | None = None  # if its cases fail only because of an op that they call


@dataclass
class Clustering:
    """The clusters of one op on one release."""

    judgements: dict[Expected, Judgement]  # corrected where a failure did not repeat alone
    witnessed_signatures: Collection[object]  # of the known witnesses' failures, without their elements
    clusters: list[FailureCluster] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass
class FailureClusterer:
    """Clusters failures, and runs cases on the release to confirm and shrink them.

    Plain cases are those of the grid and the witnesses of case files. They are small already, and the grid
    has each case without each of its variations too. So they need little shrinking.
    """

    session: ReleaseSession
    answers: Answers
    plain_keys: Collection[str] = ()
    witness_keys: Collection[str] = ()

    def cluster(self, judgements: Mapping[Expected, Judgement]) -> Clustering:
        failing = [expected for expected, judgement in judgements.items() if judgement.failures]
        witnessed_signatures = {
            failure_signature(failure).without_elements
            for expected in filter(self._is_witness, failing)
            for failure in judgements[expected].failures
        }
        clustering = Clustering(dict(judgements), witnessed_signatures)
        for expected in sorted(failing, key=self._priority):
            try:
                for failure in judgements[expected].failures:
                    self._place(expected, failure.facet, clustering)
            except ConformanceError:
                raise
            except Exception as error:  # A fault of ours must not cost the rest of the run.
                clustering.problems.append(f"clustering `{expected.case.code}` failed: {error!r}")
        return clustering

    def _priority(self, expected: Expected) -> tuple[bool, int, Size]:
        """The grid goes before exploration, so that its triggers do not depend on the seed."""
        return expected.case.key not in self.plain_keys, len(expected.traits), size(expected.case)

    def _place(self, expected: Expected, facet: Facet, clustering: Clustering) -> None:
        in_batch = clustering.judgements[expected]
        failure = in_batch.failure(facet)
        if not failure:  # It did not repeat when another facet was confirmed.
            return
        if cluster := self._cluster_to_join(expected, failure, clustering.clusters):
            cluster.members[expected] = failure
            return
        origin = self._origin(expected, failure)
        if origin and (cluster := _cluster_of_origin(clustering.clusters, failure, origin)):
            cluster.members[expected] = failure
            return
        alone = self.session.confirm(expected, facet)
        clustering.judgements[expected] = _corrected(in_batch, alone, facet)
        if confirmed := alone.failure(facet):
            clustering.clusters.append(self._new_cluster(expected, confirmed, clustering, origin))

    def _origin(self, expected: Expected, failure: Failure) -> InnerFailure | None:
        """Returns the first call within the case that fails alone, and badly enough to explain the failure."""
        if self._is_witness(expected):
            return None
        found = inner_failures(expected.case, failure, self.session, self.answers.expect)
        return next((inner for inner in found if _accounts_for(inner.failure, failure)), None)

    def _cluster_to_join(
        self, expected: Expected, failure: Failure, clusters: list[FailureCluster]
    ) -> FailureCluster | None:
        """A known witness stays alone in its cluster, so that no other case decides what explains it."""
        if self._is_witness(expected):
            return None
        traits = expected.traits_for(failure.facet)
        is_plain = expected.case.key in self.plain_keys
        for cluster in _alike(clusters, failure):
            required = cluster.required if is_plain else cluster.trigger
            if required <= traits and not self._is_witness(cluster.first):
                return cluster
        return None

    def _new_cluster(
        self, expected: Expected, failure: Failure, clustering: Clustering, origin: InnerFailure | None
    ) -> FailureCluster:
        signature, traits = failure_signature(failure), expected.traits_for(failure.facet)
        cluster = FailureCluster(expected, signature, {expected: failure}, required=traits, trigger=traits)
        if origin or self._is_witness(expected):  # The op's own run shrinks what comes from an op.
            return replace(cluster, origin=origin)
        alike = _alike(clustering.clusters, failure)
        if covering := next((other for other in alike if other.trigger <= traits), None):
            # An earlier case has shown that these traits suffice, so shrinking would find nothing new.
            cluster.trigger = covering.trigger
            if self._is_witness(covering.first):
                cluster.required = covering.trigger
        elif self._is_worth_shrinking(cluster, clustering.clusters):
            # Where a known witness fails alike, there is a small case already, and only the trigger is sought.
            only_traits = (
                expected.case.key in self.plain_keys
                and signature.without_elements in clustering.witnessed_signatures
            )
            cluster.shrunk = self._shrink(expected, failure, only_traits)
            if cluster.shrunk:
                cluster.trigger = traits & cluster.shrunk.case.traits
        return cluster

    def _is_worth_shrinking(self, cluster: FailureCluster, earlier: list[FailureCluster]) -> bool:
        """One bug gives wrong elements of many kinds. Of its plain cases, only the first is shrunk."""
        signature = cluster.signature
        if signature.symptom is Verdict.HANG:  # It would cost the time limit at each step.
            return False
        if not signature.kinds or cluster.first.case.key not in self.plain_keys:
            return True
        return not any(
            other.signature.kinds
            and other.signature.facet is signature.facet
            and other.trigger <= cluster.trigger
            for other in earlier
        )

    def _is_witness(self, expected: Expected) -> bool:
        return expected.case.key in self.witness_keys

    def _shrink(self, original: Expected, failure: Failure, only_traits: bool) -> Shrunk | None:
        """Returns a smaller case that fails alone. It keeps the signature, so as not to slip to another bug."""
        facet, signature = failure.facet, failure_signature(failure)

        def fails_alike(_: Expected, found: Failure) -> bool:
            return failure_signature(found) == signature

        # A rough bound may take rounding for the failure. Then the search is made again, with whole bounds.
        for max_samples in (_ROUGH_SAMPLES, SAMPLES):
            smallest = original
            for _ in range(_MAX_SHRINK_STEPS):
                smaller = [self.answers.expect(case, max_samples) for case in smaller_cases(smallest.case)]
                lighter = _lightest_first(smaller, smallest, original, facet, only_traits)
                found = self.session.first_failing(lighter, failure, fails_alike)
                if not found:
                    break
                smallest = found
            if smallest is original:
                return None
            smallest = self.answers.expect(smallest.case)
            alone = self.session.confirm(smallest, facet)
            confirmed = alone.failure(facet)
            if confirmed and fails_alike(smallest, confirmed):
                return Shrunk(smallest, confirmed, alone)
            if not signature.kinds:
                break
        return None


class _Weight(NamedTuple):
    traits: int
    size: Size


def _lightest_first(
    candidates: Iterable[Expected], current: Expected, original: Expected, facet: Facet, only_traits: bool
) -> Iterator[Expected]:
    """Yields the candidates that are lighter than `current`, and have no trait that `original` lacks.

    The reference can only add traits to those that a case shows by itself. So it runs on a candidate only when that
    may be the next one, and most never get so far.
    """
    allowed = original.traits_for(facet) | OF_SMALL_CASES
    limit = _Weight(
        len(current.traits_for(facet) - OF_SMALL_CASES), Size(0, 0) if only_traits else size(current.case)
    )
    queue: list[tuple[_Weight, int, Expected]] = []

    def enqueue(index: int, candidate: Expected) -> None:
        if not candidate.has_summary:
            traits = frozenset(traits_of(candidate.case))
        elif candidate.reference_error or candidate.invalid_reason != original.invalid_reason:
            return
        else:
            traits = candidate.traits_for(facet)
        weight = _Weight(len(traits - OF_SMALL_CASES), size(candidate.case))
        if traits <= allowed and weight < limit:
            heapq.heappush(queue, (weight, index, candidate))

    for index, candidate in enumerate(dict.fromkeys(candidates)):
        enqueue(index, candidate)
    while queue:
        index, candidate = heapq.heappop(queue)[1:]
        if candidate.has_summary:
            yield candidate
        else:
            _ = candidate.summary
            enqueue(index, candidate)


def _alike(clusters: list[FailureCluster], failure: Failure) -> list[FailureCluster]:
    """Returns the clusters that have this signature, and whose first output shows NaN and infinity as this does.

    Those may be right where they stand, and so not be in the signature, but a rule can still tell them apart.
    """
    signature, shown = failure_signature(failure), _non_finite_shown(failure)
    return [
        cluster
        for cluster in clusters
        if not cluster.origin
        if cluster.signature == signature and _non_finite_shown(cluster.members[cluster.first]) == shown
    ]


def _accounts_for(inner: Failure, outer: Failure) -> bool:
    """A refusal must be the same one, and lost digits do not explain a value that is far off."""
    cause, effect = failure_signature(inner), failure_signature(outer)
    if outer.symptom is Verdict.REJECTS_VALID:
        return cause.message == effect.message
    is_slight = cause.kinds <= _FINITE_KINDS and not cause.error_size
    return bool(inner.errors) == bool(outer.errors) and not (is_slight and effect.error_size)


def _cluster_of_origin(
    clusters: list[FailureCluster], failure: Failure, origin: InnerFailure
) -> FailureCluster | None:
    for cluster in clusters:
        if (
            cluster.origin
            and cluster.signature.facet is failure.facet
            and cluster.origin.call.case.op == origin.call.case.op
            and failure_signature(cluster.origin.failure) == failure_signature(origin.failure)
            and cluster.origin.traits <= origin.traits
        ):
            return cluster
    return None


def _non_finite_shown(failure: Failure) -> list[str]:
    return [word for word in ("nan", "inf") if failure.errors and word in failure.observed]


def _corrected(in_batch: Judgement, alone: Judgement, facet: Facet) -> Judgement:
    """Takes `facet` as it was alone. Of the other facets, only the failures that showed both times count."""
    confirmed = alone.failure(facet)
    failures = [confirmed] if confirmed else []
    failures += [
        other for other in in_batch.failures if other.facet is not facet and alone.failure(other.facet)
    ]
    if failures:
        verdict = min((failure.symptom for failure in failures), key=lambda symptom: symptom.rank)
    else:
        verdict = Verdict.PASS if alone.verdict.is_symptom else alone.verdict
    # Output that differs between two tries is garbage, which may also happen to be right.
    intermittent = in_batch.intermittent or alone.intermittent or confirmed != in_batch.failure(facet)
    return replace(alone, verdict=verdict, failures=tuple(failures), intermittent=intermittent)
