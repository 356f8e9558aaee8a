from math import inf, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument, contract

T = paddle.to_tensor


def gradient(function, values):
    x = T(values, "float64", stop_gradient=False)
    function(x).sum().backward()
    return x.grad.tolist()


def test_median_averages_or_takes_the_lower_middle():
    x = T([4, 1, 3, 2])
    assert (x.median().item(), x.median().dtype) == (2.5, "float32")
    assert [it.item() for it in x.median(0, mode="min")] == [2, 3]
    assert paddle.median(input=x).item() == 2


def test_nan_decides_a_row_unless_it_is_skipped():
    x = T([[1.0, nan, 3.0], [nan, nan, nan], [5.0, 4.0, 9.0]])
    np.testing.assert_equal(x.median(1).tolist(), [nan, nan, 5])
    np.testing.assert_equal(x.nanmedian(1).tolist(), [2, nan, 5])
    np.testing.assert_equal(x.quantile(0.25, 1).tolist(), [nan, nan, 4.5])
    np.testing.assert_equal(x.nanquantile(0.25, 1).tolist(), [1.5, nan, 4.5])
    np.testing.assert_equal(x.nanmean(1).tolist(), [2, nan, 6])


def test_quantile_keeps_the_axis_of_a_list_and_the_fraction_for_integers():
    assert T([1.0, 2.0]).quantile([0.5]).tolist() == [1.5]
    assert T([2, 8]).quantile(0.5, interpolation="higher").item() == 8


@pytest.mark.parametrize(("dtype", "is_open"), [("float32", True), ("float64", False)])
def test_a_blend_that_overflows_the_dtype_is_open(dtype, is_open):
    with contract.reading(1):
        assert np.isnan(T([-3e38, 3e38], dtype).quantile(0.25).item()) == is_open


def test_amax_shares_its_gradient_among_ties():
    assert gradient(paddle.amax, [3, 1, 3]) == [0.5, 0, 0.5]


def test_the_first_zero_of_cumprod_has_a_gradient():
    assert gradient(paddle.cumprod, [2, 0, 5, 0]) == [1, 12, 0, 0]


@pytest.mark.parametrize(("reading", "indices"), [(0, [0, 1, 2, 2]), (1, [0, 0, 2, 2])])
def test_either_of_equal_elements_holds_the_record(reading, indices):
    with contract.reading(reading):
        assert T([1.0, 1.0, nan, 7.0]).cummax().indices.tolist() == indices


def test_logcumsumexp_follows_its_formula_to_the_infinities():
    np.testing.assert_equal(
        T([-inf, -inf, 1, inf, inf, nan]).logcumsumexp().tolist(), [-inf, -inf, 1, inf, inf, nan]
    )


def test_diff_of_a_high_order_is_empty_and_of_bools_is_xor():
    assert T([1, 4, 9]).diff(5).shape == [0]
    assert T([True, False, False]).diff().tolist() == [True, False]


def test_searchsorted_takes_infinities_for_the_numbers_they_are():
    assert paddle.searchsorted(T([0.0, 1.0, 2.0]), T([-inf, inf])).tolist() == [0, 3]
    assert paddle.bucketize(T([-1.0, 1.0]), T([-inf, 0.0, inf])).tolist() == [1, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda: paddle.searchsorted(T([0.0, 1.0, 2.0]), T([-inf])),
        lambda: T([nan, nan]).unique_consecutive(),
        lambda: T([nan, 1.0, 1.0]).mode(),
        lambda: T([1, 2], "int32").nansum(),
        lambda: T([1, 2], "int8").sum(),
        lambda: T([1, 2]).mean(),
        lambda: T([1.0]).var(),
        lambda: T([1.0, 2.0]).var(unbiased=False, correction=2),
    ],
)
def test_what_the_docstring_settles_has_no_excuse(call):
    with contract.reading() as reading:
        call()
    assert reading.unspecified is None
    assert reading.may_refuse is None


def test_sums_of_integers_have_the_documented_dtype():
    assert T([1, 2], "int32").sum().dtype == "int64"
    assert T([1, 2], "int16").sum().dtype == "int16"
    assert T([1, 2], "int32").nansum().dtype == "int32"


def test_lookups_at_their_edges():
    assert T([inf, nan, 0.0]).isin(T([inf, nan, -0.0])).tolist() == [True, False, True]
    assert T([nan, 1.0, 1.0]).unique_consecutive(return_counts=True)[1].tolist() == [1, 2]
    assert paddle.searchsorted(T([1, 2, 2]), T([2]), side="right").tolist() == [3]
    with pytest.raises(InvalidArgument, match="contradict"):
        paddle.searchsorted(T([1]), T([1]), right=True, side="left")
