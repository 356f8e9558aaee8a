"""Attention with several heads, and the encoders and decoders that are built of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from conformance.reference.arguments import broadcast_shape, integer
from conformance.reference.backend import xp
from conformance.reference.classes import layer
from conformance.reference.contract import require, require_specified
from conformance.reference.dtypes import FLOATS, default_dtype
from conformance.reference.helpers.nn import masked
from conformance.reference.modules import public_module
from conformance.reference.nn._heads import (
    attention_scores,
    attention_weights,
    head_size,
    merged_heads,
    split_heads,
)
from conformance.reference.nn.containers import LayerList
from conformance.reference.nn.dropout import Dropout
from conformance.reference.nn.layer import Layer
from conformance.reference.nn.linear import Linear
from conformance.reference.nn.norm import LayerNorm
from conformance.reference.nn.parameter import ParamAttr
from conformance.reference.ops.creation.filled import zeros
from conformance.reference.ops.manipulation.join import concat
from conformance.reference.tensor import Tensor


class Cache(NamedTuple):
    """The projected keys and values of the positions so far, which each call extends."""

    k: Tensor
    v: Tensor


class StaticCache(NamedTuple):
    """Projected keys and values that stand in for those of a call."""

    k: Tensor
    v: Tensor


@layer()
class MultiHeadAttention(Layer):
    Cache = Cache
    StaticCache = StaticCache

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        self.head_dim = head_size(embed_dim, num_heads)
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.kdim, self.vdim = (embed_dim if size is None else size for size in (kdim, vdim))
        self.dropout, self.need_weights = dropout, need_weights
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            Linear(size, embed_dim, weight_attr, bias_attr)
            for size in (embed_dim, self.kdim, self.vdim, embed_dim)
        )

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        return split_heads(self.k_proj(key), self.num_heads), split_heads(self.v_proj(value), self.num_heads)

    def gen_cache(self, key: Tensor, value: Any = None, type: Any = Cache) -> Any:
        if type is StaticCache:
            return StaticCache(*self.compute_kv(key, value))
        if value is not None:
            return Cache(key, value)
        shape = [key.shape[0], self.num_heads, 0, self.head_dim]
        return Cache(zeros(shape, key.dtype), zeros(shape, key.dtype))

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """Returns the output, and after it the weights and the new cache, where those are wanted."""
        if isinstance(cache, StaticCache):
            keys, values = cache
        else:
            keys, values = self.compute_kv(query if key is None else key, query if value is None else value)
        if isinstance(cache, Cache):
            keys, values = cache = Cache(concat([cache.k, keys], 2), concat([cache.v, values], 2))
        scores = attention_scores(split_heads(self.q_proj(query), self.num_heads), keys, values)
        if attn_mask is not None:
            scores = _with_mask(scores, attn_mask)
        weights = attention_weights(scores, self.dropout, self.training)
        out = self.out_proj(merged_heads(weights.matmul(values)))
        extras = [weights] if self.need_weights else []
        if cache is not None:
            extras.append(cache)
        return (out, *extras) if extras else out


class _Block(Layer):
    """What a layer of an encoder and one of a decoder share: attentions, and then a feed-forward network.

    Each of these steps is added to its input, and has a norm before it or after the sum.
    """

    attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        super().__init__()
        self._config = arguments  # A stack makes its other layers from these.
        require(dim_feedforward > 0, "size that is not positive")
        steps = range(1, len(self.attentions) + 2)
        *of_attentions, of_network = zip(
            _attr_of_each(weight_attr, len(steps)), _attr_of_each(bias_attr, len(steps)), strict=True
        )
        attn_dropout = dropout if attn_dropout is None else attn_dropout
        for name, (weight, bias) in zip(self.attentions, of_attentions, strict=True):
            attention = MultiHeadAttention(d_model, nhead, attn_dropout, weight_attr=weight, bias_attr=bias)
            self.add_sublayer(name, attention)
        self.linear1 = Linear(d_model, dim_feedforward, *of_network)
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, *of_network)
        for step in steps:
            self.add_sublayer(f"norm{step}", LayerNorm(d_model, layer_norm_eps))
        for step in steps:
            self.add_sublayer(f"dropout{step}", Dropout(dropout))
        functional = public_module("paddle.nn.functional")
        require(activation in vars(functional), "unknown activation")
        self.activation: Callable[[Tensor], Tensor] = getattr(functional, activation)
        self.normalize_before = normalize_before

    def _before(self, step: int, x: Tensor) -> Any:
        return getattr(self, f"norm{step}")(x) if self.normalize_before else x

    def _after(self, step: int, x: Tensor, change: Tensor) -> Any:
        total = x + getattr(self, f"dropout{step}")(change)
        return total if self.normalize_before else getattr(self, f"norm{step}")(total)

    def _attend(self, step: int, x: Tensor, memory: Any, mask: Any, cache: Any) -> tuple[Tensor, Any]:
        attention = getattr(self, self.attentions[step - 1])
        change = attention(self._before(step, x), memory, memory, mask, cache)
        if cache is not None:
            change, cache = change
        return self._after(step, x, change), cache

    def _feed_forward(self, step: int, x: Tensor) -> Any:
        hidden = self.activation(self.linear1(self._before(step, x)))
        return self._after(step, x, self.linear2(self.dropout(hidden)))


@layer()
class TransformerEncoderLayer(_Block):
    attentions = ("self_attn",)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        out, cache = self._attend(1, src, None, src_mask, cache)
        out = self._feed_forward(2, out)
        return out if cache is None else (out, cache)

    def gen_cache(self, src: Tensor) -> Any:
        return self.self_attn.gen_cache(src)


@layer()
class TransformerDecoderLayer(_Block):
    attentions = ("self_attn", "cross_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        growing, static = cache or (None, None)
        out, growing = self._attend(1, tgt, None, tgt_mask, growing)
        out, static = self._attend(2, out, memory, memory_mask, static)
        out = self._feed_forward(3, out)
        return out if cache is None else (out, (growing, static))

    def gen_cache(self, memory: Tensor) -> Any:
        return self.self_attn.gen_cache(memory), self.cross_attn.gen_cache(memory, memory, StaticCache)


class _Stack(Layer):
    """The given layer, new ones that are made as it was, and perhaps a norm."""

    def __init__(self, first: Any, num_layers: int, norm: Layer | None) -> None:
        super().__init__()
        self.layers = LayerList(
            type(first)(**first._config) if depth else first for depth in range(num_layers)
        )
        self.num_layers, self.norm = num_layers, norm

    def _run(self, x: Tensor, others: tuple[Any, ...], cache: Any) -> Any:
        new_cache = []
        for depth, block in enumerate(self.layers):
            if cache is None:
                x = block(x, *others)
            else:
                x, own = block(x, *others, cache[depth])
                new_cache.append(own)
        if self.norm is not None:
            x = self.norm(x)
        return x if cache is None else (x, new_cache)


@layer()
class TransformerEncoder(_Stack):
    def __init__(self, encoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        return self._run(src, (src_mask,), cache)

    def gen_cache(self, src: Tensor) -> list[Any]:
        return [block.gen_cache(src) for block in self.layers]


@layer()
class TransformerDecoder(_Stack):
    def __init__(self, decoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        return self._run(tgt, (memory, tgt_mask, memory_mask), cache)

    def gen_cache(self, memory: Tensor, do_zip: bool = False) -> list[Any]:
        cache = [block.gen_cache(memory) for block in self.layers]
        return list(zip(*cache, strict=True)) if do_zip else cache


@layer()
class Transformer(Layer):
    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        self.d_model, self.nhead = d_model, nhead
        options = dropout, activation, attn_dropout, act_dropout, normalize_before
        shared: list[Any] = [d_model, nhead, dim_feedforward, *options]
        of_encoder, of_decoder = zip(_attrs_by_half(weight_attr), _attrs_by_half(bias_attr), strict=True)
        if custom_encoder is None:
            first = TransformerEncoderLayer(*shared, *list(of_encoder))
            custom_encoder = TransformerEncoder(first, num_encoder_layers, LayerNorm(d_model))
        if custom_decoder is None:
            other = TransformerDecoderLayer(*shared, *list(of_decoder))
            custom_decoder = TransformerDecoder(other, num_decoder_layers, LayerNorm(d_model))
        self.encoder, self.decoder = custom_encoder, custom_decoder

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Any:
        memory = self.encoder(src, src_mask=src_mask)
        return self.decoder(tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: int | Tensor) -> Tensor:
        return Tensor(xp.from_host(np.where(np.tri(integer(length)), 0, -np.inf)), default_dtype())


def _with_mask(scores: Tensor, mask: Tensor) -> Any:
    """A mask of floats is added. Any other is true, or 1, where a query may see a key."""
    require_specified(
        list(broadcast_shape(mask.shape, scores.shape)) == scores.shape, "mask larger than the scores"
    )
    if mask.dtype in FLOATS:
        return scores + mask.astype(scores.dtype)
    require_specified(xp.all((mask.array == 0) | (mask.array == 1)), "mask of integers other than 0 and 1")
    return masked(scores, mask.array != 0, -np.inf)


def _attr_of_each(attr: Any, count: int) -> list[Any]:
    """Returns the attributes for each step of a block. One name for all of them is numbered."""
    if isinstance(attr, list | tuple):
        require(len(attr) == count, "not one attribute for each step")
        return list(attr)
    if isinstance(attr, ParamAttr) and attr.name:
        return [replace(attr, name=f"{attr.name}_{index}") for index in range(count)]
    return [attr] * count


def _attrs_by_half(attr: Any) -> tuple[Any, Any]:
    """Returns the attributes for an encoder and for a decoder. The last of a list is for the networks."""
    if not isinstance(attr, list | tuple):
        return attr, attr
    require(1 <= len(attr) <= 3, "not one, two or three attributes")
    of_cross_attention = attr[1] if len(attr) == 3 else attr[0]
    return [attr[0], attr[-1]], [attr[0], of_cross_attention, attr[-1]]
