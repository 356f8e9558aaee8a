"""Writes arguments, subscripts and operators as Python source."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.generate.inputs import Input, Values
from conformance.reference.places import Place
from conformance.worker.recipes import PERIOD, repeats

_BINARY_SYMBOLS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "matmul": "@",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
# For each API that is written as an operator, a format string that takes its operands.
OPERATORS = {
    **{f"paddle.Tensor.__{name}__": f"{{}} {symbol} {{}}" for name, symbol in _BINARY_SYMBOLS.items()},
    "paddle.Tensor.__neg__": "-{}",
    "paddle.Tensor.__pos__": "+{}",
    "paddle.Tensor.__invert__": "~{}",
    "paddle.Tensor.__abs__": "abs({})",
    "paddle.Tensor.__getitem__": "{}[{}]",
}
_PLACES = {"cpu": "CPUPlace", "gpu": "CUDAPlace", "gpu_pinned": "CUDAPinnedPlace"}


def literal(value: Any, write: Callable[[Input], str] = repr) -> str:
    """Python source for an argument, given `np`, `nan` and `inf`."""
    match value:
        case Input():
            return write(value)
        case np.ndarray():
            return array_literal(value)
        case list():
            return f"[{', '.join(literal(item, write) for item in value)}]"
        case tuple():
            items = ", ".join(literal(item, write) for item in value)
            return f"({items},)" if len(value) == 1 else f"({items})"
        case dict():
            return (
                f"{{{', '.join(f'{literal(key)}: {literal(item, write)}' for key, item in value.items())}}}"
            )
        case slice():
            return "slice" + literal((value.start, value.stop, value.step), write)
        case Place():
            kind, _, number = value.device.partition(":")
            return f"paddle.{_PLACES[kind]}({number})"
        case np.generic():
            return literal(value.item())
        case complex():
            return f"complex({value.real!r}, {value.imag!r})"
        case str():
            return f'"{value}"' if value.isidentifier() else repr(str(value))
    return "..." if value is Ellipsis else repr(value)


def is_same(value: object, default: object) -> bool:
    """Whether an argument is its default, and so need not be written."""
    return type(value) is type(default) and value == default


def array_literal(values: Values) -> str:
    if repeats(values):
        return f"np.resize({array_literal(values.reshape(-1)[:PERIOD])}, {list(values.shape)})"
    if not values.size:
        return f'np.zeros({list(values.shape)}, "{values.dtype.name}")'
    return f'np.array({elements_literal(values)}, "{values.dtype.name}")'


def elements_literal(values: Values) -> str:
    """Nested lists of the shortest decimals that give these values back in their dtype."""
    if values.dtype in (np.float16, np.float32, np.complex64):
        wide = complex if values.dtype.kind == "c" else float
        values = np.array([wide(str(value)) for value in values.flat]).reshape(values.shape)
    return literal(values.tolist())


def subscript(index: Any, write: Callable[[Input], str]) -> str:
    if isinstance(index, tuple) and index:
        items = ", ".join(subscript(item, write) for item in index)
        return f"{items}," if len(index) == 1 else items
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        return ":".join("" if bound is None else literal(bound, write) for bound in bounds).removesuffix(":")
    return literal(index, write)
