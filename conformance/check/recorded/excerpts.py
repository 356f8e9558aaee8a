"""A few elements from the same place of each release's result, to show side by side."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conformance.judge.answer import distance, dtype_of, widened
from conformance.judge.elements import shown
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure
from conformance.worker.protocol import Packed, Report

_SHOWN = 4


@dataclass(frozen=True)
class Focus:
    """One result or gradient of a call, and an element of it."""

    facet: Facet
    position: int | None = 0  # None where releases differ in how many results they give
    element: int = 0
    label: str = ""

    @classmethod
    def of(cls, expected: Expected, report: Report, failure: Failure) -> Self:
        """Finds the tensor that the failure quotes."""
        is_gradient = failure.facet is Facet.GRAD
        tensors = (report.grads if is_gradient else report.outputs) or ()
        quoted = (
            position
            for position, packed in enumerate(tensors)
            if packed and failure.observed.endswith(shown(packed, failure.first_wrong))
        )
        position = next(quoted, 0)
        names = [name for name, x in expected.case.inputs.items() if x.grad]
        if is_gradient and names:
            position = next(
                (at for at, name in enumerate(names) if failure.observed.startswith(f"d{name} ")), 0
            )
            return cls(Facet.GRAD, position, failure.first_wrong, f"gradient of {names[position]} ")
        label = f"result {position} " if len(expected.outputs) > 1 else ""
        return cls(Facet.RESULT, position, failure.first_wrong, label)

    def at_largest_gap(self, one: Packed | None, other: Packed | None) -> Self:
        label = "a gradient " if self.facet is Facet.GRAD else ""
        if not (one and other and one.has_type_of(other)):
            return replace(self, label=label)
        with np.errstate(all="ignore"):
            return replace(self, element=int(distance(widened(one), widened(other)).argmax()), label=label)

    def of_reference(self, expected: Expected) -> str:
        if tests := expected.case.random_tests:
            return tests.description
        grads = [answer.packed if answer else None for answer in expected.grads]
        return self.of_report(Report(outputs=[answer.packed for answer in expected.outputs], grads=grads))

    def of_report(self, report: Report) -> str:
        tensors = (report.grads if self.facet is Facet.GRAD else report.outputs) or ()
        if self.position is None or self.position >= len(tensors):
            return f"{len(tensors)} {'gradients' if self.facet is Facet.GRAD else 'results'}"
        packed = tensors[self.position]
        return self.label + (self._excerpt(packed) if packed else "None")

    def _excerpt(self, packed: Packed) -> str:
        if not (dtype := dtype_of(packed)):
            return shown(packed)
        values = widened(packed).reshape(-1)
        start = self.element if values.size > _SHOWN and self.element < values.size else 0
        digits = 15 if dtype.value in ("float64", "complex128") else 7
        parts = [
            f"{value:.{digits}g}" if values.dtype.kind in "fc" else str(value)
            for value in values[start : start + _SHOWN]
        ]
        if start + _SHOWN < values.size:
            parts.append("...")
        where = f" from {list(map(int, np.unravel_index(start, packed.shape)))}" if start else ""
        return f"{dtype}{list(packed.shape)}{where}: {', '.join(parts)}".removesuffix(": ")
