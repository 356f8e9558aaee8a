"""The checks of one call. Each yields None for a comparison that agrees, and else what differs."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

import numpy as np

from conformance.generate.case import Call, Input, Values
from conformance.judge.answer import Answer, dtype_of
from conformance.judge.expected import Expected
from conformance.reference.backend import Torch
from conformance.reference.dtypes import FLOATS, INEXACT, INTS
from conformance.reference.registry import OPS
from conformance.selfcheck.differences import slope, upstream_of
from conformance.selfcheck.opinion import opinion_on

Complaint = str | None
Gradient = tuple[str, Input, Answer]


class Check(StrEnum):
    BACKENDS = "backends"
    VALUES = "values"
    AUTOGRAD = "autograd"
    DIFFERENCES = "differences"


def check(call: Call, backend: Torch) -> Iterator[tuple[Check, Complaint]]:
    """Each check that applies to the call."""
    expected = Expected(call)
    yield Check.BACKENDS, _across_backends(expected, Expected(call, backend))
    if not _is_settled(expected):
        return
    if opinion := opinion_on(call):
        yield Check.VALUES, _against_oracle(expected, opinion.outputs)
    if expected.grads and expected.all_finite:
        yield from _check_gradients(call.with_inputs(_in_double_precision))


def _is_settled(expected: Expected) -> bool:
    return not (expected.reference_error or expected.invalid_reason or expected.reading.unspecified)


def _in_double_precision(x: Input) -> Input:
    return replace(x, values=x.wide) if x.dtype in INEXACT else x


def _across_backends(expected: Expected, other: Expected) -> Complaint:
    if expected.reference_error or other.reference_error:
        return (
            f"on NumPy, {expected.reference_error}"
            if expected.reference_error
            else f"on torch, {other.reference_error}"
        )
    if expected.reading.unspecified and other.reading.unspecified:
        return None
    if _outline(expected) != _outline(other):
        return f"{_outline(expected)} on NumPy, and {_outline(other)} on torch"
    for answer, seen in zip(expected.outputs, other.outputs, strict=True):
        wrong = expected.mismatches(answer, seen.values, [output.values for output in other.outputs])
        if expected.reading.signed_zeros and dtype_of(answer.packed) in FLOATS:
            zeros = (answer.values == 0) & (seen.values == 0)
            wrong = wrong | (zeros & (np.signbit(answer.values) != np.signbit(seen.values)))
        if wrong.any():
            return _first_of(wrong, "the result", answer, seen.values, "the torch backend")
    for gradient, found in zip(expected.grads, other.grads, strict=True):
        if (
            gradient
            and found
            and expected.all_finite
            and (wrong := expected.gradient_mismatches(gradient, found.values)).any()
        ):
            return _first_of(wrong, "a gradient", gradient, found.values, "the torch backend")
    return None


def _outline(expected: Expected) -> str:
    """All of an answer but its elements."""
    if expected.invalid_reason or expected.reading.unspecified:
        return "no specified result" if expected.reading.unspecified else "a refusal"
    answers = [*expected.outputs, *expected.grads]
    return ", ".join(
        f"{dtype_of(answer.packed)}{list(answer.packed.shape)}" if answer else "None" for answer in answers
    )


def _against_oracle(expected: Expected, outputs: list[Values]) -> Complaint:
    shapes, theirs = (
        [answer.values.shape for answer in expected.outputs],
        [values.shape for values in outputs],
    )
    if shapes != theirs:
        return f"the shapes are {shapes}, and {theirs} by the oracle"
    for answer, values in zip(expected.outputs, outputs, strict=True):
        dtype = dtype_of(answer.packed)
        if dtype and (dtype in INEXACT or (dtype in INTS and values.dtype.kind == "i")):
            values = values.astype(dtype.storage).astype(dtype.wide)
        if (wrong := expected.mismatches(answer, values, outputs)).any():
            return _first_of(wrong, "the result", answer, values, "the oracle")
    return None


def _check_gradients(call: Call) -> Iterator[tuple[Check, Complaint]]:
    expected = Expected(call)
    if not (_is_settled(expected) and expected.grads):
        return
    sources = [(name, x) for name, x in call.inputs.items() if x.grad]
    gradients = [
        (name, x, answer) if answer else None
        for (name, x), answer in zip(sources, expected.grads, strict=True)
    ]
    opinion = opinion_on(call)
    if opinion and (theirs := opinion.grads(upstream_of(expected))):
        pairs = [(ours, other) for ours, other in zip(gradients, theirs, strict=True) if ours]
        yield (
            Check.AUTOGRAD,
            next(filter(None, (_against_autograd(expected, call, *pair) for pair in pairs)), None),
        )
        if not any(answer.values.any() or other.any() for (_, _, answer), other in pairs):
            return  # both see a staircase, whose stairs may be finer than any step
    if (flag := OPS[call.op].scales_gradient) and call.arguments.get(flag):
        return  # it asks for a gradient that is not the slope
    if compared := [
        complaint for ours in gradients if ours for complaint in _against_differences(expected, call, ours)
    ]:
        yield Check.DIFFERENCES, next(filter(None, compared), None)


def _against_autograd(expected: Expected, call: Call, gradient: Gradient, theirs: Values) -> Complaint:
    """Mathematics outranks torch, whose word does not count at a kink or against the finite differences."""
    name, x, answer = gradient
    wrong = expected.gradient_mismatches(answer, np.where(np.isfinite(theirs), theirs, answer.values))
    for index in np.flatnonzero(wrong)[:2]:
        found = slope(expected, call, x, int(index))
        if found and (found.allows(theirs.flat[index]) or not found.allows(answer.values.flat[index])):
            return _differs(f"d{name}", answer, int(index), theirs.flat[index], "torch's autograd")
    return None


def _against_differences(expected: Expected, call: Call, gradient: Gradient) -> Iterator[Complaint]:
    """In one element, which varies from call to call."""
    name, x, answer = gradient
    if name in expected.changed:  # The gradient is in the values that the op wrote, and not in the old ones.
        return
    index = int(call.key, 16) % max(x.values.size, 1)
    if x.values.size and (found := slope(expected, call, x, index)):
        measured = answer.values.copy()
        if not found.allows(measured.flat[index]):
            measured.flat[index] = found.value if np.iscomplexobj(measured) else found.value.real
        wrong = expected.gradient_mismatches(answer, measured).any()
        yield (
            _differs(f"d{name}", answer, index, measured.flat[index], "finite differences") if wrong else None
        )


def _first_of(wrong: Values, what: str, answer: Answer, values: Values, witness: str) -> str:
    index = int(np.flatnonzero(wrong)[0])
    return _differs(what, answer, index, values.flat[index], witness)


def _differs(what: str, answer: Answer, index: int, theirs: object, witness: str) -> str:
    return f"element {index} of {what} is {answer.values.flat[index]}, and {theirs} by {witness}"
