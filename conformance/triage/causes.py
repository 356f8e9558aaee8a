"""Puts the failures of one op on one release down to causes.

A cluster whose first case no earlier cause explains starts a cause: a known one if a rule matches, or else an
untriaged one. A cause explains the failures of its facet and symptom that have its trigger. A known cause does
so only where its rules also describe what was observed, so that other garbage is a finding of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from conformance.generate.programs.program import TOPICS
from conformance.judge.verdicts import Failure
from conformance.record.results import KEY_LENGTH
from conformance.record.store import Cluster, OpResults
from conformance.triage.known_issues import KnownIssue, match


@dataclass(eq=False)
class Cause:
    """One cause of failures, in one op on one release."""

    cluster: Cluster  # the one whose first case stands for it
    trigger: frozenset[str]
    known: KnownIssue | None  # None if it is untriaged
    is_shrunk: bool  # whether the trigger is that of the shrunk case
    members: dict[int, Failure] = field(default_factory=dict)  # those that it explains, by position
    # The triggers of the clusters that it explains. Shrinking may have made them narrower than its own.
    cluster_triggers: set[frozenset[str]] = field(default_factory=set)

    @property
    def is_confirmed(self) -> bool:
        """Tells whether one of its cases has failed alone. If none has, the release is not accused of it."""
        return self.cluster.first in self.members


class CauseFinder:
    """Finds the causes in the results of one op. `known` are the issues that have a rule for the op."""

    def __init__(self, results: OpResults, known: Sequence[KnownIssue]) -> None:
        self.results = results
        self.known = known
        self.op = results.op

    def causes(self, release: str) -> list[Cause]:
        clusters = [cluster for cluster in self.results.clusters.get(release, []) if not cluster.origin]
        causes: list[Cause] = []
        causes_of_clusters = [self._place_first_case(cluster, causes) for cluster in clusters]
        for cluster, cause in zip(clusters, causes_of_clusters, strict=True):
            self._place_other_cases(cluster, cause, causes)
        return self._without_redundant(causes)

    def _place_first_case(self, cluster: Cluster, causes: list[Cause]) -> Cause:
        failure, traits = self._failure(cluster, cluster.first), self._traits_of(cluster, cluster.first)
        known = match(self.known, self.op, failure, traits)
        # A known issue's own witness always stands for it, whatever else would explain it.
        is_witness = known is not None and self._is_witness_of(known, cluster.first)
        cause = None if is_witness else self.explaining(causes, failure, traits)
        if not cause:
            cause = self._new_cause(cluster, known)
            causes.append(cause)
        cause.members[cluster.first] = failure
        cause.cluster_triggers.add(frozenset(cluster.trigger))
        return cause

    def _new_cause(self, cluster: Cluster, known: KnownIssue | None) -> Cause:
        """`known` is what the first case matches before it is shrunk."""
        if cluster.first >= self.results.plain:
            known = None  # An explored case has traits by chance, so only its trigger tells what it meets.
        if known and known.call:  # The traits of a plain case are a trigger already.
            return Cause(cluster, self._traits_of(cluster, cluster.first), known, is_shrunk=False)
        failure, trigger = self._failure(cluster, cluster.first), frozenset(cluster.trigger)
        if cluster.shrunk_observed is not None:
            fitting = [issue for issue in self.known if issue.fits(self.op, failure)]
            known = match(fitting, self.op, self._as_failure(cluster, cluster.shrunk_observed), trigger)
        return Cause(cluster, trigger, known or match(self.known, self.op, failure, trigger), is_shrunk=True)

    def _place_other_cases(self, cluster: Cluster, cause_of_first: Cause, causes: list[Cause]) -> None:
        unexplained: dict[int, Failure] = {}
        for position in cluster.members:
            if position == cluster.first:
                continue
            failure, traits = self._failure(cluster, position), self._traits_of(cluster, position)
            cause = self.explaining(causes, failure, traits)
            if not cause and self._fits(cause_of_first, failure):
                cause = cause_of_first
            if not cause and (known := match(self.known, self.op, failure, traits)):
                cause = Cause(cluster, traits, known, is_shrunk=False)
                causes.append(cause)
            if cause:
                cause.members[position] = failure
            else:
                unexplained[position] = failure
        if unexplained:  # Only the first case is confirmed, so it has to stand for them.
            members = {cluster.first: cause_of_first.members.pop(cluster.first), **unexplained}
            causes.append(Cause(cluster, frozenset(cluster.trigger), None, is_shrunk=True, members=members))

    def explaining(self, causes: list[Cause], failure: Failure, traits: frozenset[str]) -> Cause | None:
        """Returns the cause among those found so far that explains a failure."""
        alike = [cause for cause in causes if _is_alike(cause, failure)]
        triggered = [cause for cause in alike if cause.trigger <= traits]
        if cause := self._first_fitting(triggered, failure):
            return cause
        known = match(self.known, self.op, failure, traits)
        if cause := next((cause for cause in alike if known and cause.known is known), None):
            return cause
        # A case may meet several causes, each of which explains one kind of its wrong elements.
        by_kind = [
            self._first_fitting(triggered, replace(failure, errors={kind: error}))
            for kind, error in failure.errors.items()
        ]
        return by_kind[0] if by_kind and all(by_kind) else None

    def _without_redundant(self, causes: list[Cause]) -> list[Cause]:
        """A failure that came later may have shrunk further, and explain an earlier untriaged one."""
        by_trigger_size = sorted(causes, key=lambda cause: len(cause.trigger))
        kept = [cause for cause in by_trigger_size if cause.known]
        for cause in by_trigger_size:
            if cause.known:
                continue
            if wider := next((other for other in kept if self._subsumes(other, cause)), None):
                wider.members |= cause.members
            else:
                kept.append(cause)
        return kept

    def _subsumes(self, wider: Cause, cause: Cause) -> bool:
        return (
            wider.is_confirmed
            and any(trigger < cause.trigger for trigger in [wider.trigger, *wider.cluster_triggers])
            and all(
                _is_alike(wider, failure) and self._fits(wider, failure) for failure in cause.members.values()
            )
        )

    def _first_fitting(self, causes: list[Cause], failure: Failure) -> Cause | None:
        return next((cause for cause in causes if self._fits(cause, failure)), None)

    def _fits(self, cause: Cause, failure: Failure) -> bool:
        return cause.known is None or cause.known.fits(self.op, failure)

    def _is_witness_of(self, known: KnownIssue, position: int) -> bool:
        return known.call is not None and known.call.key[:KEY_LENGTH] == self.results.coverage.case_key(
            position
        )

    def _traits_of(self, cluster: Cluster, position: int) -> frozenset[str]:
        if (
            self.op in TOPICS
        ):  # A program has most of its traits by chance, and the run has tried which it needs.
            return frozenset(cluster.trigger)
        return cluster.facet.relevant(frozenset(self.results.traits[position].split()))

    def _failure(self, cluster: Cluster, position: int) -> Failure:
        return self._as_failure(cluster, cluster.members[position])

    def _as_failure(self, cluster: Cluster, observed_index: int) -> Failure:
        observed = self.results.observed[observed_index]
        return Failure(cluster.facet, cluster.symptom, observed.text, observed.errors)


def _is_alike(cause: Cause, failure: Failure) -> bool:
    return cause.cluster.facet is failure.facet and cause.cluster.symptom is failure.symptom
