import numpy as np
import pytest

import conformance.reference as paddle
from conformance.reference import contract


def counting(*shape):
    return paddle.to_tensor(np.arange(np.prod(shape), dtype="float32").reshape(shape), stop_gradient=False)


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        (lambda: counting(2, 4, 6).reshape([-1, 0, 3, 2]), [2, 4, 3, 2]),
        (lambda: counting(0, 3).reshape([3, -1]), [3, 0]),
        (lambda: paddle.to_tensor(1.0).flatten(), [1]),
        (lambda: counting(2, 0, 3).flatten(1), [2, 0]),
        (lambda: counting(1, 3, 1, 5).squeeze([0, 3]), [3, 1, 5]),
        (lambda: counting(5, 4).unsqueeze([0, 2]), [1, 5, 1, 4]),
        (lambda: counting(3, 1).expand(2, -1, 4), [2, 3, 4]),
        (lambda: counting(2, 3).tile([2]), [2, 6]),
    ],
)
def test_shape_of_the_result(call, shape):
    assert call().shape == shape


def test_roll_without_an_axis_rolls_across_rows():
    assert counting(2, 2).roll(1).tolist() == [[3, 0], [1, 2]]


def test_gradient_of_a_repeated_element_is_a_sum():
    x = counting(2)
    x.tile([2]).backward(paddle.to_tensor([1.0, 2.0, 4.0, 8.0]))
    assert x.grad.tolist() == [5, 10]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.transpose([1, 0]),
        lambda x: x.reshape([-1, -1]),
        lambda x: x.reshape([5, -1]),
        lambda x: x.flatten(2, 1),
        lambda x: x.t(),
    ],
)
def test_invalid_call_is_refused(call):
    with pytest.raises(paddle.InvalidArgument):
        call(counting(2, 3, 4))


def test_unsqueeze_counts_its_axes_in_the_result():
    assert counting(2, 3).unsqueeze([2, 0]).shape == [1, 2, 1, 3]


def test_several_negative_axes_leave_unsqueeze_open():
    with contract.reading() as reading:
        counting(2, 3).unsqueeze([-1, -2])
    assert reading.unspecified
