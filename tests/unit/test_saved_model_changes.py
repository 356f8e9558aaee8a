"""What `diff` says of models that were saved before an upgrade."""

import json

import pytest

from conformance.compare import gate
from conformance.compare.diff import diff
from conformance.compare.sides import RunSide
from conformance.record import schema
from tests.factories import run_with_saved_models


@pytest.fixture
def folder(tmp_path):
    (tmp_path / schema.FILE).write_text(schema.as_json(run_with_saved_models()), "utf-8")
    return tmp_path


def titles(changes):
    return [change.title for change in changes]


def test_a_load_is_held_against_that_of_the_release_that_saved():
    run = run_with_saved_models()
    found = diff(run, "2.6.2", run, "3.3.1")
    assert titles(found.stops_working) == ["paddle.jit.load refuses models that 2.6.2 saved: CNN, LSTM"]
    assert titles(found.new_bugs) == [
        "The Predictor with oneDNN off gives other results for models that 2.6.2 saved: CNN"
    ]
    assert titles(found.fixed) == ["The Predictor with oneDNN on now works with models that 2.6.2 saved: CNN"]


def test_a_model_that_no_longer_works_is_a_regression_in_the_gate_and_in_diff():
    run = run_with_saved_models()
    ungated = diff(run, "2.6.2", run, "3.3.1")
    assert {change.status for change in ungated.listed()} == {"recorded"}

    run.gates = [gate.build(RunSide(run, "2.6.2"), RunSide(run, "3.3.1"), [], can_run_old=True)]
    assert titles(run.gates[0].regressions) == titles([*ungated.stops_working, *ungated.new_bugs])
    assert run.gates[0].fixed == ungated.fixed
    assert run.gates[0].counts == ungated.counts()

    gated = diff(run, "2.6.2", run, "3.3.1")
    assert [change for change in gated.listed() if change.status == "confirmed"] == run.gates[0].regressions


def test_a_later_release_of_the_series_stands_in_and_is_named(cli, folder):
    done = cli("diff", "2.6.0", "3.3.1", "--run", folder)
    assert "refuses models that 2.6.2 saved" in done.stdout
    assert "The models that 2.6.2 saved stand for those of 2.6.0." in done.stderr


def test_a_pair_that_was_not_tried_is_said_to_be(cli, folder):
    done = cli("diff", "3.3.1", "2.6.2", "--run", folder)
    assert "Not compared: whether 2.6.2 loads models that 3.3.1 saved." in done.stderr


def test_used_by_keeps_the_loaders_that_the_code_uses(cli, folder):
    (folder / "serve.py").write_text("import paddle\npaddle.jit.load('model')\n")
    done = cli("diff", "2.6.2", "3.3.1", "--run", folder, "--used-by", folder / "serve.py", "--format=json")
    found = json.loads(done.stdout)
    assert found["stops_working"][0]["used_at"][0]["line"] == 2
    assert found["new_bugs"] == []
