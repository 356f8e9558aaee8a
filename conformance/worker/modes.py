"""The modes, which are the ways to execute a case on a Paddle, whether a release or the reference.

To add one, give `Mode` a member and `EXECUTORS` an entry. Keys, notation, traits, shrinking and repros follow.
"""

from __future__ import annotations

from contextlib import suppress
from enum import Enum
from functools import lru_cache, reduce
from itertools import islice
from math import inf, nan
from operator import add
from traceback import walk_tb
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import numpy as np

from conformance.nested import leaves
from conformance.worker.printed import printed
from conformance.worker.protocol import Feed, Job, Packed, Report, Stage, pack, unpack
from conformance.worker.upstream import upstream


class Mode(str, Enum):
    """A way to execute a case. The expected result does not depend on it. The simplest mode comes first."""

    DYNAMIC = "dynamic"
    STATIC = "static"

    def __str__(self) -> str:
        return str(self.value)

    @property
    def executor(self) -> Executor:
        return EXECUTORS[self]


class ReproSource(NamedTuple):
    """A mode's steps as a repro writes them. These are format strings, which `repro/program.py` fills in."""

    setup: str
    input: str  # makes a tensor, or declares one that is fed later
    backward_of_sum: str
    backward: str  # leaves the gradients in `grads`
    run: tuple[str, ...] = ()  # statements that run a program, and leave what they fetch in `results`


class Executor(NamedTuple):
    """All that the pipeline knows about one mode."""

    # It takes Paddle, the job and the device, and yields the report so far whenever a stage begins.
    run: Callable[[Any, Job, str], Iterator[Report]]
    phrase: str  # how the title of a finding names the mode
    # A program infers shapes, works on copies of its inputs, writes nothing in place, and is slow to build.
    builds_program: bool
    repro: ReproSource
    # Does what `run` does for several jobs at once, where that is much cheaper.
    run_together: Callable[[Any, Sequence[Job], str], Iterator[list[Report]]] | None = None


_FILE_NAME = "<case>"
# Calls whose effect would outlast a job, each with what undoes it. Old releases keep `eval` in their tracer.
_LASTING: dict[str, Callable[[Any], object]] = {
    "set_default_dtype(": lambda paddle: paddle.set_default_dtype("float32"),
    "set_global_initializer(": lambda paddle: paddle.nn.initializer.set_global_initializer(None),
    "set_grad_enabled(": lambda paddle: paddle.set_grad_enabled(True).__enter__(),
    ".eval()": lambda paddle: paddle.nn.Layer().train(),
}


def execute(paddle: Any, job: Job, device: str = "cpu") -> Iterator[Report]:
    """Yields the report so far at each stage, so that earlier results stand when a later stage fails."""
    executor = EXECUTORS[job.mode]
    try:
        yield from executor.run(paddle, job, device)
    finally:
        if executor.builds_program or "enable_static" in job.code:
            paddle.disable_static()
        for sign, undo in _LASTING.items():
            if sign in job.code:
                with suppress(AttributeError):  # A release that lacks the API has nothing to undo.
                    undo(paddle)


def execute_together(paddle: Any, jobs: Sequence[Job], device: str = "cpu") -> list[Report]:
    """Runs jobs of one mode at once. An error in any of them is raised."""
    run_together = jobs[0].mode.executor.run_together
    assert run_together
    try:
        *_, reports = run_together(paddle, jobs, device)
    finally:
        paddle.disable_static()
    return reports


def script_job(code: str) -> Job:
    """A job that is no case, such as a question about the release. The code leaves its answer in `out`."""
    return Job(code, (), Mode.DYNAMIC, is_slow=True)


