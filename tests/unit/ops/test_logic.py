"""Edge cases of comparisons and bitwise ops."""

from math import inf, nan

import pytest

from conformance import reference as paddle
from conformance.reference import contract


def test_equality_has_no_tolerance():
    assert (paddle.to_tensor([2e-20, nan]) == paddle.to_tensor([6e-20, nan])).tolist() == [False, False]


def test_a_number_may_stand_on_either_side():
    x = paddle.to_tensor([2, 3])
    assert (x < 2.5).tolist() == (2.5 > x).tolist() == [True, False]  # noqa: SIM300


def test_mixed_dtypes_may_be_refused_but_not_truncated():
    with contract.interpretation() as interpretation:
        out = paddle.to_tensor([5, 5]) == paddle.to_tensor([5.75, 5.0])
    assert out.tolist() == [False, True]
    assert interpretation.may_refuse
    assert not interpretation.unspecified


def test_tensors_stay_hashable():
    x, y = paddle.to_tensor([1, 2]), paddle.to_tensor([1, 2])
    assert {x: "x", y: "y"}[y] == "y"


def test_equal_all_does_not_broadcast():
    assert not paddle.equal_all(paddle.ones([2]), paddle.ones([1]))
    assert paddle.equal_all(paddle.ones([0]), paddle.zeros([0]))


@pytest.mark.parametrize(
    ("x", "y", "options", "close"),
    [
        (1.0, inf, {}, False),
        (inf, inf, {}, True),
        (nan, nan, {}, False),
        (nan, nan, {"equal_nan": True}, True),
        (1.0, 2.0, {"rtol": 0.5}, True),
        (2.0, 1.0, {"rtol": 0.5}, False),
    ],
)
def test_allclose(x, y, options, close):
    assert paddle.allclose(paddle.to_tensor(x), paddle.to_tensor(y), **options).item() is close


def test_inverting_bits_follows_the_dtype():
    assert [(~paddle.to_tensor(1, dtype)).item() for dtype in ("uint8", "int8", "bool")] == [254, -2, False]


def test_bits_of_a_bool_tensor_and_an_integer_are_open():
    with contract.interpretation() as interpretation:
        assert (2 | paddle.to_tensor([1])).tolist() == [3]
        assert not interpretation.unspecified
        2 | paddle.to_tensor([True])
    assert interpretation.unspecified
