"""The inputs of the ops in `reference/ops/nn/loss/classification.py`."""

from math import prod

import numpy as np

from conformance.generate.domains.nn._shared import UNIT, functional, per_channel_vector
from conformance.generate.domains.nn.loss._shared import loss_reduction
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.generate.values import SIGNED, cast
from conformance.reference.dtypes import DType


@functional("nll_loss")
def nll_loss(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _scores_shape(d)
    labels = _hard_labels(d, shape, kept=False)
    x = _moved(d.tensor("input", shape, dtype), 1)
    weight = per_channel_vector(d, "weight", (1, *shape)[-1], dtype) if d.flag("weighted") else None
    return {"input": x, "weight": weight} | labels | loss_reduction(d)


@functional("cross_entropy")
def cross_entropy(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _scores_shape(d)
    kind = d.pick("labels", "hard", "kept", "whole floats", pair_with=["soft"])
    labels = _soft_labels(d, shape, dtype) if kind == "soft" else _hard_labels(d, shape, kind == "kept")
    if kind == "whole floats":
        labels["label"] = Input(cast(labels["label"].values, dtype))
    use_softmax = d.pick("use_softmax", True, False)
    x = d.tensor("input", shape, dtype, SIGNED if use_softmax else UNIT)
    weight = per_channel_vector(d, "weight", (1, *shape)[-1], dtype) if d.flag("weighted") else None
    options: Arguments = {"weight": weight, "use_softmax": use_softmax}
    options |= {"label_smoothing": d.pick("smoothing", 0.0, 0.1, pair_with=[0.25], invalid=[1.5])}
    return _along_an_axis(d, "input", x, labels) | options | loss_reduction(d, pair_with=())


@functional("softmax_with_cross_entropy")
def softmax_with_cross_entropy(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _scores_shape(d)
    labels = _soft_labels(d, shape, dtype) if d.flag("soft") else _hard_labels(d, shape, kept=True)
    options = {
        "numeric_stable_mode": d.pick("numeric_stable_mode", True, False),
        "return_softmax": d.pick("return_softmax", False, True),
    }
    return _along_an_axis(d, "logits", d.tensor("logits", shape, dtype), labels) | options


@functional("dice_loss")
def dice_loss(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), _scores_shape(d)
    samples = (*shape[:-1], 1)
    label = d.index("label", (1, *shape)[-1], d.pick("samples", samples, invalid=off_by_one(samples)))
    epsilon = d.pick("epsilon", 1e-5, 0.5, pair_with=[0.0])
    return {"input": d.tensor("input", shape, dtype, UNIT), "label": label, "epsilon": epsilon}


def _scores_shape(d: Draw) -> Shape:
    """The classes are last."""
    n, classes = d.length(4, 1, 6), d.length(3, 2, 9)
    others = [(1, classes), (n, 1), (classes, classes), (2, LONG), (LONG, 2), (2, 1, 3, 4), (2, 2, 1, 2, 3)]
    empty = [(0, classes), (n, 0), (2, 0, classes)]
    return d.pick(
        "shape", (n, classes), *others, *empty, (classes,), pair_with=[(2, n, classes)], invalid=[()]
    )


def _hard_labels(d: Draw, shape: Shape, kept: bool) -> Arguments:
    """`kept` leaves an axis of length 1 where the classes are."""
    samples = (*shape[:-1], 1) if kept else shape[:-1]
    label = d.index("label", (1, *shape)[-1], d.pick("samples", samples, invalid=off_by_one(samples)))
    index, is_used = d.pick("ignored", (-100, False), (-100, True), (-1, True), (255, True), (0, False))
    if is_used:
        label = Input(cast(np.where(np.arange(label.values.size) % 3, label.values.flat, index), label.dtype))
        label = Input(label.values.reshape(samples))
    return {"label": label, "ignore_index": index}


def _moved(x: Input, axis: int) -> Input:
    """Moves the last axis to `axis`, if there is such an axis."""
    fits = isinstance(axis, int) and -x.ndim <= axis < x.ndim
    return Input(np.moveaxis(x.values, -1, axis).copy()) if fits else x


def _soft_labels(d: Draw, shape: Shape, dtype: DType) -> Arguments:
    """The shares are sixty-fourths, which add up to exactly 1 in every dtype."""
    classes = max((1, *shape)[-1], 1)
    counts = d.rng("label").multinomial(64, [1 / classes] * classes, prod(shape[:-1]))
    return {"label": Input(cast(np.resize(counts / 64, shape), dtype)), "soft_label": True}


def _along_an_axis(d: Draw, name: str, x: Input, labels: Arguments) -> Arguments:
    axis = d.pick("axis", -1, x.ndim - 1, -2, pair_with=[max(x.ndim - 2, 0)], invalid=[x.ndim, -x.ndim - 1])
    label = labels["label"]
    return labels | {
        name: _moved(x, axis),
        "label": _moved(label, axis) if label.ndim == x.ndim else label,
        "axis": axis,
    }
