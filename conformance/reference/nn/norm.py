"""The layers that normalise without running statistics."""

from collections.abc import Sequence
from math import prod
from typing import Any, ClassVar

import numpy as np

from conformance.reference.arguments import axis_of, integers
from conformance.reference.builders import detached, move
from conformance.reference.classes import layer
from conformance.reference.contract import either, may_refuse, require
from conformance.reference.dtypes import DType
from conformance.reference.helpers.nn import maybe_float32
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.nn.initializer import Constant, Normal
from conformance.reference.nn.layer import Layer
from conformance.reference.nn.parameter import ParamAttr
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.nn import norm
from conformance.reference.tensor import Tensor


@layer(aliases={"eps": "epsilon"})
class LayerNorm(Layer):
    op = staticmethod(norm.layer_norm)

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-5,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: Name = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._normalized_shape, self._epsilon = integers(normalized_shape), epsilon
        self.weight, self.bias = _scale_and_shift(
            self,
            prod(self._normalized_shape),
            elementwise_affine and weight_attr,
            elementwise_affine and bias and bias_attr,
        )

    def forward(self, input: Tensor) -> Tensor:
        return self.op(input, self._normalized_shape, self.weight, self.bias, self._epsilon)


@layer(aliases={"eps": "epsilon"})
class GroupNorm(Layer):
    op = staticmethod(norm.group_norm)

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._num_groups, self._epsilon, self._data_format = num_groups, epsilon, data_format
        self.weight, self.bias = _scale_and_shift(
            self, num_channels, affine and weight_attr, affine and bias_attr
        )

    def forward(self, input: Tensor) -> Tensor:
        return self.op(input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format)


class _InstanceNorm(Layer):
    """It takes a momentum, but keeps no statistics."""

    ranks: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__()
        self._epsilon, self._data_format = epsilon, data_format
        self.scale, self.bias = _scale_and_shift(self, num_features, weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        require(input.ndim in self.ranks, "input of another rank")
        return norm.instance_norm(
            input, weight=self.scale, bias=self.bias, eps=self._epsilon, data_format=self._data_format
        )


@layer()
class InstanceNorm1D(_InstanceNorm):
    ranks = (2, 3)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
        name: Name = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format)


@layer()
class InstanceNorm2D(_InstanceNorm):
    ranks = (4,)


@layer()
class InstanceNorm3D(_InstanceNorm):
    ranks = (5,)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
        name: Name = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format)


@layer({DType.float32})
class LocalResponseNorm(OpLayer):
    op = staticmethod(norm.local_response_norm)

    def __init__(
        self,
        size: int,
        alpha: float = 1e-4,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(size=size, alpha=alpha, beta=beta, k=k, data_format=data_format)


@layer(gradient_is_slope=False)
class SpectralNorm(Layer):
    """Divides a weight by its largest singular value, as power iteration finds it. The two vectors pass no gradient."""

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        shape = integers(weight_shape)
        require(min(shape, default=0) > 0, "weight with no elements")
        self._dim, self._power_iters, self._eps = axis_of(dim, len(shape)), power_iters, eps
        if dim not in (0, 1):
            may_refuse("dim other than the two that the docstring names")
        untrained = ParamAttr(initializer=Normal(), trainable=False)
        self.weight_u = self.create_parameter([shape[dim]], untrained)
        self.weight_v = self.create_parameter([prod(shape) // shape[dim]], untrained)

    def forward(self, x: Tensor) -> Tensor:
        matrix = move(
            lambda positions: np.moveaxis(positions, self._dim, 0).reshape(x.shape[self._dim], -1), x
        )
        u, v = detached(self.weight_u), detached(self.weight_v)
        require(matrix.shape == [len(u), len(v)], "weight that does not fit weight_shape")
        for _ in range(self._power_iters):
            v = self._of_unit_length(matmul(u, detached(matrix)))
            u = self._of_unit_length(matmul(detached(matrix), v))
        for kept, found in ((self.weight_u, u), (self.weight_v, v)):
            kept.array = either(kept.array, found.array, reason="vectors that may be kept for the next call")
        return x / matmul(u, matmul(matrix, v))

    def _of_unit_length(self, vector: Tensor) -> Tensor:
        bounded = norm.normalize(vector, axis=0, epsilon=self._eps)
        return either(
            bounded, vector / (vector.norm() + maybe_float32(self._eps)), reason="eps as a bound or as a term"
        )


def _scale_and_shift(owner: Layer, length: int, weight_attr: Any, bias_attr: Any) -> tuple[Any, Any]:
    """Makes the two parameters that follow a normalisation. An attribute of False leaves one out."""
    weight = owner.create_parameter([length], weight_attr, default_initializer=Constant(1.0))
    return weight, owner.create_parameter([length], bias_attr, is_bias=True)
