"""A call with literal values, on one line: `paddle.max(paddle.to_tensor([1.0, nan], "float32"))`.

The text is parsed and never evaluated. `strided(tensor)` is a tensor that is not contiguous, and
`unknown_dims(tensor)` is one whose first two lengths a program is not told, and `unknown_batch(tensor)`
keeps back only the first. `parameter(tensor)` is a parameter of the model, in a mode that makes one. The name of a mode
around a call, as in `static(call)`, runs it in that mode, and `static(call, unknown_dims=True)` does so with all
such lengths unknown.
In `second_order(call)`, the gradient of `second_only(tensor)` is not among those that are differentiated again.
The data of a large tensor is `seeded(seed, shape, low, high)`, with the other fields of `Seeded` as keywords.
`called_again(call)` also calls the model with other arguments, before and after.
`backward(call)` takes the gradients of the plain sum of the results. Without it, the elements have uneven weights.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf, nan
from typing import Any

import numpy as np

from conformance.errors import ConformanceError, api_suggestion, suggestion
from conformance.generate import trace
from conformance.generate.case import Call, Case, Scenario
from conformance.generate.expressions import data_source
from conformance.generate.inputs import Input
from conformance.generate.literals import OPERATORS, is_same, literal
from conformance.generate.objects import ObjectCase
from conformance.generate.trace import TensorSpec, full_name, tensor_spec
from conformance.nested import instances_in, map_instances
from conformance.reference.dtypes import DType, as_dtype, of_scalar
from conformance.reference.places import Place
from conformance.reference.registry import OP_OF_API
from conformance.worker.modes import Mode
from conformance.worker.recipes import FORMS, Seeded

MAX_ELEMENTS = 10_000_000
CALLED_AGAIN = "# called again"
_MAX_MESSAGE = 200
_MODES = {mode.value: mode for mode in Mode if mode is not Mode.DYNAMIC}
_CONSTANTS = {"nan": nan, "inf": inf, "np.nan": nan, "np.inf": inf, "math.nan": nan, "math.inf": inf}


class UnknownKeyword(TypeError):
    """A call uses a keyword that the reference does not have."""

    def __init__(self, keyword: str, hint: str) -> None:
        super().__init__(f"the reference has no argument {keyword}=.{hint}")
        self.keyword = keyword


def write(case: Case, tensor: Callable[[Input], str] | None = None) -> str:
    """The case as text. `tensor` writes each input, in place of its literal. A scenario cannot be read back."""
    tensor = tensor or _write_tensor
    if case.is_summed:
        text = write(replace(case, is_summed=False), tensor)
        return (
            f"backward({text})" if isinstance(case, Call) else f"{text}\n# Then backward() on the sum of out."
        )
    if not isinstance(case, Call):
        lines = [] if case.mode is Mode.DYNAMIC else [f"# mode: {case.mode}"]
        if case.other_arguments:
            lines.append(CALLED_AGAIN)
        if isinstance(case, ObjectCase) and (case.setup or any("= paddle." in step for step in case.steps)):
            lines.insert(0, f"# covers: {case.constructor.api}")
        elif case.is_chain:
            lines.insert(0, f"# covers: {case.op}")
        lines += [f"{name} = {tensor(x)}" for name, x in case.inputs.items()]
        return "\n".join([*lines, case.program if isinstance(case, ObjectCase) else case.code])
    if case.mode is Mode.DYNAMIC:
        return case.expression(tensor)
    if case.other_arguments:
        return f"called_again({write(replace(case, is_called_again=False), tensor)})"
    if case.has_unknown_dims and all(x.unknown_dims and not x.batch_only for x in case.inputs.values()):
        return f"{case.mode}({_with_unknown_dims(case, False).expression(tensor)}, unknown_dims=True)"
    return f"{case.mode}({case.expression(tensor)})"


def summary(case: Case) -> str:
    """The case on one line. A call is whole, so that it ends the same way when pasted. A scenario is only named."""
    if isinstance(case, Scenario):
        return case.caption or f"the scenario {', '.join(sorted(case.labels)) or case.key}"
    if isinstance(case, ObjectCase):
        return _object_summary(case)
    if case.is_chain:
        text = "; ".join(map(str.strip, case.code.split("\n"))).replace(":;", ":")
        return text if case.mode is Mode.DYNAMIC else f"{text}  # {case.mode}"
    return write(case)


def _object_summary(case: ObjectCase) -> str:
    """The constructor, the distinct calls on the object, and the inputs without their values."""
    use = "\n".join(case.use)
    calls = [
        ast.get_source_segment(use, node) or ""
        for node in sorted(ast.walk(ast.parse(use)), key=lambda node: getattr(node, "lineno", 0))
        if isinstance(node, ast.Call) and re.fullmatch(rf"{case.variable}(\.\w+)?", ast.unparse(node.func))
    ]
    steps = list(dict.fromkeys(calls)) or [" ".join(step.split()) for step in case.use]
    text = "; ".join([f"{case.variable} = {case.constructor!r}", *steps])
    inputs = [
        f"{name}: {x.dtype}{list(x.shape)}" for name, x in case.inputs.items() if name not in case.loaded
    ]
    return f"{text}  # {', '.join(inputs)}" if inputs else text


def parse_tensor(text: str) -> Input:
    """Reads one tensor with literal values."""
    with _reading("tensor"):
        value = _value(_tree(text))
        if not isinstance(value, Input):
            raise ValueError("write it with paddle.to_tensor, paddle.zeros or paddle.ones")
    return value


def parse(text: str) -> Call:
    call = parse_with_specs(text)
    if specs_of(call):
        raise ConformanceError("not a call that can be read: Tensor(...) gives no values")
    return call


def parse_with_specs(text: str) -> Call:
    """Also takes the tracer's `Tensor([2, 3], "float32")`, which leaves a `TensorSpec` to be filled."""
    with _reading():
        return _call(_tree(text))


