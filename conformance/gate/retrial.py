"""Before a regression is announced, its cases are tried again alone, on the release and on its baseline."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from conformance.gate.baseline import Baseline, State, state
from conformance.gate.shifts import Comparison, Doubt, Proof, is_worse
from conformance.generate.simplify import size
from conformance.judge.expected import Expected
from conformance.judge.trial import Trial
from conformance.releases.select import Release, select
from conformance.run.bench import Bench
from conformance.run.campaign import Campaign
from conformance.run.coverage import Outcome
from conformance.run.examination import example, outcome_of
from conformance.run.pool import spread
from conformance.run.record import Gate, Run

_TRIED = 3  # cases of a doubt
_REPEATS = 3


def gate(run: Run, campaign: Campaign, release: Release, baseline: Baseline) -> Gate:
    name = baseline.counterpart(release.name)
    comparison = Comparison(run, release.name, name, baseline.releases[name])
    # A release proves nothing against itself, and a user's build of another day cannot be had again.
    others = [it for it in campaign.releases if it.name == name] or (
        select([name]) if name[0].isdigit() else []
    )
    party = [release, *others] if name != release.name else [release]
    by_op = defaultdict(list)
    for doubt in comparison.doubts():
        if doubt.on_record or len(party) > 1:
            by_op[doubt.op].append(doubt)
    with ExitStack() as stack:
        pythons = [stack.enter_context(it.in_use(campaign.discard)) for it in party] if by_op else []
        make = partial(Bench, pythons, campaign.settings, campaign.known)
        found = spread(_retry, list(by_op.values()), make, campaign.jobs, f"{release.name} against {name}")
        return comparison.gate([proof for proofs in found for proof in proofs])


def _retry(bench: Bench, doubts: Sequence[Doubt]) -> list[Proof]:
    cases, _, _ = bench.cases(doubts[0].op)
    trial, *on_baseline = map(bench.trial, bench.pythons)
    proofs = []
    for doubt in doubts:
        worse = [Expected(cases[at], bench.backend) for at in doubt.positions]
        if not doubt.on_record:
            states = [state(outcome_of(it)) for it in on_baseline[0].together(worse)]
            worse = [it for it, was in zip(worse, states, strict=True) if is_worse(was, doubt.outcome)]
        for expected in sorted(worse, key=lambda it: (len(it.traits), size(it.case)))[:_TRIED]:
            was = [state(it) for old in on_baseline for it in _repeated(old, expected)] or [State.WORKS]
            if all(is_worse(before, now) for now in _repeated(trial, expected) for before in was):
                proofs.append(Proof(doubt, len(worse), example(expected.case)))
                break
    return proofs


def _repeated(trial: Trial, expected: Expected) -> list[Outcome]:
    return [outcome_of(trial.once(expected, soiled=True)) for _ in range(_REPEATS)]
