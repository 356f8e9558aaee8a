"""The least that the calls can cost: the same Paddle calls in a bare loop. It runs in a release, as one job."""

import gc
import time
from contextlib import suppress
from functools import partial
from math import inf, nan

import numpy as np
import paddle

from conformance.nested import leaves
from conformance.worker.modes import Mode, execute
from conformance.worker.protocol import pack, unpack
from conformance.worker.upstream import upstream


def forward(code, feeds):
    """Returns the outputs, and the inputs that ask for a gradient."""
    scope = {"paddle": paddle, "np": np, "nan": nan, "inf": inf}
    for feed in feeds:
        scope[feed.name] = paddle.to_tensor(feed.values)
        scope[feed.name].stop_gradient = not feed.grad
    exec(code, scope)
    return leaves(scope["out"]), [scope[feed.name] for feed in feeds if feed.grad]


def upstream_gradients(code, feeds):
    """Finds the gradient to send into each output, by position, so that the timed loop need not."""
    gradients = {}
    with suppress(Exception):
        outputs, _ = forward(code, feeds)
        for position, output in enumerate(outputs):
            packed = pack(output)
            if packed.is_inexact and not output.stop_gradient:
                gradients[position] = upstream(packed, position)
    return gradients


def run_dynamic(code, feeds, gradients):
    outputs, sources = forward(code, feeds)
    arrays = [output.numpy() for output in outputs]
    if gradients:
        targets = [outputs[position] for position in gradients]
        tensors = [paddle.to_tensor(gradient) for gradient in gradients.values()]
        grads = paddle.grad(targets, sources, tensors, allow_unused=True)
        arrays += [grad.numpy() for grad in grads if grad is not None]
    return arrays


def run_static(job):
    list(execute(paddle, job))  # Building and running the program is nearly all of the time.
    gc.collect()


def prepared(job):
    """A function that runs the job, with all the work that can be done in advance done."""
    if job.mode is Mode.STATIC:
        return partial(run_static, job)
    source = job.code
    if job.written_feed:
        source = f"out = {job.written_feed}.clone()\n{source}"
    code = compile(source, "<case>", "exec")
    feeds = [feed._replace(values=unpack(feed.values).copy()) for feed in job.feeds]
    return partial(run_dynamic, code, feeds, upstream_gradients(code, feeds))


def seconds(jobs):
    """The processor time of the jobs, with the static ones last."""
    calls = [prepared(job) for job in sorted(jobs, key=lambda job: job.mode is Mode.STATIC)]
    gc.freeze()
    started = time.process_time()
    for call in calls:
        with suppress(Exception):  # Some calls are meant to be refused.
            call()
    return time.process_time() - started
