"""The last step of shrinking, which makes a witness easy to read. It has no say in a cluster's trigger."""

from collections.abc import Callable

from conformance.generate.case import Case
from conformance.generate.shrink import polished_cases
from conformance.generate.traits import OF_SMALL_CASES
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import failure_signature
from conformance.judge.verdicts import Facet, Failure, Verdict, WrongKind
from conformance.run.cluster import FailureCluster
from conformance.run.session import ReleaseSession

_NOT_FINITE = frozenset({WrongKind.NAN, WrongKind.INF, WrongKind.FINITE})


def polish(
    cluster: FailureCluster, session: ReleaseSession, expect: Callable[[Case], Expected], is_known: bool
) -> Expected | None:
    """Returns an unconfirmed case that fails as the cluster's smallest does, with round values and a plain sum.

    The witness of a case file, which `is_known`, keeps its shapes, since the file's text may speak of them.
    """
    start, failure = cluster.first, cluster.members[cluster.first]
    if cluster.shrunk:
        start, failure = cluster.shrunk.case, cluster.shrunk.failure
    if failure.symptom is Verdict.HANG:  # It would cost the time limit at each try.
        return None
    facet = failure.facet
    needed, allowed = cluster.trigger - OF_SMALL_CASES, start.traits_for(facet) | OF_SMALL_CASES
    # So many numbers cannot be both round and distinct.
    if not (start.case.is_single_call and allowed.isdisjoint({"complex", "long-axis", "random"})):
        allowed |= {"ties", "half-way"}
    for case in polished_cases(start.case, facet is Facet.GRAD, not is_known, failure.first_wrong):
        expected = expect(case)
        if (
            not expected.reference_error
            and expected.invalid_reason == start.invalid_reason
            and expected.summary.unspecified == start.summary.unspecified
            and needed <= expected.traits_for(facet) <= allowed
            and session.first_failing([expected], failure, lambda _, found: fails_alike(found, failure))
        ):
            return expected
    return None


def fails_alike(first: Failure, second: Failure) -> bool:
    """Among round numbers, it is chance whether a wrong one is zero, a copy, or off by more than 1."""

    def gist(failure: Failure) -> object:
        signature = failure_signature(failure)
        return signature.without_elements, signature.kinds & _NOT_FINITE, signature.error_size > 0

    return gist(first) == gist(second)
