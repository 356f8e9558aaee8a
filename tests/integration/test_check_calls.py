"""`check script.py` looks at the calls within the run."""

import json
import os
import subprocess
from textwrap import dedent

import pytest

from conformance.check.saved_calls import read_saved_calls
from tools.fault_injection import python_with_fault

FAULTS = """
import paddle

true_forward, true_tanh, true_step = paddle.nn.Conv1D.forward, paddle.tanh, paddle.optimizer.SGD.step

def forward(self, x):
    return true_forward(self, x) * 1.01

def tanh(x, name=None):
    y = true_tanh(x)
    return y * 1.5 - y.detach() * 0.5

def step(self):
    rate = self.get_lr()
    self.set_lr(rate * 1.1)
    true_step(self)
    self.set_lr(rate)

paddle.nn.Conv1D.forward, paddle.tanh, paddle.optimizer.SGD.step = forward, tanh, step
"""
TRAINING = """\
import sys, paddle
from paddle import nn
conv, norm, drop = nn.Conv1D(2, 3, 2), nn.BatchNorm1D(3), nn.Dropout(0.25)
optimizer = paddle.optimizer.SGD(0.5, parameters=[*conv.parameters(), *norm.parameters()])
x = paddle.randn([2, 2, 4]) + paddle.to_tensor([12345.5])
for step in range(int(sys.argv[1])):
    hidden = conv(x - x.mean())
    hidden = drop(norm(hidden))
    loss = paddle.tanh(hidden).sum()
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
"""


@pytest.fixture(scope="module")
def planted(cli, tmp_path_factory):
    """The check of a script that prints nothing, on a release with three faults."""
    folder = tmp_path_factory.mktemp("planted")
    (folder / "train.py").write_text(TRAINING)
    python = python_with_fault(folder / "faulty", FAULTS)
    options = ["--paddle", f"faulty={python}", "--format", "json", "--save-calls", "calls.jsonl"]
    return folder, cli("check", "train.py", *options, "--", 5, cwd=folder)


@pytest.mark.xdist_group("planted script")
class TestPlantedFaults:
    def test_each_is_blamed_on_its_call(self, planted):
        _, done = planted
        differences = json.loads(done.stdout)["differences"]
        assert [(own["api"], own["file"], own["line"], own["symptom"]) for own in differences] == [
            ("paddle.nn.Conv1D", "train.py", 7, "wrong-value"),
            ("paddle.tanh", "train.py", 9, "wrong-grad"),
            ("paddle.optimizer.SGD", "train.py", 11, "wrong-value"),
        ]
        assert differences[0]["releases"] == ["faulty"]
        assert done.returncode == 1

    def test_every_call_is_judged_and_repeats_are_sampled(self, planted):
        coverage = json.loads(planted[1].stdout)["coverage"]["faulty"]
        assert coverage["calls"] == 2 + 5 * 9
        assert coverage["judged"] == coverage["calls"]
        assert coverage["sampled"] < coverage["calls"]

    def test_the_repro_fails(self, planted):
        folder, done = planted
        repro = json.loads(done.stdout)["differences"][1]["repro"]
        ran = subprocess.run([folder / "faulty" / "python", "-c", repro], capture_output=True, text=True)
        assert "AssertionError" in ran.stderr

    def test_the_saved_calls_have_forms_and_no_data(self, planted):
        path = planted[0] / "calls.jsonl"
        lines = {call.source: call.line for call in read_saved_calls(path)}
        assert lines["paddle.nn.Dropout(0.25)"] == 3
        assert lines['paddle.tanh(Tensor([2, 3, 3], "float32"))'] == 9
        assert "12345" not in path.read_text()


def test_an_endless_run_is_cut_off_and_says_what_it_has_not_seen(cli, tmp_path):
    code = """
        import paddle
        class Double(paddle.autograd.PyLayer):
            forward = backward = staticmethod(lambda context, x: x * 2)
        weight = paddle.create_parameter([2], "float32")
        Double.apply(weight).abs()
        paddle._C_ops.relu(weight)
        while True:
            weight.exp()
    """
    (tmp_path / "endless.py").write_text(dedent(code))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    done = cli("check", tmp_path / "endless.py", "--paddle=3.3.1", "--timeout=24", env=environment)
    assert "is cut off after" in done.stdout
    assert "paddle._C_ops.relu" in done.stdout
    assert "an unknown call" in done.stdout
    assert "nothing is known of the 2 calls not seen" in done.stdout
    assert done.returncode == 0
    assert not list(scratch.iterdir())
