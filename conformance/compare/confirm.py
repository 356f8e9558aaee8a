"""Before a regression is announced, its cases are replayed alone, on the new release and on the old one."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from conformance.compare.baseline import Baseline
from conformance.compare.diff import Comparison
from conformance.compare.gate import build, is_intermittent, old_side, suspects
from conformance.compare.sides import CaseGroup, RunSide, positions_of
from conformance.compare.worsening import State, has_worsened, is_worse
from conformance.generate.notation import summary
from conformance.generate.shrink import size
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Judgement
from conformance.record.schema import Gate, Replay, Run
from conformance.releases.select import Release, select
from conformance.releases.table import is_numbered
from conformance.run.pool import imap_unordered
from conformance.run.runner import OpRunner
from conformance.run.scheduler import RunPlan

_CASES_TRIED = 3  # of each group
_REPEATS = 3


class _Task(NamedTuple):
    """What a job process needs to replay one group of cases."""

    group: CaseGroup
    positions: list[int]
    is_intermittent: bool


def gate(run: Run, plan: RunPlan, release: Release, baseline: Baseline) -> Gate:
    """Compares a release of the run with the baseline, and replays what may be a regression."""
    old_name = baseline.counterpart(release.name)
    old, new = old_side(run, release.name, old_name, baseline.releases[old_name]), RunSide(run, release.name)
    old_release = _runnable(old_name, plan) if old_name != release.name else None
    releases = [release, old_release] if old_release else [release]

    comparison = Comparison(old, new)
    tasks_by_op = defaultdict(list)
    for group in suspects(comparison, can_run_old=bool(old_release)):
        task = _Task(group, positions_of(group, old, new), is_intermittent(group, comparison))
        tasks_by_op[group.op].append(task)

    replays: list[Replay] = []
    if tasks_by_op:
        with ExitStack() as stack:
            pythons = [stack.enter_context(needed.in_use(plan.discard)) for needed in releases]
            make_runner = partial(OpRunner, pythons, plan.settings, plan.witnesses, plan.cache)
            label = f"{release.name} against {old_name}"
            for of_op in imap_unordered(
                _replay_op, list(tasks_by_op.values()), make_runner, plan.jobs, label
            ):
                replays += of_op
    return build(old, new, replays, can_run_old=bool(old_release))


def _runnable(name: str, plan: RunPlan) -> Release | None:
    """The release of that name, unless it is a user's build of another day, which cannot be had again."""
    for release in plan.releases:
        if release.name == name:
            return release
    return select([name])[0] if is_numbered(name) else None


def _replay_op(runner: OpRunner, tasks: Sequence[_Task]) -> list[Replay]:
    all_cases = runner.cases(tasks[0].group.op).cases
    replays = []
    for task in tasks:
        cases = {position: Expected(all_cases[position], runner.backend) for position in task.positions}
        if replay := _replay(runner, task, cases):
            replays.append(replay)
    return replays


def _replay(runner: OpRunner, task: _Task, cases: dict[int, Expected]) -> Replay | None:
    """None if the cases only might have been worse, and are not. `cases` are by position.

    The runner has the new release, and then the old one if that can be run.
    """
    group = task.group
    new_release, *others = runner.pythons
    old_release = others[0] if others else None
    if old_release and not group.is_worse:
        cases = _worsened(runner, old_release, new_release, cases)
    # The group was worse for a symptom, for a missing result or, if it has a result, for a missing gradient.
    state_to_lose = State.DIFFERENTIATES if group.new.returned else State.WORKS
    replay = Replay(op=group.op, positions=list(cases), result="chance")
    plainest_first = sorted(cases.values(), key=lambda expected: (len(expected.traits), size(expected.case)))
    for expected in plainest_first[:_CASES_TRIED]:
        new_tries = _repeated(runner, new_release, expected)
        if group.is_worse and not all(is_worse(state_to_lose, judgement) for judgement in new_tries):
            continue
        old_tries = _repeated(runner, old_release, expected) if old_release else []
        if not all(has_worsened(old, new) for old in old_tries for new in new_tries):
            if not task.is_intermittent and replay.result == "chance":
                replay.result, replay.example = "baseline_too", summary(expected.case)
            continue
        may_be_chance = task.is_intermittent or any(old.failures for old in old_tries)
        if not may_be_chance or all(_is_steady(runner, release, expected) for release in runner.pythons):
            replay.result, replay.example = "regression", summary(expected.case)
            return replay
    return replay if group.is_worse else None


def _worsened(
    runner: OpRunner, old_release: str, new_release: str, cases: dict[int, Expected]
) -> dict[int, Expected]:
    """The cases that are worse on the new release when each release runs them in one batch."""
    batch = list(cases.values())
    old_judgements = runner.session(old_release).run_batch(batch)
    new_judgements = runner.session(new_release).run_batch(batch)
    return {
        position: cases[position]
        for position, old, new in zip(cases, old_judgements, new_judgements, strict=True)
        if has_worsened(old, new)
    }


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
