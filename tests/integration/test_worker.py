"""Faults are injected into a real worker, as code in place of a case."""

import subprocess
import sys
from pathlib import Path

import pytest

from conformance.errors import ConformanceError
from conformance.generate.notation import parse
from conformance.releases import launch
from conformance.releases.select import select
from conformance.run.client import Worker
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack

pytestmark = pytest.mark.xdist_group("worker")

INNOCENT = parse("paddle.add(paddle.to_tensor([1.0]), paddle.to_tensor([2.0]))").job


def faulty(code):
    return INNOCENT._replace(code=f"import ctypes, os, signal\n{code}\nout = []")


@pytest.mark.parametrize(
    ("code", "death"),
    [
        ("ctypes.string_at(0)", "SIGSEGV"),
        ("os.abort()", "SIGABRT"),
        ("os._exit(0)", "exit status 0"),
        ("os.closerange(0, 1000)", "exit status 0|SIGKILL"),
        ("signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass", "hang"),
    ],
)
def test_a_death_is_blamed_on_its_own_case_alone(worker, code, death):
    before, guilty, after = worker.run([INNOCENT, faulty(code), INNOCENT])
    assert guilty.death in death.split("|")
    assert [unpack(report.outputs[0]).tolist() for report in (before, after)] == [[3.0], [3.0]]


def test_a_case_that_a_neighbour_killed_is_cleared(worker):
    poison = faulty("paddle.add = lambda *_: os.abort()")
    assert worker.run_unconfirmed([poison, INNOCENT])[1].death
    assert not worker.run([poison, INNOCENT])[1].death


def test_a_deadlock_is_a_hang(worker):
    assert worker.run_unconfirmed([faulty("signal.pause()"), INNOCENT])[0].death == "hang"


def test_a_case_that_the_machine_keeps_waiting_is_no_hang(worker):
    stopped = faulty("os.system('(kill -STOP %d; sleep 4; kill -CONT %d)' % (os.getpid(), os.getpid()))")
    assert worker.run_unconfirmed([stopped])[0].outputs == []


def test_unset_memory_is_not_zero_in_a_batch(worker):
    (report,) = worker.run([INNOCENT._replace(code="out = paddle.empty([64])")])
    assert unpack(report.outputs[0]).all()


def test_a_huge_allocation_is_refused(worker):
    assert "MemoryError" in worker.run_isolated(faulty("np.ones(100 * 10**9, bool)")).error


def test_a_flood_of_output_does_no_harm(worker):
    assert worker.run_isolated(faulty("os.write(1, bytes(10**7)); os.write(2, bytes(10**7))")).outputs == []


def test_the_fingerprint_is_of_the_release(worker):
    assert worker.fingerprint.paddle == "3.3.1"
    assert worker.fingerprint.numpy == "2.4.6"
    assert {"bfloat16", "complex128"} < set(worker.fingerprint.dtypes)


def test_the_users_flags_reach_a_managed_release_only_on_purpose(monkeypatch):
    monkeypatch.setenv("FLAGS_check_nan_inf", "1")
    monkeypatch.setenv("PYTHONPATH", "/nowhere")
    seen = script_job(
        "import os; out = [os.getenv(name, '-') for name in ('FLAGS_check_nan_inf', 'PYTHONPATH', 'MINE')]"
    )
    with Worker(select(["3.3.1"])[0].interpreter(), env={"MINE": "yes"}) as worker:
        assert [str(unpack(value)) for value in worker.run_isolated(seen).outputs] == ["-", "-", "yes"]


def test_the_files_of_a_killed_child_go_with_the_worker():
    places = script_job("import os, tempfile; out = [tempfile.mkdtemp(), os.path.expanduser('~')]")
    with Worker(select(["3.3.1"])[0].interpreter()) as worker:
        folders = [Path(str(unpack(value))) for value in worker.run_isolated(places).outputs]
        assert [folder.exists() for folder in folders] == [True, True]
    assert [folder.exists() for folder in folders] == [False, False]


def test_the_files_of_a_killed_host_go_too():
    # The remover inherits the descriptor, so the end of the pipe tells that it has finished.
    script = """
import functools, os, subprocess
subprocess.Popen = functools.partial(subprocess.Popen, pass_fds=[os.dup(1)])
from conformance.run.scratch import ScratchFolder
scratch = ScratchFolder()
print(scratch.path, end="", flush=True)
os.kill(os.getpid(), 9)
"""
    folder = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True).stdout
    assert "conformance-" in folder
    assert not Path(folder).exists()


def test_a_python_without_paddle_says_so(tmp_path, monkeypatch):
    (tmp_path / "paddle.py").write_text("raise ImportError('no libpaddle here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ConformanceError, match="no libpaddle here"):
        _ = Worker(launch.own("mine", Path(sys.executable))).fingerprint


def test_a_cpu_build_refuses_cuda():
    with pytest.raises(ConformanceError, match="CPU build"):
        _ = Worker(select(["3.3.1"])[0].interpreter(), device="cuda").fingerprint
