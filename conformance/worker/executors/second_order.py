"""Executes a case as eager calls, and then once more to differentiate its gradients, as a gradient penalty does."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import Any, Iterator, Sequence

import numpy as np

from conformance.nested import leaves
from conformance.worker.executors.dynamic import DYNAMIC, variables_of
from conformance.worker.executors.evaluation import evaluate
from conformance.worker.protocol import Feed, Job, Packed, Report, Stage, pack, unpack
from conformance.worker.upstream import upstream

_FIRST_DIRECTION = 8  # With the weights of an output as its direction, a transposed formula would pass.


def penalized(job: Job, report: Report) -> list[Feed]:
    """The feeds whose gradients are differentiated again, given what the plain backward pass gave."""
    sources = [feed for feed in job.feeds if feed.grad]
    return [feed for feed, grad in zip(sources, report.grads or ()) if grad and not feed.second_only]


def direction(job: Job, feed: Feed) -> Any:
    """The weights with which the gradient of this feed goes into the second backward pass."""
    values = unpack(feed.values)
    if job.is_summed:
        return np.ones_like(values)
    position = [other.name for other in job.feeds].index(feed.name)
    weights = upstream(feed.values, _FIRST_DIRECTION + position)
    # Some ops are defined only on Hermitian matrices, and so have a slope only along those.
    if values.dtype.kind in "fc" and values.ndim > 1 and np.array_equal(values, _adjoint(values)):
        return (weights + _adjoint(weights)) / 2
    return weights


def _adjoint(matrices: Any) -> Any:
    return matrices.swapaxes(-1, -2).conj()


def _run_twice(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    """The first run is that of dynamic mode, which tells the faults of the first order apart."""
    for report in DYNAMIC.run(paddle, job, device):
        yield report
    if not (feeds := penalized(job, report)):
        return
    if job.is_summed or any(feed.second_only for feed in job.feeds):  # The run so far took more gradients.
        yield report._replace(stage=Stage.BACKWARD)
        if not _gives_gradients_alone(paddle, job, feeds, device):
            yield report
            return
    report = report._replace(stage=Stage.SECOND_ORDER)
    yield report

    assert report.outputs
    variables = variables_of(paddle, job)
    outputs = leaves(evaluate(paddle, job, variables))
    targets = [outputs[position] for position in report.targets]
    inputs = [variables[feed.name] for feed in feeds]
    sources = [variables[feed.name] for feed in job.feeds if feed.grad]
    sent = [
        paddle.to_tensor(upstream(report.outputs[position], position))
        for position in (() if job.is_summed else report.targets)
    ]
    for gradient in sent:
        gradient.stop_gradient = False
    grads = paddle.grad(targets, inputs, sent or None, create_graph=True)
    graph_grads = _packed(grads)
    if not all(graph_grads):
        second = []
    elif job.is_summed:
        reduce(add, [grad.sum() for grad in grads]).backward()
        second = [source.grad for source in sources]
    else:
        weights = [
            paddle.to_tensor(direction(job, feed).reshape(grad.shape)) for feed, grad in zip(feeds, grads)
        ]
        # Without `allow_unused`, a derivative that was dropped would raise here, though in a sum it is lost silently.
        second = paddle.grad(grads, [*sources, *sent], weights, allow_unused=True)
    yield report._replace(is_reading=True)
    yield report._replace(stage=Stage.CLEANUP, graph_grads=graph_grads, second_grads=_packed(second))


def _gives_gradients_alone(paddle: Any, job: Job, wanted: list[Feed], device: str) -> bool:
    """Many kernels fail when they are asked for only some of their gradients, which is a fault of the first order."""
    feeds = tuple(feed._replace(grad=feed in wanted) for feed in job.feeds)
    *_, report = DYNAMIC.run(paddle, job._replace(feeds=feeds, is_summed=False), device)
    return bool(report.grads and all(report.grads))


def _packed(tensors: Sequence[Any]) -> list[Packed | None]:
    return [None if tensor is None else pack(tensor) for tensor in tensors]


SECOND_ORDER = DYNAMIC._replace(run=_run_twice, phrase="differentiated twice")
