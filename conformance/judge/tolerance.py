"""The rules of the error bound that a call's outputs and the numbers that a script prints have in common."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from conformance.generate.inputs import Values
from conformance.judge.answer import Answer, distance
from conformance.reference.dtypes import INEXACT, DType

SAMPLES = 24
NO_USEFUL_BOUND = "no useful error bound"

_USEFUL_SHARE = 0.01  # A bound wider than this share of an answer's scale would let a real error through.
_USEFUL_EPSILONS = 32  # 16-bit floats cannot do as well as that.


class BoundCheck(NamedTuple):
    """How observed values stand to the error bound of an answer."""

    wrong: Values  # a mask of the elements that lie outside the bound
    proven: bool  # whether all lie within a bound that is tight enough to have caught an error


def coarsest_float(dtypes: Iterable[DType | None]) -> DType:
    """Returns the dtype that rounds most among these, or float32 if none of them rounds."""
    floats = [dtype for dtype in dtypes if dtype is not None and dtype in INEXACT]
    return max(floats, key=lambda dtype: float(dtype.limits.eps), default=DType.float32)


def useful_share(precision: DType) -> float:
    """Returns the widest tolerance that still proves something, as a share of the answer's scale."""
    return max(_USEFUL_SHARE, _USEFUL_EPSILONS * float(precision.limits.eps))


def check_bound(answer: Answer, observed: Values, precision: DType, sample: Callable[[], bool]) -> BoundCheck:
    """Samples the reference only as often as it takes to tell.

    `sample` widens the answer by one more sample, or returns False if there is none left.
    """
    while True:
        gap = distance(observed, answer.nearest(observed))
        proven = bool((gap <= answer.bound(precision, useful_only=True)).all())
        if proven or not sample():
            return BoundCheck(np.asarray(gap > answer.bound(precision)), proven)
