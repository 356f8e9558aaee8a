"""Tensors made from Python data, from arrays and from other tensors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.autograd import Storage
from conformance.reference.backend import Array, xp
from conformance.reference.contract import InvalidArgument, add_trait, raise_unspecified, require, unspecified
from conformance.reference.dtypes import DType, Scalar, as_dtype, common, default_dtype
from conformance.reference.ops.creation._shared import FILL_DTYPES, new_leaf
from conformance.reference.registry import moving, op, tensors_in
from conformance.reference.tensor import Tensor, result


@moving(method=False, keywords="device", operands=["data"])
def to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True) -> Tensor:
    """Arrays, tensors and lists of tensors keep their dtype, and Python floats take the default one."""
    try:
        values = np.asarray(_plain(data))
    except ValueError:
        raise InvalidArgument("ragged list") from None
    require(values.dtype.kind in "biufc", "data that is not numbers")
    own = as_dtype(values.dtype)
    values = values.view(own.storage).astype(own.wide)
    add_trait("list-of-tensors", isinstance(data, list | tuple) and tensors_in(data))
    if not (isinstance(data, np.ndarray | np.generic) or tensors_in(data)):
        own = {
            DType.float64: default_dtype(),
            DType.complex128: common(default_dtype(), DType.complex64),
        }.get(own, own)
    dtype = own if dtype is None else as_dtype(dtype)
    return new_leaf(xp.from_host(values), dtype, place, not stop_gradient)


@moving(
    method=False,
    also=["asarray"],
    keywords=dict.fromkeys(["as_tensor", "asarray"], "device"),
    operands=["data"],
)
def as_tensor(data: Any, dtype: Any = None, place: Any = None, requires_grad: bool = False) -> Tensor:
    return to_tensor(data, dtype, place, not requires_grad)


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


@op(FILL_DTYPES, method=False, signed_zeros=True)
def assign(x: Any, output: Tensor | None = None) -> Tensor:
    if not isinstance(x, Tensor):
        if isinstance(x, Scalar):
            unspecified("shape of a Python number")
        x = to_tensor(np.asarray(x))
        if x.dtype not in FILL_DTYPES - {DType.float64}:
            unspecified("data of a dtype that the docstring does not promise to keep")
    copy = result(x.array, x.dtype, (x, lambda g: g))
    return copy if output is None else output.become(copy)


@moving()
def clone(x: Tensor) -> Tensor:
    copy = result(x.array, x.dtype, (x, lambda g: g))
    copy.place = x.place
    return copy


@moving(module=None)
def detach(x: Tensor) -> Tensor:
    alias = Tensor(x.array, x.dtype)
    alias.storage, alias.place = x.storage, x.place
    return alias


def _plain(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return data.numpy() if isinstance(data, Tensor) else data


class _Borrowed(Storage):
    """The storage of a tensor whose elements live in an array of the caller's."""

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
