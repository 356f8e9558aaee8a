"""Runs that are split, merged, interrupted and resumed, on real releases."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from conformance.api import record
from conformance.errors import ConformanceError
from conformance.record import schema
from conformance.record.migration import read_store
from conformance.releases import pins
from conformance.run.merge import merge
from tools.fault_injection import python_with_fault

pytestmark = pytest.mark.xdist_group("merge")

OPS = ["--op=unbind", "--op=flip", "--op=isnan", "--mode=dynamic", "--mode=static", "--examples=5", "-j1"]
RELEASES = ["--paddle=2.4.2", "--paddle=3.3.1"]
DECISIVE = ["id", "title", "kind", "symptom", "ops", "affected", "unaffected", "absent", "masked"]


def findings(folder):
    run = json.loads((folder / "run.json").read_text())
    return [[finding[key] for key in DECISIVE] for finding in run["findings"]], run["releases"]


@pytest.fixture(scope="module")
def runs(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    splits = {
        "whole": RELEASES,
        "old-1": [RELEASES[0], "--shard=1/2"],
        "old-2": [RELEASES[0], "--shard=2/2"],
        "new": [RELEASES[1]],
    }
    for name, options in splits.items():
        assert cli("run", *OPS, *options, "--out", folder / name).returncode == 0
    return folder


def test_shards_and_releases_merge_into_the_findings_of_one_run(cli, runs):
    assert cli("merge", "new", "old-2", "old-1", "--out=merged", cwd=runs).returncode == 0
    assert findings(runs / "merged") == findings(runs / "whole")
    assert findings(runs / "whole")[0]
    merged_apis = record.read(runs / "merged")
    assert list(merged_apis) == ["2.4.2", "3.3.1"]
    # Two listings may differ, since some of Paddle's modules keep the last item of a loop over a set.
    assert merged_apis["3.3.1"].namespaces == record.read(runs / "new")["3.3.1"].namespaces


@pytest.mark.parametrize(
    ("folders", "message"),
    [(["old-1"], "shard missing"), (["whole", "new"], "both ran"), (["new", "."], "has no parts")],
)
def test_merge_refuses_gaps_and_overlaps(cli, runs, folders, message):
    done = cli("merge", *folders, "--out=refused", cwd=runs)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (runs / "refused").exists()


def test_a_run_records_every_package_of_a_release(runs):
    _, releases = findings(runs / "whole")
    for release in releases:
        packages = release["environment"]["packages"]
        assert packages.keys() >= pins.of_release(release["name"]).keys()
        assert packages["numpy"] == release["environment"]["numpy"]
        assert packages["conda:python"].startswith(release["environment"]["python"])


def test_merge_refuses_shards_whose_packages_differ(runs, tmp_path):
    shard = read_store(runs / "old-2/parts.json.gz")
    shard.parts[0].environments["2.4.2"].packages["protobuf"] = "1.0"
    (tmp_path / "parts.json.gz").write_bytes(schema.compressed(shard))
    with pytest.raises(ConformanceError, match=r"2\.4\.2 has protobuf .* in one and 1\.0 in another"):
        merge([runs / "old-1", tmp_path])


def test_merge_refuses_another_seed(cli, runs, tmp_path):
    parts = json.loads(gzip.decompress((runs / "new/parts.json.gz").read_bytes()))
    parts["settings"]["seed"] = 1
    (tmp_path / "parts.json.gz").write_bytes(gzip.compress(json.dumps(parts).encode()))
    done = cli("merge", "old-1", "old-2", tmp_path, "--out=refused", cwd=runs)
    assert done.returncode == 2
    assert "--seed is 0 in one and 1" in done.stderr


def interrupt(out, number, *options):
    """Signals a run once it has finished an op, and waits for all its processes to end."""
    command = [sys.executable, "-m", "conformance", "run", *OPS, *options, "--out", out]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, process_group=0, preexec_fn=heed_ctrl_c
    ) as host:
        while not list(out.glob(".*/*/*.json.gz")):
            assert host.poll() is None
            time.sleep(0.01)
        family = psutil.Process(host.pid).children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(host.pid, number)
        stderr = host.stderr.read()
    _, left = psutil.wait_procs(family, timeout=10)
    assert len(family) > 2
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    return stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_earlier_results_and_resumes(cli, runs, tmp_path, number):
    earlier = (runs / "whole/run.json").read_bytes()
    (tmp_path / "run.json").write_bytes(earlier)
    assert "Traceback" not in interrupt(tmp_path, number, RELEASES[1])
    assert (tmp_path / "run.json").read_bytes() == earlier
    assert "Resuming" in cli("run", *OPS, RELEASES[1], "--out", tmp_path).stderr
    assert findings(tmp_path) == findings(runs / "new")
    assert not list(tmp_path.glob(".*"))


def test_a_changed_build_is_served_nothing_stale(cli, tmp_path):
    mine = f"--paddle=mine={python_with_fault(tmp_path / 'mine', '')}"
    interrupt(tmp_path / "out", signal.SIGINT, mine)
    python_with_fault(tmp_path / "mine", "import paddle; paddle.flip = lambda x, axis: x")
    assert "Resuming" not in cli("run", *OPS, mine, "--out", tmp_path / "out").stderr
    assert "flip-ordinary" in [finding[0] for finding in findings(tmp_path / "out")[0]]


def test_releases_in_turn_give_the_findings_of_one_run(cli, runs, tmp_path):
    done = cli("run", *OPS, *RELEASES, "--at-once=1", "--out", tmp_path)
    assert done.returncode == 0
    assert findings(tmp_path) == findings(runs / "whole")
