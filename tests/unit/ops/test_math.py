"""Edge cases of elementwise functions, arithmetic and reductions."""

from math import inf, isnan, nan, pi

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.judge.answer import dtype_of
from conformance.reference import InvalidArgument, contract
from tests.unit.ops.helpers import expected_of, gradient

T = paddle.to_tensor


def gradients(function, *values):
    inputs = [paddle.to_tensor(value, "float64", stop_gradient=False) for value in values]
    return [grad.tolist() for grad in paddle.grad(function(*inputs), inputs)]


def described(x):
    return x.tolist(), x.dtype


def allows(text, values):
    answer = expected_of(text)
    return not answer.mismatches(answer.outputs[0], np.array(values)).any()


def test_negation_flips_the_sign_of_zero():
    assert np.signbit((-paddle.to_tensor([0.0, -0.0])).numpy()).tolist() == [True, False]


def test_abs_of_a_complex_number_is_real():
    out = abs(paddle.to_tensor([3 + 4j]))
    assert out.tolist() == [5.0]
    assert out.dtype == "float32"


def test_round_takes_halves_to_even():
    assert paddle.round(paddle.to_tensor([0.5, 1.5, 2.5, -2.5])).tolist() == [0, 2, 2, -2]
    assert paddle.round(paddle.to_tensor([15, 25, -15, -26, 4]), -1).tolist() == [20, 20, -20, -30, 0]


def test_complex_exp_stays_real_on_the_real_axis():
    assert paddle.exp(paddle.to_tensor([complex(inf, 0)])).tolist() == [complex(inf, 0)]


def test_small_values_keep_their_digits():
    assert paddle.log1p(paddle.to_tensor(np.array(1e-20 + 0j))).item() == 1e-20
    assert gradients(paddle.expm1, -50.0) == [pytest.approx(1.9287498479639e-22, abs=0, rel=1e-12)]


def test_logsigmoid_does_not_overflow():
    assert paddle.logsigmoid(paddle.to_tensor([-1000.0, 1000.0, -inf])).tolist() == [-1000, 0, -inf]


def test_scale_cuts_to_an_integer_last():
    assert paddle.scale(paddle.to_tensor([10, 30, -3]), 1.5).tolist() == [15, 45, -4]
    assert paddle.scale(paddle.to_tensor([2**53]), 2.0, 1.0, False).tolist() == [2**54 + 2]


def test_clip_leaves_a_side_without_a_bound_open():
    np.testing.assert_array_equal(paddle.clip(paddle.to_tensor([inf, nan, -1.0]), 0).numpy(), [inf, nan, 0])
    assert paddle.clip(paddle.to_tensor([1, 5]), max=2.5).tolist() == [1.0, 2.5]


def test_maximum_shares_the_gradient_at_a_tie():
    assert gradients(paddle.maximum, [1.0, 2.0, 3.0], [2.0, 2.0, 2.0]) == [[0, 0.5, 1], [1, 0.5, 0]]


def test_increment_writes_to_its_single_element():
    x = paddle.to_tensor([4])
    paddle.increment(x, 2**24 + 1)
    assert x.tolist() == [2**24 + 5]
    with pytest.raises(InvalidArgument):
        paddle.increment(paddle.to_tensor([1, 2]))


def test_pow_keeps_its_operands_in_order_under_broadcasting():
    assert paddle.pow(T([2.0]), T([[1.0, 2.0, 3.0]])).tolist() == [[2, 4, 8]]


def test_the_function_casts_a_python_exponent_and_the_operator_promotes():
    x = T([1, 4], "int32")
    assert described(paddle.pow(x, 2.5)) == ([1, 16], "int32")
    assert described(x**2.5) == ([1, 32], "float32")
    with pytest.raises(InvalidArgument):
        paddle.pow(x, T([2.5]))


def test_integers_are_exact():
    assert paddle.pow(T([3]), T([35])).tolist() == [50031545098999707]


