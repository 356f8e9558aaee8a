"""What the losses share."""

from typing import Any

import numpy as np

from conformance.reference.backend import xp
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.stat.moments import mean
from conformance.reference.tensor import Tensor


def reduced(losses: Tensor, reduction: str) -> Tensor:
    require(reduction in ("none", "mean", "sum"), "unknown reduction")
    return losses if reduction == "none" else mean(losses) if reduction == "mean" else sum(losses)


def unpadded_samples(
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    longest: int,
    count: int,
    classes: int,
    blank: int,
) -> list[tuple[int, Any]]:
    """The number of steps of each of `count` sequences, and its label without the padding, on the host."""
    rows, steps, lengths = (xp.to_host(x.array) for x in (labels, input_lengths, label_lengths))
    require(len(rows) == len(steps) == len(lengths) == count, "batches of different sizes")
    require(0 <= blank < classes, "blank out of range")
    require(((steps >= 0) & (steps <= longest)).all(), "input length out of range")
    require(((lengths >= 0) & (lengths <= rows.shape[1])).all(), "label length out of range")
    known, used = (rows >= 0) & (rows < classes), np.arange(rows.shape[1]) < lengths[:, None]
    require(known[used].all(), "label out of range")
    if (rows[used] == blank).any():
        unspecified("blank within a label")
    if steps.max() < longest or lengths.max() < rows.shape[1]:
        may_refuse("padding beyond the longest sample")
    if not known.all():
        may_refuse("label padded with a number that is no class")
    return [(int(n), row[:length]) for n, row, length in zip(steps, rows, lengths, strict=True)]
