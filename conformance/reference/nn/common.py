"""Layers that reshape, look up, combine or compare their inputs."""

from typing import Any

from conformance.reference.arguments import Integers
from conformance.reference.autograd import no_grad
from conformance.reference.classes import layer
from conformance.reference.contract import require
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.ops.manipulation.shape import flatten, unflatten
from conformance.reference.ops.nn.common import bilinear, cosine_similarity, embedding, pairwise_distance
from conformance.reference.tensor import Tensor


@layer()
class Identity(Layer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


@layer()
class Flatten(OpLayer):
    op = staticmethod(flatten)

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__(start_axis=start_axis, stop_axis=stop_axis)


@layer()
class Unflatten(OpLayer):
    op = staticmethod(unflatten)

    def __init__(self, axis: int, shape: Integers, name: Name = None) -> None:
        super().__init__(axis=axis, shape=shape)


@layer(aliases={"dim": "axis"})
class CosineSimilarity(OpLayer):
    op = staticmethod(cosine_similarity)

    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None:
        super().__init__(axis=axis, eps=eps)


@layer(aliases={"eps": "epsilon"})
class PairwiseDistance(OpLayer):
    op = staticmethod(pairwise_distance)

    def __init__(
        self, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: Name = None
    ) -> None:
        super().__init__(p=p, epsilon=epsilon, keepdim=keepdim)


@layer()
class Bilinear(Layer):
    op = staticmethod(bilinear)

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: Name = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return self.op(x1, x2, self.weight, self.bias)


@layer()
class Embedding(Layer):
    op = staticmethod(embedding)

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        name: Name = None,
    ) -> None:
        super().__init__(dtype=dtype)
        shape = [num_embeddings, embedding_dim]
        require(min(shape) > 0, "table with no elements")
        require(_weight is None or _weight.shape == shape, "weight of another shape")
        self.padding_idx, self._max_norm, self._norm_type = padding_idx, max_norm, norm_type
        self._sparse, self._scale_grad_by_freq = sparse, scale_grad_by_freq
        self.weight = self.create_parameter(shape, weight_attr) if _weight is None else _weight
        if _weight is not None or weight_attr is None:
            self.weight.stop_gradient = _freeze
        if padding_idx is not None:
            require(-num_embeddings <= padding_idx < num_embeddings, "padding index out of range")
            with no_grad():
                self.weight.index_fill_(to_tensor([padding_idx % num_embeddings]), 0, 0.0)

    def forward(self, x: Tensor) -> Tensor:
        return self.op(
            x,
            self.weight,
            self.padding_idx,
            self._max_norm,
            self._norm_type,
            self._sparse,
            self._scale_grad_by_freq,
        )
