"""Finds the seeded tensor that is most like a given one, so that a domain need not know about recipes."""

import zlib
from dataclasses import replace
from math import sqrt

import numpy as np

from conformance.generate.case import Call
from conformance.generate.inputs import Input, Values
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import INEXACT, DType
from conformance.worker.recipes import Seeded

MOST_LITERAL = 64  # A tensor of no more elements is spelled out.

_SAMPLE = 2048  # So many elements tell what a tensor holds.
_MOST_LABELS = 16  # Floats that take no more values than this are labels, and stay as few.
_LEAN = 0.6  # The negative side is cut to this share, since a sum that cancels hides its error.


def with_seeds(call: Call, well_conditioned: bool) -> Call:
    """Puts a seeded tensor in the place of each long one. `well_conditioned` is about its square matrices."""
    return call.with_inputs(lambda x: seeded_like(x, well_conditioned) if x.values.size > MOST_LITERAL else x)


def is_square(shape: Shape) -> bool:
    return len(shape) in (2, 3) and shape[-1] == shape[-2]


def seeded_like(x: Input, well_conditioned: bool = False) -> Input:
    """Keeps the shape, the dtype, the range and the form. Tensors that were equal stay equal."""
    form = _form(x.values)
    stride = x.values.size // _SAMPLE + 1 if form == "sorted" else 1
    sample = x.values.reshape(-1)[::stride][:_SAMPLE]
    if x.dtype is DType.bfloat16 or not np.isfinite(sample).any():
        return x
    seed, diagonal = zlib.crc32(sample.tobytes()) % 10_000, 0
    if x.dtype not in INEXACT:
        low, high, levels = _integer_range(x.values)
    elif is_square(x.shape) and (form or well_conditioned):
        # A large random matrix is ill-conditioned, and its determinant overflows. One near the identity is neither.
        high = _rounded(0.5 / sqrt(x.shape[-1]))
        low, levels, diagonal = -high, 0, 1
    else:
        low, high, levels = _float_range(sample.real)
        if not np.isfinite(high - low):
            return x
    seeded = Seeded(seed, x.shape, str(x.dtype), low, high, levels, form, diagonal)
    return replace(x, values=seeded.array, made_from=seeded)


def _integer_range(values: Values) -> tuple[float, float, int]:
    low, high = int(values.min()), int(values.max())
    if low < 0 < high and values.all():  # Odd numbers keep out the zero, by which nothing can be divided.
        low, high = low | 1, (high - 1) | 1
        return low, high, (high - low) // 2 + 1
    return low, high, high - low + 1


def _float_range(sample: Values) -> tuple[float, float, int]:
    distinct = np.unique(sample[np.isfinite(sample)])
    low, high = float(distinct[0]), float(distinct[-1])
    if len(distinct) <= min(_MOST_LABELS, sample.size // 2):
        return _rounded(low), _rounded(high), len(distinct)
    margin = (high - low) / 200  # An end of the range may be a pole.
    return _rounded(low * _LEAN if low < 0 < high else low + margin), _rounded(high - margin), 0


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


def _form(values: Values) -> str:
    if is_square(values.shape) and values.dtype.kind in "fc":
        forms = {"lower": np.tril(values), "upper": np.triu(values), "symmetric": values.mT}
        return next((form for form, same in forms.items() if np.array_equal(values, same)), "")
    rises = values.shape[-1] > 4 and (values[..., 0] < values[..., -1]).all()
    return "sorted" if rises and (values[..., :-1] <= values[..., 1:]).all() else ""
