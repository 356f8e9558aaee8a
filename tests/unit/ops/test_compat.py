"""`paddle.compat`, where it differs from the ops of the same names."""

import math

from conformance import reference as paddle
from tests.unit.ops.helpers import gradient

compat = paddle.compat


def test_equal_promotes_both_tensors():
    assert compat.equal(paddle.to_tensor([1.0]), paddle.to_tensor([1])) is True
    assert compat.equal(paddle.to_tensor([1.5]), paddle.to_tensor([1])) is False


def test_along_an_axis_the_first_maximum_gets_the_whole_gradient():
    assert gradient(lambda x: compat.max(x, 0).values, [1.0, 3.0, 3.0]) == [0, 1, 0]


def test_a_nan_is_the_minimum_along_an_axis():
    values, indices = compat.min(paddle.to_tensor([2.0, math.nan]), dim=0)
    assert math.isnan(values)
    assert int(indices) == 1


def test_a_tensor_in_the_place_of_the_axis_is_the_other_operand():
    assert compat.max(paddle.to_tensor([1, 5]), paddle.to_tensor([3, 2])).tolist() == [3, 5]


def test_split_takes_the_length_of_a_part():
    assert [part.shape for part in compat.split(paddle.arange(5), 2)] == [[2], [2], [1]]
    assert [part.shape for part in compat.split(paddle.zeros([0]), 2)] == [[0]]


def test_pad_starts_at_the_last_axis():
    assert compat.nn.functional.pad(paddle.ones([1, 1]), [1, 0, 0, 1]).tolist() == [[0, 1], [0, 0]]


def test_the_padding_of_unfold_may_be_a_tensor():
    unfold, x = compat.nn.functional.unfold, paddle.ones([1, 1, 2, 3])
    assert unfold(x, 2, padding=paddle.to_tensor([1, 0])).tolist() == unfold(x, 2, padding=[1, 0]).tolist()
