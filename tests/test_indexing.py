import pytest

import conformance.reference as paddle
from conformance.reference import contract

T = paddle.to_tensor


def test_slices_stop_at_the_ends():
    x = T([10, 11, 12, 13, 14, 15])
    assert x[9:-9:-2].tolist() == [15, 13, 11]
    assert x.strided_slice([0], [4], [0], [-2]).tolist() == [14, 12]
    assert x.slice([0], [4], [2]).shape == [0]


def test_none_uses_up_no_axis():
    assert T([1, 2])[None, [1]].tolist() == [[2]]


def test_iteration_ends_with_the_last_row():
    assert [row.tolist() for row in T([[1, 2], [3, 4]])] == [[1, 2], [3, 4]]


def test_assignment_cuts_the_gradient_of_what_it_overwrites():
    x, value = T([1.0, 2.0, 3.0], stop_gradient=False), T(7.0, stop_gradient=False)
    out = x.clone()
    out[T([True, False, True])] = value
    out.backward(T([1.0, 2.0, 4.0]))
    assert (out.tolist(), x.grad.tolist(), value.grad.tolist()) == ([7, 2, 7], [0, 2, 0], 5)


def test_accumulating_scatter_drops_the_old_row():
    assert T([1.0, 2.0]).scatter(T([1, 1]), T([4.0, 8.0]), overwrite=False).tolist() == [1, 12]


def test_contested_row_of_scatter_is_left_open():
    with contract.reading(1):
        kept, contested = T([1, 2]).scatter(T([1, 1]), T([4, 8])).tolist()
    assert kept == 1
    assert contested != 8


def test_coordinates_of_no_axis_address_the_whole_tensor():
    index = T([[], []], "int64")
    assert T([1, 2]).scatter_nd_add(index, T([[10, 20], [100, 200]])).tolist() == [111, 222]


def test_shard_index_rounds_the_size_up():
    assert paddle.shard_index(T([[2], [3], [6]]), 7, 3, 1).tolist() == [[-1], [0], [-1]]


@pytest.mark.parametrize("index", [2, [-3], (0, 0), slice(None, None, 0), [True], 0.5])
def test_faulty_index_is_refused(index):
    with pytest.raises(paddle.InvalidArgument):
        T([1, 2])[index]


def test_leaf_that_needs_a_gradient_is_not_written_to():
    with pytest.raises(paddle.InvalidArgument):
        T([1.0], stop_gradient=False)[0] = 2
