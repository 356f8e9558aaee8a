from math import nan

import pytest

import conformance.reference as paddle
from conformance.reference import InvalidArgument, contract


def lists(tensors):
    return [tensor.tolist() for tensor in tensors]


def test_nan_sorts_as_the_largest_value():
    x = paddle.to_tensor([4, nan, 9, -2, 0])
    assert paddle.argsort(x).tolist() == [3, 4, 0, 2, 1]
    assert paddle.topk(x, 2).indices.tolist() == [1, 2]


def test_only_a_stable_sort_fixes_the_order_of_ties():
    x = paddle.to_tensor([1, 2, 1, 2])
    with contract.reading(1):
        assert paddle.argsort(x, descending=True, stable=True).tolist() == [1, 3, 0, 2]
        assert paddle.argsort(x, descending=True).tolist() == [3, 1, 2, 0]


def test_argmax_takes_the_first_of_equal_elements():
    assert paddle.argmax(paddle.to_tensor([[1, 3], [3, 2]]), keepdim=True).tolist() == [[1]]


@pytest.mark.parametrize("search", [paddle.argmax, paddle.argmin, lambda x: paddle.topk(x, 1)])
def test_no_element_can_be_picked_from_none(search):
    with pytest.raises(InvalidArgument):
        search(paddle.zeros([0]))


def test_nonzero_counts_nan():
    x = paddle.to_tensor([[0, nan], [2, -0.0]])
    assert paddle.nonzero(x).tolist() == [[0, 1], [1, 0]]
    assert lists(paddle.nonzero(x, as_tuple=True)) == [[0, 1], [1, 0]]


def test_unique_sorts_and_unique_with_counts_keeps_the_order_of_appearance():
    x = paddle.to_tensor([7, 2, 7, 5])
    assert lists(paddle.unique(x, True, True, True)) == [[2, 5, 7], [1, 3, 0], [2, 0, 2, 1], [1, 1, 2]]
    assert lists(paddle.unique_with_counts(x)) == [[7, 2, 5], [0, 1, 0, 2], [2, 1, 1]]


def test_histogram_closes_its_last_bin_and_ignores_what_lies_outside():
    x = paddle.to_tensor([0, 2, 3, 4, 5, nan])
    assert paddle.histogram(x, 2, 0, 4).tolist() == [1, 3]
    assert paddle.histogram(x, 2, 0, 4, density=True).tolist() == [0.125, 0.375]


@pytest.mark.parametrize("return_index", [False, True])
def test_the_index_dtype_of_unique_must_be_checked_only_where_it_is_used(return_index):
    with contract.reading() as reading, pytest.raises(InvalidArgument):
        paddle.unique(paddle.to_tensor([2.0]), return_index, dtype="float32")
    assert bool(reading.unspecified) is not return_index
