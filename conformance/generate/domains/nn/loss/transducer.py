"""The inputs of the ops in `reference/ops/nn/loss/transducer.py`."""

import numpy as np

from conformance.generate import images
from conformance.generate.domains.nn._shared import functional
from conformance.generate.domains.nn.loss._shared import loss_reduction, sequence_labels, sequence_lengths
from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

_LOGARITHMS = (-4.0, 0.0)
_LENGTH_DTYPES = [DType.int32, DType.int64]


@functional("rnnt_loss")
def rnnt_loss(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=())
    usual = (d.length(2, 1, 3), d.vary(3, 1, 4), d.vary(2, 1, 3), d.length(4, 2, 5))
    edges = [images.replaced(usual, axis, length) for axis, length in enumerate((1, 1, 1, 2))]
    empty = [images.replaced(usual, axis, 0) for axis in range(4)]
    n, steps, width, classes = d.pick("shape", usual, *edges, (1, 17, 9, 3), (1, 2, 1, LONG), invalid=empty)
    blank = d.pick("blank", 0, classes - 1, invalid=[classes, -1])
    lengths = sequence_lengths(d, "label_lengths", n, width, _LENGTH_DTYPES)
    return loss_reduction(d, pair_with=()) | {
        "input": images.operand(d, "input", (n, steps, width + 1, classes), dtype, span=_LOGARITHMS),
        "label": sequence_labels(d, np.arange(width) < np.resize(lengths.values, (n, 1)), classes, blank),
        "input_lengths": sequence_lengths(d, "input_lengths", n, steps, _LENGTH_DTYPES),
        "label_lengths": lengths,
        "blank": blank,
        "fastemit_lambda": d.pick("fastemit_lambda", 0.0, 0.001, 0.5),
    }
