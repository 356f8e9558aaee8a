"""Edge cases of reshaping, joining, indexing and scattering."""

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument, contract

T = paddle.to_tensor


def counting(*shape):
    return paddle.to_tensor(np.arange(np.prod(shape), dtype="float32").reshape(shape), stop_gradient=False)


def test_cast_cuts_towards_zero():
    x = paddle.to_tensor([-1.9, 0.5, 0.0])
    assert x.cast("int32").tolist() == [-1, 0, 0]
    assert x.astype("bool").tolist() == [True, True, False]
    assert x.astype("float32") is x


@pytest.mark.parametrize("view", [lambda x: x.unfold(0, 2, 1), lambda x: x.as_strided([2, 2], [1, 1])])
def test_overlapping_windows_sum_their_gradients(view):
    x = T([1.0, 2.0, 3.0], stop_gradient=False)
    view(x).backward()
    assert x.grad.tolist() == [1, 2, 1]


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
def test_an_invalid_shape_or_axis_is_refused(call):
    with pytest.raises(InvalidArgument):
        call(counting(2, 3, 4))


def test_unsqueeze_counts_its_axes_in_the_result():
    assert counting(2, 3).unsqueeze([2, 0]).shape == [1, 2, 1, 3]


def test_several_negative_axes_leave_unsqueeze_open():
    with contract.interpretation() as interpretation:
        counting(2, 3).unsqueeze([-1, -2])
    assert interpretation.unspecified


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
    assert x.grad.tolist() == [9]
    assert y.grad.tolist() == [2, 4]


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
def test_an_invalid_join_or_split_is_refused(call):
    with pytest.raises(InvalidArgument):
        call(paddle.to_tensor([1, 2, 3]))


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
    assert out.tolist() == [7, 2, 7]
    assert x.grad.tolist() == [0, 2, 0]
    assert value.grad.tolist() == 5


def test_accumulating_scatter_drops_the_old_row():
    assert T([1.0, 2.0]).scatter(T([1, 1]), T([4.0, 8.0]), overwrite=False).tolist() == [1, 12]


@pytest.mark.parametrize(
    ("observed", "valid"),
    [([1, 4], [True, True]), ([1, 8], [True, True]), ([1, 6], [True, False]), ([4, 2], [False, False])],
)
def test_contested_row_of_scatter_is_one_of_its_updates(observed, valid):
    with contract.interpretation() as interpretation:
        T([1, 2]).scatter(T([1, 1]), T([4, 8]))
    (validator,) = interpretation.validators
    assert validator.is_valid([np.array(observed)]).tolist() == valid
    assert not interpretation.may_refuse


def test_readings_span_the_candidates_for_a_contested_row():
    winners = set()
    for number in range(5):
        with contract.interpretation(number):
            winners.add(T([0]).scatter(T([0, 0, 0]), T([9, 1, 5])).item())
    assert winners == {1, 5, 9}


def test_only_a_contested_update_may_lose_its_gradient():
    gradients = set()
    for number in range(5):
        updates = T([4.0, 8.0, 16.0], stop_gradient=False)
        with contract.interpretation(number):
            T([1.0, 2.0]).scatter(T([1, 1, 0]), updates).backward(T([3.0, 5.0]))
        gradients.add(tuple(updates.grad.tolist()))
    assert gradients == {(0, 5, 3), (5, 5, 3), (0, 0, 3)}


def test_mean_of_integers_is_rounded_up_or_down():
    means = set()
    for number in range(2):
        with contract.interpretation(number):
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
    with contract.interpretation() as interpretation:
        call()
    assert not interpretation.unspecified
    assert not interpretation.may_refuse


def test_coordinates_of_no_axis_address_the_whole_tensor():
    index = T([[], []], "int64")
    assert T([1, 2]).scatter_nd_add(index, T([[10, 20], [100, 200]])).tolist() == [111, 222]


def test_shard_index_rounds_the_size_up():
    assert paddle.shard_index(T([[2], [3], [6]]), 7, 3, 1).tolist() == [[-1], [0], [-1]]


@pytest.mark.parametrize("index", [2, [-3], (0, 0), slice(None, None, 0), [True], 0.5])
def test_faulty_index_is_refused(index):
    with pytest.raises(InvalidArgument):
        T([1, 2])[index]


def test_leaf_that_needs_a_gradient_is_not_written_to():
    with pytest.raises(InvalidArgument):
        T([1.0], stop_gradient=False)[0] = 2


@pytest.mark.parametrize(
    ("reduce", "with_self", "without"),
    [("sum", 9, 7), ("prod", 24, 12), ("mean", 3, 3.5), ("amin", 2, 3), ("amax", 4, 4)],
)
def test_a_reduction_leaves_the_other_places_alone(reduce, with_self, without):
    x, arguments = T([2.0, 5.0]), (0, T([0, 0]), T([3.0, 4.0, 99.0]), reduce)
    assert x.scatter_reduce(*arguments).tolist() == [with_self, 5]
    assert x.scatter_reduce(*arguments, include_self=False).tolist() == [without, 5]


def test_indices_broadcast_however_many_they_are():
    assert paddle.zeros([2, 2]).put_along_axis(T([[0, 1, 1]]), 1.0, 1, "add").tolist() == [[1, 2], [1, 2]]


def test_a_place_that_is_filled_twice_holds_its_value_once():
    value = T(3.0, stop_gradient=False)
    T([1.0, 2.0]).index_fill(T([1, -1]), 0, value).sum().backward()
    assert value.grad.item() == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.index_put([T([-3])], T([9.0])),
        lambda x: x.take(T([-3])),
        lambda x: x.select_scatter(T(9.0), 0, 2),
        lambda x: x.masked_scatter(T([True, True]), T([9.0])),
        lambda x: x.narrow(0, -1, 2),
        lambda x: x.repeat_interleave(2, output_size=3),
    ],
)
def test_one_past_the_end_is_refused(call):
    with pytest.raises(InvalidArgument):
        call(T([1.0, 2.0]))


def test_splits_cut_as_slices_do():
    x = T([1, 2, 3])
    assert [part.tolist() for part in x.tensor_split([-5])] == [[], [1, 2, 3]]
    assert [part.tolist() for part in x.tensor_split(4)] == [[1], [2], [3], []]
