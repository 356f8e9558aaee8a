"""A few words that tell one refusal from another, and one unspecified result from another.

They pass no judgement. An upgrade is compared by them, since what the contract leaves open can still move.
"""

import re
import zlib
from functools import lru_cache

import numpy as np

from conformance.judge import refusals
from conformance.judge.answer import dtype_of, widened
from conformance.judge.expected import Expected
from conformance.worker.execute import Packed, Report

_LENGTH = 200
_NUMBERS = re.compile(r"(?<![\w=])-?\d[\d.e+-]*(, ?-?\d+)*")
_COARSELY = 1 / 32  # far above any rounding, so that a faster kernel is not taken for another result


def signature_of(expected: Expected, report: Report) -> str:
    """Empty for a result that the verdict describes, or that is the reference's own."""
    if "outputs" not in report:
        return _refusal(report.get("error", ""))
    if not expected.reading.unspecified:
        return ""
    outputs: list[Packed] = report["outputs"]
    dtypes = ", ".join(dict.fromkeys(str(dtype_of(it) or "text") for it in outputs))
    if expected.invalid_reason or expected.reading.may_refuse:  # the values may be whatever lay in memory
        return dtypes
    usual = [answer.packed for answer in expected.outputs]
    if len(usual) == len(outputs) and all(map(_is_close, usual, outputs)):
        return dtypes
    return f"{dtypes} #{zlib.crc32(b''.join(map(_coarse, outputs))) % 16:x}"


@lru_cache(maxsize=4096)
def _refusal(message: str) -> str:
    return _NUMBERS.sub("N", refusals.normalize_message(message))[:_LENGTH] if message else ""


def _is_close(a: Packed, b: Packed) -> bool:
    if a == b or not (dtype_of(a) and dtype_of(b)) or _lengths(a) != _lengths(b):
        return a == b
    with np.errstate(all="ignore"):
        return np.allclose(widened(a).ravel(), widened(b).ravel(), _COARSELY, 1e-4, equal_nan=True)


def _coarse(packed: Packed) -> bytes:
    if not dtype_of(packed):
        return packed[2]
    with np.errstate(all="ignore"):
        fractions, exponents = np.frexp(np.nan_to_num(widened(packed).real.astype(float), nan=0.3))
        rounded = np.ldexp(np.round(fractions / _COARSELY), exponents) + 0.0
    return repr(_lengths(packed)).encode() + bytes(rounded.tobytes())


def _lengths(packed: Packed) -> list[int]:
    return [length for length in packed[1] if length != 1]
