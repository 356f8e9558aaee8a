"""Runs the cases of one op on some releases, and writes down what each release did."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.programs.program import Program
from conformance.generate.shrink import size
from conformance.judge.elements import described, shown
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import failure_signature
from conformance.judge.second_derivatives import SecondDerivatives
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.record.candidates import Witness
from conformance.record.results import KEY_LENGTH, Blame, Outcome, ResultMatrix, example_rank
from conformance.record.schema import Environment
from conformance.record.store import Cluster, Observed, OpResults, Origin, ShrunkWitness
from conformance.reference.backend import NumPy
from conformance.repro.script import repros
from conformance.repro.statistics import wrong_statistic
from conformance.run.answers import Answers
from conformance.run.cluster import Clustering, FailureCluster, FailureClusterer
from conformance.run.polish import fails_alike, polish
from conformance.run.session import ReleaseSession
from conformance.run.shrinker import ROUGH_SAMPLES
from conformance.worker.modes import Mode

_MOST_ELEMENTS_IN_EXAMPLE = 32


class CaseLayout(NamedTuple):
    """Where an op's cases come from. First are the fixed ones by mode, then the known witnesses, then the explored ones."""

    fixed: int = 0  # how many are the same for every seed and every set of case files
    plain: int = 0  # how many do not come from exploration
    witness_keys: frozenset[str] = frozenset()


def run_op(
    op: str,
    cases: Sequence[Expected],
    sessions: Mapping[str, ReleaseSession],
    backend: NumPy | None = None,
    layout: CaseLayout | None = None,
    answers: Answers | None = None,
) -> OpResults:
    """Runs distinct cases on each release. `layout` says where they come from, if they are the catalogue's."""
    op_run = _OpRun(op, cases, layout or CaseLayout(), answers or Answers(backend))
    for release, session in sessions.items():
        try:
            op_run.run_on_release(release, session)
        except ConformanceError as error:  # A broken release must not cost the results of the others.
            op_run.results.problems[release] = [str(error)]
    return op_run.finish()


def outcome_of(judgement: Judgement) -> Outcome:
    return _outcome(
        judgement.verdict,
        judgement.judged,
        tuple(Blame(failure.facet, failure.symptom, cause="") for failure in judgement.failures),
        returned=judgement.returned,
        gradient=judgement.gradient,
        said=judgement.signature,
        reason=judgement.reason,
    )


def right_answer(expected: Expected, facet: Facet, around: int = 0) -> str:
    """A long tensor is shown `around` this position."""
    if expected.summary.unspecified:
        return f"any result or an exception ({expected.summary.unspecified})"
    if expected.invalid_reason:
        return f"an exception ({expected.invalid_reason})"
    if facet is Facet.GRAD:
        names = [name for name, x in expected.case.inputs.items() if x.grad]
        gradients = zip(names, expected.grads, strict=False)
        texts = [f"d{name} = {shown(grad.packed, around)}" for name, grad in gradients if grad]
        return "; ".join(texts) or "no crash"
    if tests := expected.case.random_tests:
        return tests.description
    if expected.summary.may_refuse and expected.is_all_open:
        return "any elements, or an exception"
    text = "; ".join(described(answer.packed, around) for answer in expected.outputs)
    if any(map(expected.has_validator, expected.outputs)):
        return f"{text}, or another valid choice among equal elements"
    return text


