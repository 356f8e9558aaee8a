"""The inputs of the ops in `reference/ops/nn/loss/hierarchical.py`."""

from itertools import pairwise

import numpy as np

from conformance.generate import images
from conformance.generate.domains.nn._shared import functional
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG


@functional("hsigmoid_loss")
def hsigmoid_loss(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=())
    n, features = d.pick(
        "shape", (d.length(4, 1, 6), d.length(3)), (1, 3), (4, 1), (LONG, 2), (2, LONG), (0, 3)
    )
    classes = d.pick("classes", 4, 2, 16, d.vary(5, 3, 12), invalid=[1])
    nodes = max(classes - 1, 1)
    arguments = {
        "input": images.operand(d, "input", (n, features), dtype),
        "label": d.index("label", classes, d.pick("shape of label", (n, 1), (n,), invalid=[(n + 1, 1)])),
        "num_classes": classes,
        "weight": d.plain("weight", (nodes, features), dtype),
        "bias": d.plain("bias", (nodes, 1), dtype) if d.flag("with a bias") else None,
    }
    if d.flag("custom tree"):
        table = d.rng("path_table").permuted(np.tile(np.arange(nodes), (n, 1)), axis=1)[:, :2]
        arguments["path_table"] = d.integers(table)
        arguments["path_code"] = d.integers(d.rng("path_code").integers(2, size=table.shape))
    return arguments


@functional("adaptive_log_softmax_with_loss")
def adaptive_log_softmax_with_loss(d: Draw) -> Arguments:
    dtype, features = d.dtype(pair_with=()), d.length(4, 4, 6)
    samples = d.pick("samples", (d.length(5, 1, 7),), (1,), (LONG,), (), invalid=[(0,), (2, 2)])
    cutoffs = d.pick("cutoffs", [2, 5], [1, 2], [3, LONG], pair_with=[[2, 4, 7]])
    head = cutoffs[0] + len(cutoffs) - 1
    tails = [
        [
            d.plain(f"narrowing {depth}", (features, features // 2**depth), dtype),
            d.plain(f"widening {depth}", (features // 2**depth, end - start), dtype, (-1.0, 1.0)),
        ]
        for depth, (start, end) in enumerate(pairwise(cutoffs), 1)
    ]
    return {
        "input": images.operand(d, "input", (*samples, features), dtype, ["zeros", "large"]),
        "label": d.index("label", cutoffs[-1], samples),
        "head_weight": d.plain("head_weight", (features, head), dtype),
        "tail_weights": tails,
        "cutoffs": cutoffs,
        "head_bias": d.plain("head_bias", (head,), dtype) if d.flag("with a bias") else None,
    }
