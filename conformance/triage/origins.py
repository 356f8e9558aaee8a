"""Puts the failures that a class inherits from an op down to the cause that the op has."""

from collections.abc import Sequence
from dataclasses import replace

from conformance.judge.verdicts import Failure
from conformance.record.store import Cluster, OpResults
from conformance.triage.causes import Cause, CauseFinder
from conformance.triage.known_issues import match
from conformance.triage.witnessed import Witnessed


class Origins:
    """Looks such causes up among the results of all ops, or else among the case files."""

    def __init__(self, parts: Sequence[OpResults], known: Witnessed) -> None:
        self._parts = {(part.op, release): part for part in parts for release in part.clusters}
        self._known = known
        self._found: dict[tuple[str, str], tuple[CauseFinder, list[Cause]]] = {}

    def causes(self, results: OpResults, release: str) -> list[Cause]:
        """Returns a cause for each cluster that has an origin."""
        causes = []
        for cluster in results.clusters.get(release, []):
            if cluster.origin:
                members = {
                    position: _failure(cluster, results, observed)
                    for position, observed in cluster.members.items()
                }
                traits = frozenset(cluster.origin.traits)
                failure = replace(
                    _failure(cluster, results, cluster.origin.observed),
                    facet=cluster.origin.facet or cluster.facet,
                    symptom=cluster.origin.symptom or cluster.symptom,
                )
                of_op = self._of_op(cluster.origin.op, release, failure, traits)
                known = (
                    of_op.known
                    if of_op
                    else match(self._known.on(release, cluster.origin.op), cluster.origin.op, failure, traits)
                )
                # A rule that names the class itself still holds.
                known = known or match(
                    self._known.on(release, results.op),
                    results.op,
                    members[cluster.first],
                    frozenset(cluster.trigger),
                )
                trigger = of_op.trigger if of_op else traits
                causes.append(Cause(cluster, trigger, known, cluster.shrunk is not None, members))
        return causes

    def _of_op(self, op: str, release: str, failure: Failure, traits: frozenset[str]) -> Cause | None:
        if (op, release) not in self._parts:
            return None
        if (op, release) not in self._found:
            finder = CauseFinder(self._parts[op, release], self._known.on(release, op))
            self._found[op, release] = finder, finder.causes(release)
        finder, causes = self._found[op, release]
        return finder.explaining(causes, failure, traits)


def _failure(cluster: Cluster, results: OpResults, observed: int) -> Failure:
    return Failure(
        cluster.facet, cluster.symptom, results.observed[observed].text, results.observed[observed].errors
    )
