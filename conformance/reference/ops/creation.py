from typing import Any

import numpy as np

from conformance.reference.backend import xp
from conformance.reference.contract import InvalidArgument, require
from conformance.reference.dtypes import DType, as_dtype, rounded
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor

_DEFAULTS = {DType.float64: DType.float32, DType.complex128: DType.complex64}


@op(method=False, signed_zeros=True, complex_specials=True)
def to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True) -> Tensor:
    """Arrays and tensors keep their dtype, and Python floats become float32."""
    try:
        values = np.asarray(_plain(data))
    except ValueError:
        raise InvalidArgument("ragged list") from None
    require(values.dtype.kind in "biufc", "data that is not numbers")
    own = as_dtype(values.dtype)
    values = values.view(own.storage).astype(own.wide)
    if not isinstance(data, Tensor | np.ndarray | np.generic):
        own = _DEFAULTS.get(own, own)
    dtype = own if dtype is None else as_dtype(dtype)
    tensor = Tensor(rounded(xp.from_host(values), dtype), dtype)
    tensor.stop_gradient = stop_gradient
    return tensor


def _plain(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return data.numpy() if isinstance(data, Tensor) else data
