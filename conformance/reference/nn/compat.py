"""`paddle.compat.nn`: layers with torch's signatures, layouts and names of parameters."""

import math
from functools import partial
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.classes import api_class
from conformance.reference.contract import require, require_specified
from conformance.reference.dtypes import FLOATS, DType
from conformance.reference.helpers.nn import masked
from conformance.reference.nn._heads import (
    attention_scores,
    attention_weights,
    head_size,
    merged_heads,
    split_heads,
)
from conformance.reference.nn._shared import OpLayer
from conformance.reference.nn.initializer import Uniform, XavierNormal
from conformance.reference.nn.layer import Layer
from conformance.reference.ops import compat
from conformance.reference.ops.creation.filled import zeros
from conformance.reference.ops.manipulation.join import concat
from conformance.reference.ops.nn import activation, pooling
from conformance.reference.tensor import Tensor

_layer = partial(api_class, module="paddle.compat.nn")


@_layer(also=["AvgPool1d"])
class AvgPool1D(OpLayer):
    op = staticmethod(pooling.avg_pool1d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        window = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "ceil_mode": ceil_mode}
        super().__init__(**window, exclusive=not count_include_pad)


class _AvgPool(OpLayer):
    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: float | None = None,
    ) -> None:
        window = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "ceil_mode": ceil_mode}
        super().__init__(**window, exclusive=not count_include_pad, divisor_override=divisor_override)


@_layer(also=["AvgPool2d"])
class AvgPool2D(_AvgPool):
    op = staticmethod(pooling.avg_pool2d)


@_layer(also=["AvgPool3d"])
class AvgPool3D(_AvgPool):
    op = staticmethod(pooling.avg_pool3d)


@_layer()
class Unfold(Layer):
    def __init__(
        self, kernel_size: Integers, dilation: Integers = 1, padding: Integers = 0, stride: Integers = 1
    ) -> None:
        super().__init__()
        options = kernel_size, dilation, padding, stride
        self._options = [option.tolist() if isinstance(option, Tensor) else option for option in options]

    def forward(self, input: Tensor) -> Tensor:
        return compat.unfold(input, *self._options)


@_layer()
class Softmax(OpLayer):
    op = staticmethod(activation.softmax_as_in_torch)

    def __init__(self, dim: int | None = None) -> None:
        super().__init__(dim=dim)


@_layer()
class Linear(Layer):
    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(dtype=dtype)
        self.in_features, self.out_features = in_features, out_features
        self.weight = self.create_parameter([out_features, in_features])
        self.bias = self.create_parameter([out_features], bias, is_bias=True)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(self.in_features) if self.in_features else 0
        for parameter in self.parameters():
            Uniform(-bound, bound)(parameter)

    def forward(self, input: Tensor) -> Tensor:
        return compat.linear(input, self.weight, self.bias)


@_layer()
class MultiheadAttention(Layer):
    """Where a mask of truth values is true, a query may not see a key."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self.head_dim = head_size(embed_dim, num_heads)
        self.embed_dim, self.num_heads, self.dropout = embed_dim, num_heads, dropout
        self.kdim, self.vdim = (embed_dim if size is None else size for size in (kdim, vdim))
        self.add_zero_attn, self.batch_first = add_zero_attn, batch_first
        # Inputs of one size share a parameter for their three projections.
        shapes = {"in": [3 * embed_dim, embed_dim]}
        if not embed_dim == self.kdim == self.vdim:
            shapes = {"q": [embed_dim, embed_dim], "k": [embed_dim, self.kdim], "v": [embed_dim, self.vdim]}
        for part in ("in", "q", "k", "v"):
            weight = offset = None
            if shape := shapes.get(part):
                weight = self.create_parameter(shape)
                offset = self.create_parameter(shape[:1], bias, is_bias=True)
            self.add_parameter(f"{part}_proj_weight", weight)
            self.add_parameter(f"{part}_proj_bias", offset)
        self.out_proj = Linear(embed_dim, embed_dim, bias, dtype=dtype)
        self.bias_k, self.bias_v = (
            self.create_parameter([1, 1, embed_dim], add_bias_kv, None, True, XavierNormal()) for _ in "kv"
        )

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        require_specified(query.ndim == key.ndim == value.ndim in (2, 3), "undocumented rank")
        queries, keys, values = self._projected(*map(self._batch_first, (query, key, value)))
        shape = [len(queries), self.num_heads, queries.shape[1], keys.shape[1]]
        keys, values = self._extended(keys, self.bias_k), self._extended(values, self.bias_v)
        queries, keys, values = (split_heads(x, self.num_heads) for x in (queries, keys, values))
        scores = attention_scores(queries, keys, values)
        for mask in _masks(shape, attn_mask, key_padding_mask, is_causal):
            scores = _with_mask(scores, mask)
        weights = attention_weights(scores, self.dropout, self.training)
        out = self.out_proj(merged_heads(weights.matmul(values)))
        if average_attn_weights:
            weights = weights.mean(1)
        if query.ndim == 2:
            out, weights = out[0], weights[0]
        else:
            out = self._batch_first(out)
        return out, weights if need_weights else None

    def _batch_first(self, x: Tensor) -> Any:
        if x.ndim == 2:
            return x.unsqueeze(0)
        return x if self.batch_first else x.transpose([1, 0, 2])

    def _projected(self, *inputs: Tensor) -> list[Tensor]:
        if self.in_proj_weight is None:
            weights = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]
            biases = [self.q_proj_bias, self.k_proj_bias, self.v_proj_bias]
        else:
            weights = self.in_proj_weight.split(3)
            biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.split(3)
        return list(map(compat.linear, inputs, weights, biases))

    def _extended(self, x: Tensor, learned: Tensor | None) -> Tensor:
        """Appends the positions that every query sees: a learned one, and one of zeros."""
        shape, parts = [len(x), 1, self.embed_dim], [x]
        if learned is not None:
            parts.append(learned.expand(shape))
        if self.add_zero_attn:
            parts.append(zeros(shape, x.dtype))
        return concat(parts, 1)


def _masks(
    shape: list[int], of_pairs: Tensor | None, of_keys: Tensor | None, is_causal: bool
) -> list[Tensor]:
    """Returns the masks in shapes that broadcast to that of the scores."""
    batch, heads, queries, keys = shape
    masks = []
    if is_causal:
        require_specified(of_pairs is None, "mask beside is_causal, which vouches that it is the causal one")
        masks.append(Tensor(xp.from_host(~np.tri(queries, keys, dtype=bool)), DType.bool))
    elif of_pairs is not None:
        fitting = [queries, keys], [batch * heads, queries, keys]
        require_specified(of_pairs.shape in fitting, "mask of another shape")
        masks.append(of_pairs if of_pairs.ndim == 2 else of_pairs.reshape(shape))
    if of_keys is not None:
        require(of_keys.shape[-1:] == [keys] and of_keys.size == batch * keys, "mask of another shape")
        masks.append(move(lambda positions: positions.reshape(batch, 1, 1, keys), of_keys))
    return masks


def _with_mask(scores: Tensor, mask: Tensor) -> Tensor:
    require_specified(mask.dtype in FLOATS or mask.dtype is DType.bool, "undocumented dtype")
    appended = zeros([*mask.shape[:-1], scores.shape[-1] - mask.shape[-1]], mask.dtype)
    mask = concat([mask, appended], -1)
    return (
        masked(scores, ~mask.array, -math.inf)
        if mask.dtype is DType.bool
        else scores + mask.astype(scores.dtype)
    )
