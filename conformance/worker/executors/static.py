"""Executes a case as a `Program`."""

from __future__ import annotations

from itertools import islice
from typing import Any, Iterator, NamedTuple, Sequence

from conformance.nested import leaves
from conformance.worker.executors.base import Executor, ReproSource
from conformance.worker.executors.evaluation import differentiable, evaluate
from conformance.worker.protocol import Job, Packed, Report, Stage, pack, unpack
from conformance.worker.upstream import upstream


def _run_static(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    for [report] in _run_in_one_program(paddle, [job], device):
        yield report


def _run_in_one_program(paddle: Any, jobs: Sequence[Job], device: str) -> Iterator[list[Report]]:
    """Yields a report for each job whenever a stage begins. The jobs have no tensor in common."""
    paddle.enable_static()
    static = paddle.static
    executor = static.Executor(paddle.CUDAPlace(0) if device == "cuda" else paddle.CPUPlace())
    program = static.Program()
    arrays: dict[str, Any] = {}

    def declare(name: str, shape: Sequence[int], array: Any) -> Any:
        name = f"{name}_{len(arrays)}" if len(jobs) > 1 else name
        arrays[name] = array
        return static.data(name, list(shape), array.dtype.name)

    def variables_of(job: Job) -> dict[str, Any]:
        variables = {}
        for feed in job.feeds:
            variables[feed.name] = declare(feed.name, feed.declared_shape, unpack(feed.values).copy())
            variables[feed.name].stop_gradient = not feed.grad
        if job.written_feed:
            variables["out"] = variables[job.written_feed].clone()
        return variables

    def fetch(groups: Sequence[Sequence[Any]]) -> list[list[Any]]:
        wanted = [value for group in groups for value in group if value is not None]
        # In a scope that was used before, a value that nothing computes is fetched as an earlier result.
        scope = static.Scope()
        fetched = iter(executor.run(program, feed=arrays, fetch_list=wanted, scope=scope) if wanted else [])
        return [[None if value is None else pack(next(fetched)) for value in group] for group in groups]

    with static.program_guard(program, static.Program()):
        variables = [variables_of(job) for job in jobs]
        yield [Report(Stage.CALL)] * len(jobs)

        outputs = [leaves(evaluate(paddle, job, own)) for job, own in zip(jobs, variables)]
        if not all(hasattr(output, "shape") for output in leaves(outputs)):
            yield [Report(Stage.INPUTS)] * len(jobs)  # A result is a Python value, which no program can give.
            return
        shapes = [[list(output.shape) for output in own] for own in outputs]
        parts = []
        for job, own, results, inferred, packed in zip(jobs, variables, outputs, shapes, fetch(outputs)):
            sources = [own[feed.name] for feed in job.feeds if feed.grad]
            targets = differentiable(results, packed) if sources else []
            parts.append(_Part(job, sources if targets else [], results, targets, packed, inferred))
        yield [part.report() for part in parts]

        if sources := [source for part in parts for source in part.sources]:
            targets = [part.outputs[position] for part in parts for position in part.targets]
            sent = [
                declare(f"g{position}", part.inferred[position], upstream(part.packed[position], position))
                for part in parts
                for position in part.targets
                if not part.job.is_summed
            ]
            [grads] = fetch([static.gradients(targets, sources, sent or None)])
            if len(jobs) > 1 and len(grads) != len(sources):
                return  # An old release has left some out, and does not say whose.
            remaining = iter(grads)
            yield [part.report(list(islice(remaining, len(part.sources)))) for part in parts]


class _Part(NamedTuple):
    """One job's share of a program, after the forward pass."""

    job: Job
    sources: list[Any]
    outputs: list[Any]
    targets: list[int]
    packed: list[Packed]
    inferred: list[list[int]]

    def report(self, grads: Sequence[Packed | None] | None = None) -> Report:
        report = Report(Stage.CLEANUP, self.packed, inferred=self.inferred)
        if not self.targets:
            return report
        if grads is None:
            return report._replace(stage=Stage.BACKWARD)
        return report._replace(targets=self.targets, grads=grads)


STATIC = Executor(
    run=_run_static,
    run_together=_run_in_one_program,
    phrase="run in static mode",
    builds_program=True,
    repro=ReproSource(
        setup="paddle.enable_static()",
        input='{name} = paddle.static.data("{name}", {shape}, "{dtype}")',
        backward_of_sum="grads = paddle.static.gradients({targets}, {sources})",
        backward="grads = paddle.static.gradients({targets}, {sources}, {weights})",
        run=(
            "feed = {feed}",
            "executor = paddle.static.Executor({place})",
            "results = executor.run(feed=feed, fetch_list={fetch_list})",
        ),
    ),
)
