"""A fault that only one mode has turns the gate red, and its finding names that mode."""

import json

import pytest

from tools.fault_injection import python_with_fault

pytestmark = pytest.mark.xdist_group("modes")

CONVERTED = """
import paddle
true_to_static = paddle.jit.to_static
def to_static(function, *args, full_graph=None, **options):
    converted = true_to_static(function, *args, full_graph=full_graph, **options)
    if full_graph is not {full_graph}:
        return converted
    def call(*tensors):
        out = converted(*tensors)
        if not out.stop_gradient:
            out.register_hook(lambda gradient: gradient * 2)
        return out
    class Faulty:
        __call__ = staticmethod(call)
        def __getattr__(self, name):
            return getattr(converted, name)
    return Faulty() if not isinstance(function, paddle.nn.Layer) else converted
paddle.jit.to_static = to_static
"""
PREDICTED = """
import paddle.inference as inference
true_create = inference.create_predictor
true_copy = inference.Tensor.copy_to_cpu
def create_predictor(config):
    factor = 2 if config.mkldnn_enabled() is {onednn} else 1
    inference.Tensor.copy_to_cpu = lambda tensor: true_copy(tensor) * factor
    return true_create(config)
inference.create_predictor = create_predictor
"""
DIFFERENTIATED = """
import paddle
true_grad = paddle.grad
def grad(*args, create_graph=False, **options):
    grads = true_grad(*args, create_graph=create_graph, **options)
    return [g * 2 - g.detach() for g in grads] if create_graph else grads
paddle.grad = grad
"""
FAULTS = {
    "to_static": CONVERTED.format(full_graph=True),
    "sot": CONVERTED.format(full_graph=False),
    "predictor": PREDICTED.format(onednn=False),
    "onednn": PREDICTED.format(onednn=True),
    "second_order": DIFFERENTIATED,
}


@pytest.fixture(scope="module")
def gated(cli, tmp_path_factory):
    """The exit status and the run of one build for each mode."""
    folder = tmp_path_factory.mktemp("modes")
    builds = [f"--paddle={mode}={python_with_fault(folder / mode, code)}" for mode, code in FAULTS.items()]
    modes = [f"--mode={mode}" for mode in FAULTS]
    done = cli(
        "run", "--op=paddle.tanh", "--examples=0", "--against=3.3.1", "-j1", *builds, *modes, cwd=folder
    )
    return done.returncode, json.loads((folder / "reports/latest/run.json").read_text())


def test_the_gate_is_red(gated):
    status, _ = gated
    assert status == 1


@pytest.mark.parametrize("mode", FAULTS)
def test_the_regression_names_the_mode(gated, mode):
    _, run = gated
    [gate] = [gate for gate in run["gates"] if gate["release"] == mode]
    regressed = {regression["finding"] for regression in gate["regressions"]}
    findings = [finding for finding in run["findings"] if finding["id"] in regressed]
    assert {name for finding in findings for name in finding["modes"]} == {mode}
    assert all(mode in finding["id"] for finding in findings)
