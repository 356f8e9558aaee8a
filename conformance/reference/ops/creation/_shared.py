"""What the ops that make new tensors share."""

from typing import Any

from conformance.reference.backend import Array
from conformance.reference.contract import unspecified
from conformance.reference.dtypes import BOOL, FULL_REALS, DType, as_dtype, default_dtype, rounded
from conformance.reference.places import as_place
from conformance.reference.tensor import Tensor

FILL_DTYPES = FULL_REALS | BOOL | {DType.float16}


def new_leaf(values: Any, dtype: DType, place: Any, requires_grad: bool) -> Tensor:
    tensor = Tensor(rounded(values, dtype), dtype)
    tensor.place, tensor.stop_gradient = as_place(place), not requires_grad
    return tensor


def dtype_among(documented: frozenset[DType], dtype: Any) -> DType:
    found = default_dtype() if dtype is None else as_dtype(dtype)
    if found not in documented:
        unspecified("undocumented dtype")
    return found


def unrounded_leaf(values: Array, dtype: DType, requires_grad: bool) -> Tensor:
    tensor = Tensor(values, dtype)
    tensor.stop_gradient = not requires_grad
    return tensor
