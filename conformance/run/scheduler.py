"""Decides which ops run on which releases, and runs them with a few releases loaded at a time."""

import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from conformance.generate.case import Case
from conformance.record import saved_models
from conformance.record.schema import MAX_LOADED_RELEASES, Settings
from conformance.record.store import OpResults, Provenance, ResultStore, Shard
from conformance.releases.build import build_digest
from conformance.releases.launch import Interpreter
from conformance.releases.select import Own, Release, acquire
from conformance.releases.table import is_numbered
from conformance.run import provenance
from conformance.run.cache import NO_CACHE, Cache
from conformance.run.checkpoint import Checkpoint
from conformance.run.pool import imap_unordered
from conformance.run.runner import OpRunner
from conformance.run.saved_models import ModelExchange

_DISK_MB = 1600  # for each place in a batch, if its releases are discarded


@dataclass
class RunPlan:
    """What a run is to do. It holds the witnesses of the case files, and none of their rules."""

    releases: Sequence[Release]
    selected: Sequence[str]  # the ops of all shards
    settings: Settings
    witnesses: Sequence[Case]
    jobs: int = 1
    shard: Shard = field(default_factory=Shard)
    discard: bool = False
    at_once: int = MAX_LOADED_RELEASES
    cache: Cache = NO_CACHE
    # It is given each release while that is installed, with the digest of its files.
    on_release: Callable[[Interpreter, str], None] | None = None

    @property
    def ops(self) -> Sequence[str]:
        return self.shard.of(self.selected)

    def run(self, scratch: Path, earlier: ResultStore | None = None) -> ResultStore:
        """Runs all that has no valid result among the `earlier` ones, or in the checkpoint in `scratch`."""
        models = ModelExchange(
            self.releases, self.settings.env, scratch, earlier.saved_models if earlier else {}
        )
        scheduler = _Scheduler(self, Checkpoint(scratch), earlier.parts if earlier else (), models)
        for batch in release_batches(self.releases, self.at_once, self.discard):
            scheduler.run_batch(batch)
        store = self._store(scheduler.results, scheduler.lost)
        store.saved_models = models.results
        return store

    def run_with(self, runner: OpRunner) -> ResultStore:
        """Runs everything in this process, on a runner that has the releases loaded."""
        return self._store([runner.run(op) for op in self.ops], lost={})

    def _store(self, results: list[OpResults], lost: dict[str, str]) -> ResultStore:
        return ResultStore(
            code=provenance.source_tree().whole_digest(),
            settings=self.settings,
            releases=[release.name for release in self.releases],
            own_builds={
                release.name: release.python if isinstance(release, Own) else Path(release.recipe.requirement)
                for release in self.releases
                if not is_numbered(release.name)
            },
            shard=self.shard,
            selected=list(self.selected),
            lost=lost,
            parts=results,
        )


def release_batches(
    releases: Sequence[Release], at_once: int = MAX_LOADED_RELEASES, discard: bool = False
) -> Iterator[list[Release]]:
    """Groups the releases so that a group fits in memory, and on the disk if they are discarded after use."""
    batch: list[Release] = []
    room = at_once * _DISK_MB
    for release in releases:
        too_large = discard and sum(member.disk_mb for member in [*batch, release]) > room
        if batch and (len(batch) == at_once or too_large):
            yield batch
            batch = []
        batch.append(release)
    yield batch


class _Task(NamedTuple):
    op: str
    releases: list[str]


