"""Shares the calls of a trace among job processes, and gathers the findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance.check.plan import CheckPlan
from conformance.check.prepare import op_of
from conformance.check.results import CheckedCalls
from conformance.check.trace.store import open_store
from conformance.check.trace.tasks import OpFailures, Task, run_task
from conformance.errors import ConformanceError
from conformance.generate import trace
from conformance.releases.launch import Interpreter
from conformance.run.pool import imap_unordered
from conformance.run.scheduler import release_batches
from conformance.triage.summary import Triaged

_CALLS_PER_TASK = 1000  # A further job pays for its start only with about so many.


@contextmanager
def check_trace(path: Path, plan: CheckPlan) -> Iterator[CheckedCalls]:
    """The lines of the result are on disk, and can be read only within the context."""
    with TemporaryDirectory(prefix="conformance-") as folder:
        store_path = Path(folder, "trace.sqlite")
        with open_store(store_path) as store:
            store.add_lines(trace.lines(path), op_of)
            call_counts = store.call_counts()
            if not call_counts:
                raise ConformanceError(f"{path} holds no calls.")
            with plan.acquire() as (pythons, problems):
                failures = TraceChecker(plan, store_path, call_counts).run(pythons)
            names = [python.name for python in pythons]
            triaged = plan.triage([failure.op_results for failure in failures], names)
            yield CheckedCalls(
                names,
                store.lines(),
                triaged.findings,
                _lines_by_finding(failures, triaged),
                problems=problems + _problems(failures),
            )


@dataclass
class TraceChecker:
    """Runs the calls in a store on the releases, a batch of releases at a time.

    There are two steps. Every call is judged on every release. Then the smallest failing calls are examined,
    which is to say confirmed and shrunk, to make findings. All releases must examine the same calls, so that
    step begins with the last batch, and the earlier batches are loaded again for it.
    """

    plan: CheckPlan
    store_path: Path
    call_counts: Mapping[str, int]  # by op

    def run(self, pythons: Sequence[Interpreter]) -> list[OpFailures]:
        *earlier_batches, last_batch = self._batches(pythons)
        ops = list(self.call_counts)
        for batch in earlier_batches:
            self._run_batch(batch, ops, judge=True, examine=False)
        failures = self._run_batch(last_batch, ops, judge=True, examine=True)
        if failing_ops := [failure.op for failure in failures]:
            for batch in earlier_batches:
                failures += self._run_batch(batch, failing_ops, judge=False, examine=True)
        return failures

    def _batches(self, pythons: Sequence[Interpreter]) -> list[list[Interpreter]]:
        python_of = {python.name: python for python in pythons}
        available = [release for release in self.plan.releases if release.name in python_of]
        return [[python_of[release.name] for release in batch] for batch in release_batches(available)]

    def _run_batch(
        self, pythons: Sequence[Interpreter], ops: Sequence[str], *, judge: bool, examine: bool
    ) -> list[OpFailures]:
        tasks = [Task(self.store_path, group, judge, examine) for group in self._group_ops(ops)]
        label = ", ".join(python.name for python in pythons)
        finished = imap_unordered(run_task, tasks, self.plan.runner_factory(pythons), self.plan.jobs, label)
        return [failure for failures in finished for failure in failures]

    def _group_ops(self, ops: Sequence[str]) -> list[list[str]]:
        """The ops with the most calls come first. Rare ones share a task, since each task costs a fork."""
        groups: list[list[str]] = []
        calls_in_group = 0
        for op in sorted(ops, key=self.call_counts.__getitem__, reverse=True):
            if not groups or calls_in_group >= _CALLS_PER_TASK:
                groups.append([])
                calls_in_group = 0
            groups[-1].append(op)
            calls_in_group += self.call_counts[op]
        return groups


def _lines_by_finding(failures: Sequence[OpFailures], triaged: Triaged) -> dict[str, list[int]]:
    lines_by_cause: dict[str, set[int]] = defaultdict(set)
    for failure in failures:
        matrix = triaged.coverage[failure.op]
        for release in failure.op_results.coverage.results:
            for line_number, outcome in zip(failure.line_numbers, matrix.of(release), strict=True):
                for blame in outcome.blames:
                    lines_by_cause[blame.cause].add(line_number)
    return {finding.id: sorted(lines_by_cause[finding.cause]) for finding in triaged.findings}


def _problems(failures: Sequence[OpFailures]) -> list[str]:
    problems: set[str] = set()
    for failure in failures:
        problems.update(*failure.op_results.problems.values())
    return sorted(problems)
