"""Edge cases of products, norms, decompositions and solvers."""

from math import exp, inf, log, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate import catalogue, notation
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference import InvalidArgument, contract
from conformance.worker.modes import execute
from tests.unit.ops.helpers import expected_of

MATRIX = [[1.0, 2.0], [3.0, 4.0]]
SYMMETRIC = "paddle.to_tensor([[2.0, 1.0, 0.5], [1.0, -3.0, 0.25], [0.5, 0.25, 5.0]])"
linalg = paddle.linalg


def allows_gradient(text, values):
    answer = expected_of(text)
    return not answer.gradient_mismatches(answer.grads[0], np.array(values)).any()


def verdict_on_factors(monkeypatch, name, change):
    """The verdict on a Paddle whose factors go through `change`."""
    expected = Expected(notation.parse(f"paddle.linalg.{name}({SYMMETRIC})"))
    expected.sample_fully()
    honest = getattr(paddle.linalg, name)
    monkeypatch.setattr(paddle.linalg, name, lambda x: change(*honest(x)))
    *_, report = execute(paddle, expected.case.job)
    return judge(expected, report).verdict


def test_einsum_has_a_gradient_through_a_summed_label_that_broadcasts():
    text = "paddle.einsum('ij,jk->', T([[1.0, 2.0]], stop_gradient=False), T([[3.0]]))"
    assert expected_of(text).is_specified
    assert expected_of(text).promised.inputs == [True]


def test_the_grid_of_einsum_broadcasts_a_summed_label():
    calls = [case for case in catalogue.fixed_cases("paddle.einsum") if len(case.inputs) == 2]
    products = [call.arguments["operands"] for call in calls if call.arguments["equation"] == "ij,jk->ik"]
    assert any(x.shape == (2, 3) and y.shape == (1, 4) and y.grad for x, y in products)


@pytest.mark.parametrize(("p", "x"), [(1, [0.0, 2.0]), (-1, [0.0, 2.0]), (2, [0.0, 0.0])])
def test_the_slope_of_a_norm_at_a_kink_is_bounded(p, x):
    text = f"paddle.norm(T({x}, stop_gradient=False), p={p})"
    other = expected_of(text).grads[0].values[1]
    assert allows_gradient(text, [0.5, other])
    assert allows_gradient(text, [-0.5, other])
    assert not allows_gradient(text, [99, other])
    assert not allows_gradient(text, [nan, other])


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
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        paddle.cholesky(paddle.to_tensor([[1.0, 1], [1, corner]]))
    assert bool(interpretation.unspecified) is is_open


def test_kron_pads_the_lower_rank_and_trace_runs_off_the_edge():
    x = paddle.kron(paddle.to_tensor([1, 10]), paddle.to_tensor([[2], [3]]))
    assert x.tolist() == [[2, 20], [3, 30]]
    assert [x.trace(offset).item() for offset in (-1, 0, 1, 2)] == [3, 32, 20, 0]


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        ("ij,jk", [[7, 10], [15, 22]]),
        ("kj,ji", [[7, 15], [10, 22]]),
        ("IJ,IJ->", 30),
        ("ii,...j->...", [15, 35]),
    ],
)
def test_einsum(equation, expected):
    x = paddle.to_tensor(MATRIX)
    assert paddle.einsum(equation, x, x).tolist() == expected


@pytest.mark.parametrize("equation", ["ij,jk->ii", "ij,jk->z", "...i,...i->i", "ijk,ij", "ij"])
def test_faulty_equations_are_refused(equation):
    with pytest.raises(InvalidArgument):
        paddle.einsum(equation, paddle.to_tensor(MATRIX), paddle.to_tensor(MATRIX))


def test_tensordot_broadcasts_and_completes_the_shorter_list_of_axes():
    x = paddle.to_tensor(MATRIX)
    assert paddle.tensordot(x, paddle.to_tensor([10.0]), 1).tolist() == [30, 70]
    assert paddle.tensordot(x, x, [[1, 0], [1]]).item() == 30


