import numpy as np

from conformance.generate.case import Input
from conformance.generate.domains.activation import functional, vector
from conformance.generate.domains.losses import reduction, vectors
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG
from conformance.generate.values import held
from conformance.reference.dtypes import DType


def _rows(d: Draw, name: str) -> tuple[Input, int, int]:
    """A matrix, with its lengths."""
    dtype = d.dtype()
    n, width = d.vary(3, 1, 5), d.vary(4, 2, 9)
    edges = [(1, width), (n, 1), (1, 1), (LONG, 2), (0, width), (n, 0)]
    n, width = d.pick("shape", (n, width), *edges, pivots=[(2, LONG)])
    shape = d.pick("rank", (n, width), invalid=[(), (width,), (n, width, 2)])
    return d.tensor(name, shape, dtype), n, width


@functional("multi_margin_loss")
def one_class(d: Draw) -> Arguments:
    x, n, classes = _rows(d, "input")
    return reduction(d) | {
        "input": x,
        "label": d.index("label", classes, d.pick("shape of label", (n,), invalid=[(n + 1,), (n, 1)])),
        "p": d.pick("p", 1, 3, pivots=[2], invalid=[0]),
        "margin": d.pick("margin", 1.0, 0.1, 0.0, 2, -0.5),
        "weight": vector(d, "weight", classes, x.dtype) if d.flag("weighted") else None,
    }


@functional("multi_label_margin_loss")
def several_classes(d: Draw) -> Arguments:
    x, n, classes = _rows(d, "input")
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
        pivots=[np.where(places == 1, -1, every)],
        invalid=[*(np.where(places == 0, stray, some) for stray in (classes, -2)), some[1:], some[:, 1:]],
    )
    dtype = d.pick("dtype of label", DType.int64, DType.int32, invalid=[DType.float32])
    return {"input": x, "label": Input(held(label, dtype))} | reduction(d)


@functional("triplet_margin_with_distance_loss")
def triplet(d: Draw) -> Arguments:
    options = {"margin": d.pick("margin", 1.0, 0.1, 0.0, 5, invalid=[-1.0]), "swap": d.flag("swap")}
    return vectors(d, "input", "positive", "negative") | options | reduction(d)


@functional("npair_loss")
def pairs(d: Draw) -> Arguments:
    x, n, _ = _rows(d, "anchor")
    count = d.pick("number of labels", n, invalid=[n + 1, 1])
    labels = d.pick("labels", np.arange(count), np.ones(count), pivots=[np.resize([7, -2, 7, 7], count)])
    dtype = d.pick("dtype of labels", DType.int64, DType.float32, DType.float64, invalid=[DType.int32])
    return {
        "anchor": x,
        "positive": d.pick("positive", d.plain("positive", x.shape, x.dtype), x),
        "labels": Input(held(labels, dtype)),
        "l2_reg": d.pick("l2_reg", 0.002, 0.0, pivots=[0.5]),
    }