def _run_dynamic(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    variables = {feed.name: _tensor(paddle, feed) for feed in job.feeds}
    if job.written_feed:
        [written] = [feed for feed in job.feeds if feed.name == job.written_feed]
        variables["out"] = _writable(paddle, written, variables[written.name])
    yield Report(Stage.CALL)

    try:
        out = _evaluate(paddle, job, variables)
    except Exception as error:
        if _line_of(error) in job.own_lines:
            yield Report(Stage.INPUTS)  # The release cannot do what the case needs around the op.
        raise
    outputs = leaves(out)
    yield Report(Stage.CALL, is_reading=True)
    packed = [pack(output) for output in outputs]
    changed = [feed.name for feed in job.feeds if pack(variables[feed.name]).data != feed.values.data]
    sources = [variables[feed.name] for feed in job.feeds if feed.grad]
    targets = _differentiable(outputs, packed) if sources else []
    stage = Stage.BACKWARD if targets else Stage.CLEANUP
    report = Report(stage, packed, is_sequence=isinstance(out, (list, tuple)), changed=changed)
    yield report

    if targets:
        if job.is_summed:
            reduce(add, [outputs[position].sum() for position in targets]).backward()
            grads = [source.grad for source in sources]
        else:
            sent = [paddle.to_tensor(upstream(packed[position], position)) for position in targets]
            grads = paddle.grad([outputs[position] for position in targets], sources, sent, allow_unused=True)
        yield report._replace(is_reading=True)
        packed_grads = [None if grad is None else pack(grad) for grad in grads]
        yield report._replace(stage=Stage.CLEANUP, targets=targets, grads=packed_grads)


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
        fetched = iter(executor.run(program, feed=arrays, fetch_list=wanted) if wanted else [])
        return [[None if value is None else pack(next(fetched)) for value in group] for group in groups]

    with static.program_guard(program, static.Program()):
        variables = [variables_of(job) for job in jobs]
        yield [Report(Stage.CALL)] * len(jobs)

        outputs = [leaves(_evaluate(paddle, job, own)) for job, own in zip(jobs, variables)]
        if not all(hasattr(output, "shape") for output in leaves(outputs)):
            yield [Report(Stage.INPUTS)] * len(jobs)  # A result is a Python value, which no program can give.
            return
        shapes = [[list(output.shape) for output in own] for own in outputs]
        parts = []
        for job, own, results, inferred, packed in zip(jobs, variables, outputs, shapes, fetch(outputs)):
            sources = [own[feed.name] for feed in job.feeds if feed.grad]
            targets = _differentiable(results, packed) if sources else []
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


EXECUTORS = {
    Mode.DYNAMIC: Executor(
        run=_run_dynamic,
        phrase="run in dynamic mode",
        builds_program=False,
        repro=ReproSource(
            setup="",
            input="{name} = paddle.to_tensor({array})",
            backward_of_sum="{total}.backward()",
            backward="grads = paddle.grad({targets}, {sources}, {weights}, allow_unused=True)",
        ),
    ),
    Mode.STATIC: Executor(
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
    ),
}


def _tensor(paddle: Any, feed: Feed) -> Any:
    values = unpack(feed.values)
    if feed.strided:  # An array arrives contiguous, so the view has to be Paddle's own.
        tensor = paddle.transpose(paddle.to_tensor(values.T.copy()), list(range(values.ndim))[::-1]).detach()
    else:
        tensor = paddle.to_tensor(values.copy())
    tensor.stop_gradient = not feed.grad
    return tensor


def _writable(paddle: Any, feed: Feed, tensor: Any) -> Any:
    """A copy for the case to write to. A fault of `clone` must show here, or it would be blamed on the op."""
    if not (feed.grad or feed.strided):
        return _tensor(paddle, feed)
    copy = tensor.clone()
    if pack(copy) != pack(tensor):
        raise RuntimeError("the clone of an input differs from it")
    return copy


def _differentiable(outputs: list[Any], packed: list[Packed]) -> list[int]:
    """The positions of the outputs that pass a gradient back."""
    return [
        position
        for position, output in enumerate(outputs)
        if packed[position].is_inexact and not getattr(output, "stop_gradient", True)
    ]


def _evaluate(paddle: Any, job: Job, variables: dict[str, Any]) -> Any:
    scope = {"paddle": paddle, "np": np, "nan": nan, "inf": inf, "printed": printed, **variables}
    exec(_compiled(job.code), scope)
    # The code may bind an input's name to the parameter that it loaded the input into.
    variables.update({name: scope[name] for name in variables})
    return scope["out"]


def _line_of(error: Exception) -> int:
    """The line of the job's code at which the error was raised."""
    frames = walk_tb(error.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename == _FILE_NAME), 0)


@lru_cache(maxsize=4096)
def _compiled(code: str) -> Any:
    return compile(code, _FILE_NAME, "exec")
