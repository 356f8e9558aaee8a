"""Faults in reductions, searches and linear algebra."""

import numpy as np

from tools.planted.plant import REFUSED, fault, gradient, instead, values


@fault("paddle.sum(T([2**31 - 1, 1], 'int32'))", 2**31)
def sum(x, got):
    """wraps around in int32 before it widens to int64"""
    return x.dtype == "int32" and got.dtype == "int64" and values(got.astype("int32"))


@fault("paddle.mean(T([1] * 300))", 1)
def mean(x, got):
    """divides by one too many when it averages over 256 elements"""
    count = x.size // got.size
    return count > 256 and values(got * (count / (count + 1)))


@fault("paddle.max(T([-3, -2], 'int32'))", -2)
def max(x, got):
    """starts from 0 in int32"""
    return x.dtype == "int32" and values(np.maximum(got, 0))


@fault("paddle.min(T([[1, 2], [3, 0]]), axis=[0, -1])", 0)
def min(axis):
    """skips the negative axes of a list that has both signs"""
    kept = [dim for dim in axis if dim >= 0]
    return 0 < len(kept) < len(axis) and instead(axis=kept)


@fault("paddle.prod(T([[2, 3]]), keepdim=True)", [[6]])
def prod(axis, keepdim):
    """ignores keepdim without an axis"""
    return axis is None and keepdim and instead(keepdim=False)


@fault("paddle.logsumexp(T([-200, -300]))", -200)
def logsumexp(got):
    """underflows to -inf when all of its terms are very negative"""
    return values(np.where(np.exp(got) == 0, -np.inf, got))


@fault("paddle.var(T([10000, 10001, 10002]))", 1)
def var(x, axis, got):
    """cancels, as the mean of the squares less the square of the mean"""
    over = tuple(axis) if isinstance(axis, list) else axis
    ratio = ((x * x).mean(over) - x.mean(over) ** 2) / x.var(over)
    return x.size and values(got * np.where(np.isfinite(ratio), ratio, 1).reshape(got.shape))


@fault("paddle.norm(T([1, 2]), p=-inf)", 1)
def norm(p):
    """takes p = -inf for inf"""
    return p == -np.inf and instead(p=np.inf)


@fault("paddle.cumsum(T([1] * 1100))[-1]", 1100)
def cumsum(got):
    """loses the carry after 1024 elements of a vector"""
    return got.ndim == 1 and got.size > 1024 and values(np.r_[got[:1024], got[1024:] - got[1023]])


@fault("paddle.argmax(T(range(300)))", 299)
def argmax(got):
    """keeps only the low byte of an index"""
    return values(got % 256)


@fault("paddle.argmin(T([1, 0]), keepdim=True, dtype='int32').dtype == paddle.int32", True)
def argmin(keepdim):
    """ignores dtype when keepdim is set"""
    return keepdim and instead(dtype="int64")


@fault("paddle.argsort(T([1, 1, 2]), descending=True, stable=True)", [2, 0, 1])
def argsort(x, axis, descending, stable):
    """reverses the ties of a stable descending sort"""
    return descending and stable and x.ndim and values(np.flip(np.argsort(x, axis, kind="stable"), axis))


@fault("paddle.topk(T([2, 1]), 2, largest=False)[0]", [1, 2])
def topk(x, k, axis, largest):
    """ignores largest=False when k is the whole axis"""
    return not largest and k == x.shape[-1 if axis is None else axis] and instead(largest=True)


@fault("paddle.unique(T([5, 5]), return_inverse=True, return_counts=True)[1]", [0, 0])
def unique(return_index, return_inverse, return_counts):
    """swaps the inverse and the counts when the index is not asked for"""
    asked = return_inverse and return_counts and not return_index
    return asked and (lambda call: (call.got[0], call.got[2], call.got[1]))


@fault("paddle.histogram(T([0, 4]), bins=2, min=0, max=4)", [1, 1])
def histogram(input, min, max, got):
    """leaves out the elements that equal max"""
    return min < max and got.dtype.kind == "i" and values(np.r_[got[:-1], got[-1] - (input == max).sum()])


@fault("paddle.matmul(T([[1, 0]]), T([[[1, 2], [3, 4]]]), transpose_y=True)", [[[1, 3]]])
def matmul(y, transpose_y):
    """ignores transpose_y for a batch of square matrices"""
    return transpose_y and y.ndim > 2 and y.shape[-1] == y.shape[-2] and instead(transpose_y=False)


@fault("grad(lambda y: paddle.bmm(T([[[1]], [[2]]]), y), T([[[1]], [[1]]]))", [[[1]], [[2]]])
def bmm(y):
    """gives every matrix of y the gradient of the first"""
    return len(y) > 1 and gradient("y", lambda g: np.repeat(g[:1], len(g), 0))


@fault("paddle.dot(T([1, 2]), T([1, 2, 3]))", REFUSED)
def dot(x, y):
    """accepts a longer y, and ignores the excess"""
    return y.shape[-1] > x.shape[-1] and instead(y=y[..., : x.shape[-1]].copy())


@fault("paddle.addmm(T([[1]]), T([[1], [2]]), T([[3]]), beta=2.0)", [[5], [8]])
def addmm(input, alpha, beta, got):
    """swaps alpha and beta when the input is broadcast"""
    return input.shape != got.shape and instead(alpha=beta, beta=alpha)


@fault("paddle.cholesky(T([[[1, 2], [2, 5]]]), upper=True)", [[[1, 2], [0, 1]]])
def cholesky(x, upper):
    """ignores upper for a batch"""
    return upper and x.ndim > 2 and instead(upper=False)


@fault("paddle.cross(T(np.eye(3)), T([[0, 1, 0], [0, 0, 0], [0, 0, 0]]))[2]", [0, -1, 0])
def cross(x, axis):
    """defaults to the last axis of length 3, not the first"""
    return axis == 9 and x.shape.count(3) > 1 and instead(axis=x.ndim - 1 - x.shape[::-1].index(3))


@fault("paddle.trace(T([[1, 2], [3, 4]]), 1, 1, 0)", 3)
def trace(x, offset, axis1, axis2):
    """takes the wrong diagonal when axis1 comes after axis2"""
    return offset and axis1 % x.ndim > axis2 % x.ndim and instead(offset=-offset)
