from collections.abc import Sequence
from math import inf

import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.activation import functional
from conformance.generate.draw import Arguments, Draw
from conformance.generate.long_sums import (
    OF_TWO_VECTORS,
)
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import POSITIVE, SIGNED, Span, held, near
from conformance.reference.dtypes import DType

UNIT: Span = (0.0, 1.0)


def reduction(d: Draw, *more: str, pivots: Sequence[str] = ("none",)) -> Arguments:
    others = [name for name in ("none", "sum", *more) if name not in pivots]
    return {"reduction": d.pick("reduction", "mean", *others, pivots=pivots, invalid=["average"])}


def vectors(d: Draw, first: str, *others: str) -> Arguments:
    """Batches of vectors. The others are plain, or have the same boundary values as the first."""
    dtype = d.dtype()
    n, width = d.vary(2, 1, 5), d.vary(3, 1, 9)
    shapes = [(1, width), (n, 1), (1, 1), (width,), (LONG, 2), (2, 3, 4), (0, width), (n, 0), (0,)]
    shape = d.pick("shape", (n, width), *shapes, pivots=[(2, LONG)], invalid=[()])
    x = d.tensor(first, shape, dtype)
    mirrored = Input(np.flip(x.values).copy())
    given = {first: x} | {name: d.plain(name, shape, dtype) for name in others}
    last = d.pick(
        "last",
        given[others[-1]],
        x,
        *(d.plain("last", smaller, dtype) for smaller in (shape[-1:], (*shape[:-1], 1))),
        pivots=[mirrored],
        invalid=[d.plain("last", (*shape[:-1], width + 1), dtype)],
    )
    return given | {others[-1]: last}


def _predictions(d: Draw, span: Span = SIGNED) -> Input:
    dtype = d.dtype(pivots=[DType.float64])
    return d.tensor("input", d.shape(max_rank=4, pivots=[(2, LONG)]), dtype, span)


def _shape_of_label(d: Draw, x: Input) -> Shape:
    wrong = [x.shape[1:], x.shape[::-1], (*x.shape[:-1], 1), (0, *x.shape[1:])]
    return d.pick("shape of label", x.shape, invalid=wrong)


def _cycled(elements: Sequence[float], shape: Shape, dtype: DType) -> Input:
    return Input(held(np.resize(elements, shape), dtype))


def _targets(d: Draw, x: Input) -> Input:
    plain = d.plain("label", _shape_of_label(d, x), x.dtype)
    close = Input(near(x.values, x.shape, x.dtype))
    other = d.plain("label", x.shape, DType.float64)
    return d.pick("label", plain, _cycled([0, 1, -1], x.shape, x.dtype), pivots=[close], invalid=[other])


def _chances(d: Draw, x: Input) -> Input:
    """Certain or not."""
    shape = _shape_of_label(d, x)
    return d.pick(
        "label", _cycled([1, 0, 0, 1, 1], shape, x.dtype), pivots=[d.plain("label", shape, x.dtype, UNIT)]
    )


def _signs(d: Draw, shape: Shape, dtype: DType, *other_dtypes: DType) -> Input:
    signs = d.pick("label", [1, -1, -1, 1, 1], [1], pivots=[[-1]], invalid=[[0, 2]])
    return _cycled(signs, shape, d.pick("dtype of label", dtype, *other_dtypes))


def _weight(d: Draw, name: str, x: Input) -> Input | None:
    shape = d.pick(f"shape of {name}", None, x.shape, x.shape[-1:], x.shape[:1], invalid=[(7,)])
    return None if shape is None else d.plain(name, shape, x.dtype, POSITIVE)


@functional("square_error_cost")
def regression(d: Draw) -> Arguments:
    x = d.tensor("input", d.shape(pivots=[(2, LONG), (2, 3, 4), (5,)]))
    return {"input": x, "label": _targets(d, x)}


@functional("mse_loss", "l1_loss", long_sums=OF_TWO_VECTORS)
def reduced_regression(d: Draw) -> Arguments:
    x = _predictions(d)
    return {"input": x, "label": _targets(d, x)} | reduction(d)


@functional("smooth_l1_loss")
def huber(d: Draw) -> Arguments:
    others = [{"delta": 2.5}, {"delta": 0.1}, {"delta": 0.5, "is_huber": False}]
    return reduced_regression(d) | d.pick("delta", {}, *others, invalid=[{"delta": 0.0}])


@functional("binary_cross_entropy")
def from_probabilities(d: Draw) -> Arguments:
    x = _predictions(d, UNIT)
    return {"input": x, "label": _chances(d, x), "weight": _weight(d, "weight", x)} | reduction(d)


