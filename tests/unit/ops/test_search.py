"""Edge cases of sorting and searching."""

from math import inf, nan

import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument, contract

T = paddle.to_tensor


def lists(tensors):
    return [tensor.tolist() for tensor in tensors]


def test_where_sends_the_gradient_to_the_chosen_side():
    x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    out = paddle.where(paddle.to_tensor([[True, False], [True, True]]), x, 0)
    assert out.tolist() == [[1, 0], [1, 2]]
    assert paddle.grad(out, x)[0].tolist() == [2, 1]


def test_where_alone_gives_positions():
    assert [indices.tolist() for indices in paddle.where(paddle.to_tensor([[0, 3], [4, 0]]))] == [
        [0, 1],
        [1, 0],
    ]


def test_nan_sorts_as_the_largest_value():
    x = paddle.to_tensor([4, nan, 9, -2, 0])
    assert paddle.argsort(x).tolist() == [3, 4, 0, 2, 1]
    assert paddle.topk(x, 2).indices.tolist() == [1, 2]


def test_only_a_stable_sort_fixes_the_order_of_ties():
    x = paddle.to_tensor([1, 2, 1, 2])
    with contract.interpretation(1):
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


@pytest.mark.parametrize("return_index", [False, True])
def test_the_index_dtype_of_unique_must_be_checked_only_where_it_is_used(return_index):
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        paddle.unique(paddle.to_tensor([2.0]), return_index, dtype="float32")
    assert bool(interpretation.unspecified) is not return_index


def test_searchsorted_takes_infinities_for_the_numbers_they_are():
    assert paddle.searchsorted(T([0.0, 1.0, 2.0]), T([-inf, inf])).tolist() == [0, 3]
    assert paddle.bucketize(T([-1.0, 1.0]), T([-inf, 0.0, inf])).tolist() == [1, 2]


def test_lookups_at_their_edges():
    assert T([inf, nan, 0.0]).isin(T([inf, nan, -0.0])).tolist() == [True, False, True]
    assert T([nan, 1.0, 1.0]).unique_consecutive(return_counts=True)[1].tolist() == [1, 2]
    assert paddle.searchsorted(T([1, 2, 2]), T([2]), side="right").tolist() == [3]
    with pytest.raises(InvalidArgument, match="contradict"):
        paddle.searchsorted(T([1]), T([1]), right=True, side="left")
