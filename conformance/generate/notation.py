"""A call with literal values, on one line: `paddle.max(paddle.to_tensor([1.0, nan], "float32"))`.

The text is parsed and never evaluated. `strided(tensor)` is a tensor that is not contiguous, and `static(call)`
or `static(call, unknown_dims=True)` runs the call in static mode.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np

from conformance.errors import ConformanceError, suggestion
from conformance.generate.case import OPERATORS, Call, Case, Input, Scenario, elements_literal
from conformance.reference.dtypes import as_dtype, of_scalar
from conformance.reference.registry import OP_OF_API

MAX_ELEMENTS = 1_000_000
_CONSTANTS = {"nan": nan, "inf": inf, "np.nan": nan, "np.inf": inf, "math.nan": nan, "math.inf": inf}


def write(case: Case, tensor: Callable[[Input], str] | None = None) -> str:
    if isinstance(case, Scenario):
        return case.code
    text = case.expression(tensor or _write_tensor)
    return f"static({text}{', unknown_dims=True' * case.unknown_dims})" if case.static else text


def parse(text: str) -> Call:
    try:
        return _call(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        raise ConformanceError(f"not a call that can be read: {getattr(error, 'msg', error)}") from None


def call_of(api: str, *args: Any, **kwargs: Any) -> Call:
    """The call with its arguments named, and without those that equal their default."""
    if api not in OP_OF_API:
        raise ConformanceError(f"the reference has no {api}.{suggestion(api, OP_OF_API)}")
    return call_with(api, OP_OF_API[api].signature.bind(*args, **kwargs).arguments)


def call_with(api: str, given: Mapping[str, Any]) -> Call:
    """From arguments that have their names already. A tuple stands for those of a `*parameter`."""
    parameters = OP_OF_API[api].signature.parameters
    names = sorted(given, key=list(parameters).index)
    return Call(
        api, {name: given[name] for name in names if not _same(given[name], parameters[name].default)}
    )


def _same(value: object, default: object) -> bool:
    return type(value) is type(default) and value == default


def _write_tensor(x: Input) -> str:
    data = elements_literal(x.values) if x.values.size else f"np.zeros({list(x.shape)})"
    text = f'paddle.to_tensor({data}, "{x.dtype}"{", stop_gradient=False" * x.grad})'
    return f"strided({text})" if x.strided else text


def _operator_of(node: ast.expr) -> tuple[type, list[ast.expr]]:
    match node:
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return type(operator), [left, right]
        case ast.UnaryOp(unary, operand):
            return type(unary), [operand]
        case ast.Subscript(value, index):
            return ast.Subscript, [value, index]
        case ast.Call(ast.Name("abs"), operands):
            return ast.Call, operands
    raise ValueError(f"{ast.unparse(node)} is no call of Paddle")


_API_OF_OPERATOR = {
    _operator_of(ast.parse(template.format("x", "y"), mode="eval").body)[0]: api
    for api, template in OPERATORS.items()
}


def _call(node: ast.expr) -> Call:
    match node:
        case ast.Call(ast.Name("static"), [inner]):
            if (call := _call(inner)).in_place:
                raise ValueError("in static mode, nothing is written in place")
            return replace(call, static=True, unknown_dims=_keywords(node).get("unknown_dims") is True)
        case ast.Call(ast.Attribute(ast.Call() as tensor, method), args):
            return call_of(f"paddle.Tensor.{method}", *map(_value, [tensor, *args]), **_keywords(node))
        case ast.Call(ast.Attribute() as api, args):
            return call_of(ast.unparse(api), *map(_value, args), **_keywords(node))
    operator, operands = _operator_of(node)
    return call_of(_API_OF_OPERATOR.get(operator, operator.__name__), *map(_value, operands))


def _keywords(node: ast.Call) -> dict[str, Any]:
    return {str(keyword.arg): _value(keyword.value) for keyword in node.keywords}


def _value(node: ast.expr | None) -> Any:
    match node:
        case None:
            return None
        case ast.Constant(value):
            return value
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item) for item in items)
        case ast.Slice(start, stop, step):
            return slice(_value(start), _value(stop), _value(step))
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.Name() | ast.Attribute() if ast.unparse(node) in _CONSTANTS:
            return _CONSTANTS[ast.unparse(node)]
        case ast.Attribute(ast.Name("paddle" | "np"), dtype):
            return str(as_dtype(dtype))
        case ast.Call(maker, args) if ast.unparse(maker) in _MAKERS:
            return _MAKERS[ast.unparse(maker)](*map(_value, args), **_keywords(node))
    raise ValueError(f"{ast.unparse(node)} is not a literal value")


def _to_tensor(data: Any, dtype: Any = None, stop_gradient: bool = True) -> Input:
    values = np.asarray(data)
    if values.dtype.kind not in "biufc":
        raise ValueError("a tensor holds numbers only")
    own = values.dtype if isinstance(data, np.ndarray) else of_scalar(values.dtype.type(0).item())
    with np.errstate(all="ignore"):
        return Input(values.astype(as_dtype(own if dtype is None else dtype).storage), not stop_gradient)


def _zeros(shape: Any, dtype: Any = "float64") -> Any:
    if np.prod(shape, dtype=float) > MAX_ELEMENTS:
        raise ValueError(f"a tensor may have at most {MAX_ELEMENTS:,} elements")
    return np.zeros(shape, as_dtype(dtype).storage)


_MAKERS: dict[str, Callable[..., Any]] = {
    "complex": complex,
    "float": float,
    "slice": slice,
    "np.array": lambda data, dtype=None: np.array(data, dtype),
    "np.zeros": _zeros,
    "paddle.to_tensor": _to_tensor,
    "paddle.zeros": lambda shape, dtype="float32": Input(_zeros(shape, dtype)),
    "paddle.ones": lambda shape, dtype="float32": Input(np.ones_like(_zeros(shape, dtype))),
    "strided": lambda tensor: replace(tensor, strided=True),
}
