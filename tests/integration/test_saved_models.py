"""Saved models on real releases: a user's own under `check`, and the samples that a run passes between releases."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from conformance.cli import main
from conformance.record import schema
from conformance.releases.select import select
from conformance.run import saved_models
from conformance.run.client import Worker

MODELS = Path(__file__).parents[1] / "data/models"


def check(capsys, model, *options):
    status = main(["check", str(model), *options, "--format=json", "-j1"])
    document = json.loads(capsys.readouterr().out)
    assert document["status"] == status
    return document, {(row["release"], row["onednn"]): row["verdict"] for row in document["results"]}


@pytest.fixture
def shared_worker(monkeypatch, worker):
    """Spares an import of Paddle each time that a check starts 3.3.1."""

    class Borrowed(Worker):
        def __init__(self, python, env):
            vars(self).update(vars(worker))

        def close(self):
            pass

    def start(python, env):
        return (Borrowed if python.name == worker.name else Worker)(python, env=env)

    _ = worker.fingerprint
    monkeypatch.setattr("conformance.check.model.checker.Worker", start)


def test_valid_integers_are_found_and_onednn_gives_other_numbers(capsys, shared_worker):
    document, verdicts = check(capsys, MODELS / "tagger.pdmodel", "--paddle=3.3.1")
    assert {row["name"]: row["values"] for row in document["inputs"]}["kinds"] == "from 0 to 1"
    assert verdicts == {("3.3.1", False): "basis", ("3.3.1", True): "differs"}
    assert document["status"] == 1


def test_an_old_release_crashes_on_the_new_format(capsys, shared_worker):
    document, verdicts = check(capsys, MODELS / "tagger.json", "--paddle=2.4.2", "--paddle=3.3.1")
    assert verdicts["2.4.2", False] == "crash"
    assert "cannot read a .json" in document["notes"][0]


def test_a_model_that_no_release_runs_is_no_finding(capsys, shared_worker, tmp_path):
    shutil.copy(MODELS / "tagger.json", tmp_path)
    (tmp_path / "tagger.pdiparams").write_bytes(b"")
    document, _ = check(capsys, tmp_path / "tagger.json", "--paddle=3.3.1")
    assert document["basis"] is None
    assert document["status"] == 2


def test_a_run_passes_models_on_and_keeps_the_results(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(saved_models, "SAMPLE_MODELS", ["CNN"])
    out, merged = str(tmp_path / "run"), str(tmp_path / "merged")
    run = ["run", "--op=paddle.save", "--paddle=2.4.2", "--paddle=3.3.1", "--examples=0", "-j1", "--out", out]
    assert main(run) == 0
    measured = schema.read(Path(out)).saved_models
    assert measured["3.3.1"]["2.4.2"]["predictor"]["CNN"].verdict == "agrees"
    assert measured["3.3.1"]["2.4.2"]["paddle.load"]["CNN"].verdict == "agrees"

    monkeypatch.setattr(saved_models, "Worker", None)  # Nothing is left to run.
    assert main([*run, "--update"]) == 0
    assert main(["merge", out, "--out", merged]) == 0
    assert main(["triage", "--run", merged]) == 0
    assert schema.read(Path(merged)).saved_models == measured
    capsys.readouterr()
    assert main(["diff", "2.4.2", "3.3.1", "--run", merged]) == 0
    assert "paddle.jit.load refuses models that 2.4.2 saved: CNN" in capsys.readouterr().out


def test_a_release_loads_one_set_for_each_series_and_an_interrupted_run_resumes(monkeypatch, tmp_path):
    releases = select(["2.4.1", "2.4.2", "2.6.0", "2.6.2", "3.3.1"])
    monkeypatch.setattr(saved_models, "Worker", lambda python, env: nullcontext(python.name))
    monkeypatch.setattr(saved_models, "_save", str.encode)
    monkeypatch.setattr(saved_models, "_load", lambda worker, archive: {})
    first = saved_models.ModelExchange(releases, {}, tmp_path, {})
    for release in releases:
        first.run(release, "files")
    assert list(first.results["2.6.2"].loads) == ["2.4.2", "2.6.0", "2.6.2"]
    assert list(first.results["3.3.1"].loads) == ["2.4.2", "2.6.2", "3.3.1"]

    resumed = saved_models.ModelExchange(releases, {}, tmp_path, {})
    for release in releases:
        resumed.keep_valid(release.name, "other files" if release.name == "2.6.2" else "files")
    assert resumed.is_done("2.6.0")
    assert not resumed.is_done("2.6.2")
    assert not resumed.is_done("3.3.1")