def test_quotients_round_down_and_remainders_take_the_divisors_sign():
    x, y = T([-7, 7]), T([2, -2])
    assert (x // y).tolist() == [-4, -4]
    assert (x % y).tolist() == [1, -1]
    assert paddle.divide(x, y, rounding_mode="trunc").tolist() == [-3, -3]
    assert described(x / y) == ([-3.5, -3.5], "float32")


def test_only_integer_division_by_zero_is_invalid():
    assert (T([1.0]) / 0).tolist() == [inf]
    with pytest.raises(InvalidArgument):
        T([7]) % T([0])


@pytest.mark.parametrize(
    ("a", "b", "promoted"),
    [
        ("float16", "bfloat16", "float32"),
        ("float64", "complex64", "complex128"),
        ("int64", "complex64", "complex64"),
    ],
)
def test_promotion(a, b, promoted):
    assert (T([1], a) + T([1], b)).dtype == promoted


def test_gradients_undo_broadcasting_and_x_to_the_zero_is_flat():
    x, y = T([[0.0], [3.0]], stop_gradient=False), T([0.0, 2.0])
    (x**y).backward()
    assert x.grad.tolist() == [[0], [6]]


def test_out_receives_the_result_and_aliases_name_the_operands():
    target = T([0.0])
    assert paddle.add(input=T([1.0]), other=T([2.0]), alpha=2, out=target) is target
    assert target.tolist() == [5]


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        ("paddle.sinc(T([0.0, 0.5, nan]))", "float32", [1, 2 / pi, nan]),
        ("paddle.logit(T([0.0, 0.5, 2.0]), 0.2)", "float32", [-1.3862944, 0, 1.3862944]),
        ("paddle.frac(T([-2.25]))", "float32", [-0.25]),
        ("paddle.nan_to_num(T([inf, nan]), posinf=-inf)", "float32", [-inf, 0]),
        ("paddle.erfinv(T([1.0, 1.5]))", "float32", [inf, nan]),
        ("paddle.polygamma(T([1]), 1)", "float32", [pi**2 / 6]),
        ("paddle.gammainc(T([10.0, 2.0]), T([0.5, inf]))", "float32", [1.709670e-10, 1]),
        ("paddle.hypot(T([3e20]), T([4e20]))", "float32", [5e20]),
        ("paddle.logaddexp(T([-inf, inf]), T([-inf, inf]))", "float32", [-inf, inf]),
        ("paddle.atan2(T([1]), T([-1]))", "float64", [0.75 * pi]),
        ("paddle.fmax(T([nan, 1.0]), T([2.0, nan]))", "float32", [2, 1]),
        ("paddle.ldexp(T([3]), T([-1]))", "float32", [1.5]),
        ("paddle.imag(T([complex(1, inf)]))", "float32", [inf]),
        ("paddle.complex(T([1.0]), T([inf]))", "complex64", [complex(1, inf)]),
    ],
)
def test_inexact_values(text, dtype, values):
    [answer] = expected_of(text).outputs
    assert dtype_of(answer.packed) == dtype
    np.testing.assert_allclose(answer.values, values, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("paddle.trunc(T([9007199254740993]))", [2**53 + 1]),
        ("paddle.copysign(T([7]), -0.5)", [-7]),
        ("paddle.signbit(T([-0.0, 0.0]))", [True, False]),
        ("paddle.nextafter(T([1.0]), T([2.0]))", [1 + 2**-23]),
        ("paddle.gcd(T([0, 0, -12]), T([0, -5, 18]))", [0, 5, 6]),
        ('paddle.lcm(T([50000, 0], "int32"), T([-50000, 3], "int32"))', [50000, 0]),
        ('T([65, -1], "int8") << 1', [-126, -2]),
        ('T([200], "uint8") << 1', [144]),
        ('T([-8], "int8") >> 1', [-4]),
        ('paddle.bitwise_right_shift(T([-8, -8], "int8"), T([1, 0], "int8"), False)', [124, -8]),
        ("paddle.bitwise_right_shift(T([-1]), T([63]), False)", [1]),
        ("paddle.isclose(T([1.0, inf]), T([inf, inf]))", [False, True]),
        ("paddle.range(3, 9, 2)", [3, 5, 7, 9]),
        ("paddle.range(3, 8, 2)", [3, 5, 7]),
        ("+T([2])", [2]),
    ],
)
def test_exact_values(text, values):
    assert expected_of(text).outputs[0].values.tolist() == values


