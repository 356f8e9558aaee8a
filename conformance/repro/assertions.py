"""The last lines of a repro, which say what a release gives for one tensor and hold it to the right answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from conformance.generate.expressions import elements_source
from conformance.generate.inputs import Values
from conformance.generate.literals import literal
from conformance.judge.answer import Answer, dtype_of, widened
from conformance.judge.elements import NONE, in_shape_of, same_elements, shown
from conformance.judge.expected import Comparison, Expected
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import DType
from conformance.repro.closeness import Closeness, closeness, is_exact
from conformance.repro.layout import comment
from conformance.worker.protocol import Packed, unpack

_MESSAGE = 'f"expected {expected}, got {got}"'
_MOST_INDICES = 64


@dataclass
class Assertions:
    """Writes the check of one output or gradient that a release got wrong.

    Axes of length 1 are a facet of their own. So where releases differ in them, the checks of the other facets
    must `ignore_unit_axes`.
    """

    expected: Expected
    release: str
    value: str  # source for the tensor, the array or the Python value
    is_tensor: bool = True
    ignore_unit_axes: bool = False
    is_array: bool = False

    @property
    def array(self) -> str:
        if self.value.endswith(".grad"):  # It is an array in 2.0, and a tensor since.
            return f"np.array({self.value})"
        if self.is_tensor:
            return f"{self.value}.numpy()"
        return self.value if self.is_array else f"np.array({self.value})"

    def is_not_none(self, answer: Answer) -> list[str]:
        message = json.dumps(f"expected {_brief(answer.packed)}, got None")
        return [*self._gives("None"), f"assert {self.value} is not None, {message}"]

    def passes_gradient(self) -> list[str]:
        message = '"expected stop_gradient=False, got True"'
        return [
            *self._gives("a result without a gradient"),
            f"assert not {self.value}.stop_gradient, {message}",
        ]

    def count(self, right: int, observed: str) -> list[str]:
        """The value may be a list of results, or a single one."""
        got = f"len({self.value}) if isinstance({self.value}, (list, tuple)) else 1"
        return self._equal(observed, got, str(right), "{expected} results")

    def shape(self, answer: Answer, observed: Packed) -> list[str]:
        right = list(answer.packed.shape)
        got = f"list({self.value}.shape)" if self.is_tensor else f"list(np.shape({self.value}))"
        gives = f"shape {list(observed.shape)}"
        if self.ignore_unit_axes and 0 not in right:
            size = int(np.prod(right))
            if size != np.prod(observed.shape):
                return self._equal(gives, f"{self.array}.size", str(size), "size {expected}")
            got, right = f"list({self.array}.squeeze().shape)", [length for length in right if length != 1]
        return self._equal(gives, got, str(right), "shape {expected}")

    def inferred_shape(self, answer: Answer, inferred: Sequence[int]) -> list[str]:
        message = 'f"expected shape {expected}, got {got}"'
        if len(inferred) != len(answer.packed.shape):
            test = "len(got) == len(expected)"
        else:
            test = "all(told in (-1, length) for told, length in zip(got, expected))"
        return [
            *comment(f"Paddle {self.release} infers shape {list(inferred)}. A length of -1 is unknown."),
            f"got = list({self.value}.shape)",
            f"expected = {list(answer.packed.shape)}",
            *_assert(test, message),
        ]

    def dtype(self, answer: Answer, observed: Packed) -> list[str]:
        lines = self._equal(
            str(dtype_of(observed) or "text"),
            f"{self.array}.dtype",
            literal(unpack(answer.packed).dtype.name),
        )
        if dtype_of(answer.packed) is DType.bfloat16:
            lines[-2] += "  # NumPy's stand-in for bfloat16"
        return lines

    def is_unchanged(self, before: str) -> list[str]:
        return [
            f"# Paddle {self.release} writes to the input {self.value}.",
            f"got = {self.array}",
            f"expected = {before}",
            f"np.testing.assert_array_equal(got, expected, err_msg={_MESSAGE})",
        ]

    def gradient(
        self, answer: Answer, observed: Packed, symptom: Verdict, compare: Callable[[Values], Comparison]
    ) -> list[str]:
        if observed == NONE:
            return self.is_not_none(answer)
        if not same_elements(answer.packed, observed):
            self.ignore_unit_axes |= not answer.packed.shape
            return self.shape(answer, observed)
        if symptom is Verdict.WRONG_DTYPE:
            return self.dtype(answer, observed)
        return self.elements(answer, observed, compare(in_shape_of(answer, observed)).wrong)

    def elements(self, answer: Answer, observed: Packed, wrong: Values) -> list[str]:
        if not (dtype_of(answer.packed) and dtype_of(observed)):
            return self._text(answer, observed)
        if self.expected.has_validator(answer):
            return self._is_not(answer, observed, wrong)
        got = in_shape_of(answer, observed)
        if (got == answer.values)[wrong].all():
            return self._signs(answer, observed, wrong)
        if answer in [*self.expected.outputs, *self.expected.grads]:  # Other bounds are complete by now.
            self.expected.sample_fully(answer)
        bound = answer.bound(self.expected.precision)
        if answer not in self.expected.outputs:  # At a pole there is no gradient, so any value will do.
            bound = np.where(np.isfinite(answer.values), bound, np.inf)
        close = closeness(answer, bound, got, wrong, self.ignore_unit_axes)
        right, selector = close.elements.right, close.elements.selector
        gives = close.elements.got
        if dtype_of(observed) in (DType.float16, DType.float32, DType.complex64):
            gives = gives.astype("complex64" if gives.dtype.kind == "c" else "float32")
        # NumPy holds a number against any shape, and a release that was not loaded may have other unit axes.
        if right.size == 1 and (right.ndim > 1 or self.ignore_unit_axes):
            right = right.reshape(())
        return [
            *self._gives(elements_source(gives)),
            f"got = {self._numbers(answer)}{selector}",
            f"expected = {elements_source(right)}",
            _comparison(close),
        ]

    def _numbers(self, answer: Answer) -> str:
        if dtype_of(answer.packed) is not DType.bfloat16:
            return self.array
        if self.is_tensor:
            return f'{self.value}.astype("float32").numpy()'
        return f'({self.array}.astype("uint32") << 16).view("float32")'

    def _text(self, answer: Answer, observed: Packed) -> list[str]:
        return self._equal(shown(observed), f"str({self.value})", literal(str(answer.values)))

    def _signs(self, answer: Answer, observed: Packed, wrong: Values) -> list[str]:
        position = int(wrong.argmax())
        selector = f".flat[{position}]" if wrong.size > 1 else ""
        return [
            *self._gives(str(widened(observed).flat[position])),
            f"got = {self._numbers(answer)}{selector}",
            f"expected = {answer.values.flat[position]}",
            f"assert np.signbit(got) == np.signbit(expected), {_MESSAGE}",
        ]

    def _is_not(self, answer: Answer, observed: Packed, wrong: Values) -> list[str]:
        """The valid answers are too many to list, so the script knows the invalid one that was seen."""
        right, invalid, got = answer.values, widened(observed), self._numbers(answer)
        if right.size > _MOST_INDICES:
            start = int(wrong.argmax())
            stop = start + _MOST_INDICES
            right, invalid, got = (
                right.flat[start:stop],
                invalid.flat[start:stop],
                f"{got}.flat[{start}:{stop}]",
            )
        return [
            f"# Several answers are valid, and Paddle {self.release} gives none of them.",
            f"got = {got}",
            f"invalid = {elements_source(invalid)}",
            f"expected = {elements_source(right)}  # for example",
            f"assert not np.allclose(got, invalid, rtol=0, atol=0, equal_nan=True), {_MESSAGE}"
            if invalid.dtype.kind in "fc"
            else f"assert (got != invalid).any(), {_MESSAGE}",
        ]

    def _equal(self, gives: str, got: str, right: str, wording: str = "{expected}") -> list[str]:
        message = f'f"expected {wording}, got {{got}}"'
        return [
            *self._gives(gives),
            f"got = {got}",
            f"expected = {right}",
            f"assert got == expected, {message}",
        ]

    def _gives(self, what: str) -> list[str]:
        return comment(f"Paddle {self.release} gives {what}")


def _assert(test: str, message: str) -> list[str]:
    return [f"fits = {test}", f"assert fits, {message}"] if len(test) > 40 else [f"assert {test}, {message}"]


def _brief(packed: Packed) -> str:
    text = shown(packed)
    return text if len(text) <= 30 and packed.data else f"shape {list(packed.shape)}"


def _comparison(close: Closeness) -> str:
    if is_exact(close.elements):
        return f"np.testing.assert_array_equal(got, expected, err_msg={_MESSAGE})"
    tolerances = f"rtol={_tolerance_source(close.rtol)}"
    if close.atol:
        tolerances += f", atol={_tolerance_source(close.atol)}"
    return f"np.testing.assert_allclose(got, expected, {tolerances}, err_msg={_MESSAGE})"


def _tolerance_source(tolerance: float) -> str:
    if not tolerance or 0.01 <= tolerance < 1000:
        return f"{tolerance:.17g}" if tolerance % 1 == 0 else str(tolerance)
    return np.format_float_scientific(tolerance, trim="-", exp_digits=1).replace("+", "")
