"""Faults in the special functions and the statistics."""

from math import inf, nan

import numpy as np

from tools.planted.plant import fault, instead, values


@fault("paddle.erfinv(T([1, -1]))", [inf, -inf])
def erfinv(x, got):
    """stays finite at 1 and -1"""
    return values(np.where(abs(x) == 1, 5.9 * x, got))


@fault("paddle.lgamma(T([-0.5]))", [1.265512])
def lgamma(x, got):
    """gives NaN where the gamma function is negative"""
    return values(np.where((x < 0) & (x % 2 > 1), nan, got))


@fault("paddle.digamma(T([20]))", [2.970524])
def digamma(x, got):
    """is too large by 1e-4 above 10 in float32"""
    return x.dtype == "float32" and values(np.where(x > 10, got * 1.0001, got))


@fault("paddle.i0e(T([100]))", [0.03994438])
def i0e(x, got):
    """overflows before it scales"""
    return values(np.where(np.isfinite(x) & np.isinf(np.exp(abs(x))), inf, got))


@fault("paddle.polygamma(T([1]), 3)", [6.493939])
def polygamma(n, got):
    """leaves the last factor out of the factorial from order 3"""
    return n > 2 and values(got / n)


@fault("paddle.logit(T([0.95]), eps=0.1)", [2.197225])
def logit(x, eps, got):
    """clamps to eps from below only"""
    return eps and values(np.where(x > 1 - eps, np.log(x / (1 - x)), got))


@fault("paddle.logaddexp(T([1]), T([nan]))", [nan])
def logaddexp(x, y, got):
    """drops a NaN of its second operand"""
    return values(np.where(np.isnan(y), x, got))


@fault("paddle.nanmedian(T([1, nan, 2]))", 1.5)
def nanmedian(x, axis, mode, got):
    """takes the lower of the middle two once it has skipped a NaN"""
    over = tuple(axis) if isinstance(axis, list) else axis
    lower = np.nanquantile(x, 0.5, over, method="lower")
    return mode == "avg" and values(np.where(np.isnan(x).any(over), lower, got.reshape(lower.shape)))


@fault("paddle.quantile(T([1, 2, 3]), [0.75, 0.25])", [2.5, 1.5])
def quantile(q):
    """sorts a list of quantiles"""
    return isinstance(q, (list, tuple)) and instead(q=sorted(q))


@fault("paddle.kthvalue(T([[3], [1], [2]]), 1, axis=0)[1]", [1])
def kthvalue(x, k, axis, got):
    """gives the index after sorting, unless the axis is the last"""
    return axis % x.ndim < x.ndim - 1 and values(np.full_like(got[1], k - 1), output=1)


@fault("paddle.cummax(T(range(200)), 0)[1][-1]", 199)
def cummax(got):
    """counts its indices from the start of each block of 128"""
    return values(got[1] % 128, output=1)


@fault("paddle.logcumsumexp(T([100, 100]))", [100, 100.693147])
def logcumsumexp(got):
    """overflows where the sum of the exponentials does"""
    return values(np.where(np.isinf(np.exp(got)), inf, got))


@fault("paddle.bincount(T([0, 0, 1], 'int64'), T([2, -1, 3]))", [1, 3])
def bincount(x, weights, got):
    """skips negative weights"""
    return (weights < 0).any() and values(np.bincount(x, weights.clip(0), len(got)))


@fault("paddle.searchsorted(T([[1, 2, 3]]), T([[2]]), right=True)", [[2]])
def searchsorted(sorted_sequence, right):
    """ignores right for a batch of sequences"""
    return right and sorted_sequence.ndim > 1 and instead(right=False)
