"""The first step of training, which runs on different releases may take from the very same start."""

from typing import NamedTuple, Self

import numpy as np

from conformance.check.recorded.recording import Occurrence, Recording
from conformance.generate.inputs import Values
from conformance.judge.answer import widened
from conformance.worker.recording.calls import Backward, OptimizerSteps, TensorValue, tensors_of

_LOSS_SHARE = 1e-4
# A backward pass magnifies rounding, most of all through the statistics of a small batch.
_GRADIENT_SHARE = 0.1


class FirstStep(NamedTuple):
    """The first loss, and the values and the gradients of the parameters that were sampled."""

    backward: Occurrence
    loss: Values
    weights: Values
    gradients: Values

    @classmethod
    def of(cls, recording: Recording) -> Self | None:
        backward, step = (
            next((sample for sample in recording.samples if isinstance(sample.form.call, kind)), None)
            for kind in (Backward, OptimizerSteps)
        )
        if not (backward and step and isinstance(call := step.load(), OptimizerSteps)):
            return None
        return cls(
            Occurrence(backward.form, backward.number),
            _flat(tensors_of(backward.load())),
            _flat([trained.initial for trained in call.parameters]),
            _flat([trained.gradients[0] for trained in call.parameters]),
        )

    def starts_as(self, other: "FirstStep") -> bool:
        return _is_near(self.weights, other.weights, _LOSS_SHARE) and _is_near(
            self.loss, other.loss, _LOSS_SHARE
        )

    def has_gradients_of(self, other: "FirstStep") -> bool:
        return _is_near(self.gradients, other.gradients, _GRADIENT_SHARE)


def _flat(tensors: list[TensorValue]) -> Values:
    return np.concatenate([[], *(widened(tensor.values).reshape(-1) for tensor in tensors if tensor.values)])


def _is_near(one: Values, other: Values, share: float) -> bool:
    if one.shape != other.shape or (np.isfinite(one) != np.isfinite(other)).any():
        return False
    one, other = one[np.isfinite(one)], other[np.isfinite(one)]
    return bool(np.linalg.norm(one - other) <= share * np.linalg.norm(one))
