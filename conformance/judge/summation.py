"""How far an honest kernel's sum may lie from the exact one.

The worst case grows with the square of the length, and soon accepts anything. So the terms are really summed in
their dtype, in the ways that kernels use, and the error of other orders is estimated from the partial sums.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.dtypes import DType

_LANES = (8, 64)  # Kernels keep a running sum for each lane of a vector, or of several vectors.
_OTHER_ORDERS = 2  # Equal terms round alike, and how far that adds up differs from one order to the next.
_MOST_TERMS = 2**15  # Past this, some of the sums stand for all, but never fewer than two.
_DEVIATIONS = 2  # A rounding error is at most half an epsilon, so this is about seven standard deviations.


def error_of_sums(terms: NDArray[Any], dtype: DType) -> float:
    """The largest error among the sums of the rows, as a share of the magnitudes that a row adds up."""
    terms = terms[spread_rows(len(terms), terms.shape[1])]
    if np.iscomplexobj(terms):
        terms = np.concatenate([terms.real, terms.imag])
    terms = np.where(np.isfinite(terms), terms, 0)
    magnitudes = np.abs(terms).sum(axis=1, keepdims=True)
    # A power of two changes no rounding. It keeps overflow out, which the noisy backend accounts for.
    terms = np.ldexp(terms, 8 - np.frexp(magnitudes)[1])
    wider: Any = np.longdouble if dtype.limits.bits == 64 else np.float64
    exact = np.cumsum(terms, axis=1, dtype=wider)
    magnitudes = np.cumsum(np.abs(terms), axis=1)
    rounded = terms.astype(dtype.limits.dtype)

    scatter = _DEVIATIONS * float(dtype.limits.eps) / 2 * np.sqrt(np.square(exact).sum(axis=1))
    measured = [_largest_share(np.abs(_running_sums(rounded).astype(np.float64) - exact), magnitudes)]
    for total in _blocked_sums(rounded):
        measured.append(_largest_share(np.abs(total.astype(np.float64) - exact[:, -1]), magnitudes[:, -1]))
    return max(_largest_share(scatter, magnitudes[:, -1]), _OTHER_ORDERS * max(measured))


def spread_rows(rows: int, length: int) -> NDArray[np.intp]:
    """The positions of as many rows of this length as are worth summing."""
    return np.linspace(0, rows - 1, min(rows, max(_MOST_TERMS // length, 2)), dtype=np.intp)


def _largest_share(errors: NDArray[Any], magnitudes: NDArray[Any]) -> float:
    return float(np.max(errors[magnitudes > 0] / magnitudes[magnitudes > 0], initial=0))


def _blocked_sums(terms: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yields the totals of the rows when they are summed lane by lane, and pairwise."""
    for lanes in _LANES:
        yield _running_sums(_running_sums(_folded(terms, lanes))[:, -1])[:, -1]
    while terms.shape[1] > 1:
        pairs = _folded(terms, 2)
        terms = pairs[..., 0] + pairs[..., 1]
    yield terms[:, 0]


def _folded(terms: NDArray[Any], width: int) -> NDArray[Any]:
    padding = np.zeros((len(terms), -terms.shape[1] % width), terms.dtype)
    return np.concatenate([terms, padding], axis=1).reshape(len(terms), -1, width)


def _running_sums(terms: NDArray[Any]) -> NDArray[Any]:
    return np.add.accumulate(terms, axis=1, dtype=terms.dtype)
