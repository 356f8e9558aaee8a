"""Cases that add up very many terms, where kernels switch to blocks, threads or another accumulator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.generate.case import Call
from conformance.generate.inputs import Input
from conformance.generate.notation import call_of
from conformance.generate.values import ordinary
from conformance.reference.dtypes import DType
from conformance.worker.recipes import PERIOD

TERMS = 200_003  # A prime leaves a tail after blocks of any size.

_SPAN = (-1.0, 3.0)  # The terms have both signs, and do not cancel.


@dataclass(frozen=True)
class Placeholder:
    """Stands for a tensor of this shape among the arguments of a `LongSum`."""

    shape: tuple[int, ...]


class LongSum:
    """The arguments of one call that adds up very many terms. An op's domain lists those that it has."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args = args
        self.kwargs = kwargs

    def call(self, api: str, dtype: DType, rng: np.random.Generator) -> Call:
        args = [_tensor(rng, arg.shape, dtype) if isinstance(arg, Placeholder) else arg for arg in self.args]
        return call_of(api, *args, **self.kwargs)


VECTOR, WIDE, TALL = Placeholder((TERMS,)), Placeholder((2, TERMS)), Placeholder((TERMS, 2))

OF_A_VECTOR = [LongSum(VECTOR)]
OF_TWO_VECTORS = [LongSum(VECTOR, VECTOR)]
OF_TWO_MATRICES = [LongSum(WIDE, TALL)]
ALONG_EACH_AXIS = [*OF_A_VECTOR, LongSum(WIDE, axis=1), LongSum(TALL, axis=0)]
IN_THE_GRADIENT_OF_Y = [LongSum(TALL, Placeholder((2,)))]


def _tensor(rng: np.random.Generator, shape: tuple[int, ...], dtype: DType) -> Input:
    """The values repeat, so the tensor has a `Repeated` recipe."""
    return Input(np.resize(ordinary(rng, (PERIOD,), dtype, _SPAN), shape), grad=True)
