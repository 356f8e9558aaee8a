"""A tensor whose elements live in an array of the caller's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.autograd import Storage
from conformance.reference.backend import Array, xp
from conformance.reference.contract import raise_unspecified, require, unspecified
from conformance.reference.dtypes import DType, as_dtype
from conformance.reference.ops.creation import to_tensor
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor


class _Borrowed(Storage):
    def __init__(self, host: NDArray[Any], dtype: DType) -> None:
        self.host, self.dtype = host.view(dtype.storage), dtype

    @property
    def array(self) -> Array:
        return xp.from_host(self.host.astype(self.dtype.wide))

    @array.setter
    def array(self, array: Array) -> None:
        values = xp.to_host(array)
        if values.shape != self.host.shape or values.dtype != self.dtype.wide:
            raise_unspecified("new shape or dtype for memory that an array shares")
        self.host[...] = values


@moving(method=False, operands=["ndarray"])
def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    require(isinstance(ndarray, np.ndarray), "data that is not an array")
    tensor = to_tensor(ndarray)
    if tensor.dtype is DType.bfloat16:
        unspecified("array of uint16, which may stand for bfloat16")
    if ndarray.flags.writeable:
        tensor.storage = _Borrowed(ndarray, as_dtype(ndarray.dtype))
    else:
        unspecified("array that cannot be written to")
    return tensor
