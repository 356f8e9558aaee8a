"""`conformance check MODEL`, as far as it needs no release: the files, the inputs, and what counts as a difference."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from conformance.check.model.exported import Input, read_model
from conformance.check.model.results import CheckedModel, Setup
from conformance.check.model.samples import Feeder, nudged
from conformance.judge.model_outputs import Agreement, compare
from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.reference.dtypes import DType
from conformance.report.check_model import model_report
from conformance.run.model_calls import confirmed
from conformance.worker.protocol import pack

MODELS = Path(__file__).parents[1] / "data/models"
SCORES = np.random.default_rng(0).standard_normal((50, 8)).astype("float32")


def agreement(expected, observed, repeats=(), moved=(), precision=DType.float32):
    further = [list(map(pack, arrays)) for arrays in (repeats, moved)]
    return compare(pack(expected), pack(observed), precision, *further).agreement


@pytest.mark.parametrize("name", ["tagger.json", "tagger.pdmodel"])
def test_both_formats_tell_their_inputs(name):
    model = read_model(MODELS / name)
    assert sorted(model.inputs) == [Input("kinds", "int64", (-1, -1)), Input("x", "float32", (-1, -1, 4))]
    assert model.files.params == str(MODELS / "tagger.pdiparams")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.json", b'{"name": "a package"}', "m.json is no Paddle model"),
        ("m.json", b"[]", "m.json is no Paddle model"),
        ("m.json", b'{\n"program":', "m.json:2: this is not valid JSON"),
        ("m.json", b"\xff\xfe", "not UTF-8"),
        ("m.pdmodel", b"", "m.pdmodel is no Paddle model"),
        ("m.pdmodel", b"version https://git-lfs.github.com/spec/v1\n", "m.pdmodel is no Paddle model"),
        ("m.pdmodel", (MODELS / "tagger.pdmodel").read_bytes()[:300], "m.pdmodel is no Paddle model"),
        ("m.pdmodel", (MODELS / "tagger.pdmodel").read_bytes(), "there is no m.pdiparams"),
        ("m.json", (MODELS / "tagger.json").read_bytes(), "there is no m.pdiparams"),
        ("m.pdiparams", b"", "holds only weights"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_before_any_release_starts(cli, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    done = cli("check", name, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shape", "kind=1,2"], "has no input kind. Did you mean kinds?"),
        (["--shape", "x=1,2"], "another number of axes"),
        (["--shape", "1,2,4"], "is not a name and its lengths"),
        (["--shape", "x=-1,2,4"], "is not a name and its lengths"),
        (["--shape", "x=1,2,4", "--shape", "x=1,3,4"], "given twice"),
        (["--shape", "x=100000,100000,4"], "Give a smaller --shape"),
        (["--feed", "x=tagger.json"], "is no array"),
        (["--feed", "kinds=floats.npy"], "does not fit kinds of int64"),
        (["--device", "cuda"], "on the CPU only"),
    ],
)
def test_a_bad_option_is_refused(cli, tmp_path, options, message):
    shutil.copytree(MODELS, tmp_path, dirs_exist_ok=True)
    np.save(tmp_path / "floats.npy", SCORES)
    done = cli("check", "tagger.json", "--paddle=3.3.1", *options, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


def test_unknown_lengths_follow_a_given_shape():
    guess = next(Feeder.of(read_model(MODELS / "tagger.json"), {"kinds": (2, 7)}, {}).guesses())
    assert guess.shapes("x") == [(2, 7, 4)]


def test_a_users_values_are_fed_in_the_declared_dtype(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1, 2, 4)))
    guess = next(Feeder.of(read_model(MODELS / "tagger.json"), {}, {"x": tmp_path / "x.npy"}).guesses())
    np.testing.assert_array_equal(guess.samples[0]["x"], np.ones((1, 2, 4), "float32"), strict=True)


def test_rounding_is_no_difference_even_in_an_element_that_cancels():
    expected = np.append(SCORES, np.float32(1e-9))
    assert agreement(expected, expected + np.float32(1e-5)) is Agreement.AGREES


@pytest.mark.parametrize("scale", [1e-12, 1, 1e6])
def test_one_element_that_is_off_by_a_hundredth_is_a_difference(scale):
    observed = SCORES * scale
    observed[3, 3] += 0.01 * scale
    assert agreement(SCORES * scale, observed) is Agreement.DIFFERS


@pytest.mark.parametrize("observed", [SCORES[1:], SCORES.astype("float64"), SCORES * np.nan])
def test_another_shape_or_dtype_or_a_nan_is_a_difference(observed):
    assert agreement(SCORES, observed) is Agreement.DIFFERS


def test_a_model_that_magnifies_rounding_gets_a_wider_bound_or_no_verdict():
    assert agreement(SCORES, SCORES + 0.002, moved=[SCORES + 0.001]) is Agreement.AGREES
    assert agreement(SCORES, SCORES + 0.2, moved=[SCORES + 0.1]) is Agreement.OPEN
    assert agreement(SCORES, SCORES + 0.2, moved=[SCORES + 0.001]) is Agreement.DIFFERS


def test_chance_and_nans_prove_nothing():
    assert agreement(SCORES, SCORES + 9, repeats=[SCORES + 1]) is Agreement.OPEN
    assert agreement(SCORES * np.nan, SCORES * np.nan) is Agreement.OPEN


def test_an_argmax_may_flip_only_at_a_near_tie():
    scores = np.array([[1, 1 + 1e-7], [1, 2], [1, 3]], "float32")
    moved = [sample["x"].argmax(1) for sample in nudged({"x": scores}, DType.float32)]
    assert agreement(scores.argmax(1), np.array([0, 1, 1]), moved=moved) is Agreement.OPEN
    assert agreement(scores.argmax(1), np.array([1, 0, 0]), moved=moved) is Agreement.DIFFERS


def test_a_crash_that_does_not_repeat_is_no_verdict():
    results = iter(map(ModelResult, [ModelVerdict.CRASH, ModelVerdict.AGREES, ModelVerdict.AGREES]))
    assert confirmed(lambda: next(results)).verdict is ModelVerdict.UNSPECIFIED


@pytest.mark.parametrize("output_format", ["table", "markdown", "csv"])
def test_the_report_has_each_verdict_and_leads_with_the_worst(output_format):
    model = read_model(MODELS / "tagger.pdmodel")
    verdicts = {
        ("2.6.2", False): "agrees",
        ("2.6.2", True): "agrees",
        ("3.3.1", False): "basis",
        ("3.3.1", True): "differs",
    }
    results = {Setup(*setup): ModelResult(ModelVerdict(verdict)) for setup, verdict in verdicts.items()}
    checked = CheckedModel(
        model, next(Feeder.of(model, {}, {}).guesses()), Setup("3.3.1", False), results, []
    )
    text = model_report(checked, output_format)
    assert all(verdict in text for verdict in verdicts.values())
    if output_format != "csv":
        assert text.index("differs") < text.index("agrees")
        assert "Exit status 1: of 4 setups, the model gives other results in 1." in text
