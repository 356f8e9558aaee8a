import numpy as np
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


@pytest.mark.parametrize(
    ("observed", "valid"),
    [([1, 4], [True, True]), ([1, 8], [True, True]), ([1, 6], [True, False]), ([4, 2], [False, False])],
)
def test_contested_row_of_scatter_is_one_of_its_updates(observed, valid):
    with contract.reading() as reading:
        T([1, 2]).scatter(T([1, 1]), T([4, 8]))
    (validator,) = reading.validators
    assert validator.is_valid([np.array(observed)]).tolist() == valid
    assert not reading.may_refuse


def test_readings_span_the_candidates_for_a_contested_row():
    winners = set()
    for number in range(5):
        with contract.reading(number):
            winners.add(T([0]).scatter(T([0, 0, 0]), T([9, 1, 5])).item())
    assert winners == {1, 5, 9}


def test_only_a_contested_update_may_lose_its_gradient():
    gradients = set()
    for number in range(5):
        updates = T([4.0, 8.0, 16.0], stop_gradient=False)
        with contract.reading(number):
            T([1.0, 2.0]).scatter(T([1, 1, 0]), updates).backward(T([3.0, 5.0]))
        gradients.add(tuple(updates.grad.tolist()))
    assert gradients == {(0, 5, 3), (5, 5, 3), (0, 0, 3)}


def test_mean_of_integers_is_rounded_up_or_down():
    means = set()
    for number in range(2):
        with contract.reading(number):
            means.add(tuple(T([1, 2]).put_along_axis(T([0, 1]), T([4, 4]), 0, "mean").tolist()))
    assert means == {(2, 3), (3, 3)}


@pytest.mark.parametrize(
    "call",
    [
        lambda: T([1, 2]).tile([0]),
        lambda: T([1, 2]).repeat_interleave(0),
        lambda: T([1, 2]).view([-1]),
        lambda: T([1, 2]).roll([1, 1], [0, 0]),
        lambda: T([1, 2]).tensor_split([-1]),
        lambda: T([1, 2]).scatter(T([0]), T([3, 4])),
        lambda: T([1.0]).fill_(np.nan),
        lambda: paddle.linspace(0, 1, 0),
        lambda: paddle.scatter_nd(T([1]), T(5.0), [2]),
    ],
)
def test_call_that_the_contract_settles_has_no_excuse(call):
    with contract.reading() as reading:
        call()
    assert not reading.unspecified
    assert not reading.may_refuse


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
