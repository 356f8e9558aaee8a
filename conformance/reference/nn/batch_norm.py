"""The layers that normalise over a batch, and keep running statistics."""

from typing import Any, ClassVar

from conformance.reference.classes import layer
from conformance.reference.contract import require
from conformance.reference.nn.initializer import Constant
from conformance.reference.nn.layer import Layer
from conformance.reference.nn.parameter import ParamAttr
from conformance.reference.ops.nn.norm import batch_norm
from conformance.reference.tensor import Tensor


class _BatchNorm(Layer):
    """The running statistics are parameters that are not trained, as they are in Paddle's `state_dict`."""

    formats: ClassVar[tuple[str, ...]]  # The length of each is a rank that the layer takes.

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        shape = [num_features]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=Constant(1.0))
        self.bias = self.create_parameter(shape, bias_attr, is_bias=True)
        self._mean = self.create_parameter(shape, ParamAttr(initializer=Constant(0.0), trainable=False))
        self._variance = self.create_parameter(shape, ParamAttr(initializer=Constant(1.0), trainable=False))
        self._momentum, self._epsilon = momentum, epsilon
        self._data_format, self._use_global_stats = data_format, use_global_stats

    def forward(self, input: Tensor) -> Tensor:
        require(self._data_format in self.formats, "unknown data format")
        require(input.ndim in map(len, self.formats), "input of another rank")
        return batch_norm(
            input,
            self._mean,
            self._variance,
            self.weight,
            self.bias,
            self.training,
            self._momentum,
            self._epsilon,
            self._format_of(input),
            self._use_global_stats,
        )

    def _format_of(self, input: Tensor) -> str:
        """The layer's format tells only where the channels are."""
        lengths = {2: "", 3: "L", 4: "HW", 5: "DHW"}[input.ndim]
        return f"NC{lengths}" if self._data_format[1] == "C" else f"N{lengths}C"


@layer()
class BatchNorm1D(_BatchNorm):
    formats = ("NC", "NCL", "NLC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats
        )
