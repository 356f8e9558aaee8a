"""A new run: it is planned, run, triaged and gated, and its outputs are written."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from conformance.api import record as api_record
from conformance.api.taking import Collector
from conformance.compare import baseline as baselines
from conformance.compare import confirm
from conformance.compare.baseline import Baseline
from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.globs import select_ops
from conformance.pipeline.stored_gates import stored_gate
from conformance.record import store as store_file
from conformance.record.migration import read_store
from conformance.record.schema import MAX_LOADED_RELEASES, Run, Settings
from conformance.record.store import ResultStore, Shard
from conformance.releases.select import select
from conformance.report import output_dir
from conformance.run.cache import Cache
from conformance.run.cuda import Capacity, capacity_for
from conformance.run.runner import OpRunner
from conformance.run.scheduler import RunPlan
from conformance.triage import known_issues
from conformance.triage.known_issues import KnownIssue
from conformance.triage.summary import build_run


@dataclass(frozen=True)
class RunRequest:
    """A run as the user asks for it. With `update`, it adds to what was asked of the run that is in `out`."""

    out: Path
    paddle: Sequence[str] = ()  # as given to --paddle
    op_globs: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # the fields of `Settings` that were given
    case_folders: Sequence[Path] = ()
    baseline: Path | None = None
    against: str | None = None
    shard: Shard | None = None
    jobs: int = 1
    discard: bool = False
    at_once: int = MAX_LOADED_RELEASES
    update: bool = False


class FinishedRun(NamedTuple):
    run: Run
    store: ResultStore


def run_plan(
    plan: RunPlan,
    known: Sequence[KnownIssue],
    where: Path | OpRunner,
    baseline: Baseline | str | None = None,
    earlier: ResultStore | None = None,
) -> FinishedRun:
    """Runs a plan, triages its results, and holds each release against the baseline if there is one.

    Args:
        where: A scratch folder, to run in job processes with a checkpoint; or a runner, to run in this process.
        baseline: A baseline, or the name of the release in the plan that serves as one.
        earlier: Results to keep where they are still valid.
    """
    store = plan.run(where, earlier) if isinstance(where, Path) else plan.run_with(where)
    run = build_run(store, known)
    gated = [release for release in plan.releases if release.name in run.release_names]
    if isinstance(baseline, str):
        gated = [release for release in gated if release.name != baseline]
        baseline = _as_baseline(run, baseline)
    if baseline:
        run.gates = [confirm.gate(run, plan, release, baseline) for release in gated]
        store.gates = [stored_gate(gate, run, baseline) for gate in run.gates]
    return FinishedRun(run, store)


def run_into_folder(request: RunRequest) -> Run:
    """Carries out `conformance run`."""
    stored = _stored_run(request.out) if request.update else None
    if stored:
        request = _added_to(stored, request)
    baseline = baselines.read(request.baseline) if request.baseline else None
    known = known_issues.load(request.case_folders)
    plan, against = _plan(request, known)
    collector = Collector(api_record.read(request.out) if stored else {}, plan.settings.env, plan.cache)
    plan.on_release = collector.add
    with output_dir.locked(request.out) as scratch:
        names = ", ".join(release.name for release in plan.releases)
        print(f"Running {len(plan.ops)} ops on {names}.", file=sys.stderr)
        run, store = run_plan(plan, known, scratch, against or baseline, stored)
        store.has_every_op = not request.op_globs
        store.case_folders = [folder.absolute() for folder in request.case_folders]
        for name in run.release_names:
            if name in collector.problems:
                print(collector.problems[name], file=sys.stderr)
        if run.release_names:  # An earlier run must not make way for an empty one.
            output_dir.write(request.out, run, store, collector.apis)
        if len(run.release_names) == len(run.releases):
            output_dir.clear_progress(request.out)
    return run


def _stored_run(folder: Path) -> ResultStore | None:
    path = folder / store_file.FILE
    return read_store(path) if path.is_file() else None


def _added_to(stored: ResultStore, request: RunRequest) -> RunRequest:
    """Releases and ops add to the stored ones. Any other option that is given replaces the stored one."""
    given = {word.partition("=")[0].strip() for word in request.paddle}
    paddle = [
        f"{name}={stored.own_builds[name]}" if name in stored.own_builds else name
        for name in stored.releases
        if name not in given
    ]
    op_globs = []
    if stored.has_every_op:
        select_ops(request.op_globs, catalogue.spellings())  # A mistyped one is still an error.
    else:
        op_globs = [*sorted(set(stored.selected) & set(catalogue.covered())), *request.op_globs]
    return replace(
        request,
        paddle=[*paddle, *request.paddle],
        op_globs=op_globs,
        settings={**stored.settings.model_dump(), **request.settings},
        case_folders=request.case_folders or stored.case_folders,
        shard=request.shard or stored.shard,
    )


def _plan(request: RunRequest, known: Sequence[KnownIssue]) -> tuple[RunPlan, str | None]:
    """Returns the plan, and the name of the release that was given to --against."""
    settings = Settings(**request.settings)
    ops = select_ops(request.op_globs, catalogue.spellings())
    against = select([request.against]) if request.against else []
    releases = select([*request.paddle, request.against] if request.against else request.paddle)
    if against and (len(against) > 1 or releases == against):
        raise ConformanceError(
            "--against takes one release, and --paddle names the others to hold against it."
        )
    capacity = Capacity(request.jobs, request.at_once)
    if settings.device == "cuda":
        capacity = capacity_for(releases, capacity)
    plan = RunPlan(
        releases,
        ops,
        settings,
        known_issues.witnesses(known, ops),
        jobs=capacity.jobs,
        shard=request.shard or Shard(),
        discard=request.discard,
        at_once=capacity.at_once,
        cache=Cache.of_user(),
    )
    if not plan.ops:
        raise ConformanceError(
            f"This shard is empty: there are more shards than ops, which number {len(ops)}."
        )
    return plan, against[0].name if against else None


def _as_baseline(run: Run, release: str) -> Baseline | None:
    """Returns None if the release could not be run."""
    if release not in run.release_names:
        return None
    return Baseline(format=baselines.FORMAT, releases={release: baselines.accepted(run, release)})
