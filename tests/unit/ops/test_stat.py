"""Edge cases of moments, quantiles and histograms."""

from math import inf, isnan, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.reference import contract

T = paddle.to_tensor


def test_divisors_of_the_variance():
    x = paddle.to_tensor([1.0, 3.0])
    assert [x.var().item(), x.var(unbiased=False).item(), x.var(correction=1.5).item()] == [2, 1, 4]
    assert isnan(paddle.std(paddle.to_tensor([1.0])).item())


def test_histogram_closes_its_last_bin_and_ignores_what_lies_outside():
    x = paddle.to_tensor([0, 2, 3, 4, 5, nan])
    assert paddle.histogram(x, 2, 0, 4).tolist() == [1, 3]
    assert paddle.histogram(x, 2, 0, 4, density=True).tolist() == [0.125, 0.375]


def test_median_averages_or_takes_the_lower_middle():
    x = T([4, 1, 3, 2])
    assert x.median().item() == 2.5
    assert x.median().dtype == "float32"
    assert [output.item() for output in x.median(0, mode="min")] == [2, 3]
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
    with contract.interpretation(1):
        assert np.isnan(T([-3e38, 3e38], dtype).quantile(0.25).item()) == is_open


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
    with contract.interpretation() as interpretation:
        call()
    assert interpretation.unspecified is None
    assert interpretation.may_refuse is None
