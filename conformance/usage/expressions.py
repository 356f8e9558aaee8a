"""The uses of Paddle in an expression, and what is known of its value."""

import ast
import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from conformance.usage.results import DTYPE, PLAIN_BUILTINS, PLAIN_MEMBERS, result_of
from conformance.usage.values import (
    UNSEEN_ARGUMENTS,
    Api,
    Arguments,
    Constant,
    Instance,
    Items,
    Opaque,
    Slice,
    Tensor,
    Value,
    constant,
    either,
    is_no_tensor,
)

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.Invert: "invert",
}
_NO_API = re.compile(r"paddle(\.(Tensor|__version__\b.*|version\b.*))?")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LAYERS_OF_SEVERAL_RESULTS = re.compile(r"RNN|LSTM|GRU|Sequential|List|Dict|Layer$")


class Role(Enum):
    """What the code does with an API."""

    USED = auto()  # It is called, or handed to something that may call it.
    NAMED = auto()  # It only has to exist, as in an import.
    MEMBER = auto()  # It is used on an object, whose class is a use of its own.


class ApiReference(NamedTuple):
    """A place in a file that names a Paddle API, or may do so."""

    api: str
    line: int
    certain: bool  # False where only a name matches, since nothing says that the object is a tensor
    arguments: Arguments = UNSEEN_ARGUMENTS
    role: Role = Role.USED
    is_guarded: bool = False  # whether a `try` or a test of the version may allow for its absence


