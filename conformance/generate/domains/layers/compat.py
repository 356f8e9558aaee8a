"""The cases of the layers in `reference/nn/compat.py`."""

import numpy as np

from conformance.generate.domains.compat import block_options
from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.images import rank_of
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase


@class_domain("compat.nn.AvgPool1D", "compat.nn.AvgPool2D", "compat.nn.AvgPool3D")
def average_pool(d: Draw) -> ObjectCase:
    rank = rank_of(d)
    arguments = {
        "kernel_size": d.pick("kernel", 3, (2, 3, 2)[:rank], invalid=[0]),
        "stride": d.pick("stride", None, 1, 2),
        "padding": d.pick("padding", 0, [1, 0, 1][:rank], pair_with=[1]),
        "ceil_mode": d.pick("ceil_mode", False, True),
        "count_include_pad": d.pick("count_include_pad", True, False),
    }
    if rank > 1:
        arguments["divisor_override"] = d.pick("divisor", None, 5)
    return layer_case(d, arguments, {"x": d.plain("x", (1, 2, *(6, 3, 6)[:rank]), layer_dtype(d))})


@class_domain("compat.nn.Unfold")
def unfold(d: Draw) -> ObjectCase:
    return layer_case(d, block_options(d), {"x": d.plain("x", (1, 2, 5, 4), layer_dtype(d))})


@class_domain("compat.nn.Softmax")
def softmax(d: Draw) -> ObjectCase:
    """Without a `dim`, the axis depends on the rank."""
    shape = d.pick("shape", (2, 3), (3,), (2, 3, 2), (2, 2, 3, 2))
    dim = d.pick("dim", None, 0, -1, invalid=[len(shape)])
    return layer_case(d, {"dim": dim}, {"x": d.plain("x", shape, layer_dtype(d))})


@class_domain("compat.nn.Linear")
def linear(d: Draw) -> ObjectCase:
    dtype, features = layer_dtype(d), d.vary(3, 1, 6)
    arguments: Arguments = {
        "in_features": features,
        "out_features": d.vary(4, 1, 6),
        "bias": d.pick("bias", True, False),
    }
    arguments |= d.pick("place", {}, {"device": "cpu", "dtype": str(dtype)})
    return layer_case(
        d, arguments, {"x": d.plain("x", (*d.pick("batch", (2,), (), (2, 1, 3)), features), dtype)}
    )


@class_domain("compat.nn.MultiheadAttention")
def attention(d: Draw) -> ObjectCase:
    dtype, width, queries, keys = layer_dtype(d), 4, 3, d.pick("keys", 4, 3)
    heads = d.pick("heads", 2, 1, invalid=[3])
    dropout, mode = d.pick("dropout", (0.0, "train"), (0.5, "eval"))
    kdim, vdim = d.pick("sizes of keys and values", (None, None), (3, 5))
    batch, batch_first = d.pick("layout", ((2,), False), ((2,), True), ((), False))
    arguments: Arguments = {
        "embed_dim": width,
        "num_heads": heads,
        "dropout": dropout,
        "kdim": kdim,
        "vdim": vdim,
    }
    arguments |= {"bias": d.pick("bias", True, False), "batch_first": batch_first}
    arguments["dtype"] = d.pick("dtype of the parameters", None, str(dtype))
    arguments |= {name: d.pick(name, False, True) for name in ("add_bias_kv", "add_zero_attn")}

    def sequences(name: str, length: int, features: int) -> Input:
        shape = (*batch, length, features) if batch_first else (length, *batch, features)
        return d.plain(name, shape, dtype, (-1.5, 1.5))

    inputs = {
        "query": sequences("query", queries, width),
        "key": sequences("key", keys, kdim or width),
        "value": sequences("value", keys, vdim or width),
    }
    masks: list[Arguments] = [
        {"attn_mask": Input(~np.tri(queries, keys, 1, dtype=bool))},
        {"attn_mask": d.plain("mask", (int(np.prod(batch)) * heads, queries, keys), dtype)},
        {"is_causal": True},
    ]
    padding = ~np.tri(2, keys, 1, dtype=bool)
    paddings = [Input(padding if batch else padding[0]), d.plain("padding", (*batch, keys), dtype)]
    options = d.pick("mask", {}, *masks) | {"key_padding_mask": d.pick("padding", None, *paddings)}
    options |= d.pick("weights", {}, {"average_attn_weights": False}, {"need_weights": False})
    return layer_case(d, arguments, inputs, options, modes=[mode])
