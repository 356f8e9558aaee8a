"""The variants such as `add_`, which store the plain op's result in one of its inputs."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from conformance.reference.autograd import Storage, is_recording
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.tensor import Tensor


def is_in_place(api: str) -> bool:
    return api.endswith("_") and not api.endswith("__")


def write_in_place(
    x: Any, function: Callable[..., Tensor], args: Iterable[Any], kwargs: dict[str, Any], keeps_dtype: bool
) -> Tensor:
    """Calls `function`, and leaves its result in `x`, which is among the arguments."""
    require(isinstance(x, Tensor), "write to what is no tensor")
    is_parameter = x.is_leaf and not x.stop_gradient
    require(not (is_parameter and is_recording()), "write to a leaf that needs a gradient")
    before = copy(x)  # gradient rules read their inputs later
    before.storage = Storage(x.array)

    def unwritten(value: Any) -> Any:
        return before if value is x else value

    out = function(*map(unwritten, args), **{name: unwritten(value) for name, value in kwargs.items()})
    # The docstrings say only that the output is stored in x, not what happens if it does not fit.
    if out.shape != x.shape:
        may_refuse("result of another shape than the tensor written to")
    if out.dtype is not x.dtype and keeps_dtype:
        may_refuse("result of another dtype than the tensor written to")
        if out.dtype.kind == x.dtype.kind:
            unspecified("result of another dtype than the tensor written to")
    if is_recording() or (out.shape, out.dtype) != (x.shape, x.dtype):
        x.become(out)
    else:
        x.array = out.array
    x.storage.version += 1
    return x  # type: ignore[no-any-return]