@functional("multi_label_soft_margin_loss")
def multi_label(d: Draw) -> Arguments:
    x = _predictions(d)
    return {"input": x, "label": _chances(d, x), "weight": _weight(d, "weight", x)} | reduction(d)


@functional("binary_cross_entropy_with_logits")
def from_logits(d: Draw) -> Arguments:
    given = multi_label(d)
    x = given.pop("input")
    return given | {"logit": x, "pos_weight": _weight(d, "pos_weight", x)}


@functional("sigmoid_focal_loss")
def focal(d: Draw) -> Arguments:
    x = _predictions(d)
    shape = d.pick("normalizer", None, (), (1,), invalid=[(1, 1)])
    alpha, gamma = d.pick("focus", (0.25, 2.0), (0, 1), (1, 0.5), (0.1, 1.3), pivots=[(0.5, 0.0)])
    return reduction(d) | {
        "logit": x,
        "label": _chances(d, x),
        "normalizer": None if shape is None else d.plain("normalizer", shape, x.dtype, POSITIVE),
        "alpha": alpha,
        "gamma": gamma,
    }


@functional("log_loss")
def log_loss(d: Draw) -> Arguments:
    dtype = d.dtype()
    others = [(0, 1), (2, 1), (1031, 1)]
    shape = d.pick(
        "shape", (d.vary(5, 1, 9), 1), *others, pivots=[(LONG, 1), (1, 1)], invalid=[(), (5,), (2, 3)]
    )
    x = d.tensor("input", shape, dtype, UNIT)
    return {"input": x, "label": _chances(d, x), "epsilon": d.pick("epsilon", 1e-4, 1e-7, pivots=[0.25, 0.0])}


@functional("kl_div")
def kl_div(d: Draw) -> Arguments:
    x = _predictions(d)
    given = {"input": x, "label": _chances(d, x), "log_target": d.pick("log_target", False, True)}
    return given | reduction(d, "batchmean")


@functional("poisson_nll_loss")
def poisson(d: Draw) -> Arguments:
    log_input = d.flag("log_input", True)
    x = _predictions(d, SIGNED if log_input else POSITIVE)
    return reduction(d) | {
        "input": x,
        "label": _cycled([2, 0, 1, 7, 1.5], _shape_of_label(d, x), x.dtype),
        "log_input": log_input,
        "full": d.pick("full", False, True),
        "epsilon": d.pick("epsilon", 1e-8, 0.25, invalid=[0.0]),
    }


@functional("gaussian_nll_loss")
def gaussian(d: Draw) -> Arguments:
    given = reduced_regression(d)
    x = given["input"]
    shape = d.pick("shape of variance", x.shape, x.shape[:-1], (*x.shape[:-1], 1), invalid=[(7,)])
    span = d.pick("variance", POSITIVE, (0.0, 2e-6), invalid=[SIGNED])
    options: Arguments = d.pick("options", {}, {"full": True}, {"epsilon": 1.0})
    return given | {"variance": d.plain("variance", shape, x.dtype, span)} | options


@functional("soft_margin_loss")
def soft_margin(d: Draw) -> Arguments:
    x = _predictions(d)
    label = _signs(d, _shape_of_label(d, x), x.dtype, DType.int32, DType.int64, DType.float64)
    return {"input": x, "label": label} | reduction(d)


def _margin(d: Draw, ordinary: float) -> Arguments:
    return {"margin": d.pick("margin", ordinary, 0.5, 0.1, 1.0 - ordinary)} | reduction(d)


@functional("hinge_embedding_loss")
def hinge(d: Draw) -> Arguments:
    x = _predictions(d)
    return {"input": x, "label": _signs(d, _shape_of_label(d, x), x.dtype)} | _margin(d, 1.0)


@functional("margin_ranking_loss")
def ranking(d: Draw) -> Arguments:
    x = _predictions(d)
    label = _cycled([1, -1, -1, 1, 1], x.shape, x.dtype)
    return {"input": x, "other": _targets(d, x), "label": label} | _margin(d, 0.0)


@functional("cosine_embedding_loss")
def cosine_embedding(d: Draw) -> Arguments:
    given = vectors(d, "input1", "input2")
    x = given["input1"]
    return (
        given | {"label": _signs(d, x.shape[:-1] or (1,), x.dtype, DType.int32, DType.int64)} | _margin(d, 0)
    )


@functional("triplet_margin_loss")
def triplet(d: Draw) -> Arguments:
    options = {
        "p": d.pick("p", 2, 1, 3, inf),
        "epsilon": d.pick("epsilon", 1e-6, 0.0, 0.25),
        "swap": d.flag("swap"),
    }
    return vectors(d, "input", "positive", "negative") | options | _margin(d, 1.0)
