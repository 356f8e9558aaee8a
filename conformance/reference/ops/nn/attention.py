"""Attention of queries to keys."""

import math

import numpy as np

from conformance.reference.arguments import broadcast_shape
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.contract import (
    FORMULA,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, DType
from conformance.reference.helpers.nn import floats, masked, within_range
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.nn.activation import softmax
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor


@functional(FLOATS, operands=["query", "key", "value"])
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
) -> Tensor:
    """The axes are batch, position, head and feature. Several heads of the query may share one of the key."""
    query, key, value = floats(query, key, value)
    if dropout_p and training:
        unspecified("dropout is random")
    if not (query.ndim == key.ndim == value.ndim in (3, 4)):
        raise_unspecified("undocumented rank")
    if 0 in key.shape[-3:] + query.shape[-2:]:
        raise_unspecified("attention without keys, heads or features")
    if not query.size:
        may_refuse("attention without queries")
    if key.shape != value.shape or query.shape[:-3] != key.shape[:-3]:
        raise_unspecified("key and value of different shapes, or batches of different sizes")
    heads, shared = query.shape[-2], key.shape[-2]
    if heads == 1 < shared:
        raise_unspecified("single head that may be broadcast")
    require(heads % shared == 0 if enable_gqa else heads == shared, "heads that do not match")
    q, k, v = (
        move(lambda positions: positions.repeat(heads // positions.shape[-2], -2).swapaxes(-2, -3), x)
        for x in (query, key, value)
    )
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = either(
        matmul(q * factor, k, transpose_y=True), matmul(q, k, transpose_y=True) * factor, reason=FORMULA
    )
    if not (xp.all(xp.isfinite(scores.array)) and xp.all(xp.isfinite(v.array))):
        unspecified("score or value that is not finite, which attention may skip or multiply by zero")
    out = matmul(softmax(_with_mask(within_range(scores), attn_mask, is_causal)), v)
    return move(lambda positions: positions.swapaxes(-2, -3), out)


def _with_mask(scores: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor:
    """The docstring has `is_causal` override a mask."""
    if is_causal:
        queries, keys = scores.shape[-2:]
        offset = either(0, keys - queries, reason="causal mask aligned with the first key or with the last")
        return masked(scores, xp.from_host(np.tri(queries, keys, offset, dtype=bool)), -math.inf)
    if mask is None:
        return scores
    if list(broadcast_shape(mask.shape, scores.shape)) != scores.shape:
        raise_unspecified("mask larger than the scores")
    if mask.dtype is DType.bool:
        return masked(scores, mask.array, -math.inf)
    return scores + floats(scores, mask)[1]
