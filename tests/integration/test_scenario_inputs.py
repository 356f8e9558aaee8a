"""A scenario with inputs is judged, shrunk and reproduced as a call is."""

import subprocess

import pytest

from conformance.generate import scenarios
from conformance.judge.expected import Expected
from conformance.releases import launch
from conformance.releases.select import select
from conformance.run.client import Worker
from conformance.run.op_run import run_op
from conformance.run.session import ReleaseSession
from tools.fault_injection import python_with_fault

SCENARIO = """\
# covers: paddle.tanh, paddle.multiply
# input: x = paddle.to_tensor([[0.5, 0.0, -1.25], [0.75, 0.75, 2.0]], "float64", stop_gradient=False)
# input: y = paddle.to_tensor([[1.5, -0.25, 0.5], [2.0, 1.0, -1.0]], "float64", stop_gradient=False)
# mode: {mode}
hidden = paddle.tanh(x)
out = [hidden * y]
"""
# The result stays right, and the gradient is 1% too large in float64.
STEEP_TANH = """
import paddle
true_tanh = paddle.tanh
def tanh(x):
    out = true_tanh(x)
    return out + (out - out.detach()) * 0.01 if x.dtype == paddle.float64 else out
paddle.tanh = tanh
"""


@pytest.mark.parametrize("mode", ["dynamic", "static"])
def test_a_wrong_gradient_under_a_scenario_is_found_shrunk_and_reproduced(tmp_path, worker, mode):
    (tmp_path / "gated.py").write_text(SCENARIO.format(mode=mode))
    expected = Expected(scenarios.read(tmp_path / "gated.py"))
    faulty_python = python_with_fault(tmp_path / "faulty", STEEP_TANH)
    with Worker(launch.own("faulty", faulty_python)) as faulty:
        sessions = {"sound": ReleaseSession(worker), "faulty": ReleaseSession(faulty)}
        results = run_op("paddle.tanh", [expected], sessions)

    assert results.clusters["sound"] == []
    [cluster] = results.clusters["faulty"]
    assert cluster.symptom == "wrong-grad"
    assert {"ties", "zero", "negative"} < expected.traits
    assert cluster.trigger == ["float64", "gated", "gradient"]

    shrunk = results.shrunk[cluster.shrunk]
    assert "# mode" not in shrunk.text
    assert "[[" not in shrunk.text
    sound_python = select(["3.3.1"])[0].interpreter().command
    for witness in (results.witnesses[cluster.witness], shrunk):
        script = witness.repros["faulty"]
        assert subprocess.run([*sound_python, "-c", script], capture_output=True).returncode == 0
        failed = subprocess.run([faulty_python, "-c", script], capture_output=True, text=True)
        assert "AssertionError" in failed.stderr
