import pytest

from conformance import reference as paddle
from conformance.generate import catalogue, notation
from conformance.reference import InvalidArgument

T = paddle.to_tensor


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
    assert [it.tolist() for it in x.tensor_split([-5])] == [[], [1, 2, 3]]
    assert [it.tolist() for it in x.tensor_split(4)] == [[1], [2], [3], []]


def test_padding_keeps_every_digit():
    assert T([1]).diag(-1, 2**24 + 1).tolist() == [[2**24 + 1] * 2, [1, 2**24 + 1]]


def test_xy_indexing_swaps_the_first_two_axes():
    assert [it.tolist() for it in paddle.meshgrid(T([1, 2]), T([3]), indexing="xy")] == [[[1, 2]], [[3, 3]]]


def test_loose_arguments_are_written_loose():
    case = catalogue.fixed_cases("paddle.meshgrid")[0]
    assert case.code == "out = paddle.meshgrid(inputs0, inputs1)"
    assert notation.parse(notation.write(case)).key == case.key
