"""The cases of the layers in `reference/nn/transformer.py`."""

from math import inf

import numpy as np

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase, Source, new
from conformance.generate.values import cast
from conformance.reference.dtypes import DType

_BATCH, _WIDTH, _HEADS = 2, 4, 2
_TARGETS, _SOURCES = 2, 3
_SIZES = {"d_model": _WIDTH, "nhead": _HEADS, "dim_feedforward": 3}
_FROZEN = Source("paddle.ParamAttr(trainable=False)")


@class_domain("nn.MultiHeadAttention")
def attention(d: Draw) -> ObjectCase:
    dtype = layer_dtype(d)
    width, heads = d.pick("heads", (_WIDTH, _HEADS), (_WIDTH, 1), (3, 3), invalid=[(_WIDTH, 3), (_WIDTH, 0)])
    kdim, vdim = d.pick("sizes of keys and values", (None, None), (3, None), (2, 5))
    dropout, mode = d.pick("dropout", (0.0, "train"), (0.5, "eval"))
    arguments: Arguments = {
        "embed_dim": width,
        "num_heads": heads,
        "dropout": dropout,
        "kdim": kdim,
        "vdim": vdim,
    }
    arguments["need_weights"] = d.pick("need_weights", False, True)
    attributes: list[Arguments] = [{"bias_attr": False}, {"weight_attr": _FROZEN}]
    arguments |= d.pick("parameters", {}, *attributes)

    queries = keys = d.pick("queries", d.vary(_TARGETS, 2, 5), 1)
    inputs = {"query": _sequences(d, "query", queries, dtype, width)}
    if d.pick("attends to others", True, False) or kdim:
        keys = d.vary(_SOURCES, 1, 5)
        inputs["key"] = _sequences(d, "key", keys, dtype, kdim or width)
        inputs["value"] = _sequences(d, "value", keys, dtype, vdim or width)
    kind = d.pick("cache", "", "empty", "static", "filled")
    options: Arguments = {"cache": None}
    if kind == "filled":
        shape = (_BATCH, heads, 2, width // max(heads, 1))
        past = {name: d.plain(name, shape, dtype) for name in ("past_key", "past_value")}
        keys, options["cache"] = keys + 2, Source("layer.gen_cache(past_key, past_value)")
    elif kind == "static":
        past = {"past_key": _sequences(d, "past key", 4, dtype, kdim or width)}
        past["past_value"] = _sequences(d, "past value", 4, dtype, vdim or width)
        keys, options["cache"] = 4, Source("layer.gen_cache(past_key, past_value, layer.StaticCache)")
    else:
        past, options["cache"] = {}, Source("layer.gen_cache(query)") if kind else None
    options["attn_mask"] = _mask(d, "mask", heads, queries, keys, dtype, every_form=True)
    return layer_case(d, arguments, inputs, options, modes=[mode], variables=past)


@class_domain("nn.TransformerEncoderLayer")
def encoder_layer(d: Draw) -> ObjectCase:
    arguments, mode = _block_arguments(d, steps=2)
    return _encoding(d, arguments, mode)


@class_domain("nn.TransformerDecoderLayer")
def decoder_layer(d: Draw) -> ObjectCase:
    arguments, mode = _block_arguments(d, steps=3)
    return _decoding(d, arguments, mode)


@class_domain("nn.TransformerEncoder")
def encoder(d: Draw) -> ObjectCase:
    return _encoding(d, _stack_arguments(d, "encoder_layer", "nn.TransformerEncoderLayer"), "train")


@class_domain("nn.TransformerDecoder")
def decoder(d: Draw) -> ObjectCase:
    return _decoding(d, _stack_arguments(d, "decoder_layer", "nn.TransformerDecoderLayer"), "train")


@class_domain("nn.Transformer")
def transformer(d: Draw) -> ObjectCase:
    dtype = layer_dtype(d)
    encoders, decoders = d.pick("layers", (1, 1), (2, 1), (1, 2))
    custom = new("nn.TransformerEncoderLayer", **_SIZES, dropout=0.0)
    options: list[Arguments] = [
        {"activation": "gelu"},
        {"normalize_before": True},
        {"bias_attr": [False, None]},
        {"bias_attr": [None, False, None]},
        {"custom_encoder": custom},
        {"dropout": 0.0, "attn_dropout": 0.0, "act_dropout": 0.0},
    ]
    arguments = _SIZES | {"num_encoder_layers": encoders, "num_decoder_layers": decoders}
    arguments |= d.pick("options", {}, *options)
    masks = {
        "src_mask": Input(np.tri(_SOURCES, dtype=bool).T),
        "tgt_mask": Source(f"layer.generate_square_subsequent_mask({_TARGETS})"),
        "memory_mask": Input(np.tri(_TARGETS, _SOURCES, 1, dtype=bool)),
    }
    inputs = {"src": _sequences(d, "src", _SOURCES, dtype), "tgt": _sequences(d, "tgt", _TARGETS, dtype)}
    mode = "train" if "dropout" in arguments else "eval"
    return layer_case(d, arguments, inputs, d.pick("masks", {}, masks), modes=[mode])


def _block_arguments(d: Draw, steps: int) -> tuple[Arguments, str]:
    """Returns the arguments of a layer with so many attentions and networks, and a mode without dropout."""
    sizes = d.pick("sizes", _SIZES, _SIZES | {"nhead": 1}, invalid=[_SIZES | {"dim_feedforward": 0}])
    options: list[Arguments] = [
        {"activation": "gelu"},
        {"layer_norm_eps": 0.001},
        {"bias_attr": False},
        {"bias_attr": [False, None, None][:steps]},
        {"weight_attr": [None, _FROZEN, None][:steps]},
    ]
    arguments = sizes | d.pick("options", {}, *options, invalid=[{"bias_attr": [None] * 4}])
    arguments["normalize_before"] = d.pick("normalize_before", False, True)
    rates, mode = d.pick(
        "dropout",
        ({"dropout": 0.0}, "train"),
        ({}, "eval"),
        ({"attn_dropout": 0.5, "act_dropout": 0.25}, "eval"),
    )
    return arguments | rates, mode


def _stack_arguments(d: Draw, parameter: str, api: str) -> Arguments:
    """The second layer has to be made with the options of the first."""
    options: Arguments = d.pick("options", {}, {"normalize_before": True, "activation": "gelu"})
    return {
        parameter: new(api, **_SIZES, dropout=0.0, **options),
        "num_layers": d.pick("layers", 2, 1) if options else 1,
        "norm": d.pick("norm", None, new("nn.LayerNorm", normalized_shape=_WIDTH)),
    }


def _encoding(d: Draw, arguments: Arguments, mode: str) -> ObjectCase:
    dtype = layer_dtype(d)
    options = {
        "src_mask": _mask(d, "mask", 1, _SOURCES, _SOURCES, dtype),
        "cache": d.pick("cache", None, Source("layer.gen_cache(src)")),
    }
    return layer_case(d, arguments, {"src": _sequences(d, "src", _SOURCES, dtype)}, options, modes=[mode])


def _decoding(d: Draw, arguments: Arguments, mode: str) -> ObjectCase:
    dtype = layer_dtype(d)
    inputs = {
        "tgt": _sequences(d, "tgt", _TARGETS, dtype),
        "memory": _sequences(d, "memory", _SOURCES, dtype),
    }
    empty = "layer.gen_cache(memory)"
    cache = d.pick("cache", None, Source(empty), Source(f"layer(tgt, memory, cache={empty})[1]"))
    past = _TARGETS if cache and cache.text != empty else 0
    options = {
        "tgt_mask": _mask(d, "mask", 1, _TARGETS, past + _TARGETS, dtype),
        "memory_mask": d.pick("mask of the memory", None, Input(np.tri(_TARGETS, _SOURCES, 1, dtype=bool))),
        "cache": cache,
    }
    return layer_case(d, arguments, inputs, options, modes=[mode])


def _sequences(d: Draw, name: str, length: int, dtype: DType, width: int = _WIDTH) -> Input:
    return d.plain(name, (_BATCH, length, width), dtype, (-1.5, 1.5))


def _mask(
    d: Draw, name: str, heads: int, queries: int, keys: int, dtype: DType, every_form: bool = False
) -> Input | None:
    """Draws a mask that leaves each query a key to see."""
    seen = np.tri(queries, keys, max(keys - queries, 0), dtype=bool)
    masks = [Input(seen), Input(cast(np.where(seen, 0, -inf), dtype))]
    if every_form:
        padding = np.tri(_BATCH, keys, dtype=bool)[:, None, None]
        masks += [
            Input(seen.astype(np.int64)),
            Input(padding),
            d.plain(name, (_BATCH, heads, queries, keys), dtype),
        ]
    return d.pick(name, None, *masks)
