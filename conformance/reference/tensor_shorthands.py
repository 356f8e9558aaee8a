"""The attributes and methods of a tensor that are only a short way to write an op."""

from collections.abc import Callable
from functools import partialmethod
from typing import Any

from conformance.reference.arguments import integer
from conformance.reference.autograd import Node, is_recording
from conformance.reference.contract import InvalidArgument, require, unspecified
from conformance.reference.dtypes import INTS, DType, as_dtype
from conformance.reference.modules import publish
from conformance.reference.ops.creation.filled import empty, full
from conformance.reference.places import Place, as_place
from conformance.reference.tensor import Tensor

_CASTS = {
    **{dtype.value: dtype for dtype in DType},
    "half": DType.float16,
    "float": DType.float32,
    "double": DType.float64,
    "byte": DType.uint8,
    "char": DType.int8,
    "short": DType.int16,
    "int": DType.int32,
    "long": DType.int64,
    "cfloat": DType.complex64,
    "cdouble": DType.complex128,
}


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    publish(f"paddle.Tensor.{function.__name__}", function)
    return function


@_method
def to(x: Tensor, *args: Any, device: Any = None, dtype: Any = None, other: Any = None, **_: bool) -> Tensor:
    """Takes a dtype, a device, both, or a tensor that has them. Whether it blocks changes no result."""
    for argument in [*args, other]:
        if isinstance(argument, Tensor):
            device, dtype = argument.place, argument.dtype
        elif isinstance(argument, Place) or (isinstance(argument, str) and not _is_dtype(argument)):
            device = argument
        elif not isinstance(argument, bool | None):
            dtype = argument
    x = x if dtype is None else x.astype(dtype)
    return x if device is None else x.moved_to(as_place(device))


@_method
def type_as(x: Tensor, other: Tensor) -> Any:
    return x.astype(other.dtype)


@_method
def contiguous(x: Tensor) -> Tensor:
    return x


@_method
def element_size(x: Tensor) -> int:
    return x.dtype.storage.itemsize


@_method
def requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    x.stop_gradient = not requires_grad
    return x


@_method
def detach_(x: Tensor) -> Tensor:
    x.node, x.stop_gradient = Node(tuple(x.shape), x.dtype), True
    return x


@_method
def copy_(x: Tensor, src: Tensor, blocking: bool = True) -> Tensor:
    if src.shape != x.shape or src.dtype is not x.dtype:
        unspecified("copy of a tensor of another shape or dtype")
    if not src.stop_gradient and is_recording():
        unspecified("gradient through copy_")
    x.set_value(src)
    return x


@_method
def repeat(x: Tensor, *repeats: Any) -> Any:
    return x.tile(_lengths(repeats))


@_method
def new_full(x: Tensor, size: Any, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    return full(size, fill_value, dtype or x.dtype, **options)


@_method
def new_zeros(x: Tensor, *size: Any, **options: Any) -> Any:
    return new_full(x, options.pop("size", None) or _lengths(size), 0, **options)


@_method
def new_ones(x: Tensor, *size: Any, **options: Any) -> Any:
    return new_full(x, options.pop("size", None) or _lengths(size), 1, **options)


@_method
def new_empty(x: Tensor, *size: Any, dtype: Any = None, **options: Any) -> Tensor:
    return empty(options.pop("size", None) or _lengths(size), dtype or x.dtype, **options)


@_method
def __index__(x: Tensor) -> int:
    if x.size != 1 or x.dtype not in INTS:
        raise TypeError("only an integer tensor of one element is an index")
    return integer(x)


@_method
def __complex__(x: Tensor) -> complex:
    return complex(x.item())


@_method
def __format__(x: Tensor, spec: str) -> str:
    return str(x) if x.ndim else format(x.item(), spec)


def _with_last_axes_swapped(x: Tensor) -> Any:
    require(x.ndim >= 2, "tensor that is no matrix")
    return x.transpose([*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])


def _lengths(given: tuple[Any, ...]) -> Any:
    """They come one by one, or as one sequence."""
    return given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else list(given)


def _is_dtype(name: str) -> bool:
    try:
        as_dtype(name)
    except InvalidArgument:
        return False
    return True


_PROPERTIES = {
    "T": property(lambda x: x.transpose(list(range(x.ndim))[::-1])),
    "mT": property(_with_last_axes_swapped),
    "data": property(lambda x: x.detach(), Tensor.set_value),
    "device": property(lambda x: x.place),
    "is_cuda": property(lambda x: x.place.is_gpu_place()),
    "itemsize": property(element_size),
    "requires_grad": property(
        lambda x: not x.stop_gradient, lambda x, value: setattr(x, "stop_gradient", not value)
    ),
}
for _name, _property in _PROPERTIES.items():
    publish(f"paddle.Tensor.{_name}", _property)
for _name, _dtype in _CASTS.items():
    publish(f"paddle.Tensor.{_name}", partialmethod(to, _dtype))
