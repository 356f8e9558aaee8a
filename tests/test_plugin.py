"""The pytest plugin, as another project's suite meets it."""

import subprocess
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

import made_up
import pytest
from wrapped import wrapped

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

def test_uncovered(paddle_release): paddle_release.check("paddle.bernoulli", np.ones(2))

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


def outcomes(folder, *options):
    """By test: how it ended, and the message."""
    report = folder / "junit.xml"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert report.exists(), done.stdout + done.stderr
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        ending = next(iter(case), ElementTree.Element("passed"))
        kind = "xfailed" if ending.get("type") == "pytest.xfail" else ending.tag
        found[case.get("name")] = kind, ending.get("message", "") + (ending.text or "") * (kind != "skipped")
    report.unlink()
    return found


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
    findings = [made_up.finding("pow-swaps-operands", "X.", releases)]
    made_up.run(releases, findings=findings, folder=tmp_path / "measured")
    (tmp_path / "test_model.py").write_text(DOWNSTREAM)
    found = outcomes(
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
    assert found["test_newer_than_the_release[2.4.2]"][0] == "skipped"
    assert found["test_mistyped_api[2.4.2]"][0] == "failure"
    assert "Did you mean paddle.matmul?" in found["test_mistyped_api[3.3.1]"][1]
    assert found["test_mistyped_call[3.3.1]"][0] == "failure"
    assert "Did you mean paddle.nn.functional.relu?" in found["test_mistyped_call[3.3.1]"][1]
    assert found["test_alias[2.4.2]"][0] == "skipped"
    assert found["test_alias[3.3.1]"][0] == "passed"
    assert "Did you mean pow-swaps-operands?" in found["test_mistyped[3.3.1]"][1]


def test_a_mistyped_release_is_a_message(tmp_path):
    (tmp_path / "test_model.py").write_text("def test_it(paddle_release): pass")
    ((kind, message),) = outcomes(tmp_path, "--paddle=2.4.9").values()
    assert (kind, "no installable release" in message, "select.py" in message) == ("error", True, False)


def test_without_a_release_tests_are_skipped_and_nothing_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path / "home"))
    (tmp_path / "test_model.py").write_text("def test_it(paddle_release): pass")
    assert outcomes(tmp_path) == {"test_it[none]": ("skipped", "No Paddle is installed. Give --paddle.")}


def test_a_suite_that_does_not_use_the_plugin_loads_nothing_of_ours(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_it():\n"
        "    assert 'conformance.testing.plugin' in sys.modules\n"
        "    assert not {'numpy', 'pydantic', 'conformance.testing.session'} & set(sys.modules)\n"
    )
    assert outcomes(tmp_path, "-p", "no:hypothesispytest") == {"test_it": ("passed", "")}


def test_two_hosts_give_the_same_outcomes_as_one_process(tmp_path):
    options = [
        *CATALOGUE,
        "--paddle=3.3.1",
        "--paddle-op=rank",
        "--paddle-op=round",
        "--paddle-op=sequence_expand",
    ]
    alone = outcomes(tmp_path, *options)
    with host(tmp_path / "first") as first, host(tmp_path / "second") as second:
        assert outcomes(tmp_path, *options, "--dist=load", first, second) == alone
    assert [kind for kind, _ in alone.values()] == ["passed", "xfailed", "xfailed"]


def test_the_catalogue_fails_on_a_planted_fault_with_a_baseline_or_without(cli, tmp_path):
    planted = wrapped(tmp_path / "fault", PLANTED)
    options = [*CATALOGUE, "--paddle-op=rank", f"--paddle=planted={planted}"]
    ((kind, message),) = outcomes(tmp_path, *options).values()
    assert (kind, "observed: 3" in message) == ("failure", True)

    cli("run", "--paddle=3.3.1", "--op=rank", "--examples=0", cwd=tmp_path, check=True)
    cli("baseline", "accept", cwd=tmp_path, check=True)
    found = outcomes(tmp_path, *options, "--paddle=3.3.1", "--paddle-baseline=reports/baseline.toml")
    assert [(kind, "Regressed" in message) for kind, message in found.values()] == [
        ("passed", False),
        ("failure", True),
    ]
