"""Turns the arguments of a call into values that need no Paddle."""

from __future__ import annotations

import inspect
from functools import lru_cache
from math import prod
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from conformance.worker.protocol import pack
from conformance.worker.recording.calls import ArrayValue, Invocation, Opaque, TensorValue

_PLAIN = (type(None), bool, int, float, complex, str, type(Ellipsis))
_DTYPE_CLASSES = ("dtype", "DataType", "VarType")
_OLD_DTYPES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16"}
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_MOST_ITEMS = 10_000  # of a list or an array, which a case spells out
_FEWEST_ROWS = 2


class Capture:
    """Describes arguments, and with `keeps_values` copies the elements of their tensors too.

    `constructor_of` tells how an object of Paddle's was made. Tensors whose first length is `batch` are cut to
    `rows`.
    """

    def __init__(
        self,
        paddle: Any,
        constructor_of: Callable[[Any], Invocation | None],
        keeps_values: bool = False,
        batch: int = 0,
        rows: int = 0,
    ) -> None:
        self._paddle = paddle
        self._constructor_of = constructor_of
        self._keeps_values = keeps_values
        self.batch, self._rows = batch, rows

    def with_values(self, tensors: Sequence[Any] = (), most_elements: int = 0) -> Capture:
        """If the largest of the tensors has more elements, the copy keeps only the first rows of its batch."""
        shapes = [tuple(tensor.shape) for tensor in tensors if not tensor.persistable]
        largest = max(shapes, key=prod, default=())
        if not largest or prod(largest) <= most_elements or largest[0] <= _FEWEST_ROWS:
            return Capture(self._paddle, self._constructor_of, True)
        rows = max(largest[0] * most_elements // prod(largest), _FEWEST_ROWS)
        return Capture(self._paddle, self._constructor_of, True, largest[0], rows)

    def without_values(self) -> Capture:
        return Capture(self._paddle, self._constructor_of, False, self.batch, self._rows)

    def invocation(
        self, api: str, args: Sequence[Any], keywords: Mapping[str, Any], names: Sequence[str] = ()
    ) -> Invocation:
        """A `name` changes no result, and would make a form of each call."""
        values = [None if name == "name" else self.value(arg) for name, arg in zip(names, args)]
        values += map(self.value, args[len(names) :])
        named = {key: self.value(value) for key, value in keywords.items() if key != "name"}
        return Invocation(api, tuple(values), named, names)

    def value(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, self._paddle.Tensor):
            return self.tensor(value, may_cut=not value.persistable)
        if isinstance(value, (list, tuple, range)) and len(value) <= _MOST_ITEMS:
            items = [self.value(item) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        if isinstance(value, slice):
            return slice(*map(self.value, (value.start, value.stop, value.step)))
        if isinstance(value, np.generic):
            return self.value(value.item()) if value.dtype.kind in "biufcU" else Opaque("scalar")
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size <= _MOST_ITEMS:
            values = pack(value) if self._keeps_values else None
            return ArrayValue(value.dtype.name, value.shape, values=values)
        return self._object(value)

    def tensor(self, tensor: Any, may_cut: bool = False) -> TensorValue:
        dtype, shape, grad = dtype_name(tensor.dtype), tuple(tensor.shape), not tensor.stop_gradient
        is_cut = may_cut and self.batch and shape[:1] == (self.batch,)
        if is_cut:
            shape = (self._rows, *shape[1:])
        if not self._keeps_values:
            return TensorValue(dtype, shape, grad)
        array = elements(tensor)[: self._rows] if is_cut else elements(tensor)
        strided = len(shape) > 1 and hasattr(tensor, "is_contiguous") and not tensor.is_contiguous()
        return TensorValue(dtype, shape, grad, strided, pack(array))

    def _object(self, value: Any) -> Any:
        kind = type(value).__name__
        if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
            return np.dtype(value).name
        if kind in _DTYPE_CLASSES:
            return dtype_name(value)
        if kind == "ParamAttr" or any(base.__name__ == "Initializer" for base in type(value).__mro__):
            return None  # It only tells the first values of a parameter, and a sample has the real ones.
        if kind.endswith("Place") and "cpu" in str(value).lower():
            return Invocation("paddle.CPUPlace")
        return self._constructor_of(value) or Opaque(kind)


def elements(tensor: Any) -> Any:
    """Release 2.5 gives a 0-dim tensor to NumPy as a vector, and 2.0 gives a gradient as an array."""
    return tensor if isinstance(tensor, np.ndarray) else tensor.numpy().reshape(tensor.shape)


@lru_cache(maxsize=None)
def _named(text: str) -> str:
    name = text.rpartition(".")[2].lower()
    return _OLD_DTYPES.get(name, name)


def dtype_name(dtype: Any) -> str:
    return _named(str(dtype))


@lru_cache(maxsize=None)
def parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    """Those that take an argument by position. A function in C tells none."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple(parameter.name for parameter in parameters if parameter.kind in _POSITIONAL)
