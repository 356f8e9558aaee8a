"""Repros, shrinking and names for the cases of classes, random ops and large inputs."""

import pytest

from conformance.generate import catalogue, notation
from conformance.generate.draw import Draw
from conformance.generate.object_notation import parse_witness
from conformance.generate.shrink import polished_cases, size, smaller_cases
from conformance.generate.traits import traits_of
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Verdict
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.classes import CLASSES
from conformance.triage import naming
from conformance.worker.modes import execute
from conformance.worker.protocol import Report
from tests.unit.test_repro import Faulty, paddle, repro_on, run, script_for  # noqa: F401

ADAM = "paddle.optimizer.Adam"
LARGE = 'paddle.to_tensor(seeded(561, [105, 157], -1.84, 2.97), "float32")'


def ordinary(name):
    return Draw(CLASSES[name]).object_case()


def last_report(release, case):
    reports = [Report()]
    with using(NumPy()), contract.interpretation():
        try:
            for report in execute(release, case.job):
                reports.append(report)
        except RuntimeError as error:
            return reports[-1]._replace(error=f"RuntimeError: {error}")
    return reports[-1]


def refusing(*args):
    raise RuntimeError("no")


def test_a_random_repro_states_one_statistic(run):  # noqa: F811
    shifted = Faulty(rand=lambda shape: paddle.rand(shape) - 1)
    script = repro_on(shifted, "paddle.rand([100])")
    assert script.splitlines()[2:] == [
        "paddle.seed(0)",
        "out = paddle.rand([100])",
        'sample = out.numpy().astype("float64")',
        "# Paddle 2.4.2 gives 100 draws below 0.0.",
        "got = (sample < 0.0).sum()",
        'assert got == 0, f"expected 0 draws below 0.0, got {got}"',
    ]
    run(script, paddle)


@pytest.mark.parametrize("shape", [[2, 3], [20, 30]])
@pytest.mark.parametrize(
    ("facet", "fault"),
    [
        (Facet.RESULT, lambda shape: paddle.rand([shape[0], shape[1] + 1])),
        (Facet.DTYPE, lambda shape: paddle.rand(shape, "float64")),
    ],
)
def test_a_random_repro_of_shape_or_dtype_draws_no_statistic(run, shape, facet, fault):  # noqa: F811
    script = repro_on(Faulty(rand=fault), f"paddle.rand({shape})", facet)
    assert "sample" not in script
    run(script, paddle)
    with pytest.raises(AssertionError, match="expected"):
        run(script, Faulty(rand=fault))


@pytest.mark.parametrize("tensor", [LARGE, f"strided({LARGE})"])
def test_a_large_input_is_an_expression(run, tensor):  # noqa: F811
    faulty = Faulty(exp=lambda x: paddle.exp(x) * 1.01)
    script = repro_on(faulty, f"paddle.exp({tensor})")
    assert len(script) < 800
    run(script, paddle)
    with pytest.raises(AssertionError, match="expected"):
        run(script, faulty)


def test_a_large_input_is_polished_to_a_pattern_or_round_bounds():
    texts = [
        notation.write(case) for case in polished_cases(notation.parse(f"paddle.exp({LARGE})"), False, True)
    ]
    assert any("np.resize([0.5, -1.0, 0.25, 0.75, -0.5], [105, 157])" in text for text in texts)
    assert any("seeded(561, [105, 157], -2.0, 3.0)" in text for text in texts)


def test_a_layer_gets_its_parameters_in_place(run):  # noqa: F811
    expected = Expected(next(polished_cases(ordinary("paddle.nn.Linear"), False, True)))
    report = last_report(paddle, expected.case)._replace(outputs=None, error="ValueError: no")
    script = script_for(expected, report, Facet.RESULT)
    assert "layer.weight.set_value(np.full(" in script
    assert "weight = " not in script
    run(script, paddle)


def test_an_optimizer_shrinks_to_one_step_of_one_parameter():
    def trains(case):
        return ".backward()" in case.code and ".step()" in case.code and Expected(case).is_specified

    case = ordinary(ADAM)
    while smaller := next(
        (
            other
            for other in sorted(smaller_cases(case), key=size)
            if size(other) < size(case) and trains(other)
        ),
        None,
    ):
        case = smaller
    assert case.code.count("create_parameter") == 1
    assert "for " not in case.code
    assert "several-steps" not in traits_of(case)


def test_the_ordinary_use_of_a_class_goes_without_saying():
    trigger = frozenset({*traits_of(ordinary(ADAM)), "parameters:grouped"})
    assert naming.cause_id(ADAM, Facet.RESULT, trigger) == "Adam-parameters-grouped"
    title = naming.title(ADAM, Facet.RESULT, Verdict.CRASH, trigger)
    assert title == "Adam crashes when the parameters are in groups"


def test_the_size_of_a_sample_is_no_trait():
    assert traits_of(
        notation.parse("paddle.bernoulli(paddle.to_tensor(np.full([90, 90], 0.25), 'float32'))")
    ) == {"random"}


@pytest.mark.parametrize(("stop_gradient", "verdict"), [(True, "pass"), (False, "unsupported")])
def test_a_faulty_clone_is_not_blamed_on_the_op(monkeypatch, stop_gradient, verdict):
    expected = Expected(notation.parse(f"paddle.to_tensor([1.0], stop_gradient={stop_gradient}).exp_()"))
    assert expected.is_specified
    monkeypatch.setattr(paddle.Tensor, "clone", lambda x: x * 0)
    assert judge(expected, last_report(paddle, expected.case)).verdict == verdict


@pytest.mark.parametrize(("api", "verdict"), [("where", "unsupported"), ("nn", "rejects-valid")])
def test_a_refusal_of_the_tests_is_not_blamed_on_the_op(api, verdict):
    case = parse_witness("paddle.nn.functional.dropout(paddle.ones([8]))")
    faults = {"where": refusing, "nn": Faulty(functional=Faulty(dropout=refusing))}
    report = last_report(Faulty(**{api: faults[api]}), case)
    assert judge(Expected(case), report).verdict == verdict


def test_a_class_with_few_choices_is_explored_little():
    assert len(catalogue.explored_cases("paddle.nn.ReLU", 0, 250)) <= 10
