from math import inf, nan

import numpy as np
import pytest

import conformance.reference as paddle
from conformance.reference import contract


def test_full_keeps_every_digit_of_an_integer():
    assert paddle.full([paddle.to_tensor(1)], 2**53 + 1, "int64").tolist() == [2**53 + 1]
    assert paddle.full([], 3).dtype == "float32"


def test_like_ignores_the_values():
    assert paddle.zeros_like(paddle.to_tensor([nan, inf])).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("bounds", "elements", "dtype"),
    [
        ((3,), [0, 1, 2], "int64"),
        ((5, 1), [], "int64"),
        ((6, 0, -4), [6, 2], "int64"),
        ((2**53, 2**53 + 2), [2**53, 2**53 + 1], "int64"),
        ((0, 1, 0.5), [0, 0.5], "float32"),
    ],
)
def test_arange(bounds, elements, dtype):
    out = paddle.arange(*bounds)
    assert (out.tolist(), out.dtype) == (elements, dtype)


@pytest.mark.parametrize(("end", "is_open"), [(1, True), (1.05, False)])
def test_a_range_that_ends_on_an_inexact_step_is_open(end, is_open):
    with contract.reading() as reading:
        paddle.arange(0, end, 0.1)
    assert bool(reading.unspecified) is is_open


def test_cast_cuts_towards_zero():
    x = paddle.to_tensor([-1.9, 0.5, 0.0])
    assert x.cast("int32").tolist() == [-1, 0, 0]
    assert x.astype("bool").tolist() == [True, True, False]
    assert x.astype("float32") is x


def test_assign_writes_to_the_output():
    output = paddle.zeros([2])
    paddle.assign(paddle.to_tensor([1.0, 2.0]), output)
    assert output.tolist() == [1, 2]


def test_add_n_counts_a_repeated_term_twice():
    x = paddle.ones([1], requires_grad=True)
    assert paddle.grad(paddle.add_n([x, x]), x)[0].tolist() == [2]


@pytest.mark.parametrize(
    "call",
    [
        lambda: paddle.ones([-1]),
        lambda: paddle.arange(0, 5, 0),
        lambda: paddle.arange(2**40),
        lambda: paddle.add_n([paddle.ones([2]), paddle.ones([1])]),
    ],
)
def test_invalid_input_is_refused(call):
    with pytest.raises(paddle.InvalidArgument):
        call()


def test_from_numpy_shares_the_array_both_ways():
    array = np.array([1, 2, 3], "int16")
    x = paddle.from_numpy(array)
    array[0], x[1] = 7, 8
    assert (x.dtype, x.tolist(), array.tolist()) == (paddle.int16, [7, 8, 3], [7, 8, 3])
    with pytest.raises(paddle.InvalidArgument):
        paddle.from_numpy([1, 2])
