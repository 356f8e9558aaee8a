"""Holds the tensors that a release gave against those of the reference, and describes the difference."""

from collections.abc import Sequence

import numpy as np

from conformance.generate.inputs import Values
from conformance.generate.literals import elements_literal
from conformance.judge.answer import Answer, distance, dtype_of, widened
from conformance.judge.expected import Comparison, Expected
from conformance.judge.noise import relative_error
from conformance.judge.verdicts import WrongKind
from conformance.reference.dtypes import INEXACT, DType
from conformance.worker.protocol import Packed, pack, unpack

NONE = pack(None)

_SHOWN = 24  # elements of a tensor in a message


def shown(packed: Packed, around: int = 0) -> str:
    """The elements as text. A long tensor shows its first few, or those `around` a later position."""
    if packed == NONE:
        return "None"
    values = widened(packed) if dtype_of(packed) is DType.bfloat16 else unpack(packed)
    if values.size <= _SHOWN:
        return elements_literal(values)
    start = around - _SHOWN // 2 if _SHOWN <= around < values.size else 0
    text = elements_literal(values.reshape(-1)[start : start + _SHOWN])[1:-1]
    if start + _SHOWN < values.size:
        text += ", ..."
    return f"[..., {text}] from element {start}" if start else f"[{text}]"


def described(packed: Packed, around: int = 0) -> str:
    """The elements, the dtype and the shape."""
    if packed == NONE:
        return "None"
    return f"{shown(packed, around)} ({dtype_of(packed) or 'text'}, shape {list(packed.shape)})"


def same_kind(a: Packed, b: Packed) -> bool:
    """Whether both hold bools, integers, floats, complex numbers or text, of whatever width."""
    return a.dtype == b.dtype or getattr(dtype_of(a), "kind", None) == getattr(dtype_of(b), "kind", None)


def without_unit_axes(shape: Sequence[int], even_if_empty: bool = False) -> list[int]:
    """Axes of length 1 belong to the shape facet. An empty tensor keeps them, since its shape is all it has."""
    if 0 in shape and not even_if_empty:
        return list(shape)
    return [length for length in shape if length != 1]


def same_elements(a: Packed, b: Packed) -> bool:
    """Whether the shapes differ at most by axes of length 1."""
    return a.shape == b.shape or without_unit_axes(a.shape) == without_unit_axes(b.shape)


def in_shape_of(answer: Answer, observed: Packed) -> Values:
    return widened(observed).reshape(answer.packed.shape)


def compare_output(
    expected: Expected, answer: Answer, observed: Packed, outputs: Sequence[Packed]
) -> Comparison:
    """`observed` is one of the release's `outputs`, and has as many elements as `answer`, of the same kind."""
    values = _without_dtype_error(answer, in_shape_of(answer, observed), dtype_of(observed))
    pairs = list(zip(expected.outputs, outputs, strict=True)) if expected.has_validator(answer) else []
    all_outputs = [
        in_shape_of(own, other)
        if same_elements(own.packed, other) and same_kind(own.packed, other)
        else own.values
        for own, other in pairs
    ]
    comparison = expected.compare(answer, values, all_outputs)
    if expected.judges_sign(answer):
        flipped = (values == 0) & (answer.values == 0) & (np.signbit(values) != np.signbit(answer.values))
        return comparison._replace(wrong=np.asarray(comparison.wrong | flipped))
    return comparison


def errors_of(expected: Expected, answer: Answer, observed: Packed, wrong: Values) -> dict[WrongKind, float]:
    """The largest error among the wrong elements of each kind."""
    if not dtype_of(observed):
        return {}
    got, right = (np.asarray(side[wrong]) + 0.0 for side in (in_shape_of(answer, observed), answer.values))
    sources = [answer.values, *(x.wide for x in expected.case.inputs.values())]
    with np.errstate(all="ignore"):
        errors = distance(got, right) / np.maximum(1, np.nan_to_num(np.abs(right), posinf=1))
        if answer.values.dtype.kind == "i" and got.dtype.kind == "f":
            # Past 2**53, floats lose the difference.
            errors = np.maximum(errors, 1 / np.maximum(1, np.abs(right)))
    tests = {
        WrongKind.NAN: np.isnan(got),
        WrongKind.INF: np.isinf(got),
        WrongKind.FINITE: ~np.isfinite(right),
        WrongKind.ZERO: got == 0,
        WrongKind.COPY: np.isin(got, np.concatenate([source.ravel() for source in sources])),
    }
    kinds = np.select(list(tests.values()), list(tests), WrongKind.NUMBER)
    return {WrongKind(kind): float(errors[kinds == kind].max()) for kind in np.unique(kinds)}


def _without_dtype_error(answer: Answer, values: Values, dtype: DType | None) -> Values:
    """What one of the two dtypes cannot hold is the fault of the dtype, which is judged apart."""
    right = dtype_of(answer.packed)
    if not (dtype and right) or dtype is right:
        return values
    with np.errstate(all="ignore"):
        converted = answer.values.astype(dtype.storage).astype(dtype.wide)
        error = max(map(relative_error, (dtype, right))) if dtype in INEXACT else 0
        alike = np.isclose(values, converted, error, 0) if error else values == converted
        if error:  # The right dtype may overflow where a wider one does not.
            alike |= values.astype(right.storage).astype(right.wide) == answer.values
    return np.where(alike, answer.values, values)
