"""Executes a case through `paddle.jit.to_static`, which converts its source, or with SOT simulates its bytecode."""

from __future__ import annotations

import importlib
import os
import re
from contextlib import contextmanager
from typing import Any, Callable, Iterator

from conformance.nested import leaves
from conformance.worker.executors.base import Executor, ModeAbsent
from conformance.worker.executors.dynamic import DYNAMIC, read_and_differentiate, tensor_of, tensors_of
from conformance.worker.executors.model import Model, build_model
from conformance.worker.protocol import Job, Report, Stage

_NOT_COMPUTED = "the program gives a Python value, and computes no tensor"
_RAN_EAGERLY = "Paddle ran the call eagerly"
_UNKNOWN_ATTRIBUTE = re.compile(r"Unknown Tensor attribute: (\w+)")
_REPRO = DYNAMIC.repro._replace(backward="{loss}.backward()")
_CALLS = (
    "earlier = converted({other_arguments})",
    "out = converted({arguments})",
    "later = converted({later_arguments})",
)


def _run_to_static(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    if not hasattr(getattr(paddle, "jit", None), "to_static"):
        yield Report(Stage.CALL)
        raise ModeAbsent("the release has no paddle.jit.to_static")
    keep_errors_plain()
    variables = tensors_of(paddle, job)
    yield Report(Stage.CALL)

    model = build_model(paddle, job, variables)
    has_unknown_dims = any(-1 in feed.declared_shape for feed in model.feeds)
    specs = model.input_specs(paddle) if has_unknown_dims else None
    converted = paddle.jit.to_static(model.callable, input_spec=specs, **_full_graph(paddle))
    out, _others = _call(paddle, job, model, converted)
    fallback = ""
    if not getattr(converted, "forward", converted).get_traced_count():
        fallback = _RAN_EAGERLY
    elif not any(isinstance(output, paddle.Tensor) for output in leaves(out)):
        fallback = _NOT_COMPUTED
    for report in read_and_differentiate(paddle, job, out, model.variables):
        yield report._replace(fallback=fallback)


def _run_sot(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    if not _has_sot(paddle):
        yield Report(Stage.CALL)
        raise ModeAbsent("the release has no SOT")
    os.environ["MIN_GRAPH_SIZE"] = "0"  # SOT runs a smaller function than this eagerly, and says nothing.
    keep_errors_plain()
    variables = tensors_of(paddle, job)
    yield Report(Stage.CALL)

    model = build_model(paddle, job, variables)
    converted = paddle.jit.to_static(model.callable, full_graph=False)
    with _results_of_graphs() as computed, _original_error(paddle):
        out, _others = _call(paddle, job, model, converted)
    # A tensor that was written to after its graph had run has another version.
    is_computed = any(
        output is tensor and output.inplace_version == version
        for output in leaves(out)
        for tensor, version in computed
    )
    for report in read_and_differentiate(paddle, job, out, model.variables):
        yield report._replace(fallback="" if is_computed else _RAN_EAGERLY)


def _call(paddle: Any, job: Job, model: Model, converted: Callable[..., Any]) -> tuple[Any, list[Any]]:
    """Returns the judged result, and those of the calls around it, which have to last until the backward pass."""
    if not job.other_feeds:
        return converted(*model.arguments), []
    earlier = converted(*(tensor_of(paddle, feed) for feed in job.other_feeds))
    out = converted(*model.arguments)
    pairs = zip(model.feeds, model.arguments)
    later = converted(*(tensor / 2 if feed.name in job.halved_feeds else tensor for feed, tensor in pairs))
    return out, [earlier, later]


def keep_errors_plain() -> None:
    """An error is then raised as it is, without the source lines around it, and reads as in the other modes."""
    os.environ["TRANSLATOR_DISABLE_NEW_ERROR"] = "1"


@contextmanager
def _original_error(paddle: Any) -> Iterator[None]:
    """SOT wraps what a call raises in errors of its own, whose text is a traceback."""
    try:
        yield
    except Exception as wrapped:
        error: BaseException = wrapped
        while type(error).__name__ == "InnerError" and (cause := error.__cause__ or error.__context__):
            error = cause
        if unknown := _UNKNOWN_ATTRIBUTE.fullmatch(str(error)):
            getattr(paddle.zeros([1]), unknown[1])  # If eager tensors lack it too, their error says so.
        raise error from None


def _has_sot(paddle: Any) -> bool:
    """SOT and the keyword `full_graph` came with the release that dropped `paddle.fluid`."""
    return not hasattr(paddle, "fluid")


def _full_graph(paddle: Any) -> dict[str, bool]:
    return {"full_graph": True} if _has_sot(paddle) else {}


@contextmanager
def _results_of_graphs() -> Iterator[list[tuple[Any, int]]]:
    """Collects each tensor that a graph of SOT returns, with its version. SOT has no public way to tell."""
    graph_class = importlib.import_module("paddle.jit.sot.symbolic.compile_cache").FallbackWrapper
    run_graph = graph_class.__call__
    results: list[tuple[Any, int]] = []

    def run_and_note(graph: Any, *args: Any, **kwargs: Any) -> Any:
        outputs = run_graph(graph, *args, **kwargs)
        tensors = [output for output in leaves(outputs) if hasattr(output, "inplace_version")]
        results.extend((tensor, tensor.inplace_version) for tensor in tensors)
        return outputs

    graph_class.__call__ = run_and_note
    try:
        yield results
    finally:
        graph_class.__call__ = run_graph


def warm_up_conversion(paddle: Any) -> None:
    """Converts a function without running it, since the threads of an executor would not survive a fork."""
    function = _define("out = paddle.tanh(paddle.ones([2]) * 2)", paddle)
    paddle.jit.to_static(function, **_full_graph(paddle)).get_concrete_program()


def _warm_up_sot(paddle: Any) -> None:
    """A function without tensors is simulated like any other, and leaves no graph to run."""
    warm_up_conversion(paddle)
    if _has_sot(paddle):
        paddle.jit.to_static(_define("out = len([1])", paddle), full_graph=False)()


def _define(code: str, paddle: Any) -> Any:
    from conformance.worker.modes import script_job  # It imports this module.

    return build_model(paddle, script_job(code), {}).callable


TO_STATIC = Executor(
    run=_run_to_static,
    phrase="converted by to_static",
    builds_program=False,
    converts=True,
    warm_up=warm_up_conversion,
    repro=_REPRO._replace(
        call=("converted = paddle.jit.to_static(model{input_spec}, {full_graph})", *_CALLS)
    ),
)
SOT = Executor(
    run=_run_sot,
    phrase="converted by SOT",
    builds_program=False,
    converts=True,
    warm_up=_warm_up_sot,
    repro=_REPRO._replace(
        call=(
            'os.environ["MIN_GRAPH_SIZE"] = "0"  # SOT would run so small a function eagerly.',
            "converted = paddle.jit.to_static(model, full_graph=False)",
            *_CALLS,
        )
    ),
)
