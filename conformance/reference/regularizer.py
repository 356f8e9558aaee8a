"""`paddle.regularizer`: penalties on a parameter, whose slope an optimizer adds to its gradient."""

from conformance.reference.backend import Array, xp
from conformance.reference.classes import api_class

_regularizer = api_class(module="paddle.regularizer")


class WeightDecayRegularizer:
    """The base of the penalties."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = coeff

    def slope(self, value: Array) -> Array:
        raise NotImplementedError


@_regularizer
class L1Decay(WeightDecayRegularizer):
    def slope(self, value: Array) -> Array:
        return self._coeff * xp.sign(value)


@_regularizer
class L2Decay(WeightDecayRegularizer):
    def slope(self, value: Array) -> Array:
        return self._coeff * value
