"""What a call returns, as far as its name and its literal arguments tell."""

import math
import re
import sys
from collections.abc import Iterator

from conformance.usage.values import Arguments, Constant, Instance, Items, Opaque, Tensor, Value

DTYPE = re.compile(r"bool|(b?float|u?int|complex)\d+")
PLAIN_BUILTINS = ("len", "int", "float", "str", "bool", "range", "open", "repr", "isinstance", "hasattr")
# The other modules of the standard library give back what they are given.
_PASSING_THROUGH = {
    "collections",
    "copy",
    "functools",
    "importlib",
    "itertools",
    "operator",
    "queue",
    "random",
}
_PASSING_THROUGH |= {"concurrent", "dataclasses", "heapq", "multiprocessing", "pickle", "typing"}
PLAIN_MODULES = (sys.stdlib_module_names - _PASSING_THROUGH) | {
    *("numpy", "scipy", "pandas", "sklearn", "skimage", "cv2", "PIL", "matplotlib", "torch")
}
PLAIN_MEMBERS = ("numpy", "item", "tolist", "shape", "ndim", "dim", "dtype", "size", "name", "place")

_OP = re.compile(r"paddle(\.Tensor|\.nn\.functional|\.linalg|\.fft|\.tensor(\.\w+)?)?\.(?P<name>[a-z_]\w*)")
_NO_SINGLE_TENSOR = re.compile(
    r"(get|set|is|in|enable|disable|register|unique|broadcast)_\w+|\w*split|\w*grad\w*|\w+info"
    r"|load|save|seed|summary|flops|batch|chunk|unbind|unstack|meshgrid|topk|kthvalue|mode|unique"
    r"|svd|qr|lu|eigh?|lstsq|cummax|cummin|backward"
)
_FILLED = ("zeros", "ones", "empty", "rand", "randn")


def result_of(api: str, arguments: Arguments) -> Value:
    name = api.rpartition(".")[2]
    if name[:1].isupper() and api != "paddle.Tensor":
        return Instance(api)
    if name in PLAIN_MEMBERS and api.startswith("paddle.Tensor."):
        return Opaque.PLAIN
    if not _OP.fullmatch(api) or _NO_SINGLE_TENSOR.fullmatch(name):
        return Opaque.UNKNOWN
    first = arguments.positional[0] if arguments.positional else Opaque.UNKNOWN
    dtype = _dtype_among(arguments)
    if name == "to_tensor":
        return Tensor(_shape_of_data(first), dtype or _dtype_of_data(first), frozenset(_oddities(first)))
    return Tensor(lengths(first) if name in _FILLED else None, dtype)


def lengths(shape: Value) -> tuple[int, ...] | None:
    """The shape that a list of literal lengths stands for."""
    if not isinstance(shape, Items):
        return None
    found = [item.value for item in shape.items if isinstance(item, Constant) and isinstance(item.value, int)]
    return tuple(found) if len(found) == len(shape.items) else None


def _dtype_among(arguments: Arguments) -> str | None:
    for value in (*arguments.positional[1:], dict(arguments.keywords).get("dtype")):
        if isinstance(value, Constant) and isinstance(value.value, str) and DTYPE.fullmatch(value.value):
            return value.value
    return None


def _shape_of_data(data: Value) -> tuple[int, ...] | None:
    if not isinstance(data, Items):
        return () if isinstance(data, Constant) else None
    inner = _shape_of_data(data.items[0]) if data.items else ()
    return None if inner is None else (len(data.items), *inner)


def _elements(data: Value) -> Iterator[Value]:
    if isinstance(data, Items):
        for item in data.items:
            yield from _elements(item)
    else:
        yield data


def _dtype_of_data(data: Value) -> str | None:
    types = {element.type if isinstance(element, Constant) else None for element in _elements(data)}
    if not types or not types <= {bool, int, float}:
        return None
    return "float32" if float in types else "int64" if int in types else "bool"


def _oddities(data: Value) -> Iterator[str]:
    for element in _elements(data):
        if isinstance(element, Constant) and isinstance(number := element.value, int | float):
            if isinstance(number, float) and not math.isfinite(number):
                yield "nan" if math.isnan(number) else "inf"
            elif abs(number) >= 2**24:
                yield "huge"
