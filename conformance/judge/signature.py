"""Works out the `Signature` of a refusal or of an unspecified result."""

import zlib

import numpy as np

from conformance.judge import refusals
from conformance.judge.answer import dtype_of, widened
from conformance.judge.elements import without_unit_axes
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Signature
from conformance.worker.protocol import Packed, Report

_RESOLUTION = (
    1 / 32
)  # This is far above any rounding, so that a faster kernel is not taken for another result.


def signature_of(expected: Expected, report: Report) -> Signature:
    """It is empty for a result that the verdict describes."""
    outputs = report.outputs
    if outputs is None:
        return Signature.of_refusal(message_of(report))
    if not expected.interpretation.unspecified:
        return Signature()
    dtypes = ", ".join(dict.fromkeys(str(dtype_of(output) or "text") for output in outputs))
    # The values may be whatever lay in memory.
    if expected.invalid_reason or expected.interpretation.may_refuse:
        return Signature(dtypes=dtypes)
    usual = [answer.packed for answer in expected.outputs]
    if len(usual) == len(outputs) and all(map(_is_close, usual, outputs)):
        return Signature(dtypes=dtypes)
    digest = zlib.crc32(b"".join(map(_coarse, outputs))) % 16
    return Signature(dtypes=dtypes, digest=f"{digest:x}")


def message_of(report: Report) -> str:
    """The message with which a call was refused, if it was."""
    return refusals.normalize_message(report.error) if report.outputs is None and report.error else ""


def _is_close(a: Packed, b: Packed) -> bool:
    if a == b or not (dtype_of(a) and dtype_of(b)) or _lengths(a) != _lengths(b):
        return a == b
    with np.errstate(all="ignore"):
        return np.allclose(widened(a).ravel(), widened(b).ravel(), _RESOLUTION, 1e-4, equal_nan=True)


def _coarse(packed: Packed) -> bytes:
    """The lengths and the elements, rounded to the resolution."""
    if not dtype_of(packed):
        return packed.data
    with np.errstate(all="ignore"):
        fractions, exponents = np.frexp(np.nan_to_num(widened(packed).real.astype(float), nan=0.3))
        rounded = np.ldexp(np.round(fractions / _RESOLUTION), exponents) + 0.0
    return repr(_lengths(packed)).encode() + bytes(rounded.tobytes())


def _lengths(packed: Packed) -> list[int]:
    """Here even an empty tensor loses its unit axes, since no facet judges an unspecified shape."""
    return without_unit_axes(packed.shape, even_if_empty=True)
