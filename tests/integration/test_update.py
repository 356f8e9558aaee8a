"""`run --update` and `triage`, on a real release with a fault in flip."""

import os
import shutil

import pytest

from conformance.record import schema, store
from conformance.record.migration import read_store
from tools.fault_injection import FLIP, python_with_fault

pytestmark = pytest.mark.xdist_group("update")

CASE_FILE = """
title = "flip doubles"
kind = "bug"

[[explains]]
ops = ["paddle.flip"]
symptoms = ["wrong-value"]
"""
WITNESS = """witness = 'paddle.flip(paddle.to_tensor([[[1.5, 7.0]]], "float64"), [0])'"""


@pytest.fixture(scope="module")
def original(cli, tmp_path_factory):
    """A folder with the faulty release, an empty folder of cases, and a run that was given both."""
    folder = tmp_path_factory.mktemp("update")
    (folder / "cases").mkdir()
    mine = f"--paddle=mine={python_with_fault(folder / 'mine', FLIP)}"
    options = [
        "--op=flip",
        "--op=isnan",
        "--mode=dynamic",
        "--examples=0",
        "-j1",
        "--cases=cases",
        "--out=run",
    ]
    assert cli("run", mine, "--against=3.3.1", *options, cwd=folder).returncode == 1
    return folder


@pytest.fixture
def run_folder(original, tmp_path):
    yield shutil.copytree(original / "run", tmp_path / "run")
    (original / "cases/my-flip.toml").unlink(missing_ok=True)


def update(cli, folder, *options):
    done = cli("run", "--update", "-j1", "--out", folder, *options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def provenance(folder):
    parts = read_store(folder / store.FILE).parts
    return {(part.op, release): digests for part in parts for release, digests in part.provenance.items()}


def test_triage_renames_a_finding_and_its_regression_with_no_release(cli, original, run_folder, tmp_path):
    before = schema.read(run_folder)
    (original / "cases/my-flip.toml").write_text(CASE_FILE)
    done = cli("triage", "--run", run_folder, env={**os.environ, "CONFORMANCE_HOME": str(tmp_path / "none")})
    after = schema.read(run_folder)
    assert done.returncode == 0
    assert [change.finding for change in before.gates[0].regressions] == ["flip-rank-3-float64"]
    assert [change.finding for change in after.gates[0].regressions] == ["my-flip"]
    assert "flip doubles" in (run_folder / "summary.md").read_text()


def test_triage_with_the_same_case_files_changes_nothing(cli, run_folder):
    before = (run_folder / schema.FILE).read_text()
    assert cli("triage", "--run", run_folder).returncode == 0
    assert (run_folder / schema.FILE).read_text() == before


def test_a_new_rule_reruns_nothing(cli, original, run_folder):
    (original / "cases/my-flip.toml").write_text(CASE_FILE)
    assert "2 on 3.3.1, 2 on mine are done" in update(cli, run_folder)
    assert "my-flip" in [finding.id for finding in schema.read(run_folder).findings]


def test_a_new_witness_reruns_only_its_op(cli, original, run_folder):
    before = provenance(run_folder)
    (original / "cases/my-flip.toml").write_text(WITNESS + CASE_FILE)
    assert "1 on 3.3.1, 1 on mine are done" in update(cli, run_folder)
    changed = {pair for pair, digests in provenance(run_folder).items() if digests != before[pair]}
    assert changed == {("paddle.flip", "3.3.1"), ("paddle.flip", "mine")}


def test_a_release_and_an_op_are_added(cli, run_folder):
    assert "of 3 ops, 2 on 3.3.1, 2 on mine are done" in update(
        cli, run_folder, "--paddle=2.4.2", "--op=isinf"
    )
    run = schema.read(run_folder)
    assert run.release_names == ["2.4.2", "3.3.1", "mine"]
    assert run.ops == ["paddle.flip", "paddle.isinf", "paddle.isnan"]
    assert run.settings.examples == 0
    assert all(len(matrix.results) == 3 for matrix in run.coverage.values())


def test_a_release_that_is_built_again_is_run_again(cli, run_folder, tmp_path):
    assert "of 2 ops, 2 on 3.3.1 are done" in update(
        cli, run_folder, f"--paddle=mine={python_with_fault(tmp_path / 'new', '')}"
    )
    assert all(finding.affected != ["mine"] for finding in schema.read(run_folder).findings)
