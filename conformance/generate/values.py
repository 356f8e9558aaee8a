"""The elements of generated tensors: ordinary ones, and each kind of boundary made from those.

A case's digest covers the bytes of its tensors, so they must be the same on every processor. Derive them only by
integer arithmetic, single IEEE operations and stable sorts. BLAS, `exp`, `log`, powers, the product of two complex
numbers and NumPy's complex `abs` all vary with the instruction set.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from conformance.generate.inputs import Values
from conformance.reference.dtypes import COMPLEX, INEXACT, INTS, DType

Span = tuple[float, float]
Boundary = Callable[[Values, DType], Any]

SIGNED: Span = (-3.0, 3.0)
POSITIVE: Span = (0.0, 3.0)
# The boundaries that code written for one dtype, or for one scalar operand, can get wrong on its own.
EDGES = ("negative", "nan", "both infinities", "extremes", "past float precision", "near the maximum")
# Evenly spread values sum to about 0, and in a long sum of 0 even a large relative error hides below the rounding.
_MOST_THAT_CANCEL = 512


def ordinary(rng: np.random.Generator, shape: tuple[int, ...], dtype: DType, span: Span = SIGNED) -> Values:
    """Distinct and not zero, since uninitialised memory is often zero. Integers take only the span's signs."""
    size, (low, high) = prod(shape), span
    values: Values
    if dtype is DType.bool:
        values = rng.permutation(size) % 2 == 0
    elif dtype in INTS:
        values = rng.permutation(max(size, 8))[:size] % 120 + 2
        if low < 0 and dtype is not DType.uint8:
            values = values * np.where(rng.permutation(size) % 2, -1, 1)
    else:
        values = _decimals(rng, size, low, high)
        if dtype in COMPLEX:
            values = values + 1j * _decimals(rng, size, *SIGNED)
    return cast(values.reshape(shape), dtype)


def cast(values: Any, dtype: DType) -> Values:
    """The values in the dtype, with the same bytes on every processor."""
    values = np.array(values)
    # Processors differ in the sign of a NaN that they make.
    for part in {"f": [values], "c": [values.real, values.imag]}.get(values.dtype.kind, []):
        part[np.isnan(part)] = np.nan
    with np.errstate(all="ignore"):
        return np.array(values if dtype in COMPLEX else values.real, dtype.storage)


def magnitude(values: Values) -> Values:
    """`np.abs`, with the same last bit on every processor."""
    if values.dtype.kind != "c":
        return np.asarray(np.abs(values))
    parts = np.abs(values.real), np.abs(values.imag)
    larger, smaller = np.maximum(*parts), np.minimum(*parts)
    with np.errstate(all="ignore"):
        ratio = np.where(larger == smaller, 1.0, smaller / larger)
        return np.asarray(larger * np.sqrt(1 + ratio * ratio))


def _decimals(rng: np.random.Generator, size: int, low: float, high: float) -> Values:
    """Short to print, not exact in binary, and spread over the span."""
    scale = 100 * 10 ** len(str(size // 50)) // 10
    places = rng.permutation(size) + rng.uniform(0.2, 0.8, size)
    parts = max(size, 1)
    if size > _MOST_THAT_CANCEL:  # These lean toward the top of the span, where they lie twice as close.
        places, parts = places * (3 - places / size), 2 * size
    while (high - low) * scale < 4 * parts:
        scale *= 10
    whole = np.round((low + (high - low) * places / parts) * scale)
    return np.asarray((whole + (whole % (scale // 4) == 0)) / scale)


def _some(*specials: Any, start: int = 1) -> Boundary:
    """Among ordinary values, and repeated along a long axis to reach both a vector loop and its tail."""

    def place(values: Values, dtype: DType) -> Values:
        flat = values.reshape(-1).copy()
        for index, special in enumerate(specials):
            flat[(start + 3 * index) % len(flat) :: 16] = special(dtype) if callable(special) else special
        return flat.reshape(values.shape)

    return place


def _cycle(*elements: Any) -> Boundary:
    return lambda values, dtype: np.resize(elements, values.shape)


def _ranks(values: Values) -> Values:
    return np.argsort(np.argsort(values.real, axis=None, kind="stable")).reshape(values.shape)


def _past_float_precision(values: Values, dtype: DType) -> Any:
    return values + {DType.int64: 2**53 + 1, DType.int32: 2**24 + 1}.get(dtype, dtype.limits.max // 2)


_SHARED: dict[str, Boundary] = {
    "zeros": _some(0),
    "all zero": _cycle(0),
    "positive": lambda values, dtype: magnitude(values),
    "negative": lambda values, dtype: -magnitude(values),
    "ones": _some(1, -1),
    "ties": _cycle(2, 1, 2, 2, 3, 3, 1),
    "all equal": _cycle(3),
}
_INTEGER: dict[str, Boundary] = {
    **_SHARED,
    "large": lambda values, dtype: np.abs(values) % 10 + 30,
    "past float precision": _past_float_precision,
    "near the maximum": lambda values, dtype: dtype.limits.max - np.abs(values),
    "extremes": _some(lambda dtype: dtype.limits.max, lambda dtype: dtype.limits.min),
}
_INEXACT: dict[str, Boundary] = {
    **_SHARED,
    "negative zero": _some(-0.0, 0.0),
    "nan": _some(np.nan),
    "nan first": _some(np.nan, start=0),
    "nan last": _some(np.nan, start=-1),
    "inf": _some(np.inf),
    "-inf": _some(-np.inf),
    "both infinities": _some(np.inf, -np.inf),
    "all -inf": _cycle(-np.inf),
    "halves": _cycle(0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 4.0),
    "near-equal": lambda values, dtype: 1 + _ranks(values) * float(dtype.limits.eps),
    "offset": lambda values, dtype: values + 1000,
    "tiny": lambda values, dtype: values * max(1e-9, 1000 * float(dtype.limits.tiny)),
    "large": lambda values, dtype: values * 30,
    "huge": lambda values, dtype: values * min(1e10, float(dtype.limits.max) / 100),
    "extremes": _some(
        lambda dtype: float(dtype.limits.max) * 0.9, lambda dtype: float(dtype.limits.min) * 0.9
    ),
    "smallest normal": _some(lambda dtype: float(dtype.limits.tiny)),
}
_BOOL: dict[str, Boundary] = {"zeros": _cycle(False), "all equal": _cycle(True)}


def boundaries(dtype: DType) -> dict[str, Boundary]:
    return _INEXACT if dtype in INEXACT else _INTEGER if dtype in INTS else _BOOL


def at_boundary(name: str, values: Values, dtype: DType) -> Values:
    """`values` unchanged if they are none, or if their dtype has no such boundary."""
    if not values.size or name not in boundaries(dtype):
        return values
    return cast(boundaries(dtype)[name](values.astype(dtype.wide), dtype), dtype)


def near(other: Values, shape: tuple[int, ...], dtype: DType) -> Values:
    """In turn equal to the elements of `other`, one step above, a fraction further from 0, and a step below."""
    values = np.resize(cast(other, dtype).astype(dtype.wide), shape)
    if dtype is DType.bool:
        return values
    with np.errstate(all="ignore"):
        step = magnitude(values) * float(dtype.limits.eps) if dtype in INEXACT else 1
        outwards = np.sign(values.real) * 3 / 4
        options = [values, values + step, values + outwards, values - step]
        if dtype in INTS:
            options[2] = values
    return cast(np.choose(np.arange(values.size).reshape(shape) % 4, options), dtype)