def test_shapes_at_the_edges():
    assert paddle.inner(paddle.ones([1, 1]), paddle.ones([2, 1])).shape == [1, 2]
    assert paddle.cdist(paddle.zeros([2, 3, 0]), paddle.zeros([2, 4, 0])).shape == [2, 3, 4]
    assert paddle.pdist(paddle.ones([1, 3])).shape == [0]


def test_vecdot_conjugates_its_first_operand():
    assert paddle.vecdot(paddle.to_tensor([1j]), paddle.to_tensor([1j])).item() == 1


def test_renorm_scales_only_the_parts_above_the_limit():
    assert paddle.renorm(paddle.to_tensor([[6.0, 8.0], [0.0, 1.0]]), 2, 0, 5).tolist() == [[3, 4], [0, 1]]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("qr", lambda q, r: (-q, -r)),
        ("svd", lambda u, s, vh: (-u, s, -vh)),
        ("eigh", lambda w, v: (w, -v)),
        ("eig", lambda w, v: (w.flip(0), v.flip(1) * 1j)),
    ],
)
def test_other_signs_phases_and_orders_pass(monkeypatch, name, change):
    assert verdict_on_factors(monkeypatch, name, change) is Verdict.PASS


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("qr", lambda q, r: (q * 2, r / 2)),
        ("qr", lambda q, r: (q.flip(1), r.flip(0))),
        ("svd", lambda u, s, vh: (-u, s, vh)),
        ("svd", lambda u, s, vh: (u.flip(1), s.flip(0), vh.flip(0))),
        ("eigh", lambda w, v: (w, v.flip(1))),
        ("eig", lambda w, v: (w * 1.001, v)),
    ],
)
def test_factors_that_break_a_defining_property_fail(monkeypatch, name, change):
    assert verdict_on_factors(monkeypatch, name, change) is Verdict.WRONG_VALUE


def test_lu_counts_rows_from_1():
    factors, pivots = paddle.linalg.lu(paddle.to_tensor([[1.0, 2.0], [4.0, 4.0]]))
    assert factors.tolist() == [[4, 4], [0.25, 1]]
    assert pivots.tolist() == [2, 2]


def test_ormqr_uses_the_whole_square_q():
    x, tau = paddle.to_tensor([[7.0], [1.0]]), paddle.to_tensor([1.0])
    assert paddle.linalg.ormqr(x, tau, paddle.to_tensor([[2.0], [3.0]])).tolist() == [[-3], [-2]]


@pytest.mark.parametrize(
    ("name", "matrix"),
    [("lu", [[1.0, 2.0], [-1.0, 3.0]]), ("eig", [[1.0, 1.0], [0.0, 1.0]]), ("svd", [[np.nan]])],
)
def test_what_rounding_or_the_algorithm_decides_is_open(name, matrix):
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        getattr(paddle.linalg, name)(paddle.to_tensor(matrix))
    assert interpretation.unspecified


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
    assert out.tolist() == [[1], [3]]
    assert x.grad.tolist() == [[0, -3], [0, 0]]


@pytest.mark.parametrize(("trans", "expected"), [("T", -1j), ("C", 1j)])
def test_lu_solve_conjugates_on_request(trans, expected):
    b, lu = paddle.to_tensor([[1 + 0j]]), paddle.to_tensor([[1j]])
    assert linalg.lu_solve(b, lu, paddle.to_tensor([1], "int32"), trans).item() == expected


def test_cov_does_not_depend_on_the_mean():
    assert linalg.cov(paddle.to_tensor([1e6, 1e6 + 1, 1e6 + 2])).item() == 1


@pytest.mark.parametrize(("limits", "rank"), [({}, 2), ({"tol": 2}, 1), ({"rtol": 0.2}, 2), ({"atol": 4}, 0)])
def test_tolerances_of_matrix_rank(limits, rank):
    assert linalg.matrix_rank(paddle.to_tensor([[4.0, 0.0], [0.0, 1.0]]), **limits).item() == rank
