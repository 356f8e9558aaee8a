"""Reading case files, and matching their rules to failures."""

from math import inf

import pytest

from conformance.errors import ConformanceError
from conformance.judge.expected import Expected
from conformance.judge.verdicts import IN_SECOND_ORDER, Facet, Failure, Verdict
from conformance.triage import known_issues

CLEAN = """\
title = "add is off"
kind = "bug"
witness = 'paddle.add(paddle.to_tensor([1.0]), paddle.to_tensor([2.0]))'

[[explains]]
ops = ["paddle.add"]
symptoms = ["wrong-value"]
when = ["negative"]
"""


def loaded(folder, text):
    (folder / "mine.toml").write_bytes(text.encode())
    return known_issues.load([folder])[0].model_dump()


def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    saved = "\ufeff# mine\r\n\r\n" + CLEAN.replace("\n", "  \r\n")
    assert loaded(tmp_path, saved) == loaded(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"bug"', "bug", r"mine.toml: .*line 2"),
        ('"bug"', '"change"', "evidence"),
        ("paddle.add(", "paddle.addd(", r"mine.toml:3: witness: .*Did you mean paddle.add\?"),
        ("wrong-value", "wrong", r"mine.toml:7: explains.0.symptoms"),
        ("negative", "negativ", r"mine.toml:5: .*Did you mean negative\?"),
        ("when", "affected", r"mine.toml:8: explains.0.affected"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(ConformanceError, match=message):
        loaded(tmp_path, CLEAN.replace(old, new))


def test_the_reference_answers_every_shipped_witness():
    witnesses = {
        issue.id: Expected(issue.call).reference_error for issue in known_issues.load() if issue.call
    }
    assert witnesses
    assert not any(witnesses.values()), witnesses


def test_each_shipped_witness_is_within_reach_of_its_own_rules():
    def reaches(issue, rule):
        call = issue.call
        failure = Failure(
            rule.facet, rule.symptoms[0], IN_SECOND_ORDER if call.mode == "second_order" else ""
        )
        traits = Expected(call).traits_for(rule.facet)
        # The failure stands for that of the witness, so a rule that needs one has it.
        unlimited = {"observed": "", "gives": [], "max_error": None, "needs_witness": False}
        whatever_is_observed = rule.model_copy(update=unlimited)
        return known_issues.match(
            [issue.model_copy(update={"explains": [whatever_is_observed]})], call.op, failure, traits
        )

    witnessed = [issue for issue in known_issues.load() if issue.call]
    assert [issue.id for issue in witnessed if not any(reaches(issue, rule) for rule in issue.explains)] == []


@pytest.mark.parametrize(
    ("limits", "errors", "fits"),
    [
        ({}, {"number": 99}, True),
        ({"max_error": 1e-6}, {"zero": 1e-9, "number": 1e-7}, True),
        ({"max_error": 1e-6}, {"number": 99}, False),
        ({"max_error": 1e-6}, {}, False),
        ({"gives": ["nan"]}, {"nan": inf}, True),
        ({"gives": ["nan"]}, {"nan": inf, "number": 1}, False),
        ({"gives": ["nan"], "max_error": 1}, {"nan": inf, "number": 1}, True),
        ({"gives": ["number"]}, {"zero": 5, "copy": 5}, True),
        ({"gives": ["number"]}, {"inf": inf}, False),
    ],
)
def test_a_rule_limits_the_wrong_elements_that_it_explains(limits, errors, fits):
    rule = known_issues.Rule(ops=["paddle.add"], symptoms=["wrong-value"], **limits)
    assert rule.fits("paddle.add", Failure(Facet.RESULT, Verdict.WRONG_VALUE, "", errors)) is fits


def test_each_shipped_rule_says_what_is_observed():
    def is_open(rule):
        if {"crash", "rejects-valid"} & set(rule.symptoms) and not rule.observed:
            return True
        has_limits = rule.observed or rule.gives or rule.max_error is not None
        return {"wrong-value", "wrong-grad"} & set(rule.symptoms) and not has_limits

    assert [issue.id for issue in known_issues.load() if any(map(is_open, issue.explains))] == []


@pytest.mark.parametrize(
    ("op", "observed", "mode", "cause"),
    [
        ("paddle.mod", "dx = [[0.0, 0.0]]", "to_static", "remainder-has-no-gradient"),
        ("paddle.mod", "dx = [[0.0, 0.0]]", "dynamic", None),
        ("paddle.mod", "dx = [[0.0, 1.0]]", "to_static", None),
        ("paddle.tanh", "dx = [[0.0, 0.0]]", "to_static", None),
    ],
)
def test_the_zeros_of_a_converted_model_stand_for_the_gradient_that_its_op_lacks(op, observed, mode, cause):
    failure = Failure(Facet.GRAD, Verdict.WRONG_GRAD, observed, {"zero": 1})
    found = known_issues.match(known_issues.load(), op, failure, frozenset({mode}))
    assert (found and found.id) == cause
