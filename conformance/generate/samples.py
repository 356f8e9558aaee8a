"""What the domains of random ops and classes share. Their ordinary case is large enough to show a distribution."""

from collections.abc import Sequence

import numpy as np

from conformance.generate.draw import Draw
from conformance.generate.inputs import Input
from conformance.generate.shapes import Shape
from conformance.generate.values import Span, cast
from conformance.reference.dtypes import DType
from conformance.worker.recipes import PERIOD, Seeded

LARGE = (250, 400)
_SMALL: list[Shape] = [(2, 3), (), (1,), (7,), (2, 1, 3), (0, 3)]
_MOST_WRITTEN_OUT = 512


def sample_shape(d: Draw, large: Shape = LARGE, small: Sequence[Shape] = _SMALL) -> Shape:
    """Small results show a shape and a range, and cost next to nothing."""
    return d.pick("shape", large, *small)


def sample_dtype(d: Draw) -> DType:
    return d.dtype(pair_with=())


def spread(shape: Shape, dtype: DType, span: Span, levels: int = 0, form: str = "") -> Input:
    """Evenly spaced values in a shuffled order, which is the same for all tensors of one size."""
    if np.prod(shape) > _MOST_WRITTEN_OUT and dtype not in (DType.bfloat16, DType.bool):
        is_whole = dtype.storage.kind in "iu"
        low, high = map(int, span) if is_whole else span
        return Input.from_seed(Seeded(0, shape, str(dtype), low, high, levels, form))
    period = Seeded(0, (PERIOD,), "float64", *span, levels).array.round(2)
    return Input(cast(np.resize(period, shape), dtype))
