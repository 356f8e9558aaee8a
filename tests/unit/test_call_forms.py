"""The other documented forms of a call, and the ops whose result shares its elements."""

import pytest

from conformance import reference as paddle


@pytest.fixture
def x():
    return paddle.to_tensor([[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]])


def test_lengths_may_be_loose(x):
    assert x.reshape(3, 2).tolist() == [[0, 1], [2, 3], [4, 5]]
    assert x.tile(2, 1).shape == [4, 3]
    assert paddle.ones(2, 1).tolist() == [[1], [1]]


def test_keywords_have_aliases(x):
    assert paddle.flatten(input=x, start_dim=0, end_dim=1).shape == [6]
    assert paddle.concat(tensors=[x, x], dim=1).shape == [2, 6]
    assert x.tile(dims=[1, 2]).shape == [2, 6]


def test_axes_may_stand_where_torch_has_them(x):
    assert x.transpose(0, -1).tolist() == x.transpose(dim0=1, dim1=0).tolist() == [[0, 3], [1, 4], [2, 5]]
    assert paddle.index_select(x, 1, paddle.to_tensor([2])).tolist() == [[2], [5]]
    with pytest.raises(paddle.InvalidArgument):
        x.transpose(0, 2)


def test_out_takes_the_shape_and_dtype_of_each_result(x):
    values, positions = paddle.zeros([1]), paddle.zeros([1])
    paddle.topk(x, 1, out=(values, positions))
    assert values.tolist() == [[2], [5]]
    assert positions.tolist() == [[2], [2]]
    assert positions.dtype == "int64"


def test_creation_takes_a_device():
    assert paddle.ones([1], device="cpu", pin_memory=False).place.is_cpu_place()


def test_item_takes_a_position(x):
    assert x.item(4) == 4
    assert x.item(1, 2) == 5
    with pytest.raises(paddle.InvalidArgument):
        x.item(6)


def test_a_write_to_a_view_shows_in_its_base_and_in_other_views(x):
    flat, padded, copy = x.flatten(), x.unsqueeze(0), x.clone()
    flat[4] = 9.0
    assert x.item(1, 1) == 9
    assert padded.item(0, 1, 1) == 9
    assert copy.item(1, 1) == 4
    assert x.shape == [2, 3]
    assert flat.shape == [6]
