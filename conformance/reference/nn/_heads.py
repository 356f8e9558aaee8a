"""The steps of attention with several heads. The axes are batch, head, position and feature."""

from typing import Any

from conformance.reference.backend import xp
from conformance.reference.contract import require, require_specified
from conformance.reference.ops.nn.activation import softmax
from conformance.reference.ops.nn.dropout import dropout
from conformance.reference.tensor import Tensor


def head_size(embed_dim: int, num_heads: int) -> int:
    require(embed_dim > 0 and num_heads > 0, "size that is not positive")
    require(embed_dim % num_heads == 0, "features that the heads do not divide")
    return embed_dim // num_heads


def split_heads(x: Tensor, num_heads: int) -> Any:
    require_specified(x.ndim == 3 and x.size, "sequences that are empty or not of rank 3")
    return x.reshape([*x.shape[:2], num_heads, -1]).transpose([0, 2, 1, 3])


def merged_heads(x: Tensor) -> Any:
    return x.transpose([0, 2, 1, 3]).flatten(2)


def attention_scores(queries: Tensor, keys: Tensor, values: Tensor) -> Any:
    require_specified(queries.shape[0] == keys.shape[0] == values.shape[0], "batches that may be broadcast")
    require(keys.shape[2] == values.shape[2], "not one value for each key")
    return (queries * queries.shape[-1] ** -0.5).matmul(keys, transpose_y=True)


def attention_weights(scores: Tensor, drop_rate: float, training: bool) -> Tensor:
    require_specified(xp.all(xp.any(scores.array > -xp.inf, axis=-1)), "query that may see no key")
    weights = softmax(scores)
    return dropout(weights, drop_rate, training=training) if drop_rate else weights
