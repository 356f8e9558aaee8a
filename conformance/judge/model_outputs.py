"""Tells a difference between two results of a model from rounding."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from conformance.generate.inputs import Values
from conformance.judge.answer import distance, dtype_of, largest_finite, widened
from conformance.judge.tolerance import useful_share
from conformance.reference.dtypes import INEXACT, DType
from conformance.worker.protocol import Packed

_MARGIN = 4  # A few nudges show only roughly how far rounding can move a result.
_RARE = 0.001  # So large a share of an integer output may come from near ties.


class Agreement(StrEnum):
    """How an output stands to another. The worst comes first."""

    DIFFERS = "differs"
    OPEN = "open"  # Neither a difference nor its absence is proven.
    AGREES = "agrees"


class Comparison(NamedTuple):
    agreement: Agreement
    detail: str = ""


def compare(
    expected: Packed,
    observed: Packed,
    precision: DType,
    repeats: Sequence[Packed] = (),
    nudged: Sequence[Packed] = (),
) -> Comparison:
    """Holds one output against the `expected` one.

    `repeats` are what became of the expected output when the model ran again, and `nudged` when it ran on slightly
    other floats. They show whether it is chance, and how much the model magnifies rounding.
    """
    if any(compare(expected, repeat, precision).agreement is Agreement.DIFFERS for repeat in repeats):
        return Comparison(Agreement.OPEN, "changes from run to run")
    wobbles = [*repeats, *nudged]
    if any(wobble.shape != expected.shape for wobble in wobbles) and observed != expected:
        return Comparison(Agreement.OPEN, "changes its shape with rounding")
    if observed.dtype != expected.dtype:
        return Comparison(Agreement.DIFFERS, f"is {dtype_of(observed)} and not {dtype_of(expected)}")
    if observed.shape != expected.shape:
        return Comparison(
            Agreement.DIFFERS, f"has shape {list(observed.shape)} and not {list(expected.shape)}"
        )

    right, found = widened(expected), widened(observed)
    with np.errstate(all="ignore"):
        gap = distance(found, right)
        moves = [distance(widened(wobble), right) for wobble in wobbles if wobble.shape == expected.shape]
        moved = np.max([np.zeros(right.shape), *moves], axis=0)
        if dtype_of(expected) in INEXACT:
            return _compare_floats(right, found, gap, moved, precision)
    if not gap.any():
        return Comparison(Agreement.AGREES) if right.size else Comparison(Agreement.OPEN, "is empty")
    wrong = np.asarray(gap > moved)
    # Integers that come from floats, as those of argmax do, flip at a near tie. Nudges cannot reach every tie.
    if wrong.mean() <= _RARE or wrong.sum() <= np.count_nonzero(moved):
        return Comparison(Agreement.OPEN, "has a few other integers, as a near tie would cause")
    return _difference(right, found, wrong, gap)


def has_numbers(outputs: Sequence[Packed]) -> bool:
    """Whether each output has elements, and none of them is NaN."""
    return all(values.size and not np.isnan(values).any() for values in map(widened, outputs))


def _compare_floats(right: Values, found: Values, gap: Values, moved: Values, precision: DType) -> Comparison:
    """Floats agree to half their digits. One that is small by cancellation has the error of a typical one."""
    is_finite = np.isfinite(right)
    size = np.where(is_finite, np.abs(right), 0)
    typical = size.sum() / max(is_finite.sum(), 1)
    rounding = float(precision.limits.eps) ** 0.5 * np.maximum(size, typical)
    slack = _MARGIN * float(moved.max(initial=0))
    wrong = np.asarray(gap > rounding + slack)
    if wrong.any():
        return _difference(right, found, wrong, gap)
    if not is_finite.any():
        return Comparison(Agreement.OPEN, "has no finite number")
    if (gap <= rounding).all() or slack <= useful_share(precision) * largest_finite(right):
        return Comparison(Agreement.AGREES)
    return Comparison(Agreement.OPEN, "magnifies rounding too much to be compared")


def _difference(right: Values, found: Values, wrong: Values, gap: Values) -> Comparison:
    worst = np.unravel_index(np.argmax(np.where(wrong, gap, 0)), right.shape)
    place = list(map(int, worst))
    return Comparison(
        Agreement.DIFFERS,
        f"is off in {wrong.sum():,} of {right.size:,} elements,"
        f" most at {place} with {_number(found[worst])} for {_number(right[worst])}",
    )


def _number(element: Values) -> str:
    return f"{element:.6g}" if element.dtype.kind in "fc" else str(element)
