"""Gradients by finite differences of the reference's own results, which no gradient rule takes part in."""

from dataclasses import dataclass, replace

import numpy as np

from conformance.generate.case import Call, Case
from conformance.generate.inputs import Input, Values
from conformance.judge.answer import widened
from conformance.judge.expected import Expected
from conformance.judge.noise import relative_error
from conformance.reference.registry import OPS
from conformance.worker.upstream import upstream

_STEP = 2.0**-20  # of the element, the smallest operand or 1, whichever is least
_KINK_SHARE = 2.0**-10  # slopes to the left and right that differ by more than this share make a kink
_MAX_ROUNDING_SHARE = 2.0**-3  # with more rounding than this share of a slope, a kink could pass unseen


@dataclass(frozen=True)
class Slope:
    """One element of a gradient as finite differences measure it, and how far off that may be."""

    value: complex
    uncertainty: float

    def allows(self, gradient: complex) -> bool:
        return abs(gradient - self.value) <= self.uncertainty


def upstream_of(expected: Expected) -> dict[int, Values]:
    """Returns the gradient that was sent into each differentiable output."""
    packed = {position: expected.outputs[position].packed for position in expected.targets}
    return {
        position: widened(output._replace(data=upstream(output, position).tobytes()))
        for position, output in packed.items()
    }


def slope(expected: Expected, call: Case, x: Input, index: int) -> Slope | None:
    """Measures the gradient in one element of `x`.

    Returns None at a kink, a jump or the domain's edge, or if rounding blurs the slope.
    """
    element = x.values.flat[index]
    sizes = [abs(element), *(np.abs(tensor.wide).max(initial=0) for tensor in call.inputs.values())]
    sizes += map(abs, call.floats)
    gaps = np.abs(x.values - element)  # a step past a neighbour would change the order of the elements
    step = min(_STEP * min([1, *filter(None, sizes)]), gaps[gaps > 0].min(initial=1) / 4)
    step = max(step, 16 * float(np.spacing(abs(element))))
    value, uncertainty = 0j, 0.0
    for direction in (1, 1j) if np.iscomplexobj(element) else (1,):
        # Unequal steps, or the two sides would err alike at an inflection and at the jump of `sign`.
        ahead, rounding = _one_sided(expected, call, x, index, step * direction)
        behind, _ = _one_sided(expected, call, x, index, -2 * step * direction)
        bend = abs(ahead + behind)
        if not bend <= _KINK_SHARE * abs(ahead) + rounding or rounding > _MAX_ROUNDING_SHARE * max(
            abs(ahead), 1
        ):
            return None
        value += direction * (ahead - behind) / 2
        uncertainty += bend + rounding + _STEP * abs(ahead)
    return Slope(value, uncertainty)


def _one_sided(expected: Expected, call: Case, x: Input, index: int, step: complex) -> tuple[float, float]:
    """Returns how fast the weighted sum of the outputs changes along `step`, and how much may be rounding."""
    values = x.values.copy()
    values.flat[index] += step
    length = abs(values.flat[index] - x.values.flat[index])
    # The step has to keep a Hermitian matrix so.
    if isinstance(call, Call) and (OPS[call.op].hermitian or call.arguments.get("hermitian")):
        values = x.values + ((values - x.values) + np.conj(values - x.values).mT) / 2
    moved = Expected(
        call.with_inputs(
            lambda tensor: replace(tensor, values=values if tensor is x else tensor.values, grad=False)
        )
    )
    types = [(answer.packed.dtype, answer.packed.shape) for answer in expected.outputs]
    if [(answer.packed.dtype, answer.packed.shape) for answer in moved.outputs] != types:
        return np.nan, np.nan
    change = size = 0.0
    largest = max(float(np.abs(tensor.wide).max(initial=0)) for tensor in call.inputs.values() if tensor.grad)
    for position, weights in upstream_of(expected).items():
        before, after = expected.outputs[position].values, moved.outputs[position].values
        change += np.sum(np.conj(weights) * (after - before)).real
        size += np.sum(np.abs(weights) * (np.abs(before) + largest))  # a result may be what cancellation left
    return change / length, size * relative_error(expected.precision) / length
