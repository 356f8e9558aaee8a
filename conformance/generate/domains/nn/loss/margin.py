"""The inputs of the ops in `reference/ops/nn/loss/margin.py`."""

from math import inf

import numpy as np

from conformance.generate.domains.nn._shared import functional, per_channel_vector, vector_batches
from conformance.generate.domains.nn.loss._shared import (
    cycled_tensor,
    label_shape,
    loss_reduction,
    predictions,
    regression_targets,
)
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import cast
from conformance.reference.dtypes import DType


@functional("soft_margin_loss")
def soft_margin_loss(d: Draw) -> Arguments:
    x = predictions(d)
    label = _signs(d, label_shape(d, x), x.dtype, DType.int32, DType.int64, DType.float64)
    return {"input": x, "label": label} | loss_reduction(d)


@functional("margin_ranking_loss")
def margin_ranking_loss(d: Draw) -> Arguments:
    x = predictions(d)
    label = cycled_tensor([1, -1, -1, 1, 1], x.shape, x.dtype)
    return {"input": x, "other": regression_targets(d, x), "label": label} | _margin(d, 0.0)


@functional("hinge_embedding_loss")
def hinge_embedding_loss(d: Draw) -> Arguments:
    x = predictions(d)
    return {"input": x, "label": _signs(d, label_shape(d, x), x.dtype)} | _margin(d, 1.0)


@functional("cosine_embedding_loss")
def cosine_embedding_loss(d: Draw) -> Arguments:
    given = vector_batches(d, "input1", "input2")
    x = given["input1"]
    return (
        given | {"label": _signs(d, x.shape[:-1] or (1,), x.dtype, DType.int32, DType.int64)} | _margin(d, 0)
    )


@functional("multi_margin_loss")
def multi_margin_loss(d: Draw) -> Arguments:
    x, n, classes = _score_matrix(d, "input")
    return loss_reduction(d) | {
        "input": x,
        "label": d.index("label", classes, d.pick("shape of label", (n,), invalid=[(n + 1,), (n, 1)])),
        "p": d.pick("p", 1, 3, pair_with=[2], invalid=[0]),
        "margin": d.pick("margin", 1.0, 0.1, 0.0, 2, -0.5),
        "weight": per_channel_vector(d, "weight", classes, x.dtype) if d.flag("weighted") else None,
    }


@functional("multi_label_margin_loss")
def multi_label_margin_loss(d: Draw) -> Arguments:
    x, n, classes = _score_matrix(d, "input")
    places = np.arange(classes)
    every = d.rng("label").permuted(np.tile(places, (n, 1)), axis=1)
    some = np.where(places <= np.arange(n)[:, None] % 2, every, -1)
    label = d.pick(
        "label",
        some,
        every,
        np.full_like(every, -1),
        np.where(np.arange(n)[:, None] == 0, -1, some),
        np.minimum(some, 0),
        pair_with=[np.where(places == 1, -1, every)],
        invalid=[*(np.where(places == 0, stray, some) for stray in (classes, -2)), some[1:], some[:, 1:]],
    )
    dtype = d.pick("dtype of label", DType.int64, DType.int32, invalid=[DType.float32])
    return {"input": x, "label": Input(cast(label, dtype))} | loss_reduction(d)


@functional("triplet_margin_loss")
def triplet_margin_loss(d: Draw) -> Arguments:
    options = {
        "p": d.pick("p", 2, 1, 3, inf),
        "epsilon": d.pick("epsilon", 1e-6, 0.0, 0.25),
        "swap": d.flag("swap"),
    }
    return vector_batches(d, "input", "positive", "negative") | options | _margin(d, 1.0)


@functional("triplet_margin_with_distance_loss")
def triplet_margin_with_distance_loss(d: Draw) -> Arguments:
    options = {"margin": d.pick("margin", 1.0, 0.1, 0.0, 5, invalid=[-1.0]), "swap": d.flag("swap")}
    return vector_batches(d, "input", "positive", "negative") | options | loss_reduction(d)


@functional("npair_loss")
def npair_loss(d: Draw) -> Arguments:
    x, n, _ = _score_matrix(d, "anchor")
    count = d.pick("number of labels", n, invalid=[n + 1, 1])
    labels = d.pick("labels", np.arange(count), np.ones(count), pair_with=[np.resize([7, -2, 7, 7], count)])
    dtype = d.pick("dtype of labels", DType.int64, DType.float32, DType.float64, invalid=[DType.int32])
    return {
        "anchor": x,
        "positive": d.pick("positive", d.plain("positive", x.shape, x.dtype), x),
        "labels": Input(cast(labels, dtype)),
        "l2_reg": d.pick("l2_reg", 0.002, 0.0, pair_with=[0.5]),
    }


def _signs(d: Draw, shape: Shape, dtype: DType, *other_dtypes: DType) -> Input:
    signs = d.pick("label", [1, -1, -1, 1, 1], [1], pair_with=[[-1]], invalid=[[0, 2]])
    return cycled_tensor(signs, shape, d.pick("dtype of label", dtype, *other_dtypes))


def _margin(d: Draw, ordinary: float) -> Arguments:
    return {"margin": d.pick("margin", ordinary, 0.5, 0.1, 1.0 - ordinary)} | loss_reduction(d)


def _score_matrix(d: Draw, name: str) -> tuple[Input, int, int]:
    """A matrix, with its lengths."""
    dtype = d.dtype()
    n, width = d.length(3, 1, 5), d.length(4, 2, 9)
    edges = [(1, width), (n, 1), (1, 1), (LONG, 2), (0, width), (n, 0)]
    n, width = d.pick("shape", (n, width), *edges, pair_with=[(2, LONG)])
    shape = d.pick("rank", (n, width), invalid=[(), (width,), (n, width, 2)])
    return d.tensor(name, shape, dtype), n, width
