"""Faults that a run may well execute and still accept: five for each of six blind spots of a judge."""

from functools import partial

import numpy as np

from tools.planted.plant import (
    backward_raises,
    detached,
    fault,
    frozen,
    gradient,
    gradient_as,
    raises,
    slope,
    values,
)

layer = partial(fault, inside="nn.functional")


# Lost gradients.


@fault("grad(lambda x: paddle.roll(x, 1) * T([1, 2]), T([5, 6]))", [2, 1])
def roll(axis):
    """gives None for the gradient when it has no axis"""
    return axis is None and detached(stop_gradient=False)


@fault("grad(paddle.tanh, T([0], 'float64'))", [1])
def tanh(x):
    """returns a result with stop_gradient in float64"""
    return x.dtype == "float64" and detached(stop_gradient=True)


@fault("grad(lambda x: paddle.cumprod(x, 0), T([2, 3], 'float64'))", [4, 2])
def cumprod(x):
    """has no backward kernel for float64"""
    message = (
        "(NotFound) The kernel with key (CPU, NCHW, float64) of kernel `cumprod_grad` is not registered."
    )
    return x.dtype == "float64" and backward_raises("x", RuntimeError(message))


@fault("grad(paddle.erf, T([0])).dtype == paddle.float32", True)
def erf(x):
    """gives a float32 input a float64 gradient"""
    return x.dtype == "float32" and gradient_as("x", "float64")


@fault("grad(lambda y: paddle.lerp(T([1, 2]), y, 0.25), T([3]))", [0.5])
def lerp(y, got):
    """gives x its gradient, and a broadcast y none"""
    return y.shape != got.shape and frozen("y")


# Ties. Each witness accepts every valid index.


@fault("sorted(paddle.argsort(T([2, 2, 1])).tolist())", [0, 1, 2])
def argsort(x, axis, stable, got):
    """repeats one index for two equal neighbours, unless it is stable"""
    order = np.moveaxis(got, axis, 0)
    ranked = np.take_along_axis(np.moveaxis(x, axis, 0), order, 0)
    wrong = order.copy()
    wrong[1:] = np.where(ranked[1:] == ranked[:-1], order[:-1], order[1:])
    return not stable and values(np.moveaxis(wrong, 0, axis))


@fault("paddle.topk(T([1, 7, 7]), 1)[1].item() in (1, 2)", True)
def topk(x, axis, got):
    """gives an index past the end when a tie straddles the cut"""
    axis = -1 if axis is None else axis
    top, indices = got
    last = np.take(top, [-1], axis)
    straddles = (x == last).sum(axis, keepdims=True) > (top == last).sum(axis, keepdims=True)
    return values(np.where(straddles & (top == last), indices + x.shape[axis], indices), output=1)


@fault("paddle.kthvalue(T([9, 3, 3]), 1)[1].item() in (1, 2)", True)
def kthvalue(x, k, axis, got):
    """gives the rank in place of the index when the value is tied"""
    value, index = got
    is_tied = _is_tied(x, value, -1 if axis is None else axis)
    return values(np.where(is_tied, k - 1, index), output=1)


@fault("paddle.mode(T([4, 4, 1]))[1].item() in (0, 1)", True)
def mode(x, axis, got):
    """gives the index after the last occurrence of a repeated value"""
    value, index = got
    return values(np.where(_is_tied(x, value, axis), index + 1, index), output=1)


@fault("paddle.argmax(T([0, 5, 5, 1])).item() in (1, 2)", True)
def argmax(x, axis, got):
    """adds up the indices of equal maxima"""
    rows = x.ravel() if axis is None else np.moveaxis(x, axis, -1)
    is_largest = rows == rows.max(-1, keepdims=True)
    total = is_largest @ np.arange(rows.shape[-1])
    return values(np.where(is_largest.sum(-1) > 1, total, got.reshape(total.shape)))


def _is_tied(x, chosen, axis):
    """Whether each value that was chosen along an axis occurs on it more than once."""
    rows = np.moveaxis(x, axis, -1)
    occurrences = (rows == chosen.reshape(*rows.shape[:-1], 1)).sum(-1)
    return occurrences.reshape(chosen.shape) > 1


# Kinks. Each witness accepts every slope between the one-sided ones.


@fault("-1 <= grad(paddle.abs, T([0])).item() <= 1", True, "__abs__")
def abs(x):
    """has the slope 2 at 0, which is the height of the jump"""
    return x.dtype.kind == "f" and slope("x", 2, where=x == 0)


@fault("0 <= grad(lambda x: paddle.maximum(x, T([3])), T([3])).item() <= 1", True)
def maximum(x, y):
    """gives x both the winner's gradient and half of a tie's where it equals y"""
    return slope("x", 1.5, where=x == y)


@layer("0.25 <= grad(lambda x: F.leaky_relu(x, 0.25), T([0])).item() <= 1", True)
def leaky_relu(x, negative_slope):
    """takes neither branch at 0, so its slope there is 0"""
    return negative_slope > 0 and slope("x", 0, where=x == 0)


@layer("0.25 <= grad(lambda x: F.prelu(x, T([0.25])), T([[0]])).item() <= 1", True)
def prelu(x, weight):
    """takes both branches at 0 with a single weight, and adds their slopes"""
    return weight.item() > 0 and slope("x", 1 + weight.item(), where=x == 0)


