"""Edge cases of the ops that create tensors."""

from math import inf, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate import catalogue, notation
from conformance.judge.expected import Expected
from conformance.reference import InvalidArgument, contract

T = paddle.to_tensor


def test_full_keeps_every_digit_of_an_integer():
    assert paddle.full([paddle.to_tensor(1)], 2**53 + 1, "int64").tolist() == [2**53 + 1]
    assert paddle.full([], 3).dtype == "float32"


def test_like_ignores_the_values():
    assert paddle.zeros_like(paddle.to_tensor([nan, inf])).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("bounds", "elements", "dtype"),
    [
        ((3,), [0, 1, 2], "int64"),
        ((5, 1), [], "int64"),
        ((6, 0, -4), [6, 2], "int64"),
        ((2**53, 2**53 + 2), [2**53, 2**53 + 1], "int64"),
        ((0, 1, 0.5), [0, 0.5], "float32"),
    ],
)
def test_arange(bounds, elements, dtype):
    out = paddle.arange(*bounds)
    assert out.tolist() == elements
    assert out.dtype == dtype


@pytest.mark.parametrize(("end", "is_open"), [(1, True), (1.05, False)])
def test_a_range_that_ends_on_an_inexact_step_is_open(end, is_open):
    with contract.interpretation() as interpretation:
        paddle.arange(0, end, 0.1)
    assert bool(interpretation.unspecified) is is_open


def test_assign_writes_to_the_output():
    output = paddle.zeros([2])
    paddle.assign(paddle.to_tensor([1.0, 2.0]), output)
    assert output.tolist() == [1, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda: paddle.ones([-1]),
        lambda: paddle.arange(0, 5, 0),
        lambda: paddle.arange(2**40),
        lambda: paddle.add_n([paddle.ones([2]), paddle.ones([1])]),
    ],
)
def test_invalid_input_is_refused(call):
    with pytest.raises(InvalidArgument):
        call()


def test_from_numpy_shares_the_array_both_ways():
    array = np.array([1, 2, 3], "int16")
    x = paddle.from_numpy(array)
    array[0], x[1] = 7, 8
    assert x.dtype == paddle.int16
    assert x.tolist() == [7, 8, 3]
    assert array.tolist() == [7, 8, 3]
    with pytest.raises(InvalidArgument):
        paddle.from_numpy([1, 2])


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: paddle.linspace(3, 9, 1), [3]),
        (lambda: paddle.linspace(8, 0, 3, "int32"), [8, 4, 0]),
        (lambda: paddle.logspace(0, 3, 4, 2), [1, 2, 4, 8]),
        (lambda: paddle.tril_indices(0, 1, 1), [[], []]),
        (lambda: paddle.triu_indices(2, offset=1), [[0], [1]]),
        (lambda: paddle.vander(T([0, 2]), 3), [[0, 0, 1], [4, 2, 1]]),
        (lambda: paddle.combinations(T([1, 2]), 2, True), [[1, 1], [1, 2], [2, 2]]),
        (lambda: paddle.cartesian_prod([T([1, 2])]), [1, 2]),
        (lambda: paddle.block_diag([T(1), T([2, 3])]), [[1, 0, 0], [0, 2, 3]]),
        (lambda: paddle.trapezoid(T([5.0])), 0),
        (lambda: paddle.cumulative_trapezoid(T([1.0, 3.0, 5.0]), T([0.0, 1.0, 3.0])), [2, 10]),
        (lambda: paddle.reduce_as(T([[True, True]]), T([True])), [2]),
        (lambda: paddle.histogram_bin_edges(T([2.0]), 2), [1.5, 2, 2.5]),
        (lambda: paddle.histogramdd(T([[0.0], [1.0], [2.0]]), 2)[0], [1, 2]),
        (lambda: paddle.view(T([1.0]), "int32"), [0x3F800000]),
        (lambda: T([1, 2]).view(2, 1), [[1], [2]]),
    ],
)
def test_values(call, right):
    assert call().tolist() == right


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex64"])
def test_an_empty_tensor_may_hold_anything(dtype):
    expected = Expected(notation.parse(f'paddle.empty([2], "{dtype}")'))
    [answer] = expected.outputs
    assert not expected.mismatches(answer, answer.values + 1).any()


def test_padding_keeps_every_digit():
    assert T([1]).diag(-1, 2**24 + 1).tolist() == [[2**24 + 1] * 2, [1, 2**24 + 1]]


def test_xy_indexing_swaps_the_first_two_axes():
    assert [grid.tolist() for grid in paddle.meshgrid(T([1, 2]), T([3]), indexing="xy")] == [
        [[1, 2]],
        [[3, 3]],
    ]


def test_loose_arguments_are_written_loose():
    case = catalogue.fixed_cases("paddle.meshgrid")[0]
    assert case.code == "out = paddle.meshgrid(inputs0, inputs1)"
    assert notation.parse(notation.write(case)).key == case.key


@pytest.mark.parametrize("dtype", ["bfloat16", "float64", "int32"])
def test_a_list_of_tensors_keeps_their_values_and_dtype(dtype):
    out = paddle.to_tensor([paddle.to_tensor(3, dtype), paddle.to_tensor(5, dtype)])
    assert out.tolist() == [3, 5]
    assert out.dtype == dtype
