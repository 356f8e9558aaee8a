"""Faults in functions that the other sets leave alone, among them some that draw random numbers."""

from math import inf, pi

import numpy as np

from tools.planted.plant import fault, gradient, instead, values


@fault("paddle.diff(T([1, 3]), prepend=T([0]), append=T([7]))", [1, 2, 4])
def diff(call, prepend, append):
    """swaps prepend and append when it gets both"""
    given = call.bound.arguments
    has_both = prepend is not None and append is not None
    return has_both and instead(prepend=given["append"], append=given["prepend"])


@fault("paddle.nansum(T([1, nan, inf]))", inf)
def nansum(x, axis):
    """skips infinities along with NaN"""
    over = (tuple(axis) or None) if isinstance(axis, list) else axis
    return np.isinf(x).any() and values(np.where(np.isfinite(x), x, 0).sum(over))


@fault("paddle.repeat_interleave(T([1, 2, 3]), T([2, 0, 1], 'int64'))", [1, 1, 3])
def repeat_interleave(repeats):
    """keeps an element whose count is 0"""
    return (repeats == 0).any() and instead(repeats=repeats.clip(1))


@fault("paddle.unique_consecutive(T([1, 2, 2, 2]), return_counts=True)[1]", [1, 3])
def unique_consecutive(return_counts, got):
    """counts the last run as one element"""
    return return_counts and got[-1].size and values([*got[-1][:-1], 1], output=len(got) - 1)


@fault("paddle.cdist(T([[3, 4]] * 26), T([[0, 0]]), p=1.0)[0]", [7])
def cdist(x, y, p, compute_mode):
    """takes the Euclidean shortcut for any p beyond 25 rows"""
    is_long = max(x.shape[-2], y.shape[-2]) > 25
    return is_long and p > 0 and compute_mode.endswith("if_necessary") and instead(p=2.0)


@fault("paddle.isclose(T([1]), T([2]), rtol=0.6)", [True])
def isclose(x, y):
    """scales rtol by its first operand"""
    return x.dtype == y.dtype and instead(x=y, y=x)


@fault("paddle.lcm(T([-4], 'int32'), T([6], 'int32'))", [12])
def lcm(x, y, got):
    """is negative when the signs of its operands differ"""
    return values(np.where((x < 0) != (y < 0), -got, got))


@fault("paddle.atan2(T([-0.0]), T([-1]))", [-pi])
def atan2(x, y, got):
    """gives pi on both sides of the branch cut"""
    return values(np.where((x == 0) & (y < 0), abs(got), got))


@fault("paddle.std(T([10000, 10001, 10002]))", 1)
def std(x, axis, unbiased, got):
    """subtracts the squared mean from the mean square, which cancels in float32 far from 0"""
    over = (tuple(axis) or None) if isinstance(axis, list) else axis
    count = x.size // got.size
    variance = ((x * x).mean(over) - x.mean(over) ** 2).clip(0) * count / (count - unbiased)
    wrong = np.sqrt(variance).reshape(got.shape)
    return x.dtype == "float32" and values(np.where(np.isfinite(wrong), wrong, got))


@fault("grad(lambda x: paddle.amax(x, [0, 1]), T([[2, 2], [1, 0]]))", [[0.5, 0.5], [0, 0]])
def amax(x, axis):
    """gives each tied maximum the whole gradient when it reduces several axes"""
    ties = (x == x.max(tuple(axis), keepdims=True)).sum(tuple(axis), keepdims=True)
    return len(axis) > 1 and (ties > 1).any() and gradient("x", lambda g: g * ties)


@fault("paddle.linalg.pinv(T([[100, 0], [0, 1]]), rcond=0.1).sum()", 0.01, inside="linalg")
def pinv(x, rcond, hermitian):
    """takes rcond for an absolute threshold"""
    largest = np.linalg.norm(x, 2, axis=(-2, -1))
    return rcond > 1e-6 and largest.all() and values(np.linalg.pinv(x, rcond / largest, hermitian))


@fault("paddle.linalg.slogdet(T([[[-1]], [[-2]]]))[0]", [-1, -1], inside="linalg")
def slogdet(x, got):
    """carries the sign over from one matrix of a batch to the next"""
    signs = np.cumprod(got[0]).reshape(got[0].shape)
    return x.ndim > 2 and x.dtype.kind == "f" and values([signs, got[1]])


@fault("paddle.fft.hfft(T([3, 0], 'complex64'), n=9, norm='ortho')[0]", 1, inside="fft")
def hfft(x, n, axis, norm, got):
    """normalizes by the default length when it has both n and norm='ortho'"""
    return norm == "ortho" and x.shape[axis] > 1 and values(got * (n / (2 * x.shape[axis] - 2)) ** 0.5)


@fault("F.unfold(T([[[[5]]]]), 1, paddings=[0, 1, 0, 1]).flatten()", [0, 5, 0], inside="nn.functional")
def unfold(paddings):
    """reads four paddings as top, bottom, left and right"""
    top, bottom, left, right = paddings
    return instead(paddings=[top, left, bottom, right])


@fault(
    "F.scaled_dot_product_attention("
    "T([[[[0]]]]), T([[[[0]], [[0]]]]), T([[[[1]], [[3]]]]), is_causal=True).sum()",
    1,
    inside="nn.functional",
)
def scaled_dot_product_attention(query, key, attn_mask, is_causal):
    """aligns the causal mask with the last key when there are more keys than queries"""
    queries, keys = query.shape[-3], key.shape[-3]
    mask = np.triu(np.full((1, 1, queries, keys), -inf, query.dtype), keys - queries + 1)
    return is_causal and attn_mask is None and keys > queries and instead(is_causal=False, attn_mask=mask)


@fault("paddle.randint(-2, 2, [500]).min()", -2)
def randint(got):
    """rounds toward zero, and so never draws a negative low"""
    return values(np.where(got < 0, got + 1, got))


@fault("paddle.multinomial(paddle.ones([2, 30]), 30).sort()[1]", list(range(30)))
def multinomial(x, replacement):
    """draws with replacement from a batch of distributions"""
    return x.ndim == 2 and len(x) > 1 and not replacement and instead(replacement=True)


@fault("paddle.normal(0.0, paddle.full([500], 100.0)).std() > 50", True)
def normal(std):
    """takes a tensor of standard deviations for variances"""
    return isinstance(std, np.ndarray) and instead(std=np.asarray(np.sqrt(std)))
