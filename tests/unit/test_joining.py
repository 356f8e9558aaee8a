import pytest

import conformance.reference as paddle


def test_split_infers_one_section():
    parts = paddle.to_tensor([1, 2, 3, 4, 5]).split([1, -1, 2])
    assert [part.tolist() for part in parts] == [[1], [2, 3], [4, 5]]


def test_stack_and_unbind_are_inverse():
    stacked = paddle.stack([paddle.to_tensor([1, 2]), paddle.to_tensor([3, 4])], axis=-1)
    assert stacked.tolist() == [[1, 3], [2, 4]]
    assert [part.tolist() for part in stacked.unbind(-1)] == [[1, 2], [3, 4]]


def test_concat_gives_each_part_its_own_gradient():
    x, y = (paddle.to_tensor(values, stop_gradient=False) for values in ([1.0], [2.0, 3.0]))
    paddle.concat([x, y, x]).backward(paddle.to_tensor([1.0, 2.0, 4.0, 8.0]))
    assert (x.grad.tolist(), y.grad.tolist()) == ([9], [2, 4])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.split(2),
        lambda x: x.split([1, 1]),
        lambda x: x.chunk(0),
        lambda x: x.unstack(num=2),
        lambda x: paddle.concat([x[0], x[1]]),
        lambda x: paddle.stack([x, x[1:]]),
    ],
)
def test_invalid_call_is_refused(call):
    with pytest.raises(paddle.InvalidArgument):
        call(paddle.to_tensor([1, 2, 3]))
