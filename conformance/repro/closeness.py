"""Picks the elements that a repro compares, and round tolerances that are no tighter than the judge's bound."""

from collections.abc import Iterator
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from conformance.generate.inputs import Values
from conformance.judge.answer import Answer, distance

_MOST_ELEMENTS = 36  # Of a larger tensor, a repro compares a few.
_EXCERPT = 6
_USUAL_RTOL = 1e-5
_USUAL_ATOL = 1e-6
_LOOSEST_RTOL = 0.1
_NEGLIGIBLE = 1e-6  # A value below this share of its bound is written as 0.


class Elements(NamedTuple):
    """Some elements of an answer, with what a release gave for them."""

    right: Values  # as the repro writes them
    bound: Values  # how far from those a valid result may lie
    got: Values
    selector: str = ""  # the source that picks them from the whole array


class Closeness(NamedTuple):
    """A comparison that every valid result passes, and that the observed one fails."""

    elements: Elements
    rtol: float = 0
    atol: float = 0


def closeness(answer: Answer, bound: Values, got: Values, wrong: Values, flatten: bool) -> Closeness:
    """The arrays have the answer's shape. With `flatten`, the comparison ignores the shape."""
    with np.errstate(all="ignore"):
        whole = _whole(answer, bound, got)
        wrong = wrong & (distance(whole.got, whole.right) > 0)
        if whole.right.dtype.kind == "c" and not np.isfinite(whole.right).all():
            # NumPy takes any two complex numbers for equal that each have a NaN in them.
            part = "real" if (distance(got.real, whole.right.real) > whole.bound)[wrong].any() else "imag"
            whole = Elements(getattr(whole.right, part), whole.bound, getattr(got, part), f".{part}")
        selections = list(_selections(whole, wrong, flatten))
        for elements in selections:
            for rtol, atol in _round_tolerances(elements):
                if not np.isclose(elements.got, elements.right, rtol, atol, equal_nan=True).all():
                    return Closeness(elements, rtol, atol)
        worst = selections[-1]
        return Closeness(worst, atol=float(worst.bound.max()))


def is_exact(elements: Elements) -> bool:
    return not elements.bound.any()


def _whole(answer: Answer, bound: Values, got: Values) -> Elements:
    """A range of valid values becomes its middle and a wider bound."""
    right = answer.values
    if answer.lowest is not answer.values:
        # They are halved first, so that neither their sum nor their difference overflows.
        lowest, highest = answer.lowest * 0.5, answer.highest * 0.5
        is_range = np.isfinite(lowest) & (lowest != highest)
        if is_range.any():
            right = np.where(is_range, lowest + highest, right)
            bound = bound + np.where(is_range, np.abs(highest - lowest), 0)
    return Elements(np.asarray(right), np.asarray(bound), got)


def _selections(whole: Elements, wrong: Values, flatten: bool) -> Iterator[Elements]:
    """Yields all that is worth comparing, and then the one element that is furthest beyond its bound."""
    size = whole.right.size
    judged = np.isfinite(whole.bound).ravel()
    if size <= _MOST_ELEMENTS and judged.all():
        yield _picked(whole, slice(None), ".ravel()") if flatten and size > 1 else _shortened(whole)
    else:
        first = int(wrong.argmax())
        start = max(0, min(first - 1, size - _EXCERPT))
        stop = min(start + _EXCERPT, size)
        if judged[start:stop].all():
            yield _picked(whole, slice(start, stop), f".flat[{start}:{stop}]")
    excess = distance(whole.got, whole.right) / np.maximum(whole.bound, np.finfo(float).tiny)
    worst = int(np.where(wrong, excess, -1).argmax())
    selector = f".flat[{worst}]" if size > 1 else ""
    yield _picked(whole, worst, selector)
    right, bound, got = (np.asarray(array.ravel()[worst]) for array in whole[:3])
    yield Elements(right, bound, got, whole.selector + selector)


def _picked(whole: Elements, index: int | slice, selector: str) -> Elements:
    right, bound, got = (np.asarray(array.ravel()[index]) for array in whole[:3])
    return _shortened(Elements(right, bound, got, whole.selector + selector))


def _shortened(elements: Elements) -> Elements:
    """Drops the reference's own rounding errors and the digits that float32 lacks. The bound grows by as much."""
    right = elements.right
    if right.dtype.kind not in "fc":
        return elements
    short = np.where(np.abs(right) < elements.bound * _NEGLIGIBLE, 0, right)
    narrow = short.astype("complex64" if right.dtype.kind == "c" else "float32")
    if not (distance(narrow.astype(right.dtype), short) > elements.bound / 10).any():
        short = np.array([str(value) for value in narrow.flat]).astype(right.dtype).reshape(right.shape)
    return elements._replace(right=short, bound=elements.bound + distance(short, right))


def _round_tolerances(elements: Elements) -> Iterator[tuple[float, float]]:
    """Yields pairs of rtol and atol that cover the bound, with the most usual first."""
    if is_exact(elements):
        yield 0, 0
        return
    is_finite = np.isfinite(elements.right)
    sizes, bound = np.abs(elements.right[is_finite]).astype(float), elements.bound[is_finite]
    shares = bound / sizes
    is_relative = shares <= _LOOSEST_RTOL  # The others are at zero, or near it.
    rtol = float(shares[is_relative].max(initial=0))
    atol = float(bound[~is_relative].max(initial=0))
    yield max(_power_of_ten(rtol), _USUAL_RTOL), max(_power_of_ten(atol), _USUAL_ATOL) if atol else 0
    yield _power_of_ten(rtol), _power_of_ten(atol)
    yield _two_digits(rtol), _two_digits(atol)


def _power_of_ten(tolerance: float) -> float:
    return float(f"1e{ceil(log10(tolerance))}") if tolerance else 0


def _two_digits(tolerance: float) -> float:
    if not tolerance:
        return 0
    mantissa, exponent = f"{tolerance:.15e}".split("e")
    return float(f"{floor(float(mantissa) * 10) + 1}e{int(exponent) - 1}")