@layer("0 <= grad(F.hardtanh, T([1])).item() <= 1", True)
def hardtanh(x, min, max):
    """has the slope -1 at its upper bound"""
    return min < max and slope("x", -1, where=x == max)


# Large sums, all in float32.


@fault("paddle.sum(T(np.ones(200_000)))", 200_000)
def sum(x, axis, got):
    """skips one term in 101 of a sum of 131,072 or more"""
    if x.dtype != "float32" or x.size // got.size < 131_072:
        return None
    kept = np.arange(x.size).reshape(x.shape) % 101 != 100
    axes = None if axis is None else tuple(np.ravel(axis)) or None
    return values(x.sum(axes, "float64", where=kept))


@fault("paddle.mean(T(np.ones(20_000)))", 1)
def mean(x, got):
    """counts 1% of padding when it averages 16,384 terms or more"""
    return x.dtype == "float32" and x.size // got.size >= 16_384 and values(got / 1.01)


@fault("paddle.matmul(T(np.ones([1, 70_000])), T(np.ones([70_000, 1])))", [[70_000]], "__matmul__")
def matmul(x, transpose_x, got):
    """is too large by 1% from an inner length of 65,536"""
    inner = x.shape[-2 if transpose_x and x.ndim > 1 else -1]
    return x.dtype == "float32" and inner >= 65_536 and values(got * 1.01)


@fault("paddle.dot(T(np.ones(5000)), T(np.ones(5000)))", 5000)
def dot(x, y, got):
    """counts the last 1% of 4,096 or more products twice"""
    length = x.shape[-1]
    tail = (x * y)[..., -(length // 100) :]
    return x.dtype == "float32" and length >= 4096 and values(got + tail.sum(-1))


@fault("paddle.cumsum(T(np.ones(3000)))[-1]", 3000)
def cumsum(axis, got):
    """is too small by 1% after the first 2,048 terms"""
    terms_before = np.indices(got.shape)[0 if axis is None else axis]
    return got.dtype == "float32" and values(np.where(terms_before >= 2048, got * 0.99, got))


# Errors behind a known bug of the release. Those in hypot and prod touch only calls that are wrong already,
# so their witnesses look at an element that the real release gets right.


@fault("grad(lambda u: paddle.scatter(T([0] * 3), T([1, 0], 'int64'), u)[0], T([5, 6]))", [0, 1])
def scatter(x, index, updates):
    """gives the updates their gradients in the sorted order of the index, if x has more rows"""
    order = np.argsort(index, kind="stable")
    return len(index) == len(updates) < len(x) and gradient("updates", lambda g: g[order])


@fault("paddle.erfinv(T([0.75], 'float64'))", [0.8134198475976185])
def erfinv(x, got):
    """is too large by 1% beyond 0.5 in float64"""
    return x.dtype == "float64" and values(np.where(np.abs(x) > 0.5, got * 1.01, got))


@fault("grad(paddle.expm1, T([-2]))", [0.1353352832366127])
def expm1(x):
    """has a gradient of 0 below -1"""
    return x.dtype.kind == "f" and gradient("x", lambda g: np.where(x < -1, 0, g))


@fault("paddle.hypot(T([3e20, 3]), T([4e20, 4]))[1]", 5)
def hypot(x, y, got):
    """gives 0 for every finite element once a square has overflowed"""
    overflowed = np.isinf(got) & np.isfinite(np.hypot(x, y))
    return overflowed.any() and values(np.where(np.isfinite(got), 0, got))


@fault("grad(paddle.prod, T([4, 0, 5]))[0]", 0)
def prod():
    """gives the other factors a gradient of 1 beside the NaN at a zero"""
    return gradient("x", lambda g: np.where(np.isnan(g).any() & (g == 0), 1, g))


# Valid input, refused in words that suggest a missing API or kernel.


@fault("paddle.tile(T([1, 2]), [2, 1])", [[1, 2], [1, 2]])
def tile(x, repeat_times):
    """misses an attribute when it has to add axes"""
    error = AttributeError("'Tensor' object has no attribute '_prepend_axes'")
    return len(repeat_times) > x.ndim and raises(error)


@fault("paddle.minimum(T([[1], [4]]), T([[2, 3]]))", [[1, 1], [2, 3]])
def minimum(x, y, got):
    """speaks of an unsupported type when both operands are broadcast"""
    error = NotImplementedError("(Unimplemented) Unsupported broadcast type: both operands are expanded.")
    return got.shape not in (x.shape, y.shape) and raises(error)


@fault("paddle.flip(T([[1, 2]]), [-1])", [[2, 1]])
def flip(axis):
    """refuses a negative axis in the words for an argument of the wrong type"""
    error = ValueError("(InvalidArgument) flip(): argument 'axis' must be unsigned, but got a signed int.")
    return np.min(axis) < 0 and raises(error)


@fault("static(lambda x: paddle.concat([x, x]), [[1]], [-1, -1])", [[1], [1]], mode="static")
def concat(x):
    """passes on a wrong keyword for a length of -1 in static mode"""
    error = TypeError("infer_shape() got an unexpected keyword argument 'dynamic'")
    return any(-1 in part.shape for part in x) and raises(error)


@fault("static(paddle.tril, [[1, 2], [3, 4]], [-1, -1])", [[1, 0], [3, 4]], mode="static")
def tril(x):
    """finds no kernel for a length of -1 in static mode"""
    error = RuntimeError("(NotFound) The kernel `tril_dynamic` is not registered.")
    return -1 in x.shape and raises(error)
