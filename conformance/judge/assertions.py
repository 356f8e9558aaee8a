"""The lines of a repro that hold `got`, a list of arrays, to one facet of the reference's answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from conformance.generate.case import Values, array_literal, elements_literal, literal
from conformance.judge.answer import Answer, dtype_of
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure
from conformance.reference.dtypes import DType
from conformance.worker.execute import unpack

_MOST_ELEMENTS = 10_000  # Of a larger tensor, a script checks some that are spread over it.
_SAMPLED = 40
_SQUEEZED = "[n for n in it.shape if n != 1 or not it.size]"


def assertions(expected: Expected, facet: Facet, failures: Sequence[Failure] = ()) -> Iterator[str]:
    expected.sample_fully()
    shapes = [it.packed[1] for it in expected.outputs]
    if expected.reading.unspecified:
        yield "# Any result or exception will do, but not a crash."
    elif expected.invalid_reason:
        yield f"sys.exit({literal('accepted: ' + expected.invalid_reason)})"
    elif facet is Facet.GRAD:
        for at, answer in enumerate(expected.grads if expected.all_finite else ()):
            if answer:
                yield _of_gradient(expected, at, answer)
    elif facet is Facet.DTYPE:
        names = [unpack(it.packed).dtype.name for it in expected.outputs]
        yield f"np.testing.assert_equal([it.dtype.name for it in got], {literal(names)})"
    elif facet is Facet.SHAPE:
        yield f"np.testing.assert_equal([it.shape for it in got], {shapes})"
        if expected.case.job.static:
            yield "for told, it in zip(fetched, got):"
            yield "    assert len(told.shape) == it.ndim and all(n in (-1, m) for n, m in zip(told.shape, it.shape))"
    else:
        yield f"np.testing.assert_equal([{_SQUEEZED} for it in got], {list(map(_squeezed, shapes))})"
        yield from _of_results(expected, expected.outputs)
        yield from _of_ties(expected, failures)


def _of_gradient(expected: Expected, at: int, answer: Answer) -> str:
    shape = f"{_SQUEEZED.replace('it.', f'got[{at}].')} == {_squeezed(answer.packed[1])}"
    dtype = f'got[{at}].dtype == "{unpack(answer.packed).dtype.name}"'
    checks = f"assert {dtype} and {shape}, got[{at}]; {_of_elements(expected, Facet.GRAD, at, answer)}"
    return checks if expected.promised.inputs[at] else f'if got[{at}].dtype.kind != "U": {checks}'


def _of_ties(expected: Expected, failures: Sequence[Failure]) -> Iterator[str]:
    """Where the valid answers are too many to list, the script knows the invalid ones that were seen."""
    seen = sorted(
        {failure.observed for failure in failures if failure.errors and "..." not in failure.observed}
    )
    for at, answer in enumerate(expected.outputs):
        if seen and expected.has_validator(answer) and answer.values.dtype.kind == "i":
            yield f"assert got[{at}].tolist() not in [{', '.join(seen)}], got[{at}]  # no order of ties gives this"


def _squeezed(shape: Sequence[int]) -> list[int]:
    """Dimensions of length 1 belong to another facet."""
    return [n for n in shape if n != 1 or 0 in shape]


def _of_results(expected: Expected, answers: Sequence[Answer]) -> Iterator[str]:
    for at, answer in enumerate(answers):
        if answer.values.size:
            yield _of_elements(expected, Facet.RESULT, at, answer)
        if expected.judges_sign(answer) and (zeros := np.flatnonzero(answer.values == 0).tolist()):
            signs = np.signbit(answer.values.ravel()[zeros]).tolist()
            yield f"assert np.signbit({_flat(at, answer)}[{zeros}]).tolist() == {signs}"
    inputs = {name: x for name, x in expected.case.inputs.items() if name not in expected.changed}
    if inputs and not expected.case.job.static:
        now = ", ".join(f"{name}.numpy().ravel()" for name in inputs)
        before = literal([x.as_sent.ravel() for x in inputs.values()])
        yield f"np.testing.assert_equal([{now}], {before})  # the inputs are as they were"


def _around_the_middle(answer: Answer, want: Values, bound: Values) -> tuple[Values, Values]:
    """A range of valid values, as its middle and a wider bound."""
    with np.errstate(all="ignore"):
        lowest, highest = answer.lowest.ravel() * 0.5, answer.highest.ravel() * 0.5
        is_range = np.isfinite(lowest) & (lowest != highest)
        return np.where(is_range, lowest + highest, want), bound + np.where(
            is_range, np.abs(highest - lowest), 0
        )


def _flat(at: int, answer: Answer) -> str:
    got = f"got[{at}].ravel()"
    return (
        f'({got}.astype("uint32") << 16).view("float32")'
        if dtype_of(answer.packed) is DType.bfloat16
        else got
    )


def _of_elements(expected: Expected, facet: Facet, at: int, answer: Answer) -> str:
    got = _flat(at, answer)
    is_bfloat16 = dtype_of(answer.packed) is DType.bfloat16
    want = (answer.values.astype("float32") if is_bfloat16 else unpack(answer.packed)).ravel()
    bound = answer.bound(expected.precision).ravel()
    if answer.lowest is not answer.values:
        want, bound = _around_the_middle(answer, want, bound)
    judged = np.isfinite(bound) & (np.isfinite(want) if facet is Facet.GRAD else True)
    if want.size > _MOST_ELEMENTS:
        judged &= np.isin(np.arange(want.size), np.linspace(0, want.size - 1, _SAMPLED, dtype=int))
    if not judged.all():
        got, want, bound = f"{got}[{np.flatnonzero(judged).tolist()}]", want[judged], bound[judged]
    if want.dtype.kind == "U":
        return f"np.testing.assert_equal({got}.tolist(), {literal(want.tolist())})"
    if want.dtype.kind == "c" and not np.isfinite(want).all():
        got, want = f"np.stack([{got}.real, {got}.imag])", np.stack([want.real, want.imag])
    if not bound.any():
        return f"np.testing.assert_array_equal({got}, {array_literal(want)})"
    slack = [float(f"{it * 1.1:.1e}") for it in bound]  # rounded up
    return f"assert np.isclose({got}, {elements_literal(want)}, 0, np.array({slack}), True).all(), {got}"