class _OpRun:
    """Gathers the results of one op, a release at a time. The releases share the reference's answers."""

    def __init__(self, op: str, cases: Sequence[Expected], layout: CaseLayout, answers: Answers) -> None:
        self.cases = cases
        self.layout = layout
        self.positions = {expected: position for position, expected in enumerate(cases)}
        self.answers = answers
        for expected in cases:
            answers.add(expected)
        self.judged_apis = [expected.case.apis if expected.is_specified else () for expected in cases]
        self.sessions: dict[str, ReleaseSession] = {}
        self.clusterings: dict[str, Clustering] = {}
        self.observed_indices: dict[object, int] = {}
        coverage = ResultMatrix(
            keys="".join(expected.case.key[:KEY_LENGTH] for expected in cases),
            fixed=layout.fixed,
            fixed_by_mode=Counter(expected.case.mode.value for expected in cases[: layout.fixed]),
            exercised={api: [] for expected in cases for api in expected.case.apis},
        )
        known_witnesses = sorted(key[:KEY_LENGTH] for key in layout.witness_keys)
        self.results = OpResults(
            op=op, coverage=coverage, plain=layout.plain, known_witnesses=known_witnesses
        )
        for position, expected in enumerate(cases):
            self.results.modes.setdefault(expected.case.mode, []).append(position)

    def run_on_release(self, release: str, session: ReleaseSession) -> None:
        plain_keys = {expected.case.key for expected in self.cases[: self.layout.plain]}
        clusterer = FailureClusterer(session, self.answers, plain_keys, self.layout.witness_keys)
        clustering = clusterer.cluster(dict(zip(self.cases, session.run_batch(self.cases), strict=True)))
        self.sessions[release] = session
        self.clusterings[release] = clustering
        self.results.environments[release] = Environment(
            **session.worker.fingerprint._asdict(), packages=session.worker.packages
        )
        judgements = list(clustering.judgements.values())
        errors = [judgement.note for judgement in judgements if judgement.verdict is Verdict.ERROR]
        if problems := errors + clustering.problems:
            self.results.problems[release] = sorted({f"{self.results.op}: {problem}" for problem in problems})
        coverage = self.results.coverage
        coverage.results[release] = coverage.marks([outcome_of(judgement) for judgement in judgements])
        exercised: set[str] = set()
        for apis, judgement in zip(self.judged_apis, judgements, strict=True):
            if Facet.DTYPE in judgement.judged:
                exercised.update(apis)
        for api in exercised:
            coverage.exercised[api].append(release)

    def finish(self) -> OpResults:
        """Writes the clusters down. Those that start with the same failure share their witnesses."""
        by_first_failure: dict[object, dict[str, FailureCluster]] = defaultdict(dict)
        for release, clustering in self.clusterings.items():
            for cluster in clustering.clusters:
                by_first_failure[cluster.first, cluster.signature][release] = cluster
        stored = {key: self._stored_clusters(by_release) for key, by_release in by_first_failure.items()}
        for release, clustering in self.clusterings.items():
            self.results.clusters[release] = [
                stored[cluster.first, cluster.signature][release] for cluster in clustering.clusters
            ]
        self.results.coverage.examples = self._examples()
        for position in self.results.coverage.examples:
            judgements = [found.judgements[self.cases[position]] for found in self.clusterings.values()]
            self.results.coverage.add_messages(position, judgements)
        return self.results

    def _stored_clusters(self, by_release: Mapping[str, FailureCluster]) -> dict[str, Cluster]:
        results = self.results
        narrowest = min(
            by_release.values(), key=lambda cluster: (len(cluster.trigger), sorted(cluster.trigger))
        )
        first, facet = narrowest.first, narrowest.signature.facet
        judgements = {release: found.judgements[first] for release, found in self.clusterings.items()}
        results.witnesses.append(self._witness(first, facet, judgements))
        shrunk_index = None
        if shrunk := self._shrunk_witness(narrowest, by_release):
            shrunk_index = len(results.shrunk)
            results.shrunk.append(shrunk)
        stored = {}
        for release, cluster in by_release.items():
            members = {}
            for expected, failure in cluster.members.items():
                position = self.positions[expected]
                members[position] = self._observed_index(failure)
                results.traits[position] = " ".join(sorted(expected.traits))
            stored[release] = Cluster(
                mode=_mode_of(cluster),
                facet=facet,
                symptom=cluster.signature.symptom,
                first=self.positions[first],
                size=size(first.case),
                members=members,
                trigger=sorted(cluster.trigger),
                witness=len(results.witnesses) - 1,
                shrunk=shrunk_index,
                shrunk_observed=self._observed_index(cluster.shrunk.failure) if cluster.shrunk else None,
                ops=_ops_of(cluster),
            )
            if origin := cluster.origin:
                stored[release].origin = Origin(
                    op=origin.call.case.op,
                    traits=sorted(origin.traits),
                    observed=self._observed_index(origin.failure),
                    facet=origin.failure.facet,
                    symptom=origin.failure.symptom,
                )
        return stored

    def _observed_index(self, failure: Failure) -> int:
        key = failure.observed, tuple(failure.errors.items())
        if key not in self.observed_indices:
            self.observed_indices[key] = len(self.results.observed)
            self.results.observed.append(Observed(text=failure.observed, errors=dict(failure.errors)))
        return self.observed_indices[key]

    def _shrunk_witness(
        self, cluster: FailureCluster, by_release: Mapping[str, FailureCluster]
    ) -> ShrunkWitness | None:
        """Returns None if there is no smaller case, or if a worker stops, since the first case will do."""
        facet = cluster.signature.facet
        release = next(name for name, other in by_release.items() if other is cluster)
        try:
            is_known = cluster.first.case.key in self.layout.witness_keys
            start = cluster.shrunk.case if cluster.shrunk else cluster.first
            key = (
                "polish",
                self.clusterings[release].behaviour,
                start.case.key,
                cluster.signature,
                cluster.trigger,
            )
            roughly = partial(self.answers.expect, max_samples=ROUGH_SAMPLES)
            search = partial(polish, cluster, self.sessions[release], roughly, is_known)
            polished = self.answers.found((*key, is_known), search)
            for smaller in filter(None, [polished, cluster.shrunk and cluster.shrunk.case]):
                judgements = self._replay(smaller, facet, by_release)
                if smaller is not polished or self._ends_alike(cluster, release, judgements):
                    outcomes = {name: outcome_of(judgement) for name, judgement in judgements.items()}
                    return ShrunkWitness(**dict(self._witness(smaller, facet, judgements)), outcomes=outcomes)
        except ConformanceError:
            pass
        return None

    def _replay(
        self, smaller: Expected, facet: Facet, clusters: Mapping[str, FailureCluster]
    ) -> dict[str, Judgement]:
        """Tries a case on every release, and alone on those that have its cluster."""
        judgements = {}
        for release, session in self.sessions.items():
            cluster = clusters.get(release)
            if not cluster:
                [judgements[release]] = session.run_batch([smaller])
            elif cluster.shrunk and cluster.shrunk.case is smaller:
                judgements[release] = cluster.shrunk.judgement
            else:
                judgements[release] = session.confirm(smaller, facet)
        return judgements

    def _ends_alike(self, cluster: FailureCluster, release: str, judgements: Mapping[str, Judgement]) -> bool:
        """Whether a polished case fails alone as it should, and tells the releases apart as the first case does."""
        facet = cluster.signature.facet
        alone = judgements[release]
        failure = alone.failure(facet)
        if alone.intermittent or not failure or not fails_alike(failure, cluster.members[cluster.first]):
            return False
        for name, judgement in judgements.items():
            first = self.clusterings[name].judgements[cluster.first]
            if facet in first.judged and (
                facet not in judgement.judged or _ending(first, facet) != _ending(judgement, facet)
            ):
                return False
        return True

    def _witness(self, expected: Expected, facet: Facet, judgements: Mapping[str, Judgement]) -> Witness:
        failures = {
            release: failure
            for release, judgement in judgements.items()
            if (failure := judgement.showing(facet))
        }
        first_wrong = max((failure.first_wrong for failure in failures.values()), default=0)
        try:
            scripts = repros(expected, facet, judgements, self.results.environments)
        except Exception as error:  # A fault of ours must not cost the results of the op.
            scripts = {}
            for release in failures:
                problem = f"{self.results.op}: writing the repro of `{expected.case.code}` failed: {error!r}"
                self.results.problems.setdefault(release, []).append(problem)
        right = right_answer(expected, facet, first_wrong)
        observed = {release: failure.observed for release, failure in failures.items()}
        for release, failure in failures.items():
            report = judgements[release].report
            if wrong := wrong_statistic(expected, failure, report):
                right, observed[release] = wrong.statistic.allowed, wrong.observed
            elif failure.is_second_order and report:
                right = SecondDerivatives(expected, report).described(first_wrong)
        return Witness(
            text=notation.write(expected.case),
            expected=right,
            repros=scripts,
            observed=observed,
            intermittent=[release for release in failures if judgements[release].intermittent],
        )

    def _examples(self) -> dict[int, str]:
        """Describes the plainest of the cases that end alike on every release, unless they simply pass.

        Cases of different clusters do not count as alike, since triage may give them different causes.
        """
        coverage = self.results.coverage
        clusters_of = defaultdict(list)
        for release, clusters in self.results.clusters.items():
            for index, cluster in enumerate(clusters):
                for position in cluster.members:
                    clusters_of[position].append((release, index))
        alike = defaultdict(list)
        for position, marks in enumerate(zip(*coverage.results.values(), strict=True)):
            alike[marks, tuple(clusters_of[position])].append(position)

        def rank(position: int) -> tuple[tuple[bool, int], bool]:
            expected = self.cases[position]
            is_long = size(expected.case).tensors > _MOST_ELEMENTS_IN_EXAMPLE
            return example_rank(expected.traits, is_fixed=position < coverage.fixed), is_long

        plainest = [
            min(positions, key=rank)
            for (marks, _), positions in alike.items()
            if not all(_simply_passes(coverage.outcome(mark)) for mark in marks)
        ]
        return {position: notation.summary(self.cases[position].case) for position in sorted(plainest)}


@cache
def _outcome(
    verdict: Verdict, judged: frozenset[Facet], blames: tuple[Blame, ...], **details: Any
) -> Outcome:
    in_order = tuple(facet for facet in Facet if facet in judged)
    return Outcome(verdict=verdict, judged=in_order, blames=tuple(sorted(blames)), **details)


def _mode_of(cluster: FailureCluster) -> Mode:
    """The failure of a program belongs to the simplest mode that shows it."""
    simplest = cluster.shrunk.case if cluster.shrunk and cluster.first.case.is_chain else cluster.first
    return simplest.case.mode


def _ops_of(cluster: FailureCluster) -> list[str]:
    """The ops that the failure of a program takes."""
    if not isinstance(cluster.first.case, Program):
        return []
    if cluster.origin:
        return [cluster.origin.call.case.op]
    smallest = (cluster.shrunk.case if cluster.shrunk else cluster.first).case
    assert isinstance(smallest, Program)
    return sorted({step.op for step in smallest.telling_steps})


def _ending(judgement: Judgement, facet: Facet) -> object:
    failure = judgement.failure(facet)
    return failure and failure_signature(failure).without_elements


def _simply_passes(outcome: Outcome) -> bool:
    return outcome.returned and outcome.verdict is Verdict.PASS