def api_of(text: str) -> str:
    """The API of the outermost call or operator. The arguments are not read."""
    with _reading():
        node = _tree(text)
        for wrappers in (["backward"], ["called_again"], _MODES):
            match node:
                case ast.Call(ast.Name(name), [inner]) if name in wrappers:
                    node = inner
        return _api_and_operands(node)[0]


def api_of_line(text: str) -> str:
    """The API that a line of a trace calls, in either form. It is empty if the line calls none."""
    api = trace.api_of(text) or ""
    # A line that begins with a tensor calls a method or an operator. Others need not be parsed.
    if (not api or api in _MAKERS) and len(text) <= trace.MAX_LINE:
        with suppress(ConformanceError):
            api = api_of(text)
    return api if api.startswith("paddle.") else ""


def specs_of(call: Call) -> list[TensorSpec]:
    """The tensors of the call that have no values yet."""
    return instances_in([*call.arguments.values(), *call.extras.values()], TensorSpec)


def call_of(api: str, /, *args: Any, **kwargs: Any) -> Call:
    """The call with its arguments named, and its keywords as they are spelled. It raises TypeError as Python would."""
    if api not in OP_OF_API:
        raise ConformanceError(f"the reference has no {api}.{api_suggestion(api, OP_OF_API)}")
    op = OP_OF_API[api]
    parameters = op.signature.parameters
    meanings = {} if api in OPERATORS else op.forms.aliases
    extra_keywords = set() if api in OPERATORS else op.forms.extra_keywords
    named, aliases, extras = {}, {}, {}
    for key, value in kwargs.items():
        parameter = meanings.get(key, key)
        if key in extra_keywords or (key in ("name", "out") and value is None):
            if value is not None:
                extras[key] = value
        elif parameter not in parameters:
            raise UnknownKeyword(key, suggestion(key, [*parameters, *meanings]))
        elif parameter in named:
            raise TypeError(f"multiple values for argument {parameter!r}")
        else:
            named[parameter] = value
            if key != parameter:
                aliases[parameter] = key
    if ".Tensor." in api and next(iter(parameters)) in aliases and not args:
        raise TypeError("the tensor of a method has no alias")
    bind = op.signature.bind_partial if {"dim0", "dim1"} <= set(extras) else op.signature.bind
    given = bind(*args, **named).arguments
    # An alias may change a default, as it does for median, so beside one no argument is left out.
    call = Call(api, given, aliases=aliases) if aliases else call_with(api, given)
    return _with_extras(call, extras)


