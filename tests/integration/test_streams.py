"""A reader that goes away does not change the exit status of a command that runs Paddle."""

from tests.processes import run_without_reader
from tools.fault_injection import python_with_fault

SWAPPED = "paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor([[3.0, 5.0]]))"


def test_a_wrong_result_fails_the_check():
    assert run_without_reader("check", SWAPPED, "--paddle=2.4.2").returncode == 1


def test_a_regression_fails_the_gate_and_the_run_is_written(tmp_path):
    python = python_with_fault(tmp_path / "build", "import paddle\npaddle.sin = paddle.cos")
    options = ["--op=sin", "--mode=dynamic", "--examples=0", "-j1", "--out", tmp_path / "out"]
    assert run_without_reader("run", f"--paddle=mine={python}", "--against=3.3.1", *options).returncode == 1
    assert (tmp_path / "out" / "run.json").exists()
