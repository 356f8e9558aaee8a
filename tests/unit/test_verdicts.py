"""Answers of a broken build that must not pass, and answers of a sound one that must not fail."""

import numpy as np
import pytest

from conformance.generate import values
from conformance.generate.catalogue import long_sums
from conformance.generate.inputs import Input
from conformance.generate.notation import call_of, parse, write
from conformance.judge.compare import Capabilities, judge
from conformance.judge.expected import NO_USEFUL_BOUND, Expected
from conformance.judge.verdicts import NO_BACKWARD, NO_PROCESSOR_SUPPORT
from conformance.reference import contract
from conformance.reference.dtypes import DType
from conformance.reference.registry import OPS
from conformance.run.op_run import right_answer
from conformance.worker.protocol import Report, Stage, pack
from conformance.worker.upstream import upstream

SQUARE = "T([2.0], stop_gradient=False) ** 2"
NO_KERNEL = "RuntimeError: (NotFound) The kernel `pow_grad` is not registered."


def expect(call):
    return Expected(parse(call.replace("T(", "paddle.to_tensor(")))


def with_right_result(call, **report):
    expected = expect(call)
    return judge(
        expected, Report(Stage.CLEANUP, [answer.packed for answer in expected.outputs])._replace(**report)
    )


def with_result(expected, result):
    return judge(expected, Report(Stage.CLEANUP, [pack(result)]))


def tensor(shape, dtype=DType.float32):
    return Input(values.ordinary(np.random.default_rng(0), shape, dtype))


@pytest.mark.parametrize(
    ("report", "symptom", "observed"),
    [
        ({}, "wrong-grad", "the result has stop_gradient set"),
        ({"targets": [0], "grads": [None]}, "wrong-grad", "dx is None"),
        ({"targets": [0], "grads": []}, "wrong-grad", "only 0 of 1 gradients"),
        ({"targets": [0], "grads": [pack(None)]}, "wrong-grad", "dx is fetched as None"),
        ({"targets": [0], "grads": [pack(np.array([6.0]))]}, "wrong-dtype", "dx is float64"),
    ],
)
def test_a_lost_or_widened_gradient_is_a_symptom(report, symptom, observed):
    [failure] = with_right_result(SQUARE, **report).failures
    assert failure.facet == "grad"
    assert failure.symptom == symptom
    assert failure.observed == observed


def test_a_right_gradient_is_recorded():
    judgement = with_right_result(SQUARE, targets=[0], grads=[pack(np.float32([6]))])
    assert judgement.verdict == "pass"
    assert judgement.gradient


def test_none_may_stand_for_a_gradient_of_zeros():
    judgement = with_right_result("paddle.floor(T([2.5], stop_gradient=False))")
    assert judgement.verdict == "pass"
    assert not judgement.gradient


def test_a_missing_backward_kernel_is_no_pass():
    judgement = with_right_result(SQUARE, stage=Stage.BACKWARD, error=NO_KERNEL)
    assert judgement.verdict == "unsupported"
    assert judgement.reason == NO_BACKWARD
    assert judgement.returned
    assert not judgement.gradient


@pytest.mark.parametrize(
    ("slope", "verdict"),
    [(-2, "wrong-grad"), (-0.1, "wrong-grad"), (0, "pass"), (0.5, "pass"), (1, "pass"), (1.1, "wrong-grad")],
)
def test_a_slope_at_a_kink_lies_between_the_one_sided_ones(slope, verdict):
    gradient = upstream(pack(np.float32([0])), 0) * np.float32(slope)
    call = "paddle.nn.functional.relu(T([0.0], stop_gradient=False))"
    assert with_right_result(call, targets=[0], grads=[pack(gradient)]).verdict == verdict


def test_a_pass_by_another_valid_answer_has_its_reason():
    call = "paddle.nn.functional.relu(T([0.0], stop_gradient=False))"
    assert with_right_result(call, targets=[0], grads=[pack(np.float32([1.5]))]).reason == contract.KINK


def test_a_fetched_none_is_reported_as_none():
    [failure] = judge(expect("static(T([1.0]) + 1)"), Report(Stage.CLEANUP, [pack(None)])).failures
    assert failure.observed == "None"


