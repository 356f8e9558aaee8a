"""The layers that normalise over a batch, and keep running statistics."""

from typing import Any, ClassVar

from conformance.reference.classes import layer
from conformance.reference.contract import require, require_specified
from conformance.reference.nn._shared import Name
from conformance.reference.nn.initializer import Constant
from conformance.reference.nn.layer import Layer
from conformance.reference.nn.parameter import ParamAttr
from conformance.reference.ops.nn.norm import batch_norm
from conformance.reference.registry import OP_OF_API
from conformance.reference.tensor import Tensor

_ALL_FORMATS = ("NC", "NCL", "NLC", "NCHW", "NHWC", "NCDHW", "NDHWC")
_OLD_ACTIVATIONS = {"hard_swish": "hardswish", "hard_sigmoid": "hardsigmoid"}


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
            self._uses_running_statistics(),
        )

    def _uses_running_statistics(self) -> bool:
        return not self.training if self._use_global_stats is None else self._use_global_stats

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


@layer()
class BatchNorm2D(_BatchNorm):
    formats = ("NCHW", "NHWC")


@layer()
class BatchNorm3D(_BatchNorm):
    formats = ("NCDHW", "NDHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
        use_global_stats: bool | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats
        )


@layer()
class SyncBatchNorm(_BatchNorm):
    """In one process, the statistics of all devices are those of the batch."""

    formats = _ALL_FORMATS

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        weight_attr, bias_attr = (
            ParamAttr(trainable=False) if attr is False else attr for attr in (weight_attr, bias_attr)
        )
        super().__init__(num_features, momentum, epsilon, weight_attr, bias_attr, data_format)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        """Replaces each batch normalisation but the old `BatchNorm` by one of this class, with the same state."""
        if isinstance(layer, _BatchNorm) and not isinstance(layer, BatchNorm):
            synced = cls(layer._mean.size, layer._momentum, layer._epsilon, False, False, layer._data_format)
            for name, parameter in layer.named_parameters():
                setattr(synced, name, parameter)
            return synced
        for name, child in list(layer.named_children()):
            layer.add_sublayer(name, cls.convert_sync_batchnorm(child))
        return layer


@layer()
class BatchNorm(_BatchNorm):
    """The old form, which takes any rank and may end with an activation. `is_test` is documented for static mode only."""

    formats = _ALL_FORMATS

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: Name = None,
        moving_variance_name: Name = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        super().__init__(
            num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, use_global_stats
        )
        self.to(dtype=dtype)
        self._mean.name = moving_mean_name or self._mean.name
        self._variance.name = moving_variance_name or self._variance.name
        self._act, self._trainable_statistics = act, trainable_statistics

    def forward(self, input: Tensor) -> Any:
        out = super().forward(input)
        if self._act is None:
            return out
        api = f"paddle.nn.functional.{_OLD_ACTIVATIONS.get(self._act, self._act)}"
        require_specified(api in OP_OF_API, "activation that paddle.nn.functional lacks")
        return OP_OF_API[api].function(out)

    def _uses_running_statistics(self) -> bool:
        return self._use_global_stats or not (self.training or self._trainable_statistics)
