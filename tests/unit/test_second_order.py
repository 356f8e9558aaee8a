"""Second derivatives: what is expected, and the verdict on what a release gives."""

from dataclasses import replace

import numpy as np
import pytest

from conformance.generate import notation
from conformance.generate.case import Scenario
from conformance.generate.catalogue import fixed_mode_cases
from conformance.generate.inputs import Input
from conformance.generate.traits import traits_of
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.second_derivatives import AT_A_KINK, SecondDerivatives
from conformance.judge.verdicts import FIRST_ORDER_FAILS, Facet, Failure, Verdict
from conformance.triage.known_issues import Rule
from conformance.worker.modes import Mode
from conformance.worker.protocol import Report, Stage, pack

NO_KERNEL = (
    "RuntimeError: (Unavailable) The Op exp_grad doesn't have any grad op. "
    "If you don't intend calculating higher order derivatives, please set `create_graph`to False."
)


def tensor(values, dtype="float32"):
    return f'paddle.to_tensor({values}, "{dtype}", stop_gradient=False)'


def summed(call):
    return Expected(notation.parse(f"backward(second_order({call}))"))


def program(code, values):
    inputs = {"x": Input(np.array(values), grad=True)}
    return Expected(Scenario(("paddle.abs",), code, inputs, mode=Mode.SECOND_ORDER, is_summed=True))


def first_order(expected):
    """The report of a release whose first order is right."""
    outputs, grads = ([answer.packed for answer in answers] for answers in (expected.outputs, expected.grads))
    return Report(Stage.CLEANUP, outputs, targets=expected.targets, grads=grads)


def judged(expected, *second, dtype="float32"):
    packed = [None if values is None else pack(np.array(values, dtype)) for values in second]
    return judge(expected, first_order(expected)._replace(second_grads=packed))


def answers(expected):
    derivatives = SecondDerivatives(expected, first_order(expected)).derivatives
    return {derivative.label: derivative.answer.values for derivative in derivatives}


def test_a_weight_gets_the_mixed_derivative():
    found = answers(summed(f"paddle.divide(second_only({tensor([6.0])}), {tensor([2.0])})"))
    np.testing.assert_allclose(found["d(grads)/d(x)"], [-0.25])
    np.testing.assert_allclose(found["d(grads)/d(y)"], [1.5])


def test_a_linear_op_has_a_derivative_for_its_upstream_gradient():
    expected = Expected(notation.parse(f"second_order(paddle.cumsum({tensor([1.0, 2.0])}))"))
    right = np.cumsum(SecondDerivatives(expected, first_order(expected)).directions["x"])
    assert judged(expected, None, right).verdict == "pass"
    assert judged(expected, None, None).failures[0].observed == "d(grads)/d(dout) is None (second order)"


@pytest.mark.parametrize(("dtype", "error"), [("float32", 2e-3), ("float64", 1e-6)])
def test_the_bound_catches_a_small_error(dtype, error):
    expected = summed(f"paddle.sin({tensor([0.5, 2.0], dtype)})")
    right = -np.sin([0.5, 2.0])
    assert judged(expected, right, dtype=dtype).verdict == "pass"
    assert judged(expected, right * (1 + error), dtype=dtype).verdict == "wrong-grad"


def test_cancellation_that_the_first_order_allows_is_allowed():
    out = np.tanh(np.float32(7))
    assert judged(summed(f"paddle.tanh({tensor([7.0])})"), [-2 * out * (1 - out * out)]).verdict == "pass"


def test_a_dropped_derivative_and_a_missing_term_are_wrong():
    expected = program("out = x * x + paddle.exp(x)", [1.0])
    assert judged(expected, [2 + np.e], dtype="float64").verdict == "pass"
    assert judged(expected, [2.0], dtype="float64").verdict == "wrong-grad"
    assert judged(expected, None).verdict == "wrong-grad"


def test_a_kink_has_no_verdict():
    judgement = judged(summed(f"paddle.abs({tensor([0.0, 1.0])})"), [0, 0])
    assert judgement.verdict == "unspecified"
    assert judgement.reason == AT_A_KINK


def test_a_pole_of_the_first_gradient_leaves_the_upstream_derivative_open():
    expected = Expected(notation.parse(f"second_order(paddle.std({tensor([0.2])}, unbiased=False))"))
    assert judged(expected, [np.nan], np.nan).verdict == "unspecified"


def test_a_kink_that_is_only_near_has_one():
    expected = summed(f"paddle.abs({tensor([1e-5, 1.0])})")
    assert judged(expected, [0, 0]).verdict == "pass"
    assert judged(expected, [1, 0]).verdict == "wrong-grad"


def test_the_chain_rule_through_a_kink_is_not_accused():
    assert judged(program("out = paddle.abs(x) ** 2", [0.0]), [0], dtype="float64").verdict == "unspecified"


def test_a_gradient_that_is_not_the_slope_has_no_verdict():
    assert judged(program("out = x * x.detach()", [3.0]), None).verdict == "unspecified"


def test_an_op_that_says_that_it_has_none_is_unsupported():
    expected = summed(f"paddle.exp({tensor([1.0])})")
    judgement = judge(expected, first_order(expected)._replace(stage=Stage.SECOND_ORDER, error=NO_KERNEL))
    assert judgement.verdict == "unsupported"
    assert Facet.GRAD not in judgement.judged
    assert not judgement.gradient


def test_a_release_that_never_differentiated_twice_does_not_pass():
    expected = summed(f"paddle.exp({tensor([1.0])})")
    assert judge(expected, first_order(expected)).verdict == "unspecified"


def test_a_gradient_that_create_graph_spoils_is_wrong():
    expected = summed(f"paddle.square({tensor([3.0])})")
    report = first_order(expected)._replace(
        graph_grads=[pack(np.float32([3]))], second_grads=[pack(np.float32([2]))]
    )
    assert judge(expected, report).failures[0].observed == "dx with create_graph = [3.0] (second order)"


def test_a_wrong_first_gradient_is_the_failure_of_dynamic_mode():
    expected = summed(f"paddle.exp({tensor([1.0])})")
    report = first_order(expected)._replace(grads=[pack(np.float32([1]))])
    crashed = judge(expected, report._replace(stage=Stage.SECOND_ORDER, death="SIGSEGV"))
    assert crashed.verdict == "unsupported"
    assert crashed.reason == FIRST_ORDER_FAILS


@pytest.mark.parametrize("when", [[], ["second_order"]])
def test_a_rule_is_for_one_order(when):
    rule = Rule(ops=["*"], facet=Facet.GRAD, symptoms=[Verdict.CRASH], when=when)
    first, second = (Failure(Facet.GRAD, Verdict.CRASH, f"killed{end}") for end in ("", " (second order)"))
    assert rule.fits("paddle.exp", first) == (not when)
    assert rule.fits("paddle.exp", second) == bool(when)


def test_the_roles_of_the_inputs_are_part_of_a_case():
    case = summed(f"paddle.divide(second_only({tensor([6.0])}), {tensor([2.0])})").case
    assert notation.parse(notation.write(case)).key == case.key
    assert case.with_inputs(lambda x: replace(x, second_only=False)).key != case.key


@pytest.mark.parametrize("name", ["paddle.multiply", "paddle.nn.Linear"])
@pytest.mark.parametrize("trait", ["partial-gradient", "second-only", "float64"])
def test_the_sample_varies_the_gradients(name, trait):
    cases = [case for case in fixed_mode_cases(name) if case.mode is Mode.SECOND_ORDER]
    assert any(trait in traits_of(case) for case in cases)
