"""The dense layer."""

from typing import Any

from conformance.reference.classes import layer
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.nn.common import linear
from conformance.reference.tensor import Tensor


@layer()
class Linear(Layer):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
