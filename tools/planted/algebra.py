"""Faults in `paddle.linalg` and `paddle.fft`."""

from functools import partial

import numpy as np

from tools.planted.plant import fault, gradient, instead, values

in_linalg = partial(fault, inside="linalg")
in_fft = partial(fault, inside="fft")


@in_linalg("paddle.linalg.det(T(np.diag([1, 2, 3, -1])))", -6)
def det(x, got):
    """loses the sign from 4 rows"""
    return x.dtype.kind == "f" and x.shape[-1] > 3 and values(abs(got))


@in_linalg(
    "grad(lambda x: paddle.linalg.solve(x, 0 * x + T([[1], [2]])), T(np.eye(2)))", [[-2, -4], [-2, -4]]
)
def solve():
    """transposes the gradient of the matrix"""
    return gradient("x", lambda g: g.swapaxes(-1, -2).copy())


@in_linalg("paddle.linalg.triangular_solve(T([[2, 1], [0, 2]]), T([[1], [3]]), True, True, True)", [[1], [2]])
def triangular_solve(transpose, unitriangular):
    """ignores unitriangular when it transposes"""
    return transpose and unitriangular and instead(unitriangular=False)


@in_linalg("paddle.linalg.svd(T([[3, 4]]))[1]", [5])
def svd(x, got):
    """has singular values too large by 1e-4 for a wide matrix in float32"""
    return x.dtype == "float32" and x.shape[-2] < x.shape[-1] and values(got[1] * 1.0001, output=1)


@in_linalg("paddle.linalg.matrix_power(T([[2]]), -3)", [[0.125]])
def matrix_power(n):
    """stops one factor short below a power of -2"""
    return n < -2 and instead(n=n + 1)


@in_linalg("paddle.linalg.matrix_rank(T([[1, 0], [0, -1]]), hermitian=True)", 2)
def matrix_rank(x, hermitian, got):
    """does not count the negative eigenvalues of a Hermitian matrix"""
    spectrum = np.linalg.eigvalsh(x)
    negative = spectrum < -1e-4 * abs(spectrum).max(-1, keepdims=True)
    return hermitian and values(np.maximum(got - negative.sum(-1), 0))


@in_linalg("paddle.linalg.qr(T([[3], [4]]), 'complete')[1][1]", [0])
def qr(x, mode, got):
    """leaves the input in the extra rows of a complete R"""
    rows, columns = x.shape[-2:]
    return mode == "complete" and values(np.where(np.arange(rows)[:, None] < columns, got[1], x), output=1)


@in_linalg("paddle.linalg.lu(T([[[1, 2], [3, 4]]]))[1]", [[2, 2]])
def lu(x, got):
    """counts the pivots of a batch from 0"""
    return x.ndim > 2 and values(got[1] - 1, output=1)


@in_linalg("paddle.linalg.cov(T([0, 2]), ddof=False, fweights=T([2, 2], 'int64'))", 1)
def cov(ddof, fweights):
    """ignores ddof when it has frequency weights"""
    return not ddof and fweights is not None and instead(ddof=True)


@in_fft("paddle.fft.fft(T(np.eye(17)[1]))[1].imag()", -0.3612417)
def fft(axis, got):
    """turns the wrong way when the length is a prime above 13"""
    length = got.shape[axis]
    is_prime = all(length % factor for factor in range(2, length))
    return length > 13 and is_prime and values(got.take(-np.arange(length), axis))


@in_fft("paddle.fft.irfft(T([0, 1j], 'complex64'), 3)[1]", -0.5773503)
def irfft(x, n, axis, norm):
    """takes the last frequency of an odd length for real"""
    spectrum = x.copy()
    spectrum.swapaxes(0, axis)[n // 2 : n // 2 + 1].imag = 0
    return n % 2 and n > 1 and (spectrum != x).any() and values(np.fft.irfft(spectrum, n, axis, norm))


@in_fft("paddle.fft.rfft2(T([[1]]), [2, 2], norm='ortho')[0, 0].real()", 0.5)
def rfft2(x, s, axes, norm, got):
    """scales ortho by the size before it pads or crops"""
    return norm == "ortho" and values(got * np.sqrt(np.prod(s) / np.prod(np.take(x.shape, axes))))


@in_fft("paddle.fft.ifftshift(T([[1, 2, 3]]), axes=[0, 1])", [[2, 3, 1]])
def ifftshift(x, axes, got):
    """shifts forward when it is given axes"""
    return axes is not None and got.size and values(np.fft.fftshift(x, axes))


@in_fft("paddle.fft.fftn(T(np.ones([2, 2])), [3, 4], [1, 0]).shape", [4, 3])
def fftn(x, s, axes):
    """sorts its axes but not their sizes"""
    return s is not None and instead(axes=sorted(axes, key=lambda axis: axis % x.ndim))


@in_fft("paddle.fft.fftfreq(4)[2]", -0.5)
def fftfreq(n, got):
    """gives the middle frequency of an even length the wrong sign"""
    return values(np.where(2 * np.arange(n) == n, -got, got))
