from collections.abc import Sequence

import numpy as np

from conformance.reference.arguments import Integers, broadcast_shape, integers
from conformance.reference.contract import require
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor


@op(signed_zeros=True, complex_specials=True)
def broadcast_to(x: Tensor, shape: Integers) -> Tensor:
    """A length of -1 keeps that of x."""
    lengths = integers(shape)
    require(len(lengths) >= x.ndim, "shape of a lower rank")
    own = [-1] * (len(lengths) - x.ndim) + x.shape
    target = tuple(kept if length == -1 else length for length, kept in zip(lengths, own, strict=True))
    require(all(length >= 0 for length in target), "negative length")
    require(broadcast_shape(x.shape, target) == target, "shapes that do not broadcast")
    return move(lambda at: np.broadcast_to(at, target), x)


@op(method=False, signed_zeros=True, complex_specials=True)
def broadcast_tensors(input: Sequence[Tensor]) -> list[Tensor]:
    require(input, "empty list of tensors")
    require(len({x.dtype for x in input}) == 1, "tensors of different dtypes")
    shape = broadcast_shape(*(x.shape for x in input))
    return [broadcast_to(x, shape) for x in input]
