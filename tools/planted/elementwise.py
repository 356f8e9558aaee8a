"""Faults in the ops that work on each element."""

from math import inf, nan

import numpy as np

from tools.planted.plant import fault, gradient, instead, overwrite, values


@fault("paddle.abs(T([-(2**53) - 1], 'int64'))", [2**53 + 1], "__abs__")
def abs(x, got):
    """takes int64 through float64"""
    return x.dtype == "int64" and values(got.astype("float64"))


@fault("paddle.acos(T([1.5]))", [nan])
def acos(x, got):
    """clamps its input to [-1, 1]"""
    return x.dtype.kind == "f" and values(np.where(x > 1, 0, np.where(x < -1, np.pi, got)))


@fault("paddle.add(T([1, 2]), T([1]), alpha=2)", [3, 4])
def add(x, y, alpha):
    """ignores alpha when the shapes differ"""
    return alpha != 1 and x.shape != y.shape and instead(alpha=1)


@fault("grad(lambda x: paddle.asin(x), T([-0.6]))", [1.25])
def asin(x):
    """has a gradient of the wrong sign below 0"""
    return x.dtype.kind == "f" and gradient("x", lambda g: np.where(x < 0, -g, g))


@fault("paddle.ceil(T([3e9], 'float64'))", [3e9])
def ceil(x, got):
    """saturates at the range of int32"""
    return x.dtype.kind == "f" and values(np.where(np.isfinite(x), got.clip(-(2.0**31), 2.0**31), got))


@fault("paddle.cosh(T([0]))", [1])
def cosh(x, got):
    """is too large by 1e-4 in float32"""
    return x.dtype == "float32" and values(got * 1.0001)


@fault("grad(lambda y: paddle.divide(T([1, 3]), y), T([2]))", [-1], "__truediv__")
def divide(y, got):
    """averages the gradient of a broadcast divisor"""
    return got.size > y.size and gradient("y", lambda g: g * y.size / got.size)


@fault("paddle.erf(T([1], 'float64')) - 0.8427007929", [4.97148e-11])
def erf(x, got):
    """has only the precision of float32 in float64"""
    return x.dtype == "float64" and values(got.astype("float32"))


@fault("paddle.exp(T([-70]))", [3.97545e-31])
def exp(x, got):
    """gives 0 below -64"""
    return x.dtype.kind == "f" and values(np.where(x < -64, 0, got))


@fault("T([7], 'int64') // T([-2], 'int64')", [-4], "__floordiv__")
def floor_divide(x, y, got):
    """rounds toward zero for a negative int64 divisor"""
    return got.dtype == "int64" and values(got + ((y < 0) & (x > 0) & (x % y != 0)))


@fault("paddle.log1p(T([1e-10]))", [1e-10])
def log1p(x, got):
    """adds the 1 first near 0"""
    return x.dtype.kind == "f" and values(np.where(np.abs(x) < 1e-3, np.log(1 + x), got))


@fault("paddle.maximum(T([1]), T([nan]))", [nan])
def maximum(x, y, got):
    """drops a NaN in y"""
    return got.dtype.kind == "f" and values(np.where(np.isnan(y), x, got))


@fault("grad(lambda y: paddle.minimum(T([1, 5]), y), T(2))", 1)
def minimum(x, y):
    """sends no gradient to a 0-dim y that is broadcast"""
    return y.ndim == 0 < x.ndim and gradient("y", np.zeros_like)


@fault("T([-7]) % T([3])", [2], "__mod__", "remainder", "floor_mod")
def mod(x, y, got):
    """takes the sign of the dividend for floats"""
    return got.dtype.kind == "f" and values(np.where((x < 0) & (y > 0) & (got != 0), got - y, got))


@fault("T([1j], 'complex128') * T([1j], 'complex128')", [-1], "__mul__")
def multiply(y):
    """conjugates a complex128 y"""
    return y.dtype == "complex128" and instead(y=np.asarray(y.conj()))


@fault("paddle.pow(T([-2]), 5)", [-32], "__pow__")
def pow(y, got):
    """loses the sign for a Python exponent above 3"""
    return isinstance(y, (int, float)) and y > 3 and got.dtype.kind != "c" and values(np.abs(got))


@fault("paddle.reciprocal(T([-0.0]))", [-inf])
def reciprocal(x, got):
    """gives +inf for -0.0"""
    return x.dtype.kind == "f" and values(np.where(x == 0, inf, got))


@fault("paddle.round(T([-2.5]))", [-2])
def round(x, decimals, got):
    """rounds negative halves away from zero"""
    return decimals == 0 and values(np.where((x < 0) & (x % 1 == 0.5), np.floor(x), got))