class _Scheduler:
    """Carries out a plan. It keeps the earlier results that are valid, and runs the rest."""

    def __init__(
        self, plan: RunPlan, checkpoint: Checkpoint, earlier: Sequence[OpResults], models: ModelExchange
    ) -> None:
        self.plan = plan
        self.models = models
        self.checkpoint = checkpoint
        self.earlier = [*checkpoint.load(), *earlier]
        self.lost: dict[str, str] = {}  # why a release could not be installed
        self._fresh: list[OpResults] = []
        self._kept: dict[int, set[str]] = defaultdict(set)  # releases, by index into `earlier`
        self._releases = {release.name: release for release in plan.releases}
        self._op_digests: dict[object, str] = {}
        provenance.source_tree()  # It is read now, so that an edit during the run is not vouched for.

    @property
    def results(self) -> list[OpResults]:
        """The kept and the fresh results, by op and release, so that it does not matter which job finished first."""
        kept = [self.earlier[index].only(releases) for index, releases in self._kept.items()]
        order = list(self._releases)

        def place(results: OpResults) -> tuple[str, int]:
            return results.op, min(map(order.index, results.coverage.results), default=0)

        return sorted([*kept, *self._fresh], key=place)

    def run_batch(self, batch: Sequence[Release]) -> None:
        with ExitStack() as stack:
            installed = [release for release in batch if release.is_installed]
            pythons = stack.enter_context(acquire(installed, self.lost))
            builds = {python.name: build_digest(python) for python in pythons}
            stale_ops = {release.name: self._keep_valid(release.name, builds) for release in batch}
            self._announce(stale_ops)
            # A release that has nothing left to do is not installed.
            missing = [release for release in batch if release not in installed and stale_ops[release.name]]
            added = stack.enter_context(acquire(missing, self.lost, self.plan.discard))
            builds |= {python.name: build_digest(python) for python in added}
            by_name = {python.name: python for python in [*pythons, *added]}
            if self.plan.on_release:
                for name, python in by_name.items():
                    self.plan.on_release(python, builds[name])
            needed = [by_name[name] for name, ops in stale_ops.items() if ops and name in by_name]
            self._run(needed, stale_ops, builds)
            if saved_models.OP in self.plan.ops:
                for release in batch:
                    self._exchange_models(release, builds.get(release.name))

    def _exchange_models(self, release: Release, build: str | None) -> None:
        self.models.keep_valid(release.name, build)
        if not self.models.is_done(release.name) and release.name not in self.lost:
            with acquire([release], self.lost, self.plan.discard) as pythons:
                for python in pythons:
                    self.models.run(python, build or build_digest(python))

    def _keep_valid(self, release: str, builds: Mapping[str, str]) -> set[str]:
        """Keeps the release's valid results, and returns the ops that are left to run.

        The files of a release that is not installed cannot have been changed, so its recipe decides alone.
        """
        stale = set(self.plan.ops)
        for index, results in enumerate(self.earlier):
            stored = results.provenance.get(release)
            if (
                stored
                and results.op in stale
                and stored.inputs == self._inputs_digest(results, release)
                and stored.build == builds.get(release, stored.build)
            ):
                self._kept[index].add(release)
                stale.remove(results.op)
        return stale

    def _announce(self, stale_ops: Mapping[str, set[str]]) -> None:
        done = {release: len(self.plan.ops) - len(ops) for release, ops in stale_ops.items()}
        counts = [f"{count} on {release}" for release, count in done.items() if count]
        if counts:
            print(f"Resuming: of {len(self.plan.ops)} ops, {', '.join(counts)} are done.", file=sys.stderr)

    def _run(
        self, pythons: Sequence[Interpreter], stale_ops: Mapping[str, set[str]], builds: Mapping[str, str]
    ) -> None:
        names = [python.name for python in pythons]
        tasks = [_Task(op, [name for name in names if op in stale_ops[name]]) for op in self.plan.ops]
        tasks = [task for task in tasks if task.releases]
        with closing(self._results_of(tasks, pythons, builds)) as finished:
            for results in finished:
                # After a problem the environment may be at fault, so the op is tried again next time.
                provenances = {
                    release: Provenance(inputs=self._inputs_digest(results, release), build=builds[release])
                    for release in results.coverage.results
                    if release not in results.problems
                }
                self._fresh.append(results.model_copy(update={"provenance": provenances}))
                if provenances:
                    self.checkpoint.save(self._fresh[-1])

    def _results_of(
        self, tasks: Sequence[_Task], pythons: Sequence[Interpreter], builds: Mapping[str, str]
    ) -> Generator[OpResults]:
        """Yields the results that the cache has, and then the others as the job processes finish them."""
        plan = self.plan
        fixed_builds = {}
        for python in pythons:
            release, files = self._releases[python.name], builds[python.name]
            if digest := provenance.fixed_build_digest(release, python, files, plan.settings):
                fixed_builds[python.name] = digest
        keys = {
            task.op: (
                "results",
                provenance.code_digest(),
                provenance.op_digest(task.op, (), plan.settings, plan.witnesses),
                [(name, fixed_builds[name]) for name in task.releases],
            )
            for task in tasks
            if fixed_builds.keys() >= set(task.releases)
        }
        cached = {op: results for op, key in keys.items() if (results := plan.cache.get(key))}
        label = ", ".join(python.name for python in pythons)
        if cached:
            print(
                f"{label}: the cache has the results of {len(cached)} of {len(tasks)} ops.", file=sys.stderr
            )
        yield from cached.values()

        left = [task for task in tasks if task.op not in cached]
        make_runner = partial(OpRunner, pythons, plan.settings, plan.witnesses, plan.cache, fixed_builds)
        try:
            with closing(imap_unordered(_run_task, left, make_runner, plan.jobs, label)) as finished:
                for results in finished:
                    if results.op in keys and not results.problems:
                        plan.cache.put(keys[results.op], results)
                    yield results
        finally:
            plan.cache.prune()

    def _inputs_digest(self, results: OpResults, release: str) -> str:
        """Returns the digest that these results would have if they were made now."""
        key = results.op, *results.called_ops
        if key not in self._op_digests:
            self._op_digests[key] = provenance.op_digest(
                results.op, results.called_ops, self.plan.settings, self.plan.witnesses
            )
        return provenance.inputs_digest(self._op_digests[key], self._releases[release])


def _run_task(runner: OpRunner, task: _Task) -> OpResults:
    return runner.run(task.op, task.releases)
