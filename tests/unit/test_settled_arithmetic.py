"""Calls in arithmetic and linear algebra that look open, but that a docstring or a standard settles."""

from math import inf, nan

import numpy as np
import pytest

from conformance.generate import catalogue, notation
from conformance.judge.expected import Expected, dtype_of


def expected(text):
    answer = Expected(notation.parse(text.replace("T(", "paddle.to_tensor(")))
    assert answer.reference_error is None
    return answer


def allows_gradient(text, values):
    answer = expected(text)
    return not answer.gradient_mismatches(answer.grads[0], np.array(values)).any()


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
    answer = expected(text)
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
    answer = expected(text)
    assert answer.reading.may_refuse
    assert not answer.reading.unspecified
    assert answer.outputs[0].values.tolist() == values


def test_einsum_has_a_gradient_through_a_summed_label_that_broadcasts():
    text = "paddle.einsum('ij,jk->', T([[1.0, 2.0]], stop_gradient=False), T([[3.0]]))"
    assert expected(text).is_specified
    assert expected(text).promised.inputs == [True]


def test_the_grid_of_einsum_broadcasts_a_summed_label():
    calls = [case for case in catalogue.fixed_cases("paddle.einsum") if len(case.inputs) == 2]
    products = [call.arguments["operands"] for call in calls if call.arguments["equation"] == "ij,jk->ik"]
    assert any(x.shape == (2, 3) and y.shape == (1, 4) and y.grad for x, y in products)


@pytest.mark.parametrize(("p", "x"), [(1, [0.0, 2.0]), (-1, [0.0, 2.0]), (2, [0.0, 0.0])])
def test_the_slope_of_a_norm_at_a_kink_is_bounded(p, x):
    text = f"paddle.norm(T({x}, stop_gradient=False), p={p})"
    other = expected(text).grads[0].values[1]
    assert allows_gradient(text, [0.5, other])
    assert allows_gradient(text, [-0.5, other])
    assert not allows_gradient(text, [99, other])
    assert not allows_gradient(text, [nan, other])
