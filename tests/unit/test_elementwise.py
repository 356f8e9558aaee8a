"""The edge cases of the elementary, special, complex and binary functions."""

from math import inf, nan, pi

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate import notation
from conformance.judge.answer import dtype_of
from conformance.judge.expected import Expected


def expected(text):
    answer = Expected(notation.parse(text.replace("T(", "paddle.to_tensor(")))
    assert answer.reference_error is None
    return answer


def allows(text, values):
    answer = expected(text)
    return not answer.mismatches(answer.outputs[0], np.array(values)).any()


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
    [answer] = expected(text).outputs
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
    assert expected(text).outputs[0].values.tolist() == values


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


def test_complex_acosh_has_the_gradient_of_its_branch():
    x = paddle.to_tensor([-0.6 + 0.3j], "complex128", stop_gradient=False)
    x.acosh().backward()
    slope = (np.arccosh(x.item() + 1e-7) - np.arccosh(x.item() - 1e-7)) / 2e-7
    assert x.grad.item() == pytest.approx(slope.conjugate())


def test_questions_have_python_answers():
    x = paddle.to_tensor([[2.5]], "bfloat16")
    assert (x.is_floating_point(), x.is_integer(), paddle.is_tensor([x])) == (True, False, False)
    assert (paddle.tolist(x), paddle.shape(x).tolist()) == ([[2.5]], [1, 1])
    assert paddle.broadcast_shapes([2, 1], [0], []) == [2, 0]
    with pytest.raises(paddle.InvalidArgument):
        paddle.broadcast_shape([2], [3])
