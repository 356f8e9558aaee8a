"""The reference's answer to a call of a real model, whose tensors may be too large to work out a bound for each element."""

from collections.abc import Sequence

import numpy as np

from conformance.generate.case import Case
from conformance.generate.inputs import Values
from conformance.judge.answer import Answer, distance, dtype_of
from conformance.judge.expected import Comparison, Expected
from conformance.judge.noise import relative_error
from conformance.reference.backend import NumPy
from conformance.reference.dtypes import DType

LARGE = 10_000  # elements in one input
_SAMPLES = 6  # They have only to bound the few elements that lie above the floor.
_FULL_FLOATS = (DType.float32, DType.float64)


class _LargeExpected(Expected):
    """Allows each element the rounding of one operation on the largest, which is 2e-6 of it in float32.

    Honest kernels mostly stay within that, so the costly runs with rounding errors are seldom needed.
    """

    def compare(self, answer: Answer, observed: Values, outputs: Sequence[Values] = ()) -> Comparison:
        if (
            dtype_of(answer.packed) in _FULL_FLOATS
            and self.precision in _FULL_FLOATS
            and not self.has_validator(answer)
        ):
            floor = relative_error(self.precision) * answer.largest
            with np.errstate(all="ignore"):
                if (distance(observed, answer.values) <= floor).all():
                    return Comparison(np.zeros(answer.packed.shape, bool))
            answer.allow(np.asarray(floor))
        return super().compare(answer, observed, outputs)


def expect(case: Case, backend: NumPy | None = None) -> Expected:
    is_large = any(x.values.size >= LARGE for x in case.inputs.values())
    return _LargeExpected(case, backend, _SAMPLES) if is_large else Expected(case, backend)
