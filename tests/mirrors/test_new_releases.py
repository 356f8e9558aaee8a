"""A release that has just been published is seen with no change to conformance."""

import json
from pathlib import Path

import pytest

from conformance.cli import main
from conformance.compare import baseline
from conformance.releases.select import select
from conformance.releases.table import NEWEST, RECIPES
from tools import nightly_plan

BASELINE = Path(__file__).parents[2] / "reports/baseline.toml"


@pytest.fixture(autouse=True)
def published(index):
    for version in (NEWEST, "9.0.0", "9.1.0", "9.2.0rc1"):
        index.add_wheel("paddlepaddle", version, files={"paddle.py": ""})
    index.add_wheel("paddlepaddle", "9.3.0", tag="py3-none-win_amd64")


def names(*words):
    return [release.name for release in select(words)]


@pytest.mark.parametrize(
    ("word", "chosen"),
    [
        ("all", [*RECIPES, "9.0.0", "9.1.0"]),
        ("latest", ["9.1.0"]),
        (f">={NEWEST}", [NEWEST, "9.0.0", "9.1.0"]),
        (f">{NEWEST},<9.1", ["9.0.0"]),
        ("9.*", ["9.0.0", "9.1.0"]),
        ("9.1", ["9.1.0"]),
    ],
)
def test_a_choice_sees_the_new_stable_releases(word, chosen, index):
    assert names(word) == chosen
    assert list(index.requests) == ["/simple/paddlepaddle/"]


def test_what_cannot_mean_a_new_release_does_not_ask(index):
    select([NEWEST, "<3", "2.4.*", "~=2.5.0"])
    assert main(["releases", "remove", "all"]) == 0
    assert not index.requests


def test_the_list_has_them(capsys):
    main(["releases", "--format=json"])
    assert json.loads(capsys.readouterr().out)["releases"][-1]["release"] == "9.1.0"


def test_a_new_release_is_installed(index, python_bundle):
    index.add_wheel("setuptools", "1")
    [release] = select(["latest"])
    assert release.interpreter().packages["paddlepaddle"] == "9.1.0"


def test_an_index_with_no_answer_is_told_of(index, monkeypatch, capsys):
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.faults = [503] * 9
    assert names("latest") == [NEWEST]
    assert f"a release after {NEWEST} may be missing" in capsys.readouterr().err


def test_the_nightly_workflow_holds_each_against_the_newest_in_the_baseline(capsys):
    nightly_plan.main(BASELINE)
    outputs = dict(line.split("=") for line in capsys.readouterr().out.splitlines())
    accepted = baseline.read(BASELINE)
    newest = accepted.counterpart("9.1.0")
    assert newest in RECIPES
    assert json.loads(outputs["releases"]) == [*RECIPES, "9.0.0", "9.1.0"]
    assert json.loads(outputs["gated"]) == names(f">={newest}")
