"""What it takes to meet a finding: its class of input, as told from its smallest failing case."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import lru_cache

from conformance.judge.verdicts import Verdict


class InputClass(StrEnum):
    """The easiest to meet comes first."""

    ORDINARY = "ordinary"  # valid, finite, not empty, with moderate values of a common dtype
    EDGE = "edge"  # valid, but empty, 0-dim, not finite, extreme or of a rare dtype; or only a digit is lost
    INVALID = "invalid"  # forbidden or left open by the contract

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {member: rank for rank, member in enumerate(InputClass)}

# Each counts as a trait of the operands, and as what an argument is, as in `axis:0-dim` or `dtype:float16`.
_EMPTY = {
    "zero-size",
    "zero-size-result",
    "empty",
    "an-empty-slice",
    "empty-sample",
    "no-labels",
    "no-freedom",
}
_NOT_FINITE = {"nan", "inf", "not-finite", "minus-infinity-sought", "label-does-not-fit"}
_EXTREME = {"huge", "tiny", "negative-zero", "near-equal", "small-spread", "vanishing-probability"}
_RARE_DTYPES = {"half", "float16", "bfloat16", "uint8", "int8", "int16"}
_COMPLEX = {"complex", "complex64", "complex128", "complex-scalar"}
_EDGE_TRAITS = {"0-dim", *_EMPTY, *_NOT_FINITE, *_EXTREME, *_RARE_DTYPES, *_COMPLEX}
# Real models have tensors as large as any that is generated. In the text of one, a large number is a length.
_OF_LONG_TENSORS = {"long-axis", "many-elements", "random", "reseeded"}

_LOST_DIGITS = 1e-5  # An error below this leaves all that float32 would have kept.
_EXTREME_INPUT = 1e4
_EXTREME_RESULT = 2.0**24
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)\b")
_DTYPE_AND_SHAPE = re.compile(r"\(\w+, shape [^)]*\)")
# In the text of a call: a length of 0, a 0-dim tensor, or a rare dtype.
_EDGE_IN_TEXT = re.compile(
    r"((Tensor|zeros|ones)\(|: \w+)\[([\d, ]*\b0\b[\d, ]*)?\]|to_tensor\((\[+\]|[-\dTF])|"
    + "|".join(sorted(_RARE_DTYPES | _COMPLEX))
)
_OF_ELEMENTS = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD)


def classify(
    trigger: Collection[str], symptom: Verdict, witness: str, expected: str, error: float | None
) -> InputClass:
    """`witness` and `expected` are the texts of a finding. `error` is the largest among its wrong elements."""
    if symptom is Verdict.ACCEPTS_INVALID or any(trait.startswith("invalid:") for trait in trigger):
        return InputClass.INVALID
    if any(map(is_edge, trigger)):
        return InputClass.EDGE
    if _OF_LONG_TENSORS.isdisjoint(trigger) and not _all_below(witness, _EXTREME_INPUT):
        return InputClass.EDGE
    if symptom in _OF_ELEMENTS:
        only_lost_digits = error is not None and error < _LOST_DIGITS
        if only_lost_digits or not _all_below(expected, _EXTREME_RESULT):
            return InputClass.EDGE
    return InputClass.ORDINARY


def is_edge(trait: str) -> bool:
    return trait.rpartition(":")[2] in _EDGE_TRAITS


@lru_cache(maxsize=4096)
def class_of_call(text: str) -> InputClass:
    """The class of a valid call of which a run has kept only the text."""
    is_edge = _EDGE_IN_TEXT.search(text) or not _all_below(text, _EXTREME_RESULT)
    return InputClass.EDGE if is_edge else InputClass.ORDINARY


def error_between(expected: str, observed: str) -> float | None:
    """Works out the error from the printed elements, for a run that did not store it.

    It is absolute up to a right value of 1, and relative above. It is None if the texts do not line up.
    """
    right, given = _numbers(expected), _numbers(observed)
    if not right or len(right) != len(given) or not _all_below(f"{expected} {observed}", float("inf")):
        return None
    return max(abs(value - other) / max(abs(value), 1) for value, other in zip(right, given, strict=True))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(_DTYPE_AND_SHAPE.sub("", text))]


def _all_below(text: str, limit: float) -> bool:
    """NaN is below nothing."""
    return all(abs(number) < limit for number in _numbers(text))