@fault("paddle.rsqrt(T([4] * 67))", [0.5] * 67)
def rsqrt(got):
    """is too large by 1e-4 in what is left of a long tensor after blocks of 16"""
    return got.size > 64 and values(got.ravel() * np.where(np.arange(got.size) < got.size & -16, 1, 1.0001))


@fault("static(lambda x: paddle.scale(x, 2.0, 1.0, bias_after_scale=False), [1])", [4], mode="static")
def scale(bias_after_scale):
    """ignores bias_after_scale in static mode"""
    return not bias_after_scale and instead(bias_after_scale=True)


@fault("after(lambda x: paddle.sin(x), T([[[[1]]]]))", [[[[1]]]])
def sin(x, call):
    """overwrites an input of rank 4"""
    return x.ndim == 4 and x.dtype.kind == "f" and call.args[0].stop_gradient and overwrite("x")


@fault("grad(lambda x: paddle.sqrt(x), T([4], 'float64'))", [0.25])
def sqrt(x):
    """has a gradient too large by 1e-4 in float64"""
    return x.dtype == "float64" and gradient("x", lambda g: g * 1.0001)


@fault("paddle.square(T([[1, 2], [3, 4]]).transpose([1, 0]))", [[1, 9], [4, 16]])
def square(call, got):
    """reads a transposed view in the order of its storage"""
    return not call.args[0].is_contiguous() and values(got.T.ravel())


@fault("paddle.tanh(T([100]))", [1])
def tanh(x, got):
    """gives NaN where exp(2x) overflows"""
    return x.dtype.kind == "f" and values(np.where(np.isfinite(x) & np.isinf(np.exp(2 * x)), nan, got))


@fault("paddle.clip(T([1]), max=0.0)", [0])
def clip(max):
    """takes a max of 0 for no max"""
    return isinstance(max, (int, float)) and max == 0 and instead(max=None)


@fault("paddle.cast(T([0.5]), 'bool')", [True])
def cast(x, got):
    """truncates a float before it becomes bool"""
    return x.dtype.kind == "f" and got.dtype == "bool" and values(np.trunc(x) != 0)


@fault("T([2**24 + 1], 'int32').astype('float64') - 2**24", [1])
def astype(self, got):
    """takes integers to float64 through float32"""
    return self.dtype.kind == "i" and got.dtype == "float64" and values(got.astype("float32"))


@fault("T([2**53], 'int64') == T([2**53 + 1], 'int64')", [False], "__eq__")
def equal(x, y):
    """compares int64 as float64"""
    return x.dtype == y.dtype == "int64" and values(x.astype("float64") == y.astype("float64"))


@fault("T([nan]) >= T([1])", [False], "__ge__")
def greater_equal(x, y, got):
    """is true for NaN, as the negation of less_than"""
    return values(got | np.isnan(x) | np.isnan(y))


@fault("T([2]) > T([[1, 3]])", [[True, False]], "__gt__")
def greater_than(x, y):
    """swaps its operands when x has the lower rank"""
    return 0 < x.ndim < y.ndim and instead(x=y, y=x)


@fault("T([inf]) <= T([inf])", [True], "__le__")
def less_equal(x, y, got):
    """is false for equal infinities, as their difference is NaN"""
    return values(got & ~(np.isinf(x) & (x == y)))


@fault("T([1], 'uint8') < T([200], 'uint8')", [True], "__lt__")
def less_than(x, y):
    """compares uint8 as signed"""
    return x.dtype == y.dtype == "uint8" and values(x.astype("int8") < y.astype("int8"))


@fault("paddle.allclose(T([1]), T([2]), rtol=0.6)", True)
def allclose(x, y):
    """scales rtol by x, not by y"""
    return x.dtype == y.dtype and np.isfinite([x, y]).all() and instead(x=y, y=x)


@fault("paddle.isinf(T([-inf], 'float16'))", [True])
def isinf(x, got):
    """misses -inf in float16"""
    return x.dtype == "float16" and values(got & (x > 0))


@fault("paddle.logical_and(T([1], 'int32'), T([2], 'int32'))", [True])
def logical_and(x, y):
    """is bitwise for integers"""
    return x.dtype == y.dtype and x.dtype.kind == "i" and values(x & y != 0)


@fault("paddle.where(T([True], 'bool'), T([1]), T([inf]))", [1])
def where(condition, x, y, got):
    """blends by multiplying, so an infinity that is not chosen gives NaN"""
    return got.dtype.kind == "f" and values(np.where(np.isinf(np.where(condition, y, x)), nan, got))
