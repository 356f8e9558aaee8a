"""Cases at the sizes of real models, and integers between small and extreme."""

from dataclasses import replace
from math import erfc, prod

import numpy as np
import pytest

import conformance.reference as paddle
from conformance.check.prepare import prepare
from conformance.generate import notation
from conformance.generate.draw import DOMAINS
from conformance.generate.large import even_growth, large_cases
from conformance.generate.magnitudes import mid_range_cases
from conformance.generate.shrink import smaller_cases
from conformance.generate.traits import OF_SMALL_CASES
from conformance.judge.compare import TOO_SLOW, judge
from conformance.judge.expected import Expected
from conformance.reference import contract
from conformance.reference.backend import NumPy
from conformance.reference.registry import OPS
from conformance.worker.protocol import HANG, Report, Stage, pack

WITHOUT_LARGE_CASES = {
    "paddle.broadcast_shape": "it takes and returns only shapes",
    "paddle.broadcast_shapes": "it takes and returns only shapes",
    "paddle.empty": "its elements may be anything",
    "paddle.empty_like": "its elements may be anything",
    "paddle.from_numpy": "it takes only a NumPy array, which a case spells out in its code",
    "paddle.increment": "its tensor has one element",
    "paddle.tolist": "each element would be a result of its own",
}
DETERMINISTIC = sorted(name for name in DOMAINS if not OPS[name].is_random)


def largest_size(expected):
    shapes = [x.shape for x in expected.case.inputs.values()]
    return max(map(prod, shapes + [answer.packed.shape for answer in expected.outputs]))


def verdict_on(case, result):
    return judge(Expected(case), Report(Stage.CLEANUP, [pack(result)])).verdict


def assert_large_cases_are_sound(op):
    cases = large_cases(OPS[op])
    assert bool(cases) == (op not in WITHOUT_LARGE_CASES)
    for case in cases:
        expected, text = Expected(case), notation.write(case)
        assert expected.reference_error is None, text
        assert 10_000 <= largest_size(expected) <= 1_500_000, text
        assert "many-elements" in expected.traits, text
        assert len(text) < 2000
        assert notation.parse(text).key == case.key, text


def test_only_the_listed_ops_cannot_grow():
    assert [name for name in DETERMINISTIC if not even_growth(OPS[name])] == sorted(WITHOUT_LARGE_CASES)


@pytest.mark.parametrize("op", DETERMINISTIC[7::50])  # tests/exhaustive takes every op.
def test_the_large_cases_of_an_op_are_sound(op):
    assert_large_cases_are_sound(op)


def test_an_op_meets_100000_elements_and_each_axis_in_the_thousands():
    shapes = np.array([case.inputs["x"].shape[:2] for case in large_cases(OPS["paddle.flip"])])
    assert shapes.prod(axis=1).max() > 100_000
    assert shapes.max(axis=0).min() > 2000


def test_a_stable_sort_meets_ties_on_a_long_axis():
    stable = [case.inputs["x"] for case in large_cases(OPS["paddle.argsort"]) if case.arguments.get("stable")]
    assert any(len(np.unique(x.values)) < x.values.size / 10 and x.shape[0] > 100 for x in stable)


def test_a_range_that_adds_its_step_again_and_again_is_wrong():
    case = next(case for case in large_cases(OPS["paddle.arange"]) if case.arguments.get("step") == 0.1)
    count = Expected(case).outputs[0].values.size
    step = np.float32(0.1)
    assert verdict_on(case, np.arange(count, dtype="float32") * step) == "pass"
    assert verdict_on(case, np.cumsum(np.float32([0] + [step] * (count - 1)))) == "wrong-value"


def test_the_bound_of_a_large_product_is_sound_and_tight():
    case = large_cases(OPS["paddle.matmul"])[1].with_inputs(lambda x: replace(x, grad=False))
    product = case.inputs["x"].values @ case.inputs["y"].values
    assert verdict_on(case, product) == "pass"
    assert verdict_on(case, product * 1.0002) == "wrong-value"


@pytest.mark.parametrize("narrow", ["int32", "float32"])
def test_an_int64_square_that_is_taken_in_32_bits_is_wrong(narrow):
    case = next(mid_range_cases(OPS["paddle.square"]))
    x = case.inputs["x"].values
    assert verdict_on(case, x * x) == "pass"
    assert verdict_on(case, np.square(x.astype(narrow)).astype("int64")) == "wrong-value"


@pytest.mark.parametrize(
    "op", ["matmul", "multiply", "as_real", "gather", "reshape", "nn.functional.conv2d", "cholesky"]
)
def test_a_large_case_has_few_smaller_ones_and_a_tiny_valid_one(op):
    case = large_cases(OPS[f"paddle.{op}"])[0]
    smaller = list(smaller_cases(case))
    assert len(smaller) <= 16
    assert all(len(notation.write(other)) < 4000 for other in smaller)
    assert Expected(smaller[0]).is_specified
    assert smaller[0].elements < 500
    assert Expected(smaller[0]).traits <= Expected(case).traits | OF_SMALL_CASES


@pytest.mark.parametrize(
    ("length", "verdict", "reason"), [(999, "hang", ""), (200_003, "unspecified", TOO_SLOW)]
)
def test_running_out_of_time_is_a_hang_only_on_few_elements(length, verdict, reason):
    case = notation.parse(f"paddle.logsumexp(paddle.ones([{length}]))")
    judgement = judge(Expected(case), Report(Stage.CALL, death=HANG))
    assert judgement.verdict == verdict
    assert judgement.reason == reason


def test_the_reference_takes_a_convolution_of_resnet_at_a_batch_of_8():
    out = paddle.nn.functional.conv2d(paddle.ones([8, 64, 56, 56]), paddle.ones([2, 64, 3, 3]), padding=1)
    assert out.numpy()[7, 1, 0, :2].tolist() == [64 * 4, 64 * 6]


def test_the_reference_refuses_a_convolution_far_past_that():
    with contract.interpretation(), pytest.raises(contract.InvalidArgument, match="may not fit in memory"):
        paddle.nn.functional.conv2d(paddle.ones([16, 1, 256, 256]), paddle.ones([1, 1, 15, 15]))


def test_a_long_logcumsumexp_that_takes_one_term_at_a_time_is_no_symptom():
    x = 'paddle.to_tensor(seeded(1, [16502], -1.8, 3.0), "float32")'
    case = notation.parse(f"paddle.logcumsumexp({x})")
    running = np.logaddexp.accumulate(case.inputs["x"].values)
    assert verdict_on(case, running) == "pass"
    assert verdict_on(case, running + np.float32(0.01)) == "wrong-value"


def test_the_incomplete_gamma_function_is_exact_near_an_order_of_one_half():
    half, one = paddle.to_tensor([0.5], "float64"), paddle.to_tensor([1.0], "float64")
    assert paddle.gammaincc(half, one).item() == pytest.approx(erfc(1), rel=4e-15, abs=0)
    assert paddle.gammainc(half, one).item() == pytest.approx(1 - erfc(1), rel=4e-15, abs=0)


def test_the_large_tensors_of_a_traced_call_get_seeds():
    expected = prepare('paddle.matmul(Tensor([90, 80],"float32"), Tensor([80, 70],"float32"), )', NumPy())
    assert expected.is_specified
    assert len(notation.write(expected.case)) < 300
