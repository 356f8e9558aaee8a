"""`--device cuda`, against stand-ins for a CUDA build of Paddle and for the card."""

import shutil
import sys
from pathlib import Path

import pytest
import torch

from conformance.errors import ConformanceError
from conformance.generate.notation import parse
from conformance.judge.compare import Capabilities, judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.releases.launch import Interpreter
from conformance.releases.select import Own
from conformance.run.client import Worker
from conformance.run.cuda import Capacity, capacity_for
from conformance.worker.modes import script_job
from conformance.worker.protocol import Report, Stage, unpack

ADDITION = parse("paddle.add(paddle.to_tensor([1.0]), paddle.to_tensor([2.0]))")
BUILDS = [Own(f"build{number}", Path(sys.executable)) for number in range(6)]


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    shutil.copy(Path(__file__).parents[1] / "data/pretend_cuda_paddle.py", folder / "paddle.py")
    environment = {"PYTHONPATH": str(folder), "NVIDIA_TF32_OVERRIDE": "1"}
    with Worker(Interpreter("mine", (sys.executable,), environment), "cuda") as started:
        yield started


def pretend_card(monkeypatch, free_gb):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free_gb * 10**9, 80 * 10**9))


def test_tf32_is_off(worker):
    [report] = worker.run([script_job("import os\nout = os.environ['NVIDIA_TF32_OVERRIDE']")])
    assert str(unpack(report.outputs[0])) == "0"


@pytest.mark.parametrize("ending", ["out = []", "paddle.to_tensor(np.ones(1))"])
def test_a_device_assert_is_blamed_on_its_case_and_spares_the_next(worker, ending):
    guilty, after = worker.run([script_job(f"paddle.fail_an_assert()\n{ending}"), ADDITION.job])
    assert "CUDA error(710)" in guilty.error
    assert unpack(after.outputs[0]).tolist() == [3.0]


@pytest.mark.parametrize(
    ("error", "is_replaced"), [("OSError('(External) CUBLAS error(13).')", True), ("ValueError('no')", False)]
)
def test_only_an_error_of_cuda_costs_a_new_child(worker, error, is_replaced):
    pid = script_job("import os\nout = os.getpid()")
    before, _, after = worker.run([pid, script_job(f"raise {error}"), pid])
    assert (before.outputs != after.outputs) is is_replaced


@pytest.mark.parametrize(
    "report",
    [
        Report(Stage.INPUTS, error="OSError: (External) CUDA error(719), unspecified launch failure."),
        Report(Stage.CALL, error="MemoryError: ResourceExhaustedError: Out of memory error on GPU 0."),
    ],
)
def test_a_lost_context_or_a_full_card_is_an_error(report):
    capabilities = Capabilities(["float32"], None)
    assert judge(Expected(ADDITION), report, capabilities).verdict is Verdict.ERROR


@pytest.mark.parametrize(
    ("free_gb", "builds", "fitting"), [(6, 6, (1, 2)), (16, 1, (2, 1)), (24, 6, (2, 5)), (80, 2, (8, 2))]
)
def test_the_live_contexts_fit_in_the_card(monkeypatch, free_gb, builds, fitting):
    pretend_card(monkeypatch, free_gb)
    assert capacity_for(BUILDS[:builds], Capacity(jobs=8, at_once=5)) == fitting


def test_a_full_card_is_refused(monkeypatch):
    pretend_card(monkeypatch, 3)
    with pytest.raises(ConformanceError, match=r"3\.0 GB free"):
        capacity_for(BUILDS, Capacity(1, 1))


@pytest.mark.parametrize("command", [["run", "--op=abs"], ["check", ADDITION.code], ["check", __file__]])
def test_a_numbered_release_is_refused_before_it_is_installed(cli, tmp_path, command):
    done = cli(*command, "--device=cuda", "--paddle=3.3.1", cwd=tmp_path)
    assert done.returncode == 2
    assert "NAME=PYTHON" in done.stderr
