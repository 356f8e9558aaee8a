"""What `conformance run` says about real releases."""

import json

import pytest

from tools.fault_injection import SUBTRACT, python_with_fault


def test_a_planted_fault_is_one_finding_and_a_broken_release_costs_no_other(cli, tmp_path):
    faults = {"planted": SUBTRACT, "broken": "import os; os.write(2, b'no luck'); os._exit(1)"}
    builds = [f"--paddle={name}={python_with_fault(tmp_path / name, code)}" for name, code in faults.items()]
    done = cli(
        "run",
        "--paddle=3.3.1",
        *builds,
        "--op=subtract",
        "--mode=dynamic",
        "--format=json",
        "--out",
        tmp_path / "out",
    )
    new = [finding for finding in json.loads(done.stdout)["findings"] if finding["affected"] == ["planted"]]
    assert [(finding["id"], finding["symptom"]) for finding in new if finding["facet"] == "result"] == [
        ("subtract-rank-3-float64", "wrong-value")
    ]
    assert done.returncode == 2
    assert "no luck" in done.stderr


@pytest.mark.parametrize(
    ("release", "op", "status", "words"),
    [("2.4.2", "hypot", 2, "Nothing was compared."), ("3.3.1", "isnan", 0, "No findings in")],
)
def test_a_run_without_findings_says_how_much_it_compared(cli, tmp_path, release, op, status, words):
    done = cli("run", "--paddle", release, "--op", op, "--examples=0", "-j1", "--out", tmp_path / "out")
    assert done.returncode == status
    assert done.stdout.startswith(words)
    assert words in (tmp_path / "out" / "summary.md").read_text()
