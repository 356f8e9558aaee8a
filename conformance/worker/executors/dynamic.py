"""Executes a case as eager calls."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import Any, Iterator

from conformance.nested import leaves
from conformance.worker.executors.base import Executor, ReproSource
from conformance.worker.executors.evaluation import differentiable, evaluate, line_of
from conformance.worker.protocol import Feed, Job, Report, Stage, pack, unpack
from conformance.worker.upstream import loss_weights, upstream


def _run_dynamic(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    variables = variables_of(paddle, job)
    yield Report(Stage.CALL)

    try:
        out = evaluate(paddle, job, variables)
    except Exception as error:
        if line_of(error) in job.own_lines:
            yield Report(Stage.INPUTS)  # The release cannot do what the case needs around the op.
        raise
    yield from read_and_differentiate(paddle, job, out, variables)


def variables_of(paddle: Any, job: Job) -> dict[str, Any]:
    """The tensors that the code starts with, among them `out` if it writes to one."""
    variables = tensors_of(paddle, job)
    if job.written_feed:
        [written] = [feed for feed in job.feeds if feed.name == job.written_feed]
        variables["out"] = _writable(paddle, written, variables[written.name])
    return variables


def tensors_of(paddle: Any, job: Job) -> dict[str, Any]:
    """An eager tensor or a parameter for each feed."""
    return {feed.name: tensor_of(paddle, feed) for feed in job.feeds}


def read_and_differentiate(paddle: Any, job: Job, out: Any, variables: dict[str, Any]) -> Iterator[Report]:
    """The stages that follow a call which has returned eager tensors."""
    outputs = leaves(out)
    yield Report(Stage.CALL, is_reading=True)
    packed = [pack(output) for output in outputs]
    changed = [feed.name for feed in job.feeds if pack(variables[feed.name]).data != feed.values.data]
    sources = [variables[feed.name] for feed in job.feeds if feed.grad]
    targets = differentiable(outputs, packed) if sources else []
    stage = Stage.BACKWARD if targets else Stage.CLEANUP
    report = Report(stage, packed, is_sequence=isinstance(out, (list, tuple)), changed=changed)
    yield report

    if targets:
        if job.is_summed:
            reduce(add, [outputs[position].sum() for position in targets]).backward()
            grads = [source.grad for source in sources]
        elif job.mode.executor.converts:  # Old releases take `paddle.grad` through no converted function.
            weights = [paddle.to_tensor(loss_weights(packed[position], position)) for position in targets]
            reduce(
                add, [(outputs[position] * weight).sum() for position, weight in zip(targets, weights)]
            ).backward()
            grads = [source.grad for source in sources]
        else:
            sent = [paddle.to_tensor(upstream(packed[position], position)) for position in targets]
            grads = paddle.grad([outputs[position] for position in targets], sources, sent, allow_unused=True)
        yield report._replace(is_reading=True)
        packed_grads = [None if grad is None else pack(grad) for grad in grads]
        yield report._replace(stage=Stage.CLEANUP, targets=targets, grads=packed_grads)


def tensor_of(paddle: Any, feed: Feed) -> Any:
    values = unpack(feed.values)
    if feed.is_parameter:
        tensor = paddle.create_parameter(list(values.shape), values.dtype.name)
        tensor.set_value(values.copy())
    elif feed.strided:  # An array arrives contiguous, so the view has to be Paddle's own.
        tensor = paddle.transpose(paddle.to_tensor(values.T.copy()), list(range(values.ndim))[::-1]).detach()
    else:
        tensor = paddle.to_tensor(values.copy())
    tensor.stop_gradient = not feed.grad
    return tensor


def _writable(paddle: Any, feed: Feed, tensor: Any) -> Any:
    """A copy for the case to write to. A fault of `clone` must show here, or it would be blamed on the op."""
    if not (feed.grad or feed.strided):
        return tensor_of(paddle, feed)
    copy = tensor.clone()
    if pack(copy) != pack(tensor):
        raise RuntimeError("the clone of an input differs from it")
    return copy


DYNAMIC = Executor(
    run=_run_dynamic,
    phrase="run in dynamic mode",
    builds_program=False,
    repro=ReproSource(
        setup="",
        input="{name} = paddle.to_tensor({array})",
        backward_of_sum="{total}.backward()",
        backward="grads = paddle.grad({targets}, {sources}, {weights}, allow_unused=True)",
    ),
)
