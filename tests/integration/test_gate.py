"""The gate on a real release with a planted fault."""

import json

import pytest

from tools.fault_injection import FLIP, python_with_fault

AVX2, AVX512 = ["avx2"], ["avx2", "avx512f"]


@pytest.mark.xdist_group("gate")
def test_a_planted_fault_turns_the_night_red_and_nothing_else_does(cli, tmp_path):
    def run_gate(*options):
        done = cli("run", "--op=flip", "--examples=10", "--format=json", *options, cwd=tmp_path)
        gates = json.loads(done.stdout).get("gates", [])
        return done.returncode, [
            regression["finding"] for gate in gates for regression in gate["regressions"]
        ]

    planted = f"--paddle=rc={python_with_fault(tmp_path / 'rc', FLIP)}"
    assert run_gate(planted, "--against=3.3.1") == (1, ["flip-rank-3-float64"])
    (gate,) = json.loads((tmp_path / "reports/latest/run.json").read_text())["gates"]
    diff = json.loads(cli("diff", "3.3.1", "rc", "--format=json", cwd=tmp_path).stdout)
    assert {section: len(diff[section]) for section in gate["counts"]} == gate["counts"]
    assert [change["status"] for change in diff["new_bugs"]] == ["confirmed"]
    assert run_gate("--paddle=3.3.1") == (0, [])
    assert cli("baseline", "accept", cwd=tmp_path).returncode == 0
    accepted = "--baseline=reports/baseline.toml"
    assert run_gate("--paddle=3.3.1", "--seed=1", accepted) == (0, [])
    assert run_gate(planted, "--seed=2", accepted) == (1, ["flip-rank-3-float64"])