@pytest.mark.parametrize(
    ("text", "valid", "wrong"),
    [
        ('T([1, 1], "int8") << T([-1, 1], "int8")', [1, 2], [0, 3]),
        ("paddle.digamma(T([-2.0, 1.0]))", [inf, -0.5772157], [inf, 0.5772157]),
        ("paddle.atan2(T([0.0, 0.0]), T([0.0, 1.0]))", [nan, 0], [0, nan]),
        ("paddle.gammaincc(T([2e-9]), T([0.17]))", [1.8e-7], [1e-2]),
        ("paddle.gammaincc(T([0.0, 1.0]), T([1.0, 0.0]))", [1, 1], [0, 0]),
        ("paddle.gammainc(T([10.0]), T([0.5]))", [1.70967e-10], [0.0]),
    ],
)
def test_what_libraries_differ_on_is_open(text, valid, wrong):
    assert allows(text, valid)
    assert not allows(text, wrong)


@pytest.mark.parametrize("point", [-0.6 + 0.3j, 0.6 - 0.3j, complex(-0.0, 2), complex(-0.0, -2), 2j])
def test_complex_acosh_has_the_gradient_of_its_branch(point):
    x = paddle.to_tensor([point], "complex128", stop_gradient=False)
    x.acosh().backward()
    slope = (np.arccosh(x.item() + 1e-7) - np.arccosh(x.item() - 1e-7)) / 2e-7
    assert x.grad.item() == pytest.approx(slope.conjugate())


def test_reductions_of_no_elements_give_their_identity():
    empty = paddle.zeros([0, 2])
    assert paddle.sum(empty, 0).tolist() == [0, 0]
    assert paddle.prod(empty, 0).tolist() == [1, 1]
    assert paddle.logsumexp(empty, 0).tolist() == [-inf, -inf]
    assert paddle.all(empty).item()
    assert not paddle.any(empty).item()
    assert isnan(paddle.mean(empty).item())


@pytest.mark.parametrize(
    ("values", "expected"), [([-inf, -inf], -inf), ([inf, 1], inf), ([1000, -inf], 1000)]
)
def test_logsumexp_at_the_extremes(values, expected):
    assert paddle.logsumexp(paddle.to_tensor(values, "float32")).item() == expected


def test_extremes_keep_nan_and_give_each_tie_the_whole_gradient():
    assert isnan(paddle.min(paddle.to_tensor([1, nan, 2])).item())
    assert gradient(paddle.max, [1, 3, 3]) == [0, 1, 1]


def test_each_factor_gets_the_product_of_the_others():
    assert gradient(paddle.prod, [4, 0, 5]) == [0, 20, 0]
    assert gradient(paddle.prod, [4, 0, 0]) == [0, 0, 0]
    assert gradient(paddle.prod, [2j, 1], "complex128") == [1, -2j]


def test_cumsum_flattens_and_widens():
    out = paddle.cumsum(paddle.to_tensor([[100], [100]], "int8"))
    assert out.tolist() == [100, 200]
    assert out.dtype == "int64"
    assert gradient(paddle.cumsum, [1, 2, 3]) == [3, 2, 1]


def test_a_term_that_the_result_dtype_cannot_hold_leaves_the_sum_open():
    with contract.interpretation() as interpretation:
        paddle.sum(paddle.to_tensor([1e10, -1e10], "float64"), dtype="int32")
    assert interpretation.unspecified