class ExpressionReader:
    """Works out the value of an expression, and notes each reference to Paddle on its way."""

    def __init__(self) -> None:
        self.references: list[ApiReference] = []
        self.variables: dict[str, Value] = {}
        self.attributes: dict[str, Value] = {}  # of `self`, in the class that is being read
        self.base = ""  # of that class, if it is Paddle's
        self.other_modules: set[str] = set()
        self.star_imports: list[str] = []
        self.is_guarded = False
        self.guarded_variables: set[str] = set()

    def value(self, node: ast.AST, role: Role = Role.USED) -> Value:
        """`role` is for the case that the node is the bare name of an API."""
        if api := self.api_named(node):
            if DTYPE.fullmatch(dtype := api.removeprefix("paddle.")):
                return constant(dtype)
            self._refer_by_name(node, api, UNSEEN_ARGUMENTS, role)
            return Api(api)
        match node:
            case ast.Constant(value):
                return constant(value)
            case ast.Name(name, ast.Load()):
                return self.variables.get(name, Opaque.UNKNOWN)
            case ast.Name(name):
                self.variables[name] = Opaque.UNKNOWN
            case ast.Attribute():
                return self._member(node, None)
            case ast.Call():
                return self.call(node)
            case ast.List(parts) | ast.Tuple(parts):
                items = tuple(self.value(part, role) for part in parts)
                has_star = any(isinstance(part, ast.Starred) for part in parts)
                return Opaque.CONTAINER if has_star else Items(items, isinstance(node, ast.List))
            case ast.Slice(lower, upper, step):
                return Slice(*(self.value(part) if part else constant(None) for part in (lower, upper, step)))
            case ast.Subscript():
                return self.subscript(node)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self.operation(node, operator, [self.value(left), self.value(right)])
            case ast.UnaryOp(unary, operand):
                return self.operation(node, unary, [self.value(operand)])
            case ast.BoolOp(_, parts):
                return reduce(either, [self.value(part, role) for part in parts])
            case ast.IfExp(test, first, second):
                self.value(test)
                return either(self.value(first), self.value(second))
            case _:
                return self._other(node)
        return Opaque.UNKNOWN

    def api_named(self, node: ast.AST) -> str:
        """Returns an empty string unless the node is a dotted name that leads into Paddle."""
        root, dot, rest = dotted_name(node).partition(".")
        known = self.variables.get(root)
        is_load = isinstance(getattr(node, "ctx", None), ast.Load) or bool(dot)
        return known.name + dot + rest if isinstance(known, Api) and is_load else ""

    def call(self, node: ast.Call) -> Value:
        function = node.func
        if isinstance(function, ast.Name) and function.id in ("isinstance", "issubclass", "hasattr"):
            for part in node.args:
                self.value(part, Role.NAMED)
            return Opaque.PLAIN
        arguments = self._arguments(node)
        if api := self.api_named(function):
            return self._call_of_api(function, api, arguments)
        match function:
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__") if self.base:
                self.refer(self.base, node.lineno, arguments=arguments)
            case ast.Attribute():
                return self._member(function, arguments)
            case ast.Name(name) if name not in self.variables:
                return self._call_of_global(name, node.lineno, arguments)
            case _:
                return _result_of_calling(self.value(function))
        return Opaque.UNKNOWN

    def subscript(self, node: ast.Subscript, assigned: Value | None = None) -> Value:
        owner, index = self.value(node.value), self.value(node.slice)
        if is_no_tensor(owner) or _is_text(index):
            return Opaque.PLAIN if owner is Opaque.PLAIN else Opaque.UNKNOWN
        if isinstance(node.ctx, ast.Store):
            self._method("__setitem__", node.lineno, [owner, index, assigned or Opaque.UNKNOWN])
        else:
            self._method("__getitem__", node.lineno, [owner, index])
        return Tensor(dtype=owner.dtype) if isinstance(owner, Tensor) else Opaque.UNKNOWN

    def operation(self, node: ast.expr | ast.stmt, operator: ast.AST, operands: list[Value]) -> Value:
        match operator, operands:
            case ast.USub(), [Constant(int() | float() as number)]:
                return constant(-number)
        if any(isinstance(operand, Items) or operand is Opaque.CONTAINER for operand in operands):
            return Opaque.CONTAINER
        if all(map(is_no_tensor, operands)) or any(map(_is_text, operands)):
            return Opaque.PLAIN
        if not (name := _OPERATORS.get(type(operator))):
            return Opaque.UNKNOWN
        self._method(f"__{name}__", node.lineno, operands)
        return Tensor() if any(isinstance(operand, Tensor) for operand in operands) else Opaque.UNKNOWN

    def refer(
        self,
        api: str,
        line: int,
        role: Role = Role.USED,
        arguments: Arguments = UNSEEN_ARGUMENTS,
        certain: bool = True,
        is_guarded: bool = False,
    ) -> None:
        if not _NO_API.fullmatch(api):
            self.references.append(
                ApiReference(api, line, certain, arguments, role, is_guarded or self.is_guarded)
            )

    def forget_parameters(self, parameters: ast.arguments) -> None:
        named = [*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs]
        self.variables.update({parameter.arg: Opaque.UNKNOWN for parameter in named})
        for parameter in filter(None, [parameters.vararg, parameters.kwarg]):
            self.variables[parameter.arg] = Opaque.CONTAINER

    def _refer_by_name(self, node: ast.AST, api: str, arguments: Arguments, role: Role) -> None:
        is_guarded = dotted_name(node).partition(".")[0] in self.guarded_variables
        self.refer(api, getattr(node, "end_lineno", 0), role, arguments, is_guarded=is_guarded)

    def _arguments(self, node: ast.Call) -> Arguments:
        positional = list(map(self.value, node.args))
        stars = [place for place, part in enumerate(node.args) if isinstance(part, ast.Starred)]
        keywords = [(keyword.arg, self.value(keyword.value)) for keyword in node.keywords]
        return Arguments(
            tuple(positional[: stars[0]] if stars else positional),
            tuple((name, value) for name, value in keywords if name),
            more_positional=bool(stars),
            more_keywords=any(name is None for name, _ in keywords),
        )

    def _call_of_api(self, function: ast.expr, api: str, arguments: Arguments) -> Value:
        if api.endswith(".__init__"):  # This is the old way to call the constructor of a base.
            api, arguments = (
                api.removesuffix(".__init__"),
                arguments._replace(positional=arguments.positional[1:]),
            )
        self._refer_by_name(function, api, arguments, Role.USED)
        return result_of(api, arguments)

    def _call_of_global(self, name: str, line: int, arguments: Arguments) -> Value:
        for module in self.star_imports:
            self.refer(f"{module}.{name}", line, arguments=arguments, certain=False)
        if name in ("abs", "pow") and not all(map(is_no_tensor, arguments.positional)):
            self._method(f"__{name}__", line, arguments.positional)
        if name == "slice" and len(arguments.positional) == 3:
            return Slice(*arguments.positional)
        return Opaque.PLAIN if name in PLAIN_BUILTINS else Opaque.UNKNOWN

    def _member(self, node: ast.Attribute, arguments: Arguments | None) -> Value:
        """Reads an attribute, or with `arguments` the call of a method."""
        name, line = dotted_name(node), node.end_lineno or node.lineno
        if name.startswith("self.") and name.count(".") == 1:
            known = self.attributes.get(name, Opaque.UNKNOWN)
            return known if arguments is None else _result_of_calling(known)
        owner = self.value(node.value)
        if isinstance(owner, Instance):
            self.refer(f"{owner.api}.{node.attr}", line, Role.MEMBER, arguments or UNSEEN_ARGUMENTS)
        if is_no_tensor(owner) or name.partition(".")[0] in self.other_modules:
            return Opaque.PLAIN if owner is Opaque.PLAIN or isinstance(owner, Constant) else Opaque.UNKNOWN
        api, is_tensor = f"paddle.Tensor.{node.attr}", isinstance(owner, Tensor)
        with_owner = arguments._replace(positional=(owner, *arguments.positional)) if arguments else None
        self.refer(api, line, arguments=with_owner or UNSEEN_ARGUMENTS, certain=is_tensor)
        if node.attr in ("shape", "numpy") or (is_tensor and node.attr in PLAIN_MEMBERS):
            return Opaque.PLAIN
        return result_of(api, with_owner) if is_tensor and with_owner else Opaque.UNKNOWN

    def _method(self, name: str, line: int, operands: Sequence[Value]) -> None:
        deciding = operands[:1] if name.endswith("item__") else operands
        certain = any(isinstance(operand, Tensor) for operand in deciding)
        self.refer(f"paddle.Tensor.{name}", line, arguments=Arguments(tuple(operands)), certain=certain)

    def _other(self, node: ast.AST) -> Value:
        parts = list(ast.iter_child_nodes(node))
        if isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):  # These bind names of their own.
            outer, self.variables = self.variables, dict(self.variables)
            if isinstance(node, ast.Lambda):
                self.forget_parameters(node.args)
            for part in sorted(parts, key=lambda part: not isinstance(part, ast.comprehension)):
                self.value(part)
            self.variables = outer
        else:
            for part in parts:
                self.value(part)
        if isinstance(node, (ast.Dict, ast.Set, *_COMPREHENSIONS)):
            return Opaque.CONTAINER
        return Opaque.PLAIN if isinstance(node, ast.JoinedStr) else Opaque.UNKNOWN


def dotted_name(node: ast.AST) -> str:
    """Returns an empty string unless the node is a name with nothing but attributes after it."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def _result_of_calling(called: Value) -> Value:
    if isinstance(called, Instance) and called.api.startswith("paddle.nn."):
        return Opaque.UNKNOWN if _LAYERS_OF_SEVERAL_RESULTS.search(called.api) else Tensor()
    return Opaque.PLAIN if called is Opaque.PLAIN else Opaque.UNKNOWN


def _is_text(value: Value) -> bool:
    return isinstance(value, Constant) and value.type in (str, bytes)
