"""A reader that goes away changes neither what a command does nor its exit status."""

import os
import subprocess
import sys

import made_up
import pytest
from wrapped import wrapped

COMMAND = [sys.executable, "-m", "conformance"]
SWAPPED = "paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor([[3.0, 5.0]]))"


def unread(*words, stderr=None):
    """Runs a command whose streams lead to a pipe that has lost its reader."""
    reading, writing = os.pipe()
    os.close(reading)
    try:
        return subprocess.run([*COMMAND, *words], stdout=writing, stderr=stderr or writing, text=True)
    finally:
        os.close(writing)


def test_a_listing_stays_quiet(tmp_path):
    findings = [made_up.finding(f"bug-{number}", "X", ["3.3.1"]) for number in range(500)]
    made_up.run(["3.3.1"], findings=findings, folder=tmp_path)
    done = unread("bugs", "--run", tmp_path, stderr=subprocess.PIPE)
    assert done.returncode == 0
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Reading"]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--help"], 0),
        (["bugs", "--no-such-option"], 2),
        (["bugs", "--run=nowhere"], 2),
        (["check", SWAPPED, "--paddle=2.4.2"], 1),
    ],
)
def test_the_status_is_kept(words, status):
    assert unread(*words).returncode == status


def test_streams_that_were_never_open():
    command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *COMMAND, "bugs", "--run=nowhere"]
    assert subprocess.run(command).returncode == 2


def test_a_regression_fails_the_gate_and_the_run_is_written(tmp_path):
    python = wrapped(tmp_path / "build", "import paddle\npaddle.sin = paddle.cos")
    options = ["--op=sin", "--examples=0", "-j1", "--out", tmp_path / "out"]
    assert unread("run", f"--paddle=mine={python}", "--against=3.3.1", *options).returncode == 1
    assert (tmp_path / "out" / "run.json").exists()
