"""Tensors whose rows are grouped in sequences. Each level of a LoD holds the offsets at which they start."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from conformance.reference.builders import move
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import DType
from conformance.reference.static.program import default_main_program
from conformance.reference.static.variable import UNKNOWN, RecordedCall, Variable
from conformance.reference.tensor import Tensor

LoD = list[list[int]]


class Sequences(Tensor):
    """A value in a run. Its LoD is None after an ordinary op, since none documents whether it keeps one."""

    def __init__(self, tensor: Tensor, offsets: LoD | None) -> None:
        vars(self).update(vars(tensor))
        self.offsets = offsets


@dataclass
class DenseTensor:
    """A value as it is fed and fetched."""

    values: NDArray[Any]
    offsets: LoD | None

    @classmethod
    def of(cls, x: Tensor) -> Self:
        return cls(x.numpy(), x.offsets if isinstance(x, Sequences) else [])

    def lod(self) -> LoD:
        if self.offsets is None:
            unspecified("LoD that no op documents")
        return [list(level) for level in self.offsets or []]

    def shape(self) -> list[int]:
        return list(self.values.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype)


def lod_of(x: Tensor) -> LoD:
    return DenseTensor.of(x).lod()


def create_lod_tensor(data: Any, recursive_seq_lens: Sequence[Sequence[int]], place: Any) -> DenseTensor:
    """A list holds one list for each sequence, and becomes a column."""
    if isinstance(data, list):
        require([list(map(len, data))] == list(recursive_seq_lens), "lengths that do not match the data")
        data = np.concatenate(data)[:, None]
    values = np.array(data)
    offsets = [list(accumulate(lengths, initial=0)) for lengths in recursive_seq_lens]
    below = [*map(len, recursive_seq_lens), len(values)][1:]
    require(all(length >= 0 for lengths in recursive_seq_lens for length in lengths), "negative length")
    require([level[-1] for level in offsets] == below, "lengths that do not match the data")
    return DenseTensor(values, offsets)


def sequence_expand(x: Variable, y: Variable, ref_level: int = -1, name: str | None = None) -> Variable:
    """Repeats each sequence of x, or each row if it has none, as often as one of y is long."""
    require(x.ndim >= 2, "tensor of too low a rank")
    if x.dtype not in (DType.float32, DType.float64, DType.int32, DType.int64):
        unspecified("undocumented dtype")
    out = Variable([UNKNOWN, *x.shape[1:]], x.dtype, x.stop_gradient)
    default_main_program().append(RecordedCall(_expanded, (x, y, ref_level), {}), [out])
    return out


def _expanded(x: Tensor, y: Tensor, ref_level: int) -> Sequences:
    own, levels = lod_of(x), lod_of(y)
    require(len(own) <= 1, "LoD of several levels")
    require(levels and -1 <= ref_level < len(levels), "no such LoD level")
    spans = list(pairwise(own[0] if own else range(len(x) + 1)))
    repeats = np.diff(levels[ref_level]).tolist()
    require(len(spans) == len(repeats), "different numbers of sequences")
    sequences = [range(*span) for span, times in zip(spans, repeats, strict=True) for _ in range(times)]
    rows = [row for sequence in sequences for row in sequence]
    offsets = [list(accumulate(map(len, sequences), initial=0))] if own else None
    return Sequences(move(lambda positions: positions[rows], x), offsets)
