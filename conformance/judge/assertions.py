"""The lines of a repro that hold `got`, a list of arrays, to one facet of the reference's answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from conformance.generate.case import Values, array_literal, elements_literal, literal
from conformance.judge.answer import Answer, dtype_of
from conformance.judge.elements import without_unit_axes, without_unit_axes_source
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure
from conformance.reference.dtypes import DType
from conformance.worker.protocol import unpack

_MOST_ELEMENTS = 10_000  # Of a larger tensor, a script checks some that are spread over it.
_SAMPLED = 40
_INFERRED_SHAPES_FIT = """\
for told, array in zip(fetched, got):
    assert len(told.shape) == array.ndim and all(n in (-1, m) for n, m in zip(told.shape, array.shape))"""


def assertions(expected: Expected, facet: Facet, failures: Sequence[Failure] = ()) -> Iterator[str]:
    expected.sample_fully()
    shapes = [answer.packed.shape for answer in expected.outputs]
    if expected.interpretation.unspecified:
        yield "# Any result or exception will do, but not a crash."
    elif expected.invalid_reason:
        yield f"sys.exit({literal('accepted: ' + expected.invalid_reason)})"
    elif facet is Facet.GRAD:
        for position, answer in enumerate(expected.grads if expected.all_finite else ()):
            if answer:
                yield _check_gradient(expected, position, answer)
    elif facet is Facet.DTYPE:
        names = [unpack(answer.packed).dtype.name for answer in expected.outputs]
        yield f"np.testing.assert_equal([array.dtype.name for array in got], {literal(names)})"
    elif facet is Facet.SHAPE:
        yield f"np.testing.assert_equal([array.shape for array in got], {shapes})"
        if expected.case.mode.executor.builds_program:
            yield _INFERRED_SHAPES_FIT
    else:
        lengths = [without_unit_axes(shape) for shape in shapes]
        yield f"np.testing.assert_equal([{without_unit_axes_source('array')} for array in got], {lengths})"
        yield from _check_results(expected)
        yield from _check_inputs(expected)
        yield from _check_ties(expected, failures)


def _check_gradient(expected: Expected, position: int, answer: Answer) -> str:
    got = f"got[{position}]"
    shape = f"{without_unit_axes_source(got)} == {without_unit_axes(answer.packed.shape)}"
    dtype = f'{got}.dtype == "{unpack(answer.packed).dtype.name}"'
    checks = f"assert {dtype} and {shape}, {got}; {_check_elements(expected, Facet.GRAD, position, answer)}"
    # A gradient that is not promised may be None, which `got` holds as text.
    return checks if expected.promised.inputs[position] else f'if {got}.dtype.kind != "U": {checks}'


def _check_results(expected: Expected) -> Iterator[str]:
    for position, answer in enumerate(expected.outputs):
        if answer.values.size:
            yield _check_elements(expected, Facet.RESULT, position, answer)
        if expected.judges_sign(answer) and (zeros := np.flatnonzero(answer.values == 0).tolist()):
            signs = np.signbit(answer.values.ravel()[zeros]).tolist()
            yield f"assert np.signbit({_flat_source(position, answer)}[{zeros}]).tolist() == {signs}"


def _check_inputs(expected: Expected) -> Iterator[str]:
    inputs = {name: x for name, x in expected.case.inputs.items() if name not in expected.changed}
    if inputs and not expected.case.mode.executor.builds_program:
        now = ", ".join(f"{name}.numpy().ravel()" for name in inputs)
        before = literal([x.as_sent.ravel() for x in inputs.values()])
        yield f"np.testing.assert_equal([{now}], {before})  # the inputs are as they were"


def _check_ties(expected: Expected, failures: Sequence[Failure]) -> Iterator[str]:
    """Where the valid answers are too many to list, the script knows the invalid ones that were seen."""
    seen = {failure.observed for failure in failures if failure.errors and "..." not in failure.observed}
    for position, answer in enumerate(expected.outputs):
        if seen and expected.has_validator(answer) and answer.values.dtype.kind == "i":
            got, invalid = f"got[{position}]", ", ".join(sorted(seen))
            yield f"assert {got}.tolist() not in [{invalid}], {got}  # no order of ties gives this"


def _check_elements(expected: Expected, facet: Facet, position: int, answer: Answer) -> str:
    got = _flat_source(position, answer)
    is_bfloat16 = dtype_of(answer.packed) is DType.bfloat16
    want = (answer.values.astype("float32") if is_bfloat16 else unpack(answer.packed)).ravel()
    bound = answer.bound(expected.precision).ravel()
    if answer.lowest is not answer.values:
        want, bound = _around_the_middle(answer, want, bound)
    judged = np.isfinite(bound)
    if facet is Facet.GRAD:
        judged &= np.isfinite(want)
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
    rounded_up = [float(f"{tolerance * 1.1:.1e}") for tolerance in bound]
    return f"assert np.isclose({got}, {elements_literal(want)}, 0, np.array({rounded_up}), True).all(), {got}"


def _around_the_middle(answer: Answer, want: Values, bound: Values) -> tuple[Values, Values]:
    """Turns each range of valid values into its middle and a wider bound."""
    with np.errstate(all="ignore"):
        # They are halved first, so that neither their sum nor their difference overflows.
        lowest, highest = answer.lowest.ravel() * 0.5, answer.highest.ravel() * 0.5
        is_range = np.isfinite(lowest) & (lowest != highest)
        middle = np.where(is_range, lowest + highest, want)
        return middle, bound + np.where(is_range, np.abs(highest - lowest), 0)


def _flat_source(position: int, answer: Answer) -> str:
    """Source for the elements of one array of `got` as a vector. Those of bfloat16 become float32."""
    got = f"got[{position}].ravel()"
    if dtype_of(answer.packed) is DType.bfloat16:
        return f'({got}.astype("uint32") << 16).view("float32")'
    return got
