from math import inf, prod

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.activation import functional, vector
from conformance.generate.domains.losses import UNIT, reduction
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import (
    OF_A_VECTOR,
)
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.generate.values import SIGNED, held
from conformance.reference.dtypes import DType


@functional("softmax", long_sums=OF_A_VECTOR)
@functional("log_softmax")
def softmax(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim), "dtype": d.pick("result dtype", None, "float32", "float64")}


@domain("softmax")
def as_in_torch(d: Draw) -> Arguments:
    x = d.tensor()
    return {"input": x, "dim": d.axis(x.ndim, None), "dtype": d.pick("result dtype", None, "float64")}


def _samples(d: Draw) -> Shape:
    """The classes are last."""
    n, classes = d.vary(4, 1, 6), d.vary(3, 2, 9)
    others = [(1, classes), (n, 1), (classes, classes), (2, LONG), (LONG, 2), (2, 1, 3, 4), (2, 2, 1, 2, 3)]
    empty = [(0, classes), (n, 0), (2, 0, classes)]
    return d.pick("shape", (n, classes), *others, *empty, (classes,), pivots=[(2, n, classes)], invalid=[()])


def _moved(x: Input, axis: int) -> Input:
    """With its last axis at `axis`, if it has that one."""
    fits = isinstance(axis, int) and -x.ndim <= axis < x.ndim
    return Input(np.moveaxis(x.values, -1, axis).copy()) if fits else x


def _hard_labels(d: Draw, shape: Shape, kept: bool) -> Arguments:
    """`kept` leaves an axis of length 1 where the classes are."""
    samples = (*shape[:-1], 1) if kept else shape[:-1]
    label = d.index("label", (1, *shape)[-1], d.pick("samples", samples, invalid=off_by_one(samples)))
    index, is_used = d.pick("ignored", (-100, False), (-100, True), (-1, True), (255, True), (0, False))
    if is_used:
        label = Input(held(np.where(np.arange(label.values.size) % 3, label.values.flat, index), label.dtype))
        label = Input(label.values.reshape(samples))
    return {"label": label, "ignore_index": index}


def _soft_labels(d: Draw, shape: Shape, dtype: DType) -> Arguments:
    """In sixty-fourths, which add up to exactly 1 in every dtype."""
    classes = max((1, *shape)[-1], 1)
    counts = d.rng("label").multinomial(64, [1 / classes] * classes, prod(shape[:-1]))
    return {"label": Input(held(np.resize(counts / 64, shape), dtype)), "soft_label": True}


def _along_an_axis(d: Draw, name: str, x: Input, labels: Arguments) -> Arguments:
    axis = d.pick("axis", -1, x.ndim - 1, -2, pivots=[max(x.ndim - 2, 0)], invalid=[x.ndim, -x.ndim - 1])
    label = labels["label"]
    return labels | {
        name: _moved(x, axis),
        "label": _moved(label, axis) if label.ndim == x.ndim else label,
        "axis": axis,
    }


@functional("cross_entropy")
def cross_entropy(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _samples(d)
    form = d.pick("labels", "hard", "kept", "whole floats", pivots=["soft"])
    labels = _soft_labels(d, shape, dtype) if form == "soft" else _hard_labels(d, shape, form == "kept")
    if form == "whole floats":
        labels["label"] = Input(held(labels["label"].values, dtype))
    use_softmax = d.pick("use_softmax", True, False)
    x = d.tensor("input", shape, dtype, SIGNED if use_softmax else UNIT)
    weight = vector(d, "weight", (1, *shape)[-1], dtype) if d.flag("weighted") else None
    options: Arguments = {"weight": weight, "use_softmax": use_softmax}
    options |= {"label_smoothing": d.pick("smoothing", 0.0, 0.1, pivots=[0.25], invalid=[1.5])}
    return _along_an_axis(d, "input", x, labels) | options | reduction(d, pivots=())


@functional("softmax_with_cross_entropy")
def with_softmax(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _samples(d)
    labels = _soft_labels(d, shape, dtype) if d.flag("soft") else _hard_labels(d, shape, kept=True)
    options = {
        "numeric_stable_mode": d.pick("numeric_stable_mode", True, False),
        "return_softmax": d.pick("return_softmax", False, True),
    }
    return _along_an_axis(d, "logits", d.tensor("logits", shape, dtype), labels) | options


@functional("nll_loss")
def nll_loss(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _samples(d)
    labels = _hard_labels(d, shape, kept=False)
    x = _moved(d.tensor("input", shape, dtype), 1)
    weight = vector(d, "weight", (1, *shape)[-1], dtype) if d.flag("weighted") else None
    return {"input": x, "weight": weight} | labels | reduction(d)


@functional("dice_loss")
def dice_loss(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _samples(d)
    samples = (*shape[:-1], 1)
    label = d.index("label", (1, *shape)[-1], d.pick("samples", samples, invalid=off_by_one(samples)))
    epsilon = d.pick("epsilon", 1e-5, 0.5, pivots=[0.0])
    return {"input": d.tensor("input", shape, dtype, UNIT), "label": label, "epsilon": epsilon}


@functional("label_smooth")
def label_smooth(d: Draw) -> Arguments:
    dtype = d.dtype()
    label = d.tensor("label", d.shape(min_rank=1), dtype, UNIT)
    classes = (1, *label.shape)[-1]
    shape = d.pick(
        "prior", None, (classes,), pivots=[(1, classes)], invalid=[(1, classes + 1), (1, classes - 1)]
    )
    return {
        "label": label,
        "prior_dist": shape and d.plain("prior", shape, dtype, UNIT),
        "epsilon": d.pick("epsilon", 0.25, 0.1, 0.0, 1.0, invalid=[-0.5, 1.5]),
    }


@functional("scaled_dot_product_attention")
def attention(d: Draw) -> Arguments:
    dtype = d.dtype()
    n, width = d.vary(3, 1, 6), d.vary(4, 1, 8)
    queries, keys = d.pick("positions", (n, n), (1, 1), (1, 5), (4, 2), (2, LONG), (0, n), (n, 0))
    heads, shared = d.pick("heads", (2, 2), (1, 1), (3, 1), pivots=[(4, 2)], invalid=[(3, 2), (1, 2)])
    batch = d.pick("batch", (2,), (1,), (), (0,))
    query = d.tensor("query", (*batch, queries, heads, width), dtype)
    key, value = (d.plain(name, (*batch, keys, shared, width), dtype) for name in ("key", "value"))
    kinds = ["per head", "minus infinity", "numbers", "without a batch", "causal and numbers"]
    kind = d.pick("mask", "none", *kinds, pivots=["causal", "bool"])
    seen = np.tri(queries, keys, 1, dtype=bool)
    masks = {
        "bool": Input(seen),
        "minus infinity": Input(held(np.where(seen, 0, -inf), dtype)),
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
