"""`paddle.regularizer`: penalties on a parameter, whose slope an optimizer adds to its gradient."""

from conformance.reference.backend import Array, xp


class WeightDecayRegularizer:
    """The base of the penalties."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = coeff

    def slope(self, value: Array) -> Array:
        raise NotImplementedError


class L1Decay(WeightDecayRegularizer):
    def slope(self, value: Array) -> Array:
        return self._coeff * xp.sign(value)


class L2Decay(WeightDecayRegularizer):
    def slope(self, value: Array) -> Array:
        return self._coeff * value
