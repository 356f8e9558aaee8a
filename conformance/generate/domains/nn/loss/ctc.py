"""The inputs of the ops in `reference/ops/nn/loss/ctc.py`."""

import numpy as np

from conformance.generate.case import Input, Values
from conformance.generate.domains.nn._shared import functional
from conformance.generate.domains.nn.loss._shared import loss_reduction
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG
from conformance.generate.values import cast
from conformance.reference.dtypes import DType


@functional("ctc_loss")
def ctc_loss(d: Draw) -> Arguments:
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
    return loss_reduction(d) | {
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
        pair_with=[np.where(last, (longest + 1) // 2, full)],
        invalid=[
            *(np.where(last, length, full) for length in (longest + 1, -1)),
            full[1:],
            np.full(n + 1, longest),
        ],
    )
    return Input(cast(lengths, d.pick(f"dtype of {name}", DType.int64, invalid=[DType.int32])))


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
    return Input(cast(labels, d.pick("dtype of labels", DType.int32, invalid=[DType.int64])))
