"""Before a regression is announced, its cases are tried again alone, on the release and on its baseline."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from conformance.compare.baseline import Baseline, State
from conformance.compare.gate import Comparison, Doubt, Proof
from conformance.compare.worsening import has_worsened, is_worse
from conformance.generate.shrink import size
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Judgement
from conformance.record.schema import Gate, Run
from conformance.releases.select import Release, select
from conformance.releases.table import is_numbered
from conformance.run.op_run import example
from conformance.run.pool import spread
from conformance.run.runner import OpRunner
from conformance.run.scheduler import RunPlan

_TRIED = 3  # cases of a doubt
_REPEATS = 3


def gate(run: Run, plan: RunPlan, release: Release, baseline: Baseline) -> Gate:
    name = baseline.counterpart(release.name)
    # A release proves nothing against itself, and a user's build of another day cannot be had again.
    others = [it for it in plan.releases if it.name == name] or (select([name]) if is_numbered(name) else [])
    party = [release, *others] if name != release.name else [release]
    comparison = Comparison(run, release.name, name, baseline.releases[name], can_replay=len(party) > 1)
    by_op = defaultdict(list)
    for doubt in comparison.doubts():
        by_op[doubt.op].append(doubt)
    with ExitStack() as stack:
        pythons = [stack.enter_context(it.in_use(plan.discard)) for it in party] if by_op else []
        make = partial(OpRunner, pythons, plan.settings, plan.known)
        found = spread(_retry, list(by_op.values()), make, plan.jobs, f"{release.name} against {name}")
        return comparison.gate([proof for proofs in found for proof in proofs])


def _retry(runner: OpRunner, doubts: Sequence[Doubt]) -> list[Proof]:
    cases, _, _ = runner.cases(doubts[0].op)
    proofs = [
        _prove(runner, doubt, [Expected(cases[position], runner.backend) for position in doubt.positions])
        for doubt in doubts
    ]
    return [proof for proof in proofs if proof]


def _prove(runner: OpRunner, doubt: Doubt, cases: list[Expected]) -> Proof | None:
    """The bench has the release, and then the baseline's release if that can be had."""
    release, *baselines = runner.pythons
    if not doubt.on_record:
        before = runner.session(baselines[0]).run_batch(cases)
        now = runner.session(release).run_batch(cases)
        cases = [case for case, *both in zip(cases, before, now, strict=True) if has_worsened(*both)]
    shared = None
    for expected in sorted(cases, key=lambda case: (len(case.traits), size(case.case)))[:_TRIED]:
        now = _repeated(runner, release, expected)
        before = _repeated(runner, baselines[0], expected) if baselines else []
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
        if not may_be_chance or all(_is_steady(runner, name, expected) for name in runner.pythons):
            return proof
    return shared


def _repeated(runner: OpRunner, release: str, expected: Expected) -> list[Judgement]:
    return [runner.session(release).run_once(expected, poison_memory=True) for _ in range(_REPEATS)]


def _is_steady(runner: OpRunner, release: str, expected: Expected) -> bool:
    """Stray memory changes with what fills it, or from one process to the next."""
    tries = [runner.session(release).run_once(expected, poison_memory) for poison_memory in (True, False)]
    if any(judgement.failures != tries[0].failures for judgement in tries):
        return False
    runner.session(release).worker.close()
    tries += [runner.session(release).run_once(expected, poison_memory) for poison_memory in (True, False)]
    return all(judgement.failures == tries[0].failures and not judgement.intermittent for judgement in tries)
