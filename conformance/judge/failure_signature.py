"""What failures have in common when they may have one cause."""

import re
from bisect import bisect_left
from typing import NamedTuple

from conformance.judge.verdicts import Facet, Failure, Verdict, WrongKind

_NUMBERS = re.compile(r"-?\d[\d.e+-]*(, ?-?\d+)*,?")
_TELLING_LENGTH = 300  # The rest of a message only lists particulars.
_TELLING_SHAPES = ("shape [0]", "shape [1]")
FINITE_KINDS = frozenset({WrongKind.ZERO, WrongKind.COPY, WrongKind.NUMBER})
# These part lost digits, plausible values and values that are far off. Rounding must not move an error of 1e-4 across.
_ERROR_SIZES = (3e-4, 1)


class FailureSignature(NamedTuple):
    """What a failure looks like, without the particulars of its input."""

    facet: Facet
    symptom: Verdict
    message: str  # without its numbers; for wrong elements, the name of the gradient if it is one
    kinds: frozenset[WrongKind]
    error_size: int

    @property
    def without_elements(self) -> tuple[Facet, Verdict, str]:
        """The part that does not depend on the values of the elements."""
        return self.facet, self.symptom, self.message


def failure_signature(failure: Failure) -> FailureSignature:
    if failure.symptom is Verdict.ACCEPTS_INVALID:
        message = ""  # What is returned for invalid input says nothing.
    elif failure.errors:
        message = failure.observed.rpartition(" = ")[0]
    elif failure.symptom is Verdict.WRONG_DTYPE or failure.observed.endswith(_TELLING_SHAPES):
        message = failure.observed
    else:
        message = _NUMBERS.sub("N", failure.observed[:_TELLING_LENGTH])
    kinds = frozenset(failure.errors)
    if WrongKind.NUMBER in kinds:  # Among arbitrary numbers, a zero or a copy is chance.
        kinds -= {WrongKind.ZERO, WrongKind.COPY}
    error = max((error for kind, error in failure.errors.items() if kind in FINITE_KINDS), default=0)
    error_size = bisect_left(_ERROR_SIZES, error)
    if failure.is_in_chain:  # All that lasts from step to step is whether more than digits are lost.
        is_slight = kinds <= FINITE_KINDS and not error_size
        message, kinds, error_size = "", frozenset({WrongKind.NUMBER}), 0 if is_slight else 1
    return FailureSignature(failure.facet, failure.symptom, message, kinds, error_size)
