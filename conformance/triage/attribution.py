"""Writes the causes into the results of one op, and picks the cases that could be their witnesses."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from conformance.generate.programs.program import TOPICS
from conformance.generate.traits import OF_SMALL_CASES, most_specific, traits_of, with_implied
from conformance.judge.verdicts import Facet, Failure, Verdict
from conformance.record.candidates import Candidate
from conformance.record.results import KEY_LENGTH, Outcome, ResultMatrix, example_rank
from conformance.record.store import OpResults
from conformance.triage import naming
from conformance.triage.causes import Cause, CauseFinder
from conformance.triage.known_issues import KnownIssue, match
from conformance.triage.origins import Origins
from conformance.triage.witnessed import Witnessed
from conformance.worker.modes import Mode

# These say little about how far one case is from another.
_INCIDENTAL_TRAITS = OF_SMALL_CASES | {"gradient", "negative", "ties", "0-dim-result"}

_FACTS = {
    "title",
    "kind",
    "link",
    "evidence",
    "environment",
    "same_in_torch",
    "intermittent",
    "input",
    "replaces",
}


class Attribution(NamedTuple):
    coverage: ResultMatrix  # with a cause for each failure
    candidates: list[Candidate]
    modes: Mapping[str, Collection[Mode]] = {}  # by cause: those of its cases


class _CandidateKey(NamedTuple):
    cause: str
    position: int
    facet: Facet
    symptom: Verdict


def attribute(
    results: OpResults, known: Witnessed, witnesses_run: Collection[str], origins: Origins
) -> Attribution:
    """`witnesses_run` has the keys of the run's known witnesses."""
    if results.format_1_candidates:
        return _attribute_format_1(results, known.of(results.op))
    coverage = results.coverage.model_copy(update={"outcomes": [], "results": {}})
    confirmed: dict[_CandidateKey, dict[str, Cause]] = defaultdict(dict)
    mode_of_case = {position: mode for mode, positions in results.modes.items() for position in positions}
    if results.op in TOPICS:  # The cluster of a program has the simplest mode that shows its failure.
        mode_of_case = {}
    modes: dict[str, set[Mode]] = defaultdict(set)
    for release in results.coverage.results:
        finder = CauseFinder(results, known.on(release, results.op))
        causes_of_cases: dict[int, dict[Facet, str]] = defaultdict(dict)
        for cause in [*finder.causes(release), *origins.causes(results, release)]:
            cluster = cause.cluster
            name = (
                cause.known.id
                if cause.known
                else naming.cause_id(cluster.blamed_op(results.op), cluster.blamed_facet, cause.trigger)
            )
            for position in cause.members:
                causes_of_cases[position][cluster.facet] = name
            if cause.is_confirmed:
                modes[name].update(mode_of_case.get(position, cluster.mode) for position in cause.members)
                if cluster.origin:
                    modes[name].add(
                        next((mode for mode in Mode if mode in cluster.origin.traits), Mode.DYNAMIC)
                    )
                confirmed[_CandidateKey(name, cluster.first, cluster.facet, cluster.symptom)][release] = cause
        coverage.results[release] = coverage.marks(_with_causes(results.coverage, release, causes_of_cases))
    coverage.examples = _one_example_for_each_row(results, coverage)
    coverage.messages = {
        position: messages
        for position, messages in coverage.messages.items()
        if position in coverage.examples
    }
    candidates = [
        _candidate(results, coverage, key.cause, by_release, witnesses_run)
        for key, by_release in confirmed.items()
    ]
    return Attribution(coverage, candidates, modes)


def _with_causes(raw: ResultMatrix, release: str, causes: Mapping[int, Mapping[Facet, str]]) -> list[Outcome]:
    outcomes = raw.of(release)
    made: dict[object, Outcome] = {}
    for position, by_facet in causes.items():
        key = raw.results[release][position], *by_facet.items()
        if key not in made:
            made[key] = outcomes[position].with_causes(by_facet)
        outcomes[position] = made[key]
    return outcomes


def _one_example_for_each_row(results: OpResults, coverage: ResultMatrix) -> dict[int, str]:
    """Each cluster brings an example. Of those that now end alike on every release, the plainest will do."""

    def rank(position: int) -> tuple[bool, int]:
        return example_rank(results.traits.get(position, "").split(), is_fixed=position < coverage.fixed)

    by_row: dict[tuple[str, ...], int] = {}
    for position in sorted(coverage.examples, key=rank):
        by_row.setdefault(tuple(marks[position] for marks in coverage.results.values()), position)
    return {position: coverage.examples[position] for position in sorted(by_row.values())}


