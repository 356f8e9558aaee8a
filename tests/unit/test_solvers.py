from math import exp, inf, log

import pytest

import conformance.reference as paddle

linalg = paddle.linalg


def test_slogdet_holds_what_det_cannot():
    assert linalg.slogdet(paddle.eye(4) * 1e10).tolist() == pytest.approx([1, 4 * log(1e10)])
    assert linalg.slogdet(paddle.zeros([2, 2])).tolist() == [0, -inf]


def test_a_singular_matrix_leaves_the_gradient_of_its_batch_alone():
    x = paddle.to_tensor([[[0.0]], [[1e-9]]], stop_gradient=False)
    linalg.det(x).backward()
    assert x.grad[1].item() == 1


def test_matrix_exp_has_the_digits_of_float64():
    out = linalg.matrix_exp(paddle.to_tensor([[10.5, 0.0], [0.0, 1.0]], "float64"))
    assert out[0, 0].item() == pytest.approx(exp(10.5), rel=1e-13)


def test_a_unit_diagonal_is_not_read():
    x = paddle.to_tensor([[5.0, 2.0], [9.0, 5.0]], stop_gradient=False)
    out = linalg.triangular_solve(x, paddle.to_tensor([[7.0], [3.0]]), unitriangular=True)
    out.backward()
    assert (out.tolist(), x.grad.tolist()) == ([[1], [3]], [[0, -3], [0, 0]])


@pytest.mark.parametrize(("trans", "expected"), [("T", -1j), ("C", 1j)])
def test_lu_solve_conjugates_on_request(trans, expected):
    b, lu = paddle.to_tensor([[1 + 0j]]), paddle.to_tensor([[1j]])
    assert linalg.lu_solve(b, lu, paddle.to_tensor([1], "int32"), trans).item() == expected


def test_cov_does_not_depend_on_the_mean():
    assert linalg.cov(paddle.to_tensor([1e6, 1e6 + 1, 1e6 + 2])).item() == 1


@pytest.mark.parametrize(("limits", "rank"), [({}, 2), ({"tol": 2}, 1), ({"rtol": 0.2}, 2), ({"atol": 4}, 0)])
def test_tolerances_of_matrix_rank(limits, rank):
    assert linalg.matrix_rank(paddle.to_tensor([[4.0, 0.0], [0.0, 1.0]]), **limits).item() == rank
