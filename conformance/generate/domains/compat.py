"""The inputs of the ops in `reference/ops/compat.py`.

Most call an op that has a grid of its own, so these vary what the wrapper adds and pair little.
"""

import numpy as np

from conformance.generate import values
from conformance.generate.domains._shared import length_of
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import operand
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType

_BOUNDARIES = ("zeros", "ties", "nan", "both infinities", "extremes")


@domain("compat.equal")
def equal(d: Draw) -> Arguments:
    x = _tensor(d)
    dtypes = [DType.int32, DType.uint8, DType.bool, DType.float16, DType.complex64]
    dtype = d.pick("dtype of other", x.dtype, *dtypes, pair_with=[DType.int64, DType.float64])
    same = values.cast(x.wide, dtype)
    changed = same.copy()
    changed.flat[-1:] = ~changed.reshape(-1)[-1:].astype(bool)
    return {"input": x, "other": Input(d.pick("other", same, changed, same.reshape(-1), same[None]))}


@domain("compat.max", "compat.min")
def extreme(d: Draw) -> Arguments:
    form = d.pick("form", "along an axis", pair_with=["of all", "of two"])
    x = _tensor(d)
    if form == "of two":
        shape = d.pick("shape of other", x.shape, x.shape[-1:], (), invalid=[(*x.shape, 7)])
        return {"input": x, "other": d.plain("other", shape, x.dtype)}
    if form == "of all":
        return {"input": x, "keepdim": d.pick("keepdim", False, invalid=[True])}
    return {"input": x, "dim": d.axis(x.ndim), "keepdim": d.pick("keepdim", False, True)}


@domain("compat.median", "compat.nanmedian")
def median(d: Draw) -> Arguments:
    x = _tensor(d)
    return {"input": x, "dim": d.axis(x.ndim, None), "keepdim": d.pick("keepdim", False, True)}


@domain("compat.slogdet")
def slogdet(d: Draw) -> Arguments:
    dtype, n = d.dtype(pair_with=[DType.complex64]), d.length(3, 1, 6)
    shapes = [(1, 1), (0, 0), (9, 9), (2, n, n), (0, n, n), (2, 1, n, n)]
    return {"x": operand(d, "x", d.pick("shape", (n, n), *shapes, invalid=[(2, 3), (3,)]), dtype, ["zeros"])}


@domain("compat.sort")
def sort(d: Draw) -> Arguments:
    x = _tensor(d)
    descending, stable = d.pick(
        "order", (False, False), (True, False), (False, True), pair_with=[(True, True)]
    )
    return {"input": x, "dim": d.pick("dim", -1, 0, invalid=[x.ndim + 1])} | {
        "descending": descending,
        "stable": stable,
    }


@domain("compat.split")
def split(d: Draw) -> Arguments:
    x = d.plain("input", _shape(d), d.dtype(pair_with=()))
    dim = d.pick("dim", -1, d.integers(0), pair_with=[0], invalid=[x.ndim + 1])
    length = length_of(x.shape, -1 if dim == -1 else 0)
    sections = [[length], (1, length - 1), [0, length]]
    invalid = [0, -1, [1, -1], [length, 1], []]
    size = d.pick("size", d.length(2), 1, max(length, 1), length + 1, *sections, invalid=invalid)
    return {"tensor": x, "split_size_or_sections": size, "dim": dim}


@domain("compat.unique")
def unique(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=())
    shape = d.pick("shape", (d.length(7, 1, 12),), (0,), (), (2, 2, 3), pair_with=[(4, 2)])
    x = Input(values.cast(d.rng("input").integers(-1, 2, shape), dtype))
    wanted = d.pick("results", ["return_inverse", "return_counts"], [], ["return_inverse"], ["return_counts"])
    options = {"sorted": d.pick("sorted", True, False), "dim": d.axis(x.ndim, None)}
    return {"input": x} | dict.fromkeys(wanted, True) | options


