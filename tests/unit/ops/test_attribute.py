"""Edge cases of the queries of a tensor's attributes."""

import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument


def test_queries_return_python_values():
    x = paddle.to_tensor([[2.5]], "bfloat16")
    assert x.is_floating_point()
    assert not x.is_integer()
    assert not paddle.is_tensor([x])
    assert paddle.tolist(x) == [[2.5]]
    assert paddle.shape(x).tolist() == [1, 1]
    assert paddle.broadcast_shapes([2, 1], [0], []) == [2, 0]
    with pytest.raises(InvalidArgument):
        paddle.broadcast_shape([2], [3])
