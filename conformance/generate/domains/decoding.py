import numpy as np

from conformance.generate.case import Input, Values
from conformance.generate.domains.activation import functional
from conformance.generate.domains.losses import reduction
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG
from conformance.generate.values import held
from conformance.reference.dtypes import DType


@functional("gather_tree")
def beams(d: Draw) -> Arguments:
    dtype = d.dtype()
    steps, n, width = d.vary(4, 1, 6), d.vary(2, 1, 4), d.vary(3, 1, 5)
    edges = [(1, n, width), (steps, 1, width), (steps, n, 1), (1, 1, 1), (LONG, 1, 2), (2, 1, LONG)]
    edges += [(0, n, width), (steps, 0, width), (steps, n, 0)]
    shape = d.pick("shape", (steps, n, width), *edges, invalid=[(), (steps, width), (steps, n, width, 2)])
    steps, width = (shape[0], shape[-1]) if shape else (1, 1)
    links = d.rng("parents").integers(max(width, 1), size=shape)
    at_the_end = np.arange(links.size).reshape(shape) == links.size - 1
    invalid = [np.where(at_the_end, stray, links) for stray in (width, -1, 2**30)]
    invalid += [np.resize(links, unfit) for unfit in (shape[1:], (steps + 1, *shape[1:]), (1, *shape[1:]))]
    links = d.pick("parents", links, np.zeros(shape), np.full(shape, width - 1), invalid=invalid)
    own = d.pick("dtype of parents", dtype, invalid=[DType.int32, DType.float32])
    return {"ids": d.tensor("ids", shape, dtype), "parents": Input(held(links, own))}


@functional("ctc_loss")
def transcripts(d: Draw) -> Arguments:
    dtype = d.dtype()
    steps, n, classes = d.vary(5, 1, 7), d.vary(2, 1, 3), d.vary(4, 2, 6)
    edges = [(1, n, classes), (steps, 1, classes), (steps, n, 2), (17, 1, 3), (2, 9, 3), (3, 1, LONG)]
    empty = [(0, n, classes), (steps, 0, classes), (steps, n, 0)]
    steps, n, classes = d.pick("shape", (steps, n, classes), *edges, invalid=empty)
    shape = d.pick("rank", (steps, n, classes), invalid=[(steps, classes), (steps, n, classes, 2)])
    blank = d.pick("blank", 0, classes - 1, classes // 2, invalid=[classes, -1])
    width = (steps + 1) // 2  # the longest label that fits whatever it repeats
    width = d.pick("width of labels", width, 1, steps, steps + 1, 0)
    lengths = _lengths(d, "label_lengths", n, width)
    return reduction(d) | {
        "log_probs": d.tensor("log_probs", shape, dtype),
        "input_lengths": _lengths(d, "input_lengths", n, steps),
        "labels": _labels(d, np.arange(width) < np.resize(lengths.values, (n, 1)), classes, blank),
        "label_lengths": lengths,
        "blank": blank,
        "norm_by_times": d.pick("norm_by_times", False, True),
        "zero_infinity": d.flag("zero_infinity"),
    }


def _lengths(d: Draw, name: str, n: int, longest: int) -> Input:
    full, last = np.full(n, longest), np.arange(n) == n - 1
    lengths = d.pick(
        name,
        full,
        np.maximum(full - 1, 0),
        np.where(last, 0, full),
        np.zeros(n),
        pivots=[np.where(last, (longest + 1) // 2, full)],
        invalid=[
            *(np.where(last, length, full) for length in (longest + 1, -1)),
            full[1:],
            np.full(n + 1, longest),
        ],
    )
    return Input(held(lengths, d.pick(f"dtype of {name}", DType.int64, invalid=[DType.int32])))


def _labels(d: Draw, used: Values, classes: int, blank: int) -> Input:
    others = np.array([label for label in range(max(classes, 2)) if label != blank])
    mixed = d.rng("labels").choice(others, used.shape)
    first = np.arange(used.shape[1]) == 0
    labels = d.pick(
        "labels",
        np.resize(others, used.shape),
        mixed,
        np.full(used.shape, others[-1]),
        np.where(used, mixed, blank),
        np.where(used, mixed, -1),
        invalid=[
            *(np.where(first, stray, mixed) for stray in (blank, classes, -1, 2**30)),
            mixed[1:],
            mixed.ravel(),
        ],
    )
    return Input(held(labels, d.pick("dtype of labels", DType.int32, invalid=[DType.int64])))
