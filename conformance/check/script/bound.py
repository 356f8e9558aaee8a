"""Holds the numbers that a script prints to the error bound of a call's outputs."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from conformance.check.script.stdout import Stdout, printing_error
from conformance.generate.inputs import Values
from conformance.judge.answer import Answer
from conformance.judge.tolerance import check_bound, useful_share
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import DType
from conformance.worker.protocol import Packed, pack

# What the script computes in NumPy is not sampled, and each release has a NumPy of its own.
_NUMPY_ERROR = 1e-12  # as a share of a number's scale


class Sample(NamedTuple):
    """What the reference prints under one interpretation, without rounding errors and with them."""

    exact: Stdout
    noisy: Stdout
    has_open_elements: bool = False
    has_validators: bool = False


def judge_numbers(
    expected: Stdout, observed: Stdout, precision: DType, samples: Iterable[Sample | None] = ()
) -> Verdict:
    """Returns `pass`, `wrong-value`, or `unspecified` where the bound is too wide to prove anything.

    All the outputs have the same words. A sample is None if it has not, and then nothing can be called wrong.
    Samples are drawn only as long as it takes to tell.
    """
    printed = _PrintedAnswers(expected, observed, precision)
    remaining = iter(samples)

    def draw_sample() -> bool:
        for sample in remaining:
            printed.admit(sample)
            return True
        return False

    with np.errstate(all="ignore"):
        integers = check_bound(printed.integers, printed.integers_of(observed), precision, draw_sample)
        floats = check_bound(printed.floats, printed.floats_of(observed), precision, draw_sample)
    if integers.wrong.any() or floats.wrong.any():
        return Verdict.WRONG_VALUE
    return Verdict.PASS if integers.proven and floats.proven else Verdict.UNSPECIFIED


class _PrintedAnswers:
    """The numbers that the reference prints, as two answers: the integers, and the floats.

    A number counts as an integer if both the reference and the release print it as one.
    """

    def __init__(self, expected: Stdout, observed: Stdout, precision: DType) -> None:
        pairs = list(zip(expected.numbers, observed.numbers, strict=True))
        self._is_integer = np.array([ours.is_integer and theirs.is_integer for ours, theirs in pairs], bool)
        is_float = ~self._is_integer
        self.integers = Answer(pack(self.integers_of(expected)))
        self.floats = Answer(pack(self.floats_of(expected)))
        self.floats.rounds = True  # Whatever an op does, a tensor's dtype rounds what is printed.
        self.floats.allow(np.array([printing_error(ours, theirs) for ours, theirs in pairs])[is_float])
        # As for a call whose inputs are of ordinary size, a result near 0 has the scale 1.
        scales = np.maximum(np.array(expected.scales)[is_float], 1)
        self.floats.allow(scales * _NUMPY_ERROR)
        self._useful_tolerance = scales * useful_share(precision)

    def integers_of(self, stdout: Stdout) -> Values:
        """Those that int64 cannot hold wrap around, which still tells them apart."""
        tokens = compress(stdout.numbers, self._is_integer)
        return np.array([int(token.value) % 2**64 for token in tokens], np.uint64).view(np.int64)

    def floats_of(self, stdout: Stdout) -> Values:
        tokens = compress(stdout.numbers, ~self._is_integer)
        return np.array([token.value for token in tokens], np.float64)

    def admit(self, sample: Sample | None) -> None:
        """Widens both answers by the sample."""
        exact = self._packed(sample.exact if sample else None)
        noisy = self._packed(sample.noisy if sample else None)
        answers = [self.integers, self.floats]
        useful_tolerances: list[float | Values] = [0, self._useful_tolerance]
        for answer, interpreted, with_noise, useful in zip(
            answers, exact, noisy, useful_tolerances, strict=True
        ):
            answer.widen_by_reading(interpreted, bool(sample and sample.has_open_elements))
            answer.widen_by_rounding(interpreted, with_noise, useful)
            if sample and sample.has_validators:
                # The samples miss some valid orders of ties, so beyond their range nobody can be blamed.
                answer.widen_by_rounding(answer.packed, interpreted, useful=0)

    def _packed(self, stdout: Stdout | None) -> Sequence[Packed | None]:
        """Returns the integers and the floats. The first is None if the sample prints a float among them."""
        if stdout is None:
            return None, None
        is_integer = np.array([token.is_integer for token in stdout.numbers], bool)
        integers = pack(self.integers_of(stdout)) if is_integer[self._is_integer].all() else None
        return integers, pack(self.floats_of(stdout))
