"""The inputs of the ops in `reference/ops/nn/attention.py`."""

from math import inf

import numpy as np

from conformance.generate.domains.nn._shared import functional
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.generate.values import cast


@functional("scaled_dot_product_attention")
def scaled_dot_product_attention(d: Draw) -> Arguments:
    dtype = d.dtype()
    n, width = d.length(3, 1, 6), d.length(4, 1, 8)
    queries, keys = d.pick("positions", (n, n), (1, 1), (1, 5), (4, 2), (2, LONG), (0, n), (n, 0))
    heads, shared = d.pick("heads", (2, 2), (1, 1), (3, 1), pair_with=[(4, 2)], invalid=[(3, 2), (1, 2)])
    batch = d.pick("batch", (2,), (1,), (), (0,))
    query = d.tensor("query", (*batch, queries, heads, width), dtype)
    key, value = (d.plain(name, (*batch, keys, shared, width), dtype) for name in ("key", "value"))
    kinds = ["per head", "minus infinity", "numbers", "without a batch", "causal and numbers"]
    kind = d.pick("mask", "none", *kinds, pair_with=["causal", "bool"])
    seen = np.tri(queries, keys, 1, dtype=bool)
    masks = {
        "bool": Input(seen),
        "minus infinity": Input(cast(np.where(seen, 0, -inf), dtype)),
        "numbers": d.plain("mask", (*batch, 1, queries, keys), dtype),
        "per head": d.plain("mask", (*batch, heads, queries, keys), dtype),
        "without a batch": d.plain("mask", (heads, queries, keys), dtype),
        "causal and numbers": d.plain("mask", (queries, keys), dtype),
    }
    options: list[Arguments] = [
        {"scale": 0.3},
        {"scale": 0.0},
        {"enable_gqa": False},
        {"dropout_p": 0.5, "training": False},
    ]
    given = {
        "query": query,
        "key": key,
        "value": value,
        "attn_mask": masks.get(kind),
        "is_causal": kind.startswith("causal"),
    }
    return given | d.pick("options", {}, *options)