def _candidate(
    results: OpResults,
    coverage: ResultMatrix,
    name: str,
    by_release: Mapping[str, Cause],
    witnesses_run: Collection[str],
) -> Candidate:
    cause = min(by_release.values(), key=lambda cause: (len(cause.trigger), sorted(cause.trigger)))
    cluster, known = cause.cluster, cause.known
    candidate = Candidate(
        cause=name,
        op=results.op,
        position=cluster.first,
        facet=cluster.facet,
        symptom=cluster.symptom,
        title=known.title
        if known
        else naming.title(cluster.blamed_op(results.op), cluster.facet, cluster.symptom, cause.trigger),
        trigger=most_specific(cause.trigger),
        ops=cluster.ops,
        sort_key=(len(cause.trigger), *cluster.size),
        error=max(cause.members[cluster.first].errors.values(), default=None),
        confirmed=list(by_release),
        witness=results.witnesses[cluster.witness],
    )
    # Shrinking may have shed a trait that the rule needs, and then the shrunk case is of another cause.
    failure, trigger = cause.members[cluster.first], frozenset(cluster.trigger)
    keeps_cause = cause.is_shrunk or (known and match([known], results.op, failure, trigger))
    if keeps_cause and cluster.shrunk is not None:
        candidate.shrunk = shrunk = results.shrunk[cluster.shrunk]
        for release, outcome in shrunk.outcomes.items():
            causes = {blame.facet: blame.cause for blame in coverage.at(release, cluster.first).blames}
            candidate.shrunk_statuses[release] = outcome.with_causes(causes).status(cluster.facet, name)
    if cluster.origin:  # The op's own case is the better witness.
        candidate.distance_to_witness = 1
    if known and (witness := known.call):
        candidate.witness_op = witness.op
        # An intermittent witness may pass by luck, and the finding's id must not turn on that.
        candidate.witness_was_run = witness.key[:KEY_LENGTH] in witnesses_run and not known.intermittent
        if witness.key[:KEY_LENGTH] != coverage.case_key(cluster.first):
            differing = (traits_of(witness) ^ cause.trigger) - _INCIDENTAL_TRAITS
            candidate.distance_to_witness = len(differing) + (1 if witness.op == results.op else 3)
    return _described_by(known, candidate) if known else candidate


def _described_by(known: KnownIssue, candidate: Candidate) -> Candidate:
    return candidate.model_copy(update={**known.model_dump(include=_FACTS), "cause": known.id})


def _attribute_format_1(results: OpResults, known: Sequence[KnownIssue]) -> Attribution:
    """Format 1 kept only triaged candidates, so a known cause keeps its cases, and takes its file's new text.

    A rule can still claim an untriaged cause by its trigger and by what its witnesses gave.
    """
    issues = {issue.id: issue for issue in known}
    untriaged = defaultdict(list)
    for candidate in results.format_1_candidates:
        if candidate.kind == "untriaged":
            untriaged[candidate.cause].append(candidate)
    for cause, candidates in untriaged.items():
        matches = [issue for candidate in candidates for issue in _matches_by_release(candidate, known)]
        if matches and matches[0] and all(issue is matches[0] for issue in matches):
            issues[cause] = matches[0]
    outcomes = [
        outcome.with_causes(
            {blame.facet: issues[blame.cause].id for blame in outcome.blames if blame.cause in issues}
        )
        for outcome in results.coverage.outcomes
    ]
    candidates = [
        _described_by(issues[candidate.cause], candidate) if candidate.cause in issues else candidate
        for candidate in results.format_1_candidates
    ]
    return Attribution(results.coverage.model_copy(update={"outcomes": outcomes}), candidates)


def _matches_by_release(candidate: Candidate, known: Sequence[KnownIssue]) -> list[KnownIssue | None]:
    traits = set(candidate.trigger)  # It holds only the most specific ones.
    traits |= {f"with-{trait.partition(':')[0]}" for trait in traits if ":" in trait}
    traits = with_implied(traits)
    failures = [
        Failure(candidate.facet, candidate.symptom, candidate.witness.observed.get(release, ""))
        for release in candidate.confirmed
    ]
    return [match(known, candidate.op, failure, frozenset(traits)) for failure in failures]
