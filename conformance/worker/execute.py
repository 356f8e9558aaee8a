"""Runs one case on a Paddle, real or the reference. All that goes in and out is builtins and raw bytes."""

from __future__ import annotations

from functools import lru_cache
from math import inf, nan, prod
from typing import Any, Dict, Iterator, NamedTuple, Tuple

import numpy as np

from conformance.worker.printed import printed

Packed = Tuple[str, Tuple[int, ...], bytes]  # dtype, shape, elements; bfloat16 travels as uint16
Report = Dict[str, Any]


class Feed(NamedTuple):
    name: str
    values: Packed
    grad: bool
    strided: bool


class Job(NamedTuple):
    code: str  # leaves its result in `out`
    feeds: tuple[Feed, ...]
    static: bool = False
    unknown_dims: bool = False
    copied: str = ""  # the feed whose copy starts as `out`, for an op that writes to it


def pack(value: Any) -> Packed:
    # 2.5 gives a 0-dim tensor to NumPy as a vector, on purpose.
    array = value.numpy().reshape(value.shape) if hasattr(value, "numpy") else np.asarray(value)
    if array.dtype.kind == "O":
        array = np.asarray(repr(value))
    return array.dtype.str, array.shape, array.tobytes()


def unpack(packed: Packed) -> Any:
    dtype, shape, elements = packed
    return np.frombuffer(elements, dtype).reshape(shape)


def upstream(output: Packed, position: int) -> Any:
    """The gradient sent back into an output: exact in every dtype, and uneven, or it would hide bugs."""
    dtype, shape, _ = output
    cycle, size = _upstream_cycle(dtype, position), prod(shape)
    return (cycle.copy() if size <= len(cycle) else np.tile(cycle, size // len(cycle) + 1))[:size].reshape(
        shape
    )


@lru_cache(maxsize=256)
def _upstream_cycle(dtype: str, position: int) -> Any:
    steps = np.arange(23 * 5 * 7, dtype="int64") + 5 * position
    values = (steps * 7 % 23 + 12) / 8 * np.where(steps % 5 == 2, -1, 1)
    if np.dtype(dtype).kind == "c":
        values = values + 0.25j * (steps % 7 + 1)
    if np.dtype(dtype) == np.uint16:
        values = values.astype("float32").view("uint32") >> 16
    return values.astype(dtype)


def is_inexact(output: Packed) -> bool:
    return output[0][1] in "fc" or output[0][1:] == "u2"


def flatten(out: Any) -> list[Any]:
    return [leaf for item in out for leaf in flatten(item)] if isinstance(out, (list, tuple)) else [out]


def execute(paddle: Any, job: Job, device: str = "cpu") -> Iterator[Report]:
    """Reports each stage as it begins, so that a crash is blamed on the right one and earlier results stand."""
    try:
        yield from _static(paddle, job, device) if job.static else _dynamic(paddle, job)
    finally:
        if job.static or "enable_static" in job.code:
            paddle.disable_static()


def _dynamic(paddle: Any, job: Job) -> Iterator[Report]:
    inputs = {feed.name: _tensor(paddle, feed) for feed in job.feeds}
    if job.copied:
        inputs["out"] = inputs[job.copied].clone()
    yield {"stage": "call"}
    out = _evaluate(paddle, job, inputs)
    outputs = flatten(out)
    packed = [pack(output) for output in outputs]
    changed = [feed.name for feed in job.feeds if pack(inputs[feed.name])[2] != feed.values[2]]
    sources = [inputs[feed.name] for feed in job.feeds if feed.grad]
    targets = _differentiable(outputs, packed) if sources else []
    stage = "backward" if targets else "free"
    yield {"stage": stage, "outputs": packed, "changed": changed, "sequence": isinstance(out, (list, tuple))}
    if targets:
        sent = [paddle.to_tensor(upstream(packed[at], at)) for at in targets]
        grads = paddle.grad([outputs[at] for at in targets], sources, sent, allow_unused=True)
        yield {"stage": "free", "targets": targets, "grads": [g if g is None else pack(g) for g in grads]}


def _static(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    paddle.enable_static()
    static = paddle.static
    executor = static.Executor(paddle.CUDAPlace(0) if device == "cuda" else paddle.CPUPlace())
    program = static.Program()
    fed = {feed.name: unpack(feed.values).copy() for feed in job.feeds}
    with static.program_guard(program, static.Program()):
        inputs = {}
        for feed in job.feeds:
            shape = declared_shape(feed.values, job.unknown_dims)
            inputs[feed.name] = static.data(feed.name, shape, fed[feed.name].dtype.name)
            inputs[feed.name].stop_gradient = not feed.grad
        if job.copied:
            inputs["out"] = inputs[job.copied].clone()
        yield {"stage": "call"}
        outputs = flatten(_evaluate(paddle, job, inputs))
        if not all(hasattr(output, "shape") for output in outputs):  # a Python result: no program to run
            yield {"stage": "inputs"}
            return
        inferred = [list(output.shape) for output in outputs]
        packed = [pack(value) for value in executor.run(program, feed=fed, fetch_list=outputs)]
        sources = [inputs[feed.name] for feed in job.feeds if feed.grad]
        targets = _differentiable(outputs, packed) if sources else []
        yield {"stage": "backward" if targets else "free", "outputs": packed, "inferred": inferred}
        if targets:
            sent = []
            for at in targets:
                fed[f"g{at}"] = upstream(packed[at], at)
                sent.append(static.data(f"g{at}", inferred[at], fed[f"g{at}"].dtype.name))
            grads = static.gradients([outputs[at] for at in targets], sources, sent)
            wanted = [g for g in grads if g is not None]
            values = iter(executor.run(program, feed=fed, fetch_list=wanted) if wanted else [])
            found = [g if g is None else pack(next(values)) for g in grads]
            yield {"stage": "free", "targets": targets, "grads": found}


def declared_shape(values: Packed, unknown_dims: bool) -> list[int]:
    """With `unknown_dims`, the first two lengths of a matrix or more are left to the feed."""
    shape = list(values[1])
    return [-1, -1, *shape[2:]] if unknown_dims and len(shape) > 1 else shape


def _tensor(paddle: Any, feed: Feed) -> Any:
    values = unpack(feed.values)
    if feed.strided:  # an array arrives contiguous, so the view has to be Paddle's own
        tensor = paddle.transpose(paddle.to_tensor(values.T.copy()), list(range(values.ndim))[::-1]).detach()
    else:
        tensor = paddle.to_tensor(values.copy())
    tensor.stop_gradient = not feed.grad
    return tensor


def _differentiable(outputs: list[Any], packed: list[Packed]) -> list[int]:
    return [
        at
        for at, output in enumerate(outputs)
        if is_inexact(packed[at]) and not getattr(output, "stop_gradient", True)
    ]


def _evaluate(paddle: Any, job: Job, inputs: dict[str, Any]) -> Any:
    scope = {"paddle": paddle, "np": np, "nan": nan, "inf": inf, "printed": printed, **inputs}
    exec(_compiled(job.code), scope)
    return scope["out"]


@lru_cache(maxsize=4096)
def _compiled(code: str) -> Any:
    return compile(code, "<case>", "exec")
