"""A worker that dies costs no result."""

import json

from tools.fault_injection import python_with_fault

KILLS_ITS_WORKER = "import os, paddle; paddle.flip = lambda *_, **__: os.kill(os.getppid(), 9)"


def test_every_case_has_a_verdict_when_a_worker_dies_at_import_or_later(cli, tmp_path):
    releases = {"later": KILLS_ITS_WORKER, "import": "import os; os.abort()"}
    options = [
        f"--paddle={name}={python_with_fault(tmp_path / name, code)}" for name, code in releases.items()
    ]
    done = cli(
        "run",
        *options,
        "--op=flip",
        "--op=isnan",
        "--mode=dynamic",
        "--examples=0",
        "-j1",
        "--out",
        tmp_path / "out",
    )
    record = json.loads((tmp_path / "out/run.json").read_text())
    later, at_import = (release["verdicts"] for release in record["releases"])
    flip, isnan = (len(matrix["keys"]) // 8 for matrix in record["coverage"].values())
    assert done.returncode == 2
    assert at_import["error"] == flip + isnan
    assert later["error"] == flip
    assert later["pass"] > isnan / 2
    assert not any("paddle.flip" in finding["ops"] for finding in record["findings"])
