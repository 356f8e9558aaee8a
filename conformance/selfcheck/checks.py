"""The checks of one call. Each yields None for a comparison that agrees, and else what differs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from random import Random
from typing import NamedTuple

import numpy as np

from conformance.generate.case import Call, Case
from conformance.generate.inner_calls import inner_calls
from conformance.generate.inputs import Input, Values
from conformance.judge.answer import Answer, dtype_of
from conformance.judge.expected import Expected
from conformance.reference.backend import Torch
from conformance.reference.classes import CLASSES
from conformance.reference.dtypes import FLOATS, INEXACT, INTS
from conformance.reference.registry import OPS
from conformance.selfcheck.differences import slope, upstream_of
from conformance.selfcheck.oracle_result import run_oracle

Problem = str | None
_MOST_DIFFERENCES = 3


class Gradient(NamedTuple):
    """The reference's gradient for the input `x`, whose variable is called `name`."""

    name: str
    x: Input
    answer: Answer


class Check(StrEnum):
    """What the reference is held against: itself on torch, an oracle's values and gradients, and calculus."""

    BACKENDS = "backends"
    VALUES = "values"
    AUTOGRAD = "autograd"
    DIFFERENCES = "differences"
    SECOND_ORDER = "second_order"


def check(call: Case, backend: Torch) -> Iterator[tuple[Check, Problem]]:
    """Makes each check that applies to the call, and yields what it found."""
    expected = Expected(call)
    yield Check.BACKENDS, across_backends(expected, Expected(call, backend))
    if not _is_specified(expected):
        return
    if oracle := run_oracle(call):
        yield Check.VALUES, _against_oracle(expected, oracle.outputs)
    if expected.grads and expected.all_finite:
        yield from _check_gradients(call.with_inputs(_in_double_precision))


def _is_specified(expected: Expected) -> bool:
    return not (expected.reference_error or expected.invalid_reason or expected.interpretation.unspecified)


def _in_double_precision(x: Input) -> Input:
    return replace(x, values=x.wide) if x.dtype in INEXACT else x


def across_backends(expected: Expected, other: Expected) -> Problem:
    if expected.reference_error:
        return f"on NumPy, {expected.reference_error}"
    if other.reference_error:
        return f"on torch, {other.reference_error}"
    if expected.interpretation.unspecified and other.interpretation.unspecified:
        return None
    if _outline(expected) != _outline(other):
        return f"{_outline(expected)} on NumPy, and {_outline(other)} on torch"
    for answer, seen in zip(expected.outputs, other.outputs, strict=True):
        wrong = expected.mismatches(answer, seen.values, [output.values for output in other.outputs])
        if expected.interpretation.signed_zeros and dtype_of(answer.packed) in FLOATS:
            zeros = (answer.values == 0) & (seen.values == 0)
            wrong = wrong | (zeros & (np.signbit(answer.values) != np.signbit(seen.values)))
        if wrong.any():
            return first_difference(wrong, "the result", answer, seen.values, "the torch backend")
    for gradient, found in zip(expected.grads, other.grads, strict=True):
        if (
            gradient
            and found
            and expected.all_finite
            and (wrong := expected.gradient_mismatches(gradient, found.values)).any()
        ):
            return first_difference(wrong, "a gradient", gradient, found.values, "the torch backend")
    return None


def _outline(expected: Expected) -> str:
    """Describes all of an answer but its elements."""
    if expected.invalid_reason or expected.interpretation.unspecified:
        return "no specified result" if expected.interpretation.unspecified else "a refusal"
    answers = [*expected.outputs, *expected.grads]
    return ", ".join(
        f"{dtype_of(answer.packed)}{list(answer.packed.shape)}" if answer else "None" for answer in answers
    )


def _against_oracle(expected: Expected, outputs: list[Values]) -> Problem:
    shapes = [answer.values.shape for answer in expected.outputs]
    theirs = [values.shape for values in outputs]
    if shapes != theirs:
        return f"the shapes are {shapes}, and {theirs} by the oracle"
    for answer, values in zip(expected.outputs, outputs, strict=True):
        dtype = dtype_of(answer.packed)
        if dtype and (dtype in INEXACT or (dtype in INTS and values.dtype.kind == "i")):
            values = values.astype(dtype.storage).astype(dtype.wide)
        if (wrong := expected.mismatches(answer, values, outputs)).any():
            return first_difference(wrong, "the result", answer, values, "the oracle")
    return None


