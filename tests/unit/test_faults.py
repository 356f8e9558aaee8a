"""What goes wrong around a run costs no result and no file."""

import resource

import pytest

from conformance.errors import ConformanceError
from conformance.files import write_together
from conformance.record.results import ResultMatrix
from conformance.record.store import OpResults
from conformance.releases import home
from conformance.releases.select import Managed
from conformance.releases.table import RECIPES
from conformance.report import output_dir
from conformance.run.checkpoint import Checkpoint


def test_a_full_disk_leaves_the_earlier_files(tmp_path):
    write_together(tmp_path, {"a": "old", "b": "old"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(ConformanceError, match="Could not write"):
            write_together(tmp_path, {"a": "new", "b": bytes(2 * 10**6)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_two_runs_do_not_write_to_one_folder(cli, tmp_path):
    with output_dir.locked(tmp_path):
        done = cli("run", "--paddle=3.3.1", "--op=abs", "--out", tmp_path)
    assert done.returncode == 2
    assert "Another run" in done.stderr


def test_a_damaged_checkpoint_costs_only_its_own_op(tmp_path):
    checkpoint = Checkpoint(tmp_path)
    saved = [OpResults(op=op, coverage=ResultMatrix(keys="", fixed=0)) for op in ("paddle.abs", "paddle.add")]
    for results in saved:
        checkpoint.save(results)
    next(checkpoint.folder.glob("paddle.add*")).write_bytes(b"damaged")
    assert checkpoint.load() == saved[:1]


@pytest.fixture
def release(tmp_path, monkeypatch):
    def install(recipe, folder):
        home.create(folder, lambda path: path.mkdir())

    monkeypatch.setattr("conformance.releases.install.install", install)
    return Managed(RECIPES["3.3.1"], tmp_path / "3.3.1")


def test_discard_removes_only_what_it_installed(release):
    with release.in_use(discard=True):
        assert release.is_installed
    assert not release.is_installed
    release.interpreter()
    with release.in_use(discard=True):
        pass
    assert release.is_installed


def test_a_release_is_not_removed_under_a_run(release):
    with release.in_use(), pytest.raises(ConformanceError, match="in use"):
        home.remove(release.folder)
    assert home.remove(release.folder)