def call_with(api: str, given: Mapping[str, Any]) -> Call:
    """Makes a call from arguments that have their names already. A tuple stands for those of a `*parameter`."""
    parameters = OP_OF_API[api].signature.parameters
    names = sorted(given, key=list(parameters).index)
    return Call(
        api, {name: given[name] for name in names if not is_same(given[name], parameters[name].default)}
    )


def _with_extras(call: Call, extras: dict[str, Any]) -> Call:
    for keyword, value in extras.items():
        if keyword != "out" and not isinstance(value, str | int | Place):
            raise TypeError(f"{keyword}= takes no {type(value).__name__.lower()}")
    if "out" in extras:
        buffers = extras["out"] if isinstance(extras["out"], list | tuple) else [extras["out"]]
        if not buffers or not all(isinstance(buffer, Input | TensorSpec) for buffer in buffers):
            raise TypeError("out= takes a tensor, or one for each result")
        if call.writes_to_its_input:
            raise TypeError("a call that writes to its input takes no out=")
        # What a buffer held is lost, so it has no gradient.
        extras["out"] = map_instances(extras["out"], Input, lambda buffer: replace(buffer, grad=False))
    return replace(call, extras=extras)


def _with_unknown_dims(call: Call, unknown_dims: bool) -> Call:
    """Marks every tensor, with or without values, and those of `out=` too."""

    def marked(value: Any) -> Any:
        for kind in (Input, TensorSpec):
            value = map_instances(value, kind, partial(replace, unknown_dims=unknown_dims))
        return value

    arguments = {name: marked(value) for name, value in call.arguments.items()}
    return replace(
        call, arguments=arguments, extras={name: marked(value) for name, value in call.extras.items()}
    )


@contextmanager
def _reading(what: str = "call") -> Iterator[None]:
    try:
        yield
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        reason = str(getattr(error, "msg", error)) or "it is too large"
        raise ConformanceError(f"not a {what} that can be read: {reason[:_MAX_MESSAGE]}") from None


