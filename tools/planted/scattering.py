"""Faults in the ops that write or read at indices and masks."""

import numpy as np

from tools.planted.plant import REFUSED, fault, gradient, instead, overwrite, values


@fault("paddle.put_along_axis(T([2, 3]), T([0], 'int64'), T([5]), 0, 'mul', include_self=False)", [5, 3])
def put_along_axis(reduce, include_self):
    """ignores include_self in a product"""
    return reduce in ("mul", "multiply") and not include_self and instead(include_self=True)


@fault("paddle.index_add(T([[0, 0]]), T([1, 1], 'int64'), 1, T([[2, 3]]))", [[0, 5]])
def index_add(x, index, axis, value, alpha, got):
    """adds only the last value of a repeated index, unless the axis is the first"""
    wrong = x.copy()
    wrong.swapaxes(0, axis)[index] += alpha * value.swapaxes(0, axis)
    return axis % got.ndim and len(set(index)) < len(index) and values(wrong)


@fault("after(lambda x: paddle.index_put(x, (T([0], 'int64'),), T([5]), True), T([1, 2]))", [1, 2])
def index_put(accumulate):
    """accumulates into its input"""
    return accumulate and overwrite("x")


@fault("paddle.index_fill(T([0], 'float64'), T([0], 'int64'), 0, 2.0**24 + 1) - 2**24", [1])
def index_fill(x, value, got):
    """rounds the value to float32 in float64"""
    return x.dtype == "float64" and values(np.where(got == value, np.float32(value), got))


@fault("paddle.masked_fill(T([inf, 2]), T([1, 0], 'bool'), 1.0)", [1, 2])
def masked_fill(x, mask, got):
    """multiplies by the mask, so a masked infinity or NaN gives NaN"""
    return x.dtype.kind == "f" and values(np.where(mask & ~np.isfinite(x), np.nan, got))


@fault("paddle.take(T([1, 2]), T([2], 'int64'))", REFUSED)
def take(x, index, mode):
    """wraps an index past the end, where it should raise"""
    return mode == "raise" and x.size and (index >= x.size).any() and instead(mode="wrap")


@fault("paddle.scatter_reduce(T([1]), 0, T([0, 0], 'int64'), T([-3, -2]), 'amax', include_self=False)", [-2])
def scatter_reduce(input, reduce, include_self, got):
    """starts a maximum from 0 without include_self"""
    return reduce == "amax" and not include_self and values(np.where((got != input) & (got < 0), 0, got))


@fault("grad(lambda x: paddle.take_along_axis(x, T([[[1]]], 'int64'), 2), T([[[1, 2]]]))", [[[0, 1]]])
def take_along_axis(arr, axis):
    """sends no gradient to the end of the axis from rank 3"""
    at_end = np.indices(arr.shape)[axis] == arr.shape[axis] - 1
    return arr.ndim > 2 and gradient("arr", lambda g: np.where(at_end, 0, g))


@fault("paddle.diagonal_scatter(T([[0, 0], [0, 0]]), T([5]), 1, 1, 0)", [[0, 0], [5, 0]])
def diagonal_scatter(x, offset, axis1, axis2):
    """sorts its axes and keeps the sign of the offset"""
    return offset and axis1 % x.ndim > axis2 % x.ndim and instead(axis1=axis2, axis2=axis1)
