"""Runs the witnesses of planted faults on a release."""

import numpy as np

from conformance.releases.select import select
from conformance.run.client import Worker
from conformance.worker.modes import Mode, script_job
from conformance.worker.protocol import Feed, Job, pack, unpack
from tools.planted import SETS
from tools.planted.one_mode import Case
from tools.planted.plant import REFUSED

FOR_WITNESSES = """
F = paddle.nn.functional
nn, optimizer, lr = paddle.nn, paddle.optimizer, paddle.optimizer.lr

def T(values, dtype="float32"):
    return paddle.to_tensor(np.array(values, dtype))

def grad(call, x):
    x.stop_gradient = False
    return paddle.grad(call(x), x)[0]

def after(call, x):
    call(x)
    return x

def static(call, values, shape=None):
    fed = np.array(values, "float32")
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program()):
        result = call(paddle.static.data("x", shape or fed.shape, "float32"))
        return paddle.static.Executor().run(feed={"x": fed}, fetch_list=[result])[0]

def filled(layer):
    for parameter in layer.parameters():
        parameter.set_value(np.full(parameter.shape, 0.5, "float32"))
    return layer

def called(layer, x):
    layer(x)
    return layer

def evaluating(layer):
    layer.eval()
    return layer

def loaded(layer, source):
    layer.set_state_dict(source.state_dict())
    return layer

def grad_of(layer, name, x):
    layer(x).sum().backward()
    return getattr(layer, name).grad

def state_grad(layer, x, state):
    x.stop_gradient = state.stop_gradient = False
    layer(x, state)[0].sum().backward()
    return state.grad

def trained(make, gradients, resumes=False, **attributes):
    attr = paddle.ParamAttr(initializer=nn.initializer.Constant(1.0), **attributes)
    parameter = paddle.create_parameter([1], "float32", attr=attr)
    trainer = make(parameter)
    for gradient in gradients:
        (parameter * gradient).sum().backward()
        trainer.step()
        trainer.clear_grad()
        if resumes:
            trainer.set_state_dict(trainer.state_dict())
    return parameter

def rates(scheduler, steps, *metrics):
    seen = []
    for _ in range(steps):
        scheduler.step(*metrics)
        seen.append(scheduler())
    return T(seen)
"""


def right_on(release, set_name):
    """The ops of a set whose witness gives the right answer on a release."""
    faults = SETS[set_name].values()
    reports = run_witnesses(release, [(fault, fault.mode) for fault in faults])
    return {fault.op for fault, report in zip(faults, reports, strict=True) if is_right(report, fault)}


def run_witnesses(release, faults_and_modes):
    """A report for each pair. Only a witness that is a `Case` heeds the mode."""
    with Worker(select([release])[0].interpreter()) as worker:
        return list(worker.run([_job(fault.witness, mode) for fault, mode in faults_and_modes]))


def is_right(report, fault):
    right = fault.right
    if right == REFUSED or report.outputs is None:
        return right == REFUSED and bool(report.error)
    results = report.outputs
    if isinstance(fault.witness, Case) and fault.witness.reads != "outputs":
        results = (getattr(report, fault.witness.reads) or [None])[-1:]
    if None in results:
        return False
    arrays = [unpack(result) for result in results]
    got = arrays[0] if len(arrays) == 1 else np.array(arrays)
    if got.dtype.kind in "biu":
        return got.tolist() == right
    return got.shape == np.shape(right) and np.allclose(got, right, rtol=1e-5, atol=0, equal_nan=True)


def _job(witness, mode):
    if not isinstance(witness, Case):
        return script_job(f"{FOR_WITNESSES}\nout = [{witness}]")
    feeds = tuple(_feed(witness, name) for name in witness.arrays)
    return Job(f"out = {witness.call}", feeds, Mode(mode), is_slow=True, is_summed=True)


def _feed(case, name):
    array = np.array(case.arrays[name], case.dtype)
    shape = tuple(-1 if axis == case.unknown_axis else length for axis, length in enumerate(array.shape))
    return Feed(name, pack(array), grad=case.reads != "outputs", strided=False, declared_shape=shape)