@pytest.mark.parametrize(
    ("api", "shapes"),
    [
        ("paddle.sum", [(200_000,)]),
        ("paddle.sum", [(4, 3, 128, 128)]),
        ("paddle.mean", [(200_000,)]),
        ("paddle.matmul", [(1, 200_000), (200_000, 2)]),
    ],
)
def test_one_percent_of_a_long_sum_is_caught(api, shapes):
    expected = Expected(call_of(api, *map(tensor, shapes)))
    right = expected.outputs[0].values
    assert with_result(expected, np.float32(right * 1.01)).verdict == "wrong-value"


@pytest.mark.parametrize("terms", [tensor((200_000,)).values, np.full(200_000, 0.1, "float32")])
@pytest.mark.parametrize("lanes", [1, 4, 16, 200])
def test_an_honest_long_sum_is_no_symptom(terms, lanes):
    total = np.add.accumulate(np.add.accumulate(terms.reshape(-1, lanes))[-1])[-1]
    assert not with_result(Expected(call_of("paddle.sum", Input(terms))), total).failures


def test_a_sum_that_cancels_is_still_bounded():
    terms = tensor((4, 3, 128, 128)).values
    expected = Expected(call_of("paddle.sum", Input(terms - terms.mean())))
    assert with_result(expected, np.float32(1000)).verdict == "wrong-value"


def test_a_bfloat16_sum_that_is_far_off_is_no_pass():
    expected = Expected(call_of("paddle.sum", tensor((8, 768), DType.bfloat16)))
    result = (expected.outputs[0].values + 1000).astype(DType.bfloat16.storage).view("uint16")
    assert with_result(expected, result).verdict in ("wrong-value", "unspecified")


def test_a_bound_that_proves_nothing_gives_no_pass():
    judgement = with_result(expect("paddle.sum(T([1e8, 1.0, -1e8]))"), np.float32(50))
    assert judgement.verdict == "unspecified"
    assert judgement.reason == NO_USEFUL_BOUND


def test_a_long_case_is_written_briefly_and_read_back():
    call = next(long_sums(OPS["paddle.matmul"]))
    assert len(write(call)) < 1000
    assert parse(write(call)).key == call.key


@pytest.mark.parametrize(
    ("dtype", "processor", "verdict", "reason"),
    [
        ("bfloat16", ["avx2"], "unsupported", NO_PROCESSOR_SUPPORT),
        ("bfloat16", ["avx2", "avx512f"], "rejects-valid", ""),
        ("float32", ["avx2"], "rejects-valid", ""),
    ],
)
def test_only_what_the_processor_lacks_is_put_down_to_it(dtype, processor, verdict, reason):
    expected = expect(f'static(paddle.abs(T([1.0], "{dtype}")))')
    report = Report(Stage.CALL, error="RuntimeError: std::exception")
    judgement = judge(expected, report, Capabilities(processor=processor))
    assert judgement.verdict == verdict
    assert judgement.reason == reason


def test_values_that_equal_their_indices_are_not_judged_as_indices():
    expected = expect("paddle.cummax(T([0, 1, 2]), 0)")
    outputs = [pack(np.int64([0, 1, 7])), expected.outputs[1].packed]
    assert judge(expected, Report(Stage.CLEANUP, outputs)).verdict == "wrong-value"


def test_a_tensor_of_open_elements_may_not_be_refused():
    report = Report(Stage.CALL, error="ValueError: no")
    assert judge(expect("paddle.empty([2, 3])"), report).verdict == "rejects-valid"


def test_a_long_result_and_the_right_answer_are_cut_around_the_difference():
    expected = expect("paddle.ones([31])")
    [failure] = with_result(expected, np.float32([1] * 29 + [7, 1])).failures
    before = "[..., " + "1.0, " * 12
    assert failure.observed == f"{before}7.0, 1.0] from element 17"
    right = right_answer(expected, failure.facet, failure.first_wrong)
    assert right == f"{before}1.0, 1.0] from element 17 (float32, shape [31])"
