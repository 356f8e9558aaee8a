import numpy as np
import pytest

import conformance.reference as paddle
from conformance.generate import notation
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference import InvalidArgument, contract
from conformance.worker.modes import execute

X = "paddle.to_tensor([[2.0, 1.0, 0.5], [1.0, -3.0, 0.25], [0.5, 0.25, 5.0]])"


def verdict(monkeypatch, name, change):
    """On a Paddle whose factors are changed."""
    expected = Expected(notation.parse(f"paddle.linalg.{name}({X})"))
    expected.sample_fully()
    honest = getattr(paddle.linalg, name)
    monkeypatch.setattr(paddle.linalg, name, lambda x: change(*honest(x)))
    *_, report = execute(paddle, expected.case.job)
    return judge(expected, report).verdict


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
    assert verdict(monkeypatch, name, change) is Verdict.PASS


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
    assert verdict(monkeypatch, name, change) is Verdict.WRONG_VALUE


def test_lu_counts_rows_from_1():
    factors, pivots = paddle.linalg.lu(paddle.to_tensor([[1.0, 2.0], [4.0, 4.0]]))
    assert (factors.tolist(), pivots.tolist()) == ([[4, 4], [0.25, 1]], [2, 2])


def test_ormqr_uses_the_whole_square_q():
    x, tau = paddle.to_tensor([[7.0], [1.0]]), paddle.to_tensor([1.0])
    assert paddle.linalg.ormqr(x, tau, paddle.to_tensor([[2.0], [3.0]])).tolist() == [[-3], [-2]]


@pytest.mark.parametrize(
    ("name", "matrix"),
    [("lu", [[1.0, 2.0], [-1.0, 3.0]]), ("eig", [[1.0, 1.0], [0.0, 1.0]]), ("svd", [[np.nan]])],
)
def test_what_rounding_or_the_algorithm_decides_is_open(name, matrix):
    with contract.reading() as reading, pytest.raises(InvalidArgument):
        getattr(paddle.linalg, name)(paddle.to_tensor(matrix))
    assert reading.unspecified