@domain("compat.nn.functional.pad")
def pad(d: Draw) -> Arguments:
    mode = d.pick("padding", "constant", "replicate", "circular", pair_with=["reflect"], invalid=["mirror"])
    # The number of padded axes decides which kernel runs.
    others = [(rank, axes) for rank in range(1, 7) for axes in range(1, min(rank, 4) + 1)]
    rank, axes = d.pick("rank and padded axes", (3, 2), *others, invalid=[(2, 3)])
    x = d.plain("input", (2, 1, 2, 2, d.length(3), d.length(4))[-rank:], d.dtype(pair_with=()))
    sides = [1, 2, 0, 1, 1, 0, 0, 1][: 2 * axes]
    forms = [tuple(sides), d.integers(sides, DType.int32), d.integers(sides)]
    return {
        "input": x,
        "pad": d.pick("sides", sides, *forms, invalid=[sides[1:], [-1, *sides[1:]]]),
        "mode": mode,
        "value": d.pick("value", 0.0, 2, -np.inf) if mode == "constant" else 0.0,
    }


@domain("compat.nn.functional.linear")
def linear(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=())
    features, outputs = d.pick("lengths", (d.length(3, 1, 6), d.length(4, 1, 6)), (3, 3), (1, 4), (3, 1))
    batch = d.pick("batch", (2,), (), (2, 1, 3), (0,))
    shape = d.pick("shape of weight", (outputs, features), invalid=[(features, outputs), (features,)])
    return {
        "input": d.plain("input", (*batch, features), dtype),
        "weight": d.plain("weight", shape, dtype),
        "bias": d.pick("bias", None, pair_with=[d.plain("bias", (outputs,), dtype)]),
    }


@domain("compat.nn.functional.unfold")
def unfold(d: Draw) -> Arguments:
    return {
        "input": d.plain("input", (2, 2, d.length(5, 5, 8), d.length(6)), d.dtype(pair_with=()))
    } | block_options(d)


@domain("compat.nn.functional.scaled_dot_product_attention")
def scaled_dot_product_attention(d: Draw) -> Arguments:
    dtype, width = d.dtype(pair_with=()), d.length(4, 1, 8)
    queries, keys = d.pick("positions", (d.length(3),) * 2, (1, 1), (2, 5), (4, 2))
    heads, shared, enable_gqa = d.pick(
        "heads", (2, 2, False), (1, 1, False), (4, 2, True), invalid=[(4, 2, False)]
    )
    batch = d.pick("batch", (2,), (1,), ())
    seen = Input(np.tri(queries, keys, 1, dtype=bool))
    masks: list[Arguments] = [
        {"attn_mask": seen},
        {"attn_mask": d.plain("mask", (heads, queries, keys), dtype)},
    ]
    both = {"attn_mask": seen, "is_causal": True}
    return {
        "query": d.plain("query", (*batch, heads, queries, width), dtype),
        "key": d.plain("key", (*batch, shared, keys, width), dtype),
        "value": d.plain("value", (*batch, shared, keys, width), dtype),
        **d.pick("mask", {}, *masks, pair_with=[{"is_causal": True}], invalid=[both]),
        "scale": d.pick("scale", None, 0.3),
        "enable_gqa": enable_gqa,
    }


def block_options(d: Draw) -> Arguments:
    """Draws the options of `unfold` and of its layer, each as a number, a pair and a tensor."""
    return {
        "kernel_size": d.pick("kernel", 2, [2, 3], (3, 1), d.integers([3, 2]), invalid=[0]),
        "dilation": d.pick("dilation", 1, 2, (1, 2), d.integers([2, 1]), invalid=[0]),
        "padding": d.pick("padding", 0, 1, (0, 2), d.integers([1, 0]), invalid=[-1]),
        "stride": d.pick("stride", 1, 2, (1, 3), d.integers([2, 1]), invalid=[0]),
    }


def _shape(d: Draw) -> Shape:
    return d.pick(
        "shape", (d.length(2, 1, 4), d.length(5, 1, 9)), (), (4,), (3, 1), (0, 3), (3, 0), (2, 3, 4)
    )


def _tensor(d: Draw) -> Input:
    dtype, shape = d.dtype(pair_with=()), _shape(d)
    return operand(
        d, "input", shape, dtype, [kind for kind in _BOUNDARIES if kind in values.boundaries(dtype)]
    )
