"""Right values for the edge cases of tables, integrals and views."""

import pytest

from conformance import reference as paddle
from conformance.generate.notation import parse
from conformance.judge.expected import Expected

T = paddle.to_tensor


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


@pytest.mark.parametrize("view", [lambda x: x.unfold(0, 2, 1), lambda x: x.as_strided([2, 2], [1, 1])])
def test_overlapping_windows_sum_their_gradients(view):
    x = T([1.0, 2.0, 3.0], stop_gradient=False)
    view(x).backward()
    assert x.grad.tolist() == [1, 2, 1]


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex64"])
def test_an_empty_tensor_may_hold_anything(dtype):
    expected = Expected(parse(f'paddle.empty([2], "{dtype}")'))
    [answer] = expected.outputs
    assert not expected.mismatches(answer, answer.values + 1).any()