def _tree(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body


def _write_tensor(x: Input) -> str:
    options = ", stop_gradient=False" if x.grad else ""
    text = f'paddle.to_tensor({_write_data(x)}, "{x.dtype}"{options})'
    if x.strided:
        text = f"strided({text})"
    if x.grad and x.second_only:
        text = f"second_only({text})"
    if x.is_parameter:
        text = f"parameter({text})"
    if not x.unknown_dims:
        return text
    return f"unknown_batch({text})" if x.batch_only else f"unknown_dims({text})"


def _write_data(x: Input) -> str:
    if seeded := x.seeded:
        given = {"levels": seeded.levels, "form": seeded.form, "diagonal": seeded.diagonal}
        options = "".join(f", {name}={literal(value)}" for name, value in given.items() if value)
        return f"seeded({seeded.seed}, {list(x.shape)}, {seeded.low!r}, {seeded.high!r}{options})"
    return data_source(x.values)


def operator_of(node: ast.expr) -> tuple[type, list[ast.expr]]:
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


API_OF_OPERATOR = {
    operator_of(_tree(template.format("x", "y")))[0]: api for api, template in OPERATORS.items()
}


def _call(node: ast.expr) -> Call:
    match node:
        case ast.Call(ast.Name("backward"), [inner], []):
            return replace(_call(inner), is_summed=True)
        case ast.Call(ast.Name("called_again"), [inner], []):
            call = _call(inner)
            if not call.mode.executor.converts:
                raise ValueError(f"in {call.mode} mode, there is no model to call again")
            return replace(call, is_called_again=True)
        case ast.Call(ast.Name(name), [inner]) if name in _MODES:
            call = replace(_call(inner), mode=_MODES[name])
            if call.in_place and call.mode.executor.builds_program:
                raise ValueError(f"in {call.mode} mode, nothing is written in place")
            return _with_unknown_dims(call, True) if _keywords(node).get("unknown_dims") is True else call
    api, operands = _api_and_operands(node)
    args, kwargs = list(map(_value, operands)), _keywords(node) if isinstance(node, ast.Call) else {}
    if instances_in([*args, *kwargs.values()], Seeded):
        raise ValueError("seeded(...) stands only for the data of a tensor that is an argument")
    return call_of(api, *args, **kwargs)


def _api_and_operands(node: ast.expr) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Call(ast.Attribute(ast.Call() as tensor, method), args):
            return f"paddle.Tensor.{method}", [tensor, *args]
        case ast.Call(ast.Attribute() as api, args):
            return full_name(ast.unparse(api)), args
    operator, operands = operator_of(node)
    if operator not in API_OF_OPERATOR:
        raise ValueError(f"{ast.unparse(node)} is no call of Paddle")
    return API_OF_OPERATOR[operator], operands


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
        case ast.UnaryOp(ast.UAdd(), operand):
            return +_value(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            first, second = _value(left), _value(right)
            if isinstance(first, complex) or isinstance(second, complex):
                return first + second if isinstance(sign, ast.Add) else first - second
            if isinstance(first, list) and isinstance(second, list) and isinstance(sign, ast.Add):
                _check_size([len(first) + len(second)])
                return first + second
        case ast.BinOp(ast.List([item]), ast.Mult(), ast.Constant(int(count))):
            element = _value(item)
            if isinstance(element, int | float | complex):
                _check_size([count])
                return [element] * count
        case ast.Name() | ast.Attribute() if _name(node) in _CONSTANTS:
            return _CONSTANTS[_name(node)]
        case ast.Attribute(ast.Name("paddle" | "np" | "numpy"), dtype):
            return str(as_dtype(dtype))
        case ast.Call(maker, args) if _name(maker) in _MAKERS:
            return _MAKERS[_name(maker)](*map(_value, args), **_keywords(node))
    raise ValueError(f"{ast.unparse(node)} is not a literal value")


def _name(node: ast.expr) -> str:
    return re.sub(r"^numpy\.", "np.", ast.unparse(node))


def _to_tensor(
    data: Any,
    dtype: Any = None,
    place: Place | str | None = None,
    stop_gradient: bool = True,
    *,
    device: Place | str | None = None,
) -> Input:
    where = _device(device if place is None else place)
    if isinstance(data, Seeded):
        return replace(_from_seed(data, as_dtype(dtype or data.dtype)), grad=not stop_gradient, device=where)
    values = np.asarray(data)
    if values.dtype.kind not in "biufc":
        raise ValueError("a tensor holds numbers only")
    own = values.dtype if isinstance(data, np.ndarray) else of_scalar(values.dtype.type(0).item())
    with np.errstate(all="ignore"):
        values = values.astype(as_dtype(own if dtype is None else dtype).storage)
    return Input(values, not stop_gradient, device=where)


def _seeded(
    seed: int, shape: Any, low: float, high: float, levels: int = 0, form: str = "", diagonal: float = 0
) -> Seeded:
    """A recipe's fields become source code, so nothing but plain numbers may get into them."""
    if not all(type(number) is int and number >= 0 for number in (seed, levels, *shape)):
        raise ValueError("the seed, the lengths and the levels of seeded(...) are whole numbers from 0 up")
    if not all(type(number) in (int, float) and abs(number) < 2**62 for number in (low, high, diagonal)):
        raise ValueError("the bounds and the diagonal of seeded(...) are numbers below 2**62")
    if form not in FORMS:
        raise ValueError(f"the forms of seeded(...) are {', '.join(filter(None, FORMS))}")
    if len(shape) < (2 if diagonal or form not in ("", "sorted") else 1):
        raise ValueError("the shape of seeded(...) has too few axes")
    _check_size(shape)
    _check_size([levels])
    return Seeded(seed, tuple(shape), "float32", low, high, levels, form, diagonal)


def _from_seed(seeded: Seeded, dtype: DType) -> Input:
    if dtype is DType.bfloat16:
        raise ValueError("seeded(...) makes no bfloat16, which NumPy lacks")
    with np.errstate(all="ignore"):
        return Input.from_seed(replace(seeded, dtype=str(dtype)))


def _full(
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    *,
    device: Place | str | None = None,
    name: str | None = None,
) -> Input:
    """`name` is taken and ignored, since it changes no result."""
    values = _zeros(shape, dtype or "float32")
    with np.errstate(all="ignore"):
        return Input(np.full_like(values, fill_value), device=_device(device))


def _device(place: Place | str | None) -> str:
    if place is None:
        return ""
    name = place.device if isinstance(place, Place) else place
    if name == "cpu":
        return "cpu"
    if name in ("gpu", "gpu:0", "cuda", "cuda:0"):
        return "cuda"
    raise ValueError(f"an input may lie on the CPU or on the first GPU, and not on {name!r}")


def _check_size(shape: Any) -> None:
    if np.prod(shape, dtype=float) > MAX_ELEMENTS:
        raise ValueError(f"a tensor may have at most {MAX_ELEMENTS:,} elements")


def _zeros(shape: Any, dtype: Any = "float64") -> Any:
    _check_size(shape)
    return np.zeros(shape, as_dtype(dtype).storage)


def _arange(*bounds: int) -> Any:
    numbers = range(*bounds)
    _check_size([len(numbers)])
    return np.array(numbers, "int64")


_MAKERS: dict[str, Callable[..., Any]] = {
    "complex": complex,
    "float": float,
    "slice": slice,
    "np.array": lambda data, dtype=None: np.array(data, dtype),
    "np.resize": lambda data, shape: np.resize(data, _zeros(shape).shape),
    "np.reshape": lambda data, shape: np.reshape(data, shape),
    "np.arange": _arange,
    "np.full": lambda shape, value: np.full(_zeros(shape).shape, value),
    "np.ones": lambda *args, **kwargs: np.ones_like(_zeros(*args, **kwargs)),
    "np.zeros": _zeros,
    "paddle.to_tensor": _to_tensor,
    "paddle.zeros": lambda shape, *args, **kwargs: _full(shape, 0, *args, **kwargs),
    "paddle.empty": lambda shape, *args, **kwargs: _full(shape, 0, *args, **kwargs),
    "paddle.ones": lambda shape, *args, **kwargs: _full(shape, 1, *args, **kwargs),
    "paddle.CPUPlace": lambda: Place("cpu"),
    "paddle.CUDAPlace": lambda number: Place(f"gpu:{int(number)}"),
    "paddle.CUDAPinnedPlace": lambda: Place("gpu_pinned"),
    "Tensor": tensor_spec,
    "seeded": _seeded,
    "second_only": lambda tensor: replace(tensor, second_only=True),
    "strided": lambda tensor: replace(tensor, strided=True),
    "parameter": lambda tensor: replace(tensor, is_parameter=True),
    "unknown_batch": lambda tensor: replace(tensor, unknown_dims=True, batch_only=True),
    "unknown_dims": lambda tensor: replace(tensor, unknown_dims=True),
}
