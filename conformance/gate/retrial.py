"""Before a regression is announced, its cases are tried again alone, on the release and on its baseline."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from conformance.gate.baseline import Baseline, State
from conformance.gate.shifts import Comparison, Doubt, Proof
from conformance.gate.worsening import has_worsened, is_worse
from conformance.generate.simplify import size
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Judgement
from conformance.releases.select import Release, select
from conformance.run.bench import Bench
from conformance.run.campaign import Campaign
from conformance.run.examination import example
from conformance.run.pool import spread
from conformance.run.record import Gate, Run

_TRIED = 3  # cases of a doubt
_REPEATS = 3


def gate(run: Run, campaign: Campaign, release: Release, baseline: Baseline) -> Gate:
    name = baseline.counterpart(release.name)
    # A release proves nothing against itself, and a user's build of another day cannot be had again.
    others = [it for it in campaign.releases if it.name == name] or (
        select([name]) if name[0].isdigit() else []
    )
    party = [release, *others] if name != release.name else [release]
    comparison = Comparison(run, release.name, name, baseline.releases[name], can_replay=len(party) > 1)
    by_op = defaultdict(list)
    for doubt in comparison.doubts():
        by_op[doubt.op].append(doubt)
    with ExitStack() as stack:
        pythons = [stack.enter_context(it.in_use(campaign.discard)) for it in party] if by_op else []
        make = partial(Bench, pythons, campaign.settings, campaign.known)
        found = spread(_retry, list(by_op.values()), make, campaign.jobs, f"{release.name} against {name}")
        return comparison.gate([proof for proofs in found for proof in proofs])


def _retry(bench: Bench, doubts: Sequence[Doubt]) -> list[Proof]:
    cases, _, _ = bench.cases(doubts[0].op)
    proofs = [
        _prove(bench, doubt, [Expected(cases[position], bench.backend) for position in doubt.positions])
        for doubt in doubts
    ]
    return [proof for proof in proofs if proof]


def _prove(bench: Bench, doubt: Doubt, cases: list[Expected]) -> Proof | None:
    """The bench has the release, and then the baseline's release if that can be had."""
    release, *baselines = bench.pythons
    if not doubt.on_record:
        before = bench.trial(baselines[0]).together(cases)
        now = bench.trial(release).together(cases)
        cases = [case for case, *both in zip(cases, before, now, strict=True) if has_worsened(*both)]
    shared = None
    for expected in sorted(cases, key=lambda case: (len(case.traits), size(case.case)))[:_TRIED]:
        now = _repeated(bench, release, expected)
        before = _repeated(bench, baselines[0], expected) if baselines else []
        proof = Proof(doubt, len(cases), example(expected.case))
        was = State.DIFFERENTIATES if doubt.outcome.returned else State.WORKS
        if doubt.on_record and not all(is_worse(was, judgement) for judgement in now):
            continue
        if not all(has_worsened(old, new) for old in before for new in now):
            shared = shared or (
                proof._replace(baseline_too=True) if doubt.on_record and not doubt.flaky else None
            )
            continue
        may_be_chance = doubt.flaky or any(old.failures for old in before)
        if not may_be_chance or all(_is_steady(bench, name, expected) for name in bench.pythons):
            return proof
    return shared


def _repeated(bench: Bench, release: str, expected: Expected) -> list[Judgement]:
    return [bench.trial(release).once(expected, soiled=True) for _ in range(_REPEATS)]


def _is_steady(bench: Bench, release: str, expected: Expected) -> bool:
    """Stray memory changes with what fills it, or from one process to the next."""
    tries = [bench.trial(release).once(expected, soiled) for soiled in (True, False)]
    if any(judgement.failures != tries[0].failures for judgement in tries):
        return False
    bench.trial(release).worker.close()
    tries += [bench.trial(release).once(expected, soiled) for soiled in (True, False)]
    return all(judgement.failures == tries[0].failures and not judgement.intermittent for judgement in tries)
