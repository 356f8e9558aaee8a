"""The modes, which are the ways to execute a case on a Paddle, whether a release or the reference.

To add one, give `Mode` a member and `EXECUTORS` an entry from `executors`. Keys, notation, traits, shrinking
and repros follow.
"""

from __future__ import annotations

from contextlib import suppress
from enum import Enum
from typing import Any, Callable, Iterator, Sequence

from conformance.worker.executors.base import Executor
from conformance.worker.executors.dynamic import DYNAMIC
from conformance.worker.executors.predictor import ONEDNN, PREDICTOR
from conformance.worker.executors.second_order import SECOND_ORDER
from conformance.worker.executors.static import STATIC
from conformance.worker.executors.to_static import SOT, TO_STATIC
from conformance.worker.protocol import Job, Report


class Mode(str, Enum):
    """A way to execute a case. The expected result does not depend on it. The simplest mode comes first."""

    DYNAMIC = "dynamic"
    STATIC = "static"
    TO_STATIC = "to_static"
    SOT = "sot"
    PREDICTOR = "predictor"
    ONEDNN = "onednn"
    SECOND_ORDER = "second_order"

    def __str__(self) -> str:
        return str(self.value)

    @property
    def executor(self) -> Executor:
        return EXECUTORS[self]


EXECUTORS = {
    Mode.DYNAMIC: DYNAMIC,
    Mode.STATIC: STATIC,
    Mode.TO_STATIC: TO_STATIC,
    Mode.SOT: SOT,
    Mode.PREDICTOR: PREDICTOR,
    Mode.ONEDNN: ONEDNN,
    Mode.SECOND_ORDER: SECOND_ORDER,
}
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
        if executor.traces or "enable_static" in job.code:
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


def plainest(job: Job) -> Job:
    """The job as the reference runs it. Neither the mode nor the way to hand over a tensor changes a result."""
    if job.mode is Mode.DYNAMIC and not any(feed.strided for feed in job.feeds):
        return job
    feeds = tuple(feed._replace(strided=False, is_parameter=False) for feed in job.feeds)
    return job._replace(mode=Mode.DYNAMIC, feeds=feeds)


def script_job(code: str) -> Job:
    """A job that is no case, such as a question about the release. The code leaves its answer in `out`."""
    return Job(code, (), Mode.DYNAMIC, is_slow=True)