def test_a_real_sum_of_complex_numbers_is_left_open():
    with contract.interpretation() as interpretation:
        paddle.sum(paddle.to_tensor([1 + 2j]), dtype="float32")
    assert interpretation.unspecified


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        ("paddle.add(T([1]), T([3]), alpha=2)", "int64", [7]),
        ("paddle.divide(T([True, True]), T([True, False]))", "float32", [1, inf]),
        ("paddle.pow(T([0j]), 2)", "complex64", [0]),
        ("paddle.hypot(T([inf, nan]), T([-inf, 1.0]))", "float32", [inf, nan]),
        ('T([1, 1], "int8") << T([8, 70], "int8")', "int8", [0, 0]),
        ("T([-5, 5]) >> T([64, 64])", "int64", [-1, 0]),
        ("paddle.bitwise_right_shift(T([-5]), T([64]), is_arithmetic=False)", "int64", [0]),
        ("paddle.ceil(T([7]))", "float32", [7]),
        ("paddle.clip(T([1.0]), max=nan)", "float32", [nan]),
        ("paddle.scale(T(3.0), act='softmax')", "float32", 1),
        ('paddle.reduce_as(T([1, 2], "int32"), T([0, 0], "int32"))', "int64", [1, 2]),
        ('paddle.vecdot(T([2], "int32"), T([3], "int32"))', "int32", 6),
        ("paddle.norm(T([1.0, nan, 0.0]), p=0)", "float32", 2),
        ("paddle.inverse(T([[[1.0]], [[0.0001]]]))", "float32", [[[1]], [[10000]]]),
        ("paddle.linalg.cov(T([[1.0, 2.0]]), rowvar=False, ddof=False)", "float32", [[0, 0], [0, 0]]),
        ("paddle.einsum('ij,jk', T([[1.0, 2.0]]), T([[3.0]]))", "float32", [[9]]),
    ],
)
def test_the_result_is_required(text, dtype, values):
    answer = expected_of(text)
    assert answer.is_specified
    assert dtype_of(answer.outputs[0].packed) == dtype
    np.testing.assert_allclose(answer.outputs[0].values, values, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('paddle.clip(T([1, -2], "int32"), min=-1099511627776)', [1, -2]),
        ("paddle.linalg.solve(T([[1.0, 1.0], [0.0, 1.0]]), T([1.0, 3.0]), left=False)", [1, 2]),
        (
            "paddle.baddbmm(T([[1.0], [2.0]]), paddle.zeros([2, 2, 1]), paddle.zeros([2, 1, 1]))",
            [[[1], [2]], [[1], [2]]],
        ),
    ],
)
def test_a_call_that_may_be_refused_still_has_one_result(text, values):
    answer = expected_of(text)
    assert answer.interpretation.may_refuse
    assert not answer.interpretation.unspecified
    assert answer.outputs[0].values.tolist() == values


def test_add_n_counts_a_repeated_term_twice():
    x = paddle.ones([1], requires_grad=True)
    assert paddle.grad(paddle.add_n([x, x]), x)[0].tolist() == [2]


def test_amax_shares_its_gradient_among_ties():
    assert gradient(paddle.amax, [3, 1, 3]) == [0.5, 0, 0.5]


def test_the_first_zero_of_cumprod_has_a_gradient():
    assert gradient(paddle.cumprod, [2, 0, 5, 0]) == [1, 12, 0, 0]


@pytest.mark.parametrize(("interpretation", "indices"), [(0, [0, 1, 2, 2]), (1, [0, 0, 2, 2])])
def test_either_of_equal_elements_is_the_running_maximum(interpretation, indices):
    with contract.interpretation(interpretation):
        assert T([1.0, 1.0, nan, 7.0]).cummax().indices.tolist() == indices


def test_logcumsumexp_follows_its_formula_to_the_infinities():
    np.testing.assert_equal(
        T([-inf, -inf, 1, inf, inf, nan]).logcumsumexp().tolist(), [-inf, -inf, 1, inf, inf, nan]
    )


def test_diff_of_a_high_order_is_empty_and_of_bools_is_xor():
    assert T([1, 4, 9]).diff(5).shape == [0]
    assert T([True, False, False]).diff().tolist() == [True, False]


def test_sums_of_integers_have_the_documented_dtype():
    assert T([1, 2], "int32").sum().dtype == "int64"
    assert T([1, 2], "int16").sum().dtype == "int16"
    assert T([1, 2], "int32").nansum().dtype == "int32"
