from math import inf, nan

import numpy as np
import pytest

import conformance.reference as paddle


def gradient(function, *values):
    inputs = [paddle.to_tensor(it, "float64", stop_gradient=False) for it in values]
    return [it.tolist() for it in paddle.grad(function(*inputs), inputs)]


def test_negation_flips_the_sign_of_zero():
    assert np.signbit((-paddle.to_tensor([0.0, -0.0])).numpy()).tolist() == [True, False]


def test_abs_of_a_complex_number_is_real():
    out = abs(paddle.to_tensor([3 + 4j]))
    assert (out.tolist(), out.dtype) == ([5.0], "float32")


def test_round_takes_halves_to_even():
    assert paddle.round(paddle.to_tensor([0.5, 1.5, 2.5, -2.5])).tolist() == [0, 2, 2, -2]
    assert paddle.round(paddle.to_tensor([15, 25, -15, -26, 4]), -1).tolist() == [20, 20, -20, -30, 0]


def test_complex_exp_stays_real_on_the_real_axis():
    assert paddle.exp(paddle.to_tensor([complex(inf, 0)])).tolist() == [complex(inf, 0)]


def test_small_values_keep_their_digits():
    assert paddle.log1p(paddle.to_tensor(np.array(1e-20 + 0j))).item() == 1e-20
    assert gradient(paddle.expm1, -50.0) == [pytest.approx(1.9287498479639e-22, abs=0, rel=1e-12)]


def test_logsigmoid_does_not_overflow():
    assert paddle.logsigmoid(paddle.to_tensor([-1000.0, 1000.0, -inf])).tolist() == [-1000, 0, -inf]


def test_scale_cuts_to_an_integer_last():
    assert paddle.scale(paddle.to_tensor([10, 30, -3]), 1.5).tolist() == [15, 45, -4]
    assert paddle.scale(paddle.to_tensor([2**53]), 2.0, 1.0, False).tolist() == [2**54 + 2]


def test_clip_leaves_a_side_without_a_bound_open():
    np.testing.assert_array_equal(paddle.clip(paddle.to_tensor([inf, nan, -1.0]), 0).numpy(), [inf, nan, 0])
    assert paddle.clip(paddle.to_tensor([1, 5]), max=2.5).tolist() == [1.0, 2.5]


def test_maximum_shares_the_gradient_at_a_tie():
    assert gradient(paddle.maximum, [1.0, 2.0, 3.0], [2.0, 2.0, 2.0]) == [[0, 0.5, 1], [1, 0.5, 0]]


def test_increment_writes_to_its_single_element():
    x = paddle.to_tensor([4])
    paddle.increment(x, 2**24 + 1)
    assert x.tolist() == [2**24 + 5]
    with pytest.raises(paddle.InvalidArgument):
        paddle.increment(paddle.to_tensor([1, 2]))
