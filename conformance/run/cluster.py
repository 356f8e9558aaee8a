"""Groups the failures of one op on one release, so that only a few need to be confirmed and shrunk.

Failures are taken with the plainest first. One that has the signature and the traits of an earlier cluster joins
it. Any other is confirmed alone, shrunk, and starts a cluster. No rule of a case file is read here: which
clusters have the same cause is for triage to say.
"""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from conformance.errors import ConformanceError
from conformance.generate.shrink import Size, size
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import FailureSignature, failure_signature
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.run.answers import Answers
from conformance.run.origins import InnerFailure, accounts_for, inner_failures
from conformance.run.program_blame import ProgramBlame, Reduced, Suspect
from conformance.run.session import ReleaseSession
from conformance.run.shrinker import Shrinker, Shrunk
from conformance.worker.modes import Mode

_MODES = frozenset(mode.value for mode in Mode)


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
    behaviour: str  # a digest of how the plain cases ended in the batch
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
        clustering = Clustering(dict(judgements), witnessed_signatures, self._behaviour(judgements))
        blame = ProgramBlame(self.session, self.answers, clustering.behaviour)
        for expected in sorted(failing, key=self._priority):
            try:
                for failure in judgements[expected].failures:
                    if expected.case.is_chain and not self._is_witness(expected):
                        self._place_program(expected, failure.facet, clustering, blame)
                    else:
                        self._place(expected, failure.facet, clustering, blame)
            except ConformanceError:
                raise
            except Exception as error:  # A fault of ours must not cost the rest of the run.
                clustering.problems.append(f"clustering `{expected.case.code}` failed: {error!r}")
        return clustering

    def _behaviour(self, judgements: Mapping[Expected, Judgement]) -> str:
        endings = [
            (judgement.verdict.value, [failure.facet.value for failure in judgement.failures])
            for expected, judgement in judgements.items()
            if expected.case.key in self.plain_keys
        ]
        return hashlib.blake2b(repr(endings).encode(), digest_size=8).hexdigest()

    def _priority(self, expected: Expected) -> tuple[bool, int, Size]:
        """The grid goes before exploration, so that its triggers do not depend on the seed."""
        return expected.case.key not in self.plain_keys, len(expected.traits), size(expected.case)

    def _place(self, expected: Expected, facet: Facet, clustering: Clustering, blame: ProgramBlame) -> None:
        failure = clustering.judgements[expected].failure(facet)
        if not failure:  # It did not repeat when another facet was confirmed.
            return
        if cluster := self._cluster_to_join(expected, failure, clustering.clusters):
            cluster.members[expected] = failure
            return
        origin = self._origin(expected, failure)
        if origin and (cluster := _cluster_of_origin(clustering.clusters, failure, origin)):
            cluster.members[expected] = failure
            return
        if confirmed := self._confirmed(expected, facet, clustering):
            cluster = self._new_cluster(expected, confirmed, clustering, origin)
            # Unless the simpler case has a cluster of its own, it may be the only witness of its cause.
            if origin and origin.call not in clustering.judgements:
                cluster.shrunk = blame.reduced_call(origin).shrunk
            clustering.clusters.append(cluster)

    def _place_program(
        self, expected: Expected, facet: Facet, clustering: Clustering, blame: ProgramBlame
    ) -> None:
        """A long program may have a trigger by chance, so it joins only if it passes without that."""
        failure = clustering.judgements[expected].failure(facet)
        if not failure:
            return
        suspect = Suspect(expected, failure)
        for cluster in _alike(clustering.clusters, failure):
            if cluster.required <= suspect.expected.traits and not self._is_witness(cluster.first):
                is_plain = expected.case.key in self.plain_keys
                if is_plain or not (variant := blame.failing_without(suspect, cluster.required)):
                    cluster.members[expected] = failure
                    return
                suspect = variant
        origin = blame.call_that_fails_alike(suspect)
        if origin and (same := _cluster_of_origin(clustering.clusters, failure, origin)):
            same.members[expected] = failure
        elif confirmed := self._confirmed(expected, facet, clustering):
            reduced = blame.reduced_call(origin) if origin else _reduced(suspect, clustering.clusters, blame)
            # The trigger may be of a simpler mode than the programs that are to join.
            required = (reduced.trigger - _MODES) | (expected.traits & _MODES)
            signature, members = failure_signature(confirmed), {expected: confirmed}
            clustering.clusters.append(FailureCluster(expected, signature, members, required, *reduced))

    def _confirmed(self, expected: Expected, facet: Facet, clustering: Clustering) -> Failure | None:
        alone = self.session.confirm(expected, facet)
        clustering.judgements[expected] = _corrected(clustering.judgements[expected], alone, facet)
        return alone.failure(facet)

    def _origin(self, expected: Expected, failure: Failure) -> InnerFailure | None:
        """Returns the first simpler case that fails alone, and badly enough to explain the failure."""
        if self._is_witness(expected):
            return None
        found = inner_failures(expected.case, failure, self.session, self.answers.expect)
        mode = expected.case.mode
        return next(
            (inner for inner in found if accounts_for(inner.failure, failure, inner.call.case.mode is mode)),
            None,
        )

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
        if origin or self._is_witness(expected):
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
            shrinker = Shrinker(self.session, self.answers, clustering.behaviour)
            cluster.shrunk = shrinker.shrink(expected, failure, only_traits)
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


def _reduced(suspect: Suspect, clusters: list[FailureCluster], blame: ProgramBlame) -> Reduced:
    """A program may have the cause of a known witness or, in a simpler mode, of another cluster."""
    suspect = blame.simplest(suspect)
    for twin in _alike(clusters, suspect.failure):
        if twin.trigger <= suspect.expected.traits:
            if not (variant := blame.failing_without(suspect, twin.trigger)):
                return Reduced(twin.trigger, twin.shrunk)
            suspect = variant
    return blame.reduced_program(suspect)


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


def _unnamed(failure: Failure | None) -> Failure | None:
    """Paddle numbers the tensors and layers of a process, and a message may name one."""
    return failure and replace(failure, observed=re.sub(r"(?<=[a-z])_\d+", "", failure.observed))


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
    intermittent = (
        in_batch.intermittent
        or alone.intermittent
        or _unnamed(confirmed) != _unnamed(in_batch.failure(facet))
    )
    return replace(alone, verdict=verdict, failures=tuple(failures), intermittent=intermittent)
