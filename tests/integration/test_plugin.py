"""The pytest plugin, as another project's suite meets it."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests import factories
from tests.processes import run_pytest
from tools.fault_injection import python_with_fault

pytestmark = pytest.mark.xdist_group("plugin")

CATALOGUE = ["--pyargs", "conformance.testing.catalogue", "--paddle-examples=0"]
DOWNSTREAM = """
import numpy as np, pytest

def swapped(release):
    release.check("paddle.pow", np.float32([2, 3]), np.float32([[4, 5], [1, 2]]))

def test_unmarked(paddle_release): swapped(paddle_release)

@pytest.mark.paddle_bug("pow-swaps-operands")
def test_marked(paddle_release): swapped(paddle_release)

@pytest.mark.paddle_bug("pow-swaps-operands")
def test_marked_for_nothing(paddle_release): paddle_release.check('paddle.tanh(Tensor([3],"float32"))')

@pytest.mark.paddle_bug("pow-swap-operand")
def test_mistyped(paddle_release): pass

def test_uncovered(paddle_release): paddle_release.check("paddle.linalg.svd_lowrank", np.ones([2, 2]))

def test_newer_than_the_release(paddle_release): paddle_release.check("paddle.randn_like", np.ones(2))

def test_mistyped_api(paddle_release): paddle_release.check("paddle.matmull", np.ones(2), np.ones(2))

def test_mistyped_call(paddle_release): paddle_release.check('F.rellu(Tensor([3],"float32"))')

def test_alias(paddle_release): paddle_release.check("paddle.mean", input=np.ones((2, 3)), dim=0, out=np.ones(3))

def test_script(paddle_release):
    assert paddle_release.run("-c", "print(6 * 7)") == "42\\n"
    with pytest.raises(AssertionError, match="exit status 3"):
        paddle_release.run("-c", "exit(3)")
"""
PLANTED = """
import paddle
true_rank = paddle.rank
paddle.rank = lambda input: true_rank(input) + (input.ndim == 2)
"""
# A host of xdist, which listens on a free port of this machine only.
HOST = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = model = get_execmodel("main_thread_only")
listener = socketserver.bind_and_listen("127.0.0.1:0", model)
print("port", listener.getsockname()[1], flush=True)
socketserver.startserver(listener)
"""


@contextmanager
def host(folder):
    folder.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", HOST], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            port = next(line for line in server.stdout if line.startswith("port ")).split()[1]
            yield f"--tx=socket=127.0.0.1:{port}"
        finally:
            server.kill()


def test_a_downstream_suite_checks_its_calls_and_expects_the_measured_bugs(tmp_path):
    releases = ["2.4.2", "3.3.1"]
    findings = [factories.finding("pow-swaps-operands", "X.", releases)]
    factories.run(releases, findings=findings, folder=tmp_path / "measured")
    (tmp_path / "test_model.py").write_text(DOWNSTREAM)
    found = run_pytest(
        tmp_path, "--paddle=2.4.2", "--paddle=3.3.1", "--paddle-run=measured", "--strict-markers"
    )
    assert {
        name: [found[f"test_{name}[{release}]"][0] for release in releases]
        for name in ["unmarked", "marked", "marked_for_nothing", "mistyped", "uncovered", "script"]
    } == {
        "unmarked": ["failure", "passed"],
        "marked": ["xfailed", "passed"],
        "marked_for_nothing": ["failure", "passed"],
        "mistyped": ["error", "error"],
        "uncovered": ["skipped", "skipped"],
        "script": ["passed", "passed"],
    }
    assert "expected: [[16.0, 243.0], [2.0, 9.0]]" in found["test_unmarked[2.4.2]"][1]
    assert "known as pow-swaps-operands" in found["test_unmarked[2.4.2]"][1]
    assert "(in paddle.pow: 2.4.2, fixed by 3.3.1)" in found["test_unmarked[2.4.2]"][1]
    assert found["test_newer_than_the_release[2.4.2]"][0] == "skipped"
    assert found["test_mistyped_api[2.4.2]"][0] == "failure"
    assert "Did you mean paddle.matmul?" in found["test_mistyped_api[3.3.1]"][1]
    assert found["test_mistyped_call[3.3.1]"][0] == "failure"
    assert "Did you mean paddle.nn.functional.relu?" in found["test_mistyped_call[3.3.1]"][1]
    assert found["test_alias[2.4.2]"][0] == "skipped"
    assert found["test_alias[3.3.1]"][0] == "passed"
    assert "Did you mean pow-swaps-operands?" in found["test_mistyped[3.3.1]"][1]


def test_two_hosts_give_the_same_outcomes_as_one_process(tmp_path):
    options = [
        *CATALOGUE,
        "--paddle=3.3.1",
        "--paddle-op=rank",
        "--paddle-op=round",
        "--paddle-op=sequence_expand",
    ]
    alone = run_pytest(tmp_path, *options)
    with host(tmp_path / "first") as first, host(tmp_path / "second") as second:
        assert run_pytest(tmp_path, *options, "--dist=load", first, second) == alone
    assert [kind for kind, _ in alone.values()] == ["passed", "xfailed", "xfailed"]


def test_the_catalogue_fails_on_a_planted_fault_with_a_baseline_or_without(cli, tmp_path):
    planted = python_with_fault(tmp_path / "fault", PLANTED)
    options = [*CATALOGUE, "--paddle-op=rank", f"--paddle=planted={planted}"]
    ((kind, message),) = run_pytest(tmp_path, *options).values()
    assert kind == "failure"
    assert "observed: 3" in message

    cli("run", "--paddle=3.3.1", "--op=rank", "--examples=0", cwd=tmp_path, check=True)
    cli("baseline", "accept", cwd=tmp_path, check=True)
    found = run_pytest(tmp_path, *options, "--paddle=3.3.1", "--paddle-baseline=reports/baseline.toml")
    assert [(kind, "Regressed" in message) for kind, message in found.values()] == [
        ("passed", False),
        ("failure", True),
    ]
