from math import inf

import pytest

import conformance.reference as paddle
from conformance.reference import InvalidArgument, contract


@pytest.mark.parametrize(
    ("x", "y", "shape"),
    [
        ([3], [3], []),
        ([3], [2, 3, 4], [2, 4]),
        ([0, 2, 1], [0, 1, 3], [0, 2, 3]),
        ([2, 1, 1], [1, 1, 1, 1], [1, 2, 1, 1]),
    ],
)
def test_shapes_of_matmul(x, y, shape):
    assert (paddle.zeros(x) @ paddle.zeros(y)).shape == shape


def test_products_of_no_terms_are_zero_and_integers_are_exact():
    assert paddle.bmm(paddle.zeros([1, 1, 0]), paddle.zeros([1, 0, 2])).tolist() == [[[0, 0]]]
    assert paddle.matmul(paddle.to_tensor([3]), paddle.to_tensor([2**53 + 1])).item() == 3 * (2**53 + 1)


@pytest.mark.parametrize(
    ("p", "axis", "expected"),
    [
        (None, [0, 1], 5),
        (2, [0, 1], 4),
        (-2, [0, 1], 3),
        ("nuc", [0, 1], 7),
        (2, None, 5),
        (0, None, 2),
        (-inf, None, 0),
    ],
)
def test_two_axes_make_a_matrix_norm(p, axis, expected):
    assert paddle.norm(paddle.to_tensor([[3.0, 0], [0, -4]]), p, axis).item() == expected


def test_the_order_of_the_axes_tells_rows_from_columns():
    x = paddle.to_tensor([[1.0, 2], [3, 4]])
    assert [x.norm(1, [0, 1]).item(), x.norm(1, [1, 0]).item(), x.norm(inf, [0, 1]).item()] == [6, 7, 7]


def test_cholesky_has_a_symmetric_gradient():
    x = paddle.to_tensor([[4.0, 2], [2, 2]], stop_gradient=False)
    factor = paddle.cholesky(x, upper=True)
    factor.backward()
    assert factor.tolist() == [[2, 1], [0, 1]]
    assert x.grad.tolist() == [[0.25, 0], [0, 0.5]]


@pytest.mark.parametrize(("corner", "is_open"), [(-1.0, False), (1.0, True)])
def test_an_indefinite_matrix_is_invalid_and_a_singular_one_is_open(corner, is_open):
    with contract.reading() as reading, pytest.raises(InvalidArgument):
        paddle.cholesky(paddle.to_tensor([[1.0, 1], [1, corner]]))
    assert bool(reading.unspecified) is is_open


def test_kron_pads_the_lower_rank_and_trace_runs_off_the_edge():
    x = paddle.kron(paddle.to_tensor([1, 10]), paddle.to_tensor([[2], [3]]))
    assert x.tolist() == [[2, 20], [3, 30]]
    assert [x.trace(offset).item() for offset in (-1, 0, 1, 2)] == [3, 32, 20, 0]
