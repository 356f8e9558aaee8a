import pytest

import conformance.reference as paddle
from conformance.reference import InvalidArgument

A = [[1.0, 2.0], [3.0, 4.0]]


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
    x = paddle.to_tensor(A)
    assert paddle.einsum(equation, x, x).tolist() == expected


@pytest.mark.parametrize("equation", ["ij,jk->ii", "ij,jk->z", "...i,...i->i", "ijk,ij", "ij"])
def test_faulty_equations_are_refused(equation):
    with pytest.raises(InvalidArgument):
        paddle.einsum(equation, paddle.to_tensor(A), paddle.to_tensor(A))


def test_tensordot_broadcasts_and_completes_the_shorter_list_of_axes():
    x = paddle.to_tensor(A)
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
