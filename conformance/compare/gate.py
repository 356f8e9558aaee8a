"""The gate: a comparison with a baseline, whose losses are regressions once a replay has confirmed them."""

from collections.abc import Iterator, Sequence

from conformance.compare.baseline import ReleaseBaseline
from conformance.compare.classify import losses
from conformance.compare.diff import Comparison, Diff
from conformance.compare.saved_models import gated_changes
from conformance.compare.sides import BaselineSide, CaseGroup, RunSide, Side
from conformance.compare.worsening import State
from conformance.judge.verdicts import Verdict
from conformance.record.schema import Change, Gate, Replay, Run, Section


def old_side(run: Run, release: str, counterpart: str, baseline: ReleaseBaseline) -> Side:
    """The run's own results for the baseline's release if it has them, since they are finer than the file's."""
    if counterpart != release and counterpart in run.release_names:
        return RunSide(run, counterpart)
    return BaselineSide(baseline.renamed(run.findings), counterpart)


def suspects(comparison: Comparison, can_run_old: bool) -> Iterator[CaseGroup]:
    """The groups of cases that may be regressions, whether or not the comparison takes them for chance."""
    for group in comparison.groups:
        if group.old_state is State.ABSENT or not any(losses(group, comparison.old, comparison.new)):
            continue
        comes_and_goes = is_intermittent(group, comparison)
        if group.is_worse:
            is_suspect = not (comes_and_goes and comparison.is_same_build)
        elif group.old_state is State.FAILS and not group.new.blames:
            # A call that was wrong and is now refused stops working, but has not regressed.
            is_suspect = False
        else:  # Only the old release can tell whether a case that it failed, or never met, was better there.
            is_suspect = can_run_old and not comes_and_goes
        if is_suspect:
            yield group


def is_intermittent(group: CaseGroup, comparison: Comparison) -> bool:
    """Whether the cases fail only for known causes that come and go, and so may have passed before by luck."""
    causes = {blame.cause for blame in group.new.blames}
    crashes_again = group.new.verdict is Verdict.CRASH and comparison.is_same_build
    return bool(causes) and causes <= (comparison.old.causes if crashes_again else comparison.intermittent)


def build(old: Side, new: RunSide, replays: Sequence[Replay], can_run_old: bool) -> Gate:
    """The gate that follows from the two sides and the replays. It needs no Paddle."""
    comparison = Comparison(old, new, replays=replays)
    of_models = gated_changes(new.run, old.release, new.release) if isinstance(old, RunSide) else []
    diff = comparison.diff(of_models)
    cases = comparison.shared_cases
    if not can_run_old:
        cases -= sum(group.cases for group in comparison.groups if group.old_state is None)
    outdated = []
    if isinstance(old, BaselineSide):
        outdated = [op for op, matrix in new.run.coverage.items() if not old.baseline.knows(op, matrix)]
    return Gate(
        release=new.release,
        baseline=old.release,
        cases=cases,
        counts=diff.counts(),
        regressions=comparison.regressions(of_models),
        discovered=_discovered(comparison, diff),
        fixed=diff.fixed,
        environment=diff.environment,
        platform_differences=list(comparison.platform_differences.values()),
        outdated=outdated,
        baseline_in_run=isinstance(old, RunSide),
        replays=sorted(replays, key=lambda replay: (replay.op, replay.positions)),
    )


def _discovered(comparison: Comparison, diff: Diff) -> list[Change]:
    """One change for each finding that the old side lacks, unless it is a regression or goes with the environment."""
    changes = [*diff.listed(), *diff.uncertain]
    causes = comparison.new.causes - comparison.old_causes
    causes -= {
        change.cause
        for change in changes
        if change.status == "confirmed" or change.section is Section.ENVIRONMENT
    }
    discovered = []
    for change in changes:
        if change.cause in causes:
            causes.remove(change.cause)
            witness = comparison.new.findings[change.cause].witness
            discovered.append(change.model_copy(update={"example": change.example or witness}))
    return discovered
