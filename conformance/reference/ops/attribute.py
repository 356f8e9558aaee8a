"""What a tensor or a shape is, mostly as Python values."""

from collections.abc import Sequence

import numpy as np

from conformance.reference import arguments
from conformance.reference.backend import xp
from conformance.reference.builders import scalar_tensor
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import BOOL, COMPLEX, FLOATS, INTS, WIDE_REALS, DType
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor


@op(complex_specials=True, keywords="obj", aliases={"obj": "x"})
def is_tensor(x: object) -> bool:
    return isinstance(x, Tensor)


@op(complex_specials=True, keywords="input")
def is_complex(x: Tensor) -> bool:
    return _dtype_of(x) in COMPLEX


@op(complex_specials=True, keywords="input")
def is_floating_point(x: Tensor) -> bool:
    return _dtype_of(x) in FLOATS


@op(complex_specials=True)
def is_integer(x: Tensor) -> bool:
    return _dtype_of(x) in INTS


@op(complex_specials=True)
def is_empty(x: Tensor) -> Tensor:
    return scalar_tensor(not x.size, DType.bool)


@op(BOOL | WIDE_REALS | COMPLEX, method=False, complex_specials=True)
def shape(input: Tensor) -> Tensor:
    return Tensor(xp.from_host(np.array(input.shape, np.int64)), DType.int64)


@op(module=None, also=["ndimension"], complex_specials=True)
def dim(x: Tensor) -> int:
    return x.ndim


@op(complex_specials=True)
def rank(input: Tensor) -> Tensor:
    return scalar_tensor(input.ndim, DType.int32)


@op(complex_specials=True)
def numel(x: Tensor) -> Tensor:
    return scalar_tensor(x.size, DType.int64)


@op(method=False)
def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    return broadcast_shapes(x_shape, y_shape)


@op(method=False)
def broadcast_shapes(*shapes: Sequence[int]) -> list[int]:
    lengths = [arguments.integers(given) for given in shapes]
    if any(length < 0 for given in lengths for length in given):
        unspecified("unknown length")
    return list(arguments.broadcast_shape(*lengths))


def _dtype_of(x: Tensor) -> DType:
    require(isinstance(x, Tensor), "operand that is not a tensor")
    return x.dtype