def _check_gradients(call: Case) -> Iterator[tuple[Check, Problem]]:
    expected = Expected(call)
    if not (_is_specified(expected) and expected.grads):
        return
    sources = [(name, x) for name, x in call.inputs.items() if x.grad]
    gradients = [
        Gradient(name, x, answer) if answer else None
        for (name, x), answer in zip(sources, expected.grads, strict=True)
    ]
    oracle = run_oracle(call)
    if oracle and (oracle_gradients := oracle.grads(upstream_of(expected))):
        pairs = [(ours, theirs) for ours, theirs in zip(gradients, oracle_gradients, strict=True) if ours]
        yield (
            Check.AUTOGRAD,
            _first(_against_autograd(expected, call, ours, theirs) for ours, theirs in pairs),
        )
        if not any(ours.answer.values.any() or theirs.any() for ours, theirs in pairs):
            return  # Both see a staircase, whose stairs may be finer than any step.
    if not _gradient_is_slope(call):
        return
    measured = [ours for ours in gradients if ours]
    # Each costs two more runs, and a network has dozens of parameters.
    if len(measured) > _MOST_DIFFERENCES and not isinstance(call, Call):
        measured = Random(call.key).sample(measured, _MOST_DIFFERENCES)
    compared = [problem for ours in measured for problem in _against_differences(expected, call, ours)]
    if compared:
        yield Check.DIFFERENCES, _first(compared)


def _gradient_is_slope(case: Case) -> bool:
    """An op may have a flag that asks for another gradient, and a layer may pass that flag on."""
    if isinstance(case, Call):
        op = OPS[case.op]
        flag = op.scales_gradient
        return not (flag and case.arguments.get(flag, op.signature.parameters[flag].default))
    record = CLASSES.get(case.op)
    return not record or (record.gradient_is_slope and all(map(_gradient_is_slope, inner_calls(case))))


def _first(problems: Iterable[Problem]) -> Problem:
    return next(filter(None, problems), None)


def _against_autograd(expected: Expected, call: Case, gradient: Gradient, theirs: Values) -> Problem:
    """Mathematics outranks torch, whose word does not count at a kink or against the finite differences."""
    name, x, answer = gradient
    wrong = expected.gradient_mismatches(answer, np.where(np.isfinite(theirs), theirs, answer.values))
    for index in np.flatnonzero(wrong)[:2]:
        found = slope(expected, call, x, int(index))
        if found and (found.allows(theirs.flat[index]) or not found.allows(answer.values.flat[index])):
            return _differs(f"d{name}", answer, int(index), theirs.flat[index], "torch's autograd")
    return None


def _against_differences(expected: Expected, call: Case, gradient: Gradient) -> Iterator[Problem]:
    """Compares one element, which varies from call to call."""
    name, x, answer = gradient
    if name in expected.changed:  # The gradient is in the values that the op wrote, and not in the old ones.
        return
    index = int(call.key, 16) % max(x.values.size, 1)
    if x.values.size and (found := slope(expected, call, x, index)):
        measured = answer.values.copy()
        if not found.allows(measured.flat[index]):
            measured.flat[index] = found.value if np.iscomplexobj(measured) else found.value.real
        if expected.gradient_mismatches(answer, measured).any():
            yield _differs(f"d{name}", answer, index, measured.flat[index], "finite differences")
        else:
            yield None


def first_difference(wrong: Values, what: str, answer: Answer, values: Values, source: str) -> str:
    index = int(np.flatnonzero(wrong)[0])
    return _differs(what, answer, index, values.flat[index], source)


def _differs(what: str, answer: Answer, index: int, theirs: object, source: str) -> str:
    return f"element {index} of {what} is {answer.values.flat[index]}, and {theirs} by {source}"
