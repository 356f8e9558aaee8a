"""The inputs of the ops in `reference/ops/nn/loss/ctc.py`."""

import numpy as np

from conformance.generate.domains.nn._shared import functional
from conformance.generate.domains.nn.loss._shared import loss_reduction, sequence_labels, sequence_lengths
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType


@functional("ctc_loss")
def ctc_loss(d: Draw) -> Arguments:
    dtype = d.dtype()
    steps, n, classes = d.length(5, 1, 7), d.length(2, 1, 3), d.length(4, 2, 6)
    edges = [(1, n, classes), (steps, 1, classes), (steps, n, 2), (17, 1, 3), (2, 9, 3), (3, 1, LONG)]
    empty = [(0, n, classes), (steps, 0, classes), (steps, n, 0)]
    steps, n, classes = d.pick("shape", (steps, n, classes), *edges, invalid=empty)
    shape = d.pick("rank", (steps, n, classes), invalid=[(steps, classes), (steps, n, classes, 2)])
    blank = d.pick("blank", 0, classes - 1, classes // 2, invalid=[classes, -1])
    width = (steps + 1) // 2  # the longest label that fits whatever it repeats
    width = d.pick("width of labels", width, 1, steps, steps + 1, 0)
    lengths = sequence_lengths(d, "label_lengths", n, width, [DType.int64])
    return loss_reduction(d) | {
        "log_probs": d.tensor("log_probs", shape, dtype),
        "input_lengths": sequence_lengths(d, "input_lengths", n, steps, [DType.int64]),
        "labels": sequence_labels(d, np.arange(width) < np.resize(lengths.values, (n, 1)), classes, blank),
        "label_lengths": lengths,
        "blank": blank,
        "norm_by_times": d.pick("norm_by_times", False, True),
        "zero_infinity": d.flag("zero_infinity"),
    }
