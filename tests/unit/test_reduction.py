from math import inf, isnan, nan

import pytest

import conformance.reference as paddle
from conformance.reference import contract


def gradient(function, values, dtype="float64"):
    x = paddle.to_tensor(values, dtype, stop_gradient=False)
    function(x).backward()
    return x.grad.tolist()


def test_reductions_of_no_elements_give_their_identity():
    empty = paddle.zeros([0, 2])
    assert paddle.sum(empty, 0).tolist() == [0, 0]
    assert paddle.prod(empty, 0).tolist() == [1, 1]
    assert paddle.logsumexp(empty, 0).tolist() == [-inf, -inf]
    assert (paddle.all(empty).item(), paddle.any(empty).item()) == (True, False)
    assert isnan(paddle.mean(empty).item())


@pytest.mark.parametrize(
    ("values", "expected"), [([-inf, -inf], -inf), ([inf, 1], inf), ([1000, -inf], 1000)]
)
def test_logsumexp_at_the_extremes(values, expected):
    assert paddle.logsumexp(paddle.to_tensor(values, "float32")).item() == expected


def test_extremes_keep_nan_and_give_each_tie_the_whole_gradient():
    assert isnan(paddle.min(paddle.to_tensor([1, nan, 2])).item())
    assert gradient(paddle.max, [1, 3, 3]) == [0, 1, 1]


def test_each_factor_gets_the_product_of_the_others():
    assert gradient(paddle.prod, [4, 0, 5]) == [0, 20, 0]
    assert gradient(paddle.prod, [4, 0, 0]) == [0, 0, 0]
    assert gradient(paddle.prod, [2j, 1], "complex128") == [1, -2j]


def test_divisors_of_the_variance():
    x = paddle.to_tensor([1.0, 3.0])
    assert [x.var().item(), x.var(unbiased=False).item(), x.var(correction=1.5).item()] == [2, 1, 4]
    assert isnan(paddle.std(paddle.to_tensor([1.0])).item())


def test_cumsum_flattens_and_widens():
    out = paddle.cumsum(paddle.to_tensor([[100], [100]], "int8"))
    assert (out.tolist(), out.dtype) == ([100, 200], "int64")
    assert gradient(paddle.cumsum, [1, 2, 3]) == [3, 2, 1]


def test_a_term_that_the_result_dtype_cannot_hold_leaves_the_sum_open():
    with contract.reading() as reading:
        paddle.sum(paddle.to_tensor([1e10, -1e10], "float64"), dtype="int32")
    assert reading.unspecified


def test_a_real_sum_of_complex_numbers_is_left_open():
    with contract.reading() as reading:
        paddle.sum(paddle.to_tensor([1 + 2j]), dtype="float32")
    assert reading.unspecified
