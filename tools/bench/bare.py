"""The limit: the same Paddle calls in a bare loop. It runs in a release, as one job with `jobs` in scope."""

import gc
import time
from math import inf, nan

import numpy as np
import paddle

from conformance.nested import leaves
from conformance.worker.modes import execute
from conformance.worker.protocol import pack, unpack
from conformance.worker.upstream import upstream


def dynamic(code, feeds, sent):
    scope = {"paddle": paddle, "np": np, "nan": nan, "inf": inf}
    for name, values, grad in feeds:
        scope[name] = paddle.to_tensor(values)
        scope[name].stop_gradient = not grad
    exec(code, scope)
    outputs = leaves(scope["out"])
    arrays = [it.numpy() for it in outputs]
    if sent is None:  # the rehearsal, which finds out what to send back
        packed = map(pack, arrays)
        return {
            at: upstream(it, at)
            for at, it in enumerate(packed)
            if it.is_inexact and not outputs[at].stop_gradient
        }
    if sent:
        sources = [scope[name] for name, _, grad in feeds if grad]
        tensors = [paddle.to_tensor(it) for it in sent.values()]
        grads = paddle.grad([outputs[at] for at in sent], sources, tensors, allow_unused=True)
        arrays += [it.numpy() for it in grads if it is not None]
    return sent


def static(job):
    list(execute(paddle, job))  # building and running the program is nearly all of it
    gc.collect()


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception:
        return {}


def seconds(jobs):
    calls = []
    for job in sorted(jobs, key=lambda it: it.mode == "static"):
        code = compile(
            f"out = {job.written_feed}.clone()\n" * bool(job.written_feed) + job.code, "<case>", "exec"
        )
        feeds = [(it.name, unpack(it.values).copy(), it.grad) for it in job.feeds]
        calls.append(
            (static, job)
            if job.mode == "static"
            else (dynamic, code, feeds, attempt(dynamic, code, feeds, None))
        )
    gc.freeze()
    started = time.process_time()
    for call in calls:
        attempt(*call)
    return time.process_time() - started
