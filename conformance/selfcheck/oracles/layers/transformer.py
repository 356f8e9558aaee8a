"""The oracles of the classes in `reference/nn/transformer.py`. torch's layers keep no cache."""

from functools import partial
from typing import Any

import torch
from torch import nn

from conformance.selfcheck.adapters import Oracle, TorchLayer


def _call(module: nn.Module, state: dict[str, Any], *inputs: Any, **options: Any) -> Any:
    parameters = {name: _parameter(state, name, own) for name, own in module.named_parameters()}
    return torch.func.functional_call(module, parameters, inputs, options)


def _parameter(state: dict[str, Any], name: str, own: Any) -> Any:
    """Finds one of torch's parameters among Paddle's. What the case did not load is as a new layer has it."""
    key = name.replace("multihead_attn", "cross_attn").replace("_proj_", "_proj.")
    if "in_proj" in key:
        parts = zip("qkv", own.chunk(3), strict=True)
        return torch.cat(
            [_parameter(state, key.replace("in_proj", f"{of}_proj"), part) for of, part in parts]
        )
    if own.ndim == 2:
        return state[key].T
    return state.get(key, torch.full_like(own, float(key.endswith("weight"))))


def _additive(mask: Any) -> Any:
    return mask if mask is None or mask.is_floating_point() else torch.where(mask.bool(), 0.0, -torch.inf)


def _attention(
    width: int, heads: int, kdim: Any = None, vdim: Any = None, need_weights: bool = False, **_: Any
) -> TorchLayer:
    module = nn.MultiheadAttention(width, heads, kdim=kdim, vdim=vdim, batch_first=True)

    def forward(layer: TorchLayer, query: Any, *others: Any, attn_mask: Any = None) -> Any:
        key, value = others or (query, query)
        if attn_mask is not None:
            attn_mask = (
                _additive(attn_mask).expand(len(query), heads, query.shape[1], key.shape[1]).flatten(0, 1)
            )
        both = _call(module, layer.state, query, key, value, attn_mask=attn_mask, average_attn_weights=False)
        return both if need_weights else both[0]

    return TorchLayer(forward)


def _layer_of(module: nn.Module) -> TorchLayer:
    def forward(layer: TorchLayer, *inputs: Any, **masks: Any) -> Any:
        renamed = {"src_mask": "mask"} if isinstance(module, nn.TransformerEncoder) else {}
        masks = {renamed.get(name, name): _additive(mask) for name, mask in masks.items()}
        return _call(module, layer.state, *inputs, **masks)

    return TorchLayer(forward, module=module, generate_square_subsequent_mask=_causal_mask)


def _causal_mask(length: int) -> Any:
    return nn.Transformer.generate_square_subsequent_mask(length, dtype=torch.float64)


def _block(kind: Any, *sizes: int, normalize_before: bool = False, **options: Any) -> TorchLayer:
    unknown_to_torch = ("dropout", "attn_dropout", "act_dropout", "weight_attr", "bias_attr")
    options = {name: value for name, value in options.items() if name not in unknown_to_torch}
    return _layer_of(kind(*sizes, dropout=0.0, batch_first=True, norm_first=normalize_before, **options))


def _stack(kind: Any, first: TorchLayer, num_layers: int, norm: Any = None) -> TorchLayer:
    last = None if norm is None else nn.LayerNorm(first.module.norm1.normalized_shape)
    return _layer_of(kind(first.module, num_layers, last))


ORACLES: dict[str, Oracle] = {
    "MultiHeadAttention": _attention,
    "TransformerEncoderLayer": partial(_block, nn.TransformerEncoderLayer),
    "TransformerDecoderLayer": partial(_block, nn.TransformerDecoderLayer),
    "TransformerEncoder": partial(_stack, nn.TransformerEncoder),
    "TransformerDecoder": partial(_stack, nn.TransformerDecoder),
    "Transformer": partial(_block, nn.Transformer),
}
