from math import inf

import pytest

import conformance.reference as paddle
from conformance.reference import InvalidArgument

T = paddle.to_tensor


def described(x):
    return x.tolist(), x.dtype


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
    assert ((x // y).tolist(), (x % y).tolist()) == ([-4, -4], [1, -1])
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
