"""Activations as layers."""

from typing import Any

from conformance.reference.classes import layer
from conformance.reference.contract import require
from conformance.reference.nn._shared import Name, OpLayer, OpLayerWithoutOptions
from conformance.reference.nn.initializer import Constant
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.math.trigonometry import tanh
from conformance.reference.ops.nn import activation
from conformance.reference.tensor import Tensor


@layer()
class ReLU(OpLayerWithoutOptions):
    op = staticmethod(activation.relu)


@layer()
class ReLU6(OpLayerWithoutOptions):
    op = staticmethod(activation.relu6)


@layer()
class Hardsigmoid(OpLayerWithoutOptions):
    op = staticmethod(activation.hardsigmoid)


@layer()
class Hardswish(OpLayerWithoutOptions):
    op = staticmethod(activation.hardswish)


@layer()
class LogSigmoid(OpLayerWithoutOptions):
    op = staticmethod(activation.log_sigmoid)


@layer()
class Mish(OpLayerWithoutOptions):
    op = staticmethod(activation.mish)


@layer()
class Sigmoid(OpLayerWithoutOptions):
    op = staticmethod(activation.sigmoid)


@layer()
class Softsign(OpLayerWithoutOptions):
    op = staticmethod(activation.softsign)


@layer()
class Swish(OpLayerWithoutOptions):
    op = staticmethod(activation.swish)


@layer()
class Tanhshrink(OpLayerWithoutOptions):
    op = staticmethod(activation.tanhshrink)


@layer()
class Tanh(OpLayerWithoutOptions):
    op = staticmethod(tanh)


@layer()
class CELU(OpLayer):
    op = staticmethod(activation.celu)

    def __init__(self, alpha: float = 1.0, name: Name = None) -> None:
        super().__init__(alpha=alpha)


@layer()
class ELU(OpLayer):
    op = staticmethod(activation.elu)

    def __init__(self, alpha: float = 1.0, name: Name = None) -> None:
        super().__init__(alpha=alpha)


@layer()
class GELU(OpLayer):
    op = staticmethod(activation.gelu)

    def __init__(self, approximate: bool | str = False, name: Name = None) -> None:
        super().__init__(approximate=approximate)


@layer(aliases={"dim": "axis"})
class GLU(OpLayer):
    op = staticmethod(activation.glu)

    def __init__(self, axis: int = -1, name: Name = None) -> None:
        super().__init__(axis=axis)


@layer(aliases={"lambd": "threshold"})
class Hardshrink(OpLayer):
    op = staticmethod(activation.hardshrink)

    def __init__(self, threshold: float = 0.5, name: Name = None) -> None:
        super().__init__(threshold=threshold)


@layer(aliases={"lambd": "threshold"})
class Softshrink(OpLayer):
    op = staticmethod(activation.softshrink)

    def __init__(self, threshold: float = 0.5, name: Name = None) -> None:
        super().__init__(threshold=threshold)


@layer()
class Hardtanh(OpLayer):
    op = staticmethod(activation.hardtanh)

    def __init__(self, min: float = -1.0, max: float = 1.0, name: Name = None) -> None:
        super().__init__(min=min, max=max)


@layer()
class LeakyReLU(OpLayer):
    op = staticmethod(activation.leaky_relu)

    def __init__(self, negative_slope: float = 0.01, name: Name = None) -> None:
        super().__init__(negative_slope=negative_slope)


@layer()
class Maxout(OpLayer):
    op = staticmethod(activation.maxout)

    def __init__(self, groups: int, axis: int = 1, name: Name = None) -> None:
        super().__init__(groups=groups, axis=axis)


@layer()
class SELU(OpLayer):
    op = staticmethod(activation.selu)

    def __init__(
        self, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772, name: Name = None
    ) -> None:
        super().__init__(scale=scale, alpha=alpha)


@layer(also=["SiLU"])
class Silu(OpLayer):
    op = staticmethod(activation.silu)

    def __init__(self, inplace: bool = False, name: Name = None) -> None:
        super().__init__(inplace=inplace)


@layer()
class Softplus(OpLayer):
    op = staticmethod(activation.softplus)

    def __init__(self, beta: float = 1, threshold: float = 20, name: Name = None) -> None:
        super().__init__(beta=beta, threshold=threshold)


@layer()
class ThresholdedReLU(OpLayer):
    op = staticmethod(activation.thresholded_relu)

    def __init__(self, threshold: float = 1.0, value: float = 0.0, name: Name = None) -> None:
        super().__init__(threshold=threshold, value=value)


@layer()
class Softmax(OpLayer):
    op = staticmethod(activation.softmax)

    def __init__(self, axis: int = -1, name: Name = None) -> None:
        super().__init__(axis=axis)


@layer()
class LogSoftmax(OpLayer):
    op = staticmethod(activation.log_softmax)

    def __init__(self, axis: int = -1, name: Name = None) -> None:
        super().__init__(axis=axis)


@layer()
class Softmax2D(OpLayerWithoutOptions):
    op = staticmethod(activation.softmax)

    def forward(self, x: Tensor) -> Any:
        require(x.ndim in (3, 4), "input of another rank")
        return super().forward(x, axis=-3)


@layer()
class PReLU(Layer):
    op = staticmethod(activation.prelu)

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__()
        self._data_format = data_format
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.op(x, self._weight, self._data_format)
