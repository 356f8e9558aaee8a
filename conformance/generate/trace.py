"""Reads the lines that Paddle's tracer writes: `paddle.pow(Tensor([2, 3],"float32"), y=2, )`.

A line is parsed and never evaluated. It gives each tensor's shape and dtype, and no values.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, nan
from pathlib import Path
from typing import Any

from conformance.errors import ConformanceError
from conformance.files import NotUTF8

MAX_LINE = 1_000_000
MAX_DEPTH = 50

# What people usually import under a short name.
_MODULES = {
    "paddle": "paddle",
    "F": "paddle.nn.functional",
    "functional": "paddle.nn.functional",
    "nn": "paddle.nn",
    "linalg": "paddle.linalg",
    "LA": "paddle.linalg",
    "fft": "paddle.fft",
    "Tensor": "paddle.Tensor",
}
_API = re.compile(rf"\s*((?:{'|'.join(_MODULES)})(?:\.[A-Za-z_]\w*)+)\s*\(", re.ASCII)
# The decoder reads ahead of the line, so it marks bad bytes and does not raise. NUL comes from UTF-16.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_TOKEN = re.compile(r'"[^"]*"|[\w.+-]+|#.*|\S')
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_CONSTANTS = {
    "None": None,
    "True": True,
    "False": False,
    "Ellipsis": Ellipsis,
    "nan": nan,
    "math.nan": nan,
    "inf": inf,
    "-inf": -inf,
    "math.inf": inf,
    "-math.inf": -inf,
}
_DTYPE_FORMS = ("Dtype", "VarType", "type")
_PYTHON_TYPES = {"int": "int64", "float": "float64", "complex": "complex128", "bool_": "bool"}
_CLOSING = {"(": ")", "[": "]"}


class Malformed(ConformanceError):
    """The line does not follow the grammar of a trace."""


@dataclass(frozen=True)
class TensorSpec:
    """A tensor of which only the shape and the dtype are known."""

    shape: tuple[int, ...]
    dtype: str
    unknown_dims: bool = False  # as for an `Input`


@dataclass(frozen=True)
class Traced:
    """One call of a trace. Each dtype among its arguments is given by its name."""

    api: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that should hold a call, numbered and stripped. One past the limit comes cut, but still past it."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if _NOT_TEXT.search(line):
                raise NotUTF8(path, number)
            if len(line) > MAX_LINE and not line.endswith("\n"):
                yield number, line
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE)
            elif (text := line.strip()) and not text.startswith("#"):
                yield number, text


def full_name(name: str) -> str:
    """Turns `F.relu` into `paddle.nn.functional.relu`, and leaves any other name as it is."""
    module, _, rest = name.partition(".")
    return f"{_MODULES[module]}.{rest}" if module in _MODULES and rest else name


def api_of(line: str) -> str | None:
    """The API that a line calls, such as `paddle.Tensor.__add__`. The rest of the line is not read."""
    start = _API.match(line)
    return full_name(start[1]) if start else None


def parse(line: str) -> Traced:
    if len(line) > MAX_LINE:
        raise Malformed(f"a line may hold at most {MAX_LINE:,} characters")
    if not (start := _API.match(line)):
        raise Malformed("a call begins with `paddle.NAME(`")
    parser = _Parser(line[start.end() :])
    args, kwargs = parser.items(")", depth=0)
    if parser.next:
        raise Malformed(f"{_quoted(parser.next)} follows the end of the call")
    return Traced(full_name(start[1]), tuple(args), kwargs)


class _Parser:
    """Reads values by recursive descent. `next` is the coming token, or empty at the end of the line."""

    def __init__(self, text: str) -> None:
        self.tokens = (token[0] for token in _TOKEN.finditer(text) if token[0][0] != "#")
        self.next = next(self.tokens, "")

    def take(self) -> str:
        if not self.next:
            raise Malformed("the line is cut short")
        token, self.next = self.next, next(self.tokens, "")
        return token

    def expect(self, wanted: str) -> None:
        if (token := self.take()) != wanted:
            raise Malformed(f"{_quoted(token)} stands where {wanted!r} should")

    def items(self, closing: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        """Only the call itself, at depth 0, has keywords."""
        if depth > MAX_DEPTH:
            raise Malformed(f"values may be nested at most {MAX_DEPTH} levels deep")
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        while (token := self.take()) != closing:
            if self.next == "=" and not depth and token.isidentifier():
                if token in kwargs:
                    raise Malformed(f"the keyword {_quoted(token)} is repeated")
                self.take()
                kwargs[token] = self.value(self.take(), depth)
            elif kwargs:
                raise Malformed("a positional argument follows a keyword")
            else:
                args.append(self.value(token, depth))
            if self.next != closing:
                self.expect(",")
        return args, kwargs

    def value(self, token: str, depth: int) -> Any:
        if _NUMBER.fullmatch(token):
            return _construct(int if token.lstrip("+-").isdigit() else float, [token], token)
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if len(token) > 1 and token[0] == '"':
            return token[1:-1]
        if token == "[":
            return self.items("]", depth + 1)[0]
        if token in _DTYPE_FORMS:
            return self.dtype()
        if token not in _MAKERS:
            raise Malformed(f"{_quoted(token)} is not a value")
        opening, make = _MAKERS[token]
        self.expect(opening)
        return _construct(make, self.items(_CLOSING[opening], depth + 1)[0], token)

    def dtype(self) -> str:
        self.expect("(")
        name = self.take().removeprefix("numpy.")
        if not name.isidentifier():
            raise Malformed(f"{_quoted(name)} is not a dtype")
        self.expect(")")
        return _PYTHON_TYPES.get(name, name)


def _construct(make: Callable[..., Any], parts: list[Any], form: str) -> Any:
    try:
        return make(*parts)
    except (TypeError, ValueError, OverflowError):
        raise Malformed(f"{_quoted(form)} is not well formed") from None


def tensor_spec(shape: Any, dtype: Any) -> TensorSpec:
    if type(shape) is not list or type(dtype) is not str or any(type(length) is not int for length in shape):
        raise TypeError("Tensor takes a list of lengths and the name of a dtype")
    return TensorSpec(tuple(shape), dtype)


def _quoted(token: str) -> str:
    return repr(token if len(token) <= 40 else token[:40] + "...")


_MAKERS: dict[str, tuple[str, Callable[..., Any]]] = {
    "Tensor": ("(", tensor_spec),
    "paddle.Size": ("(", lambda lengths: lengths),
    "list": ("[", lambda *items: list(items)),
    "tuple": ("(", lambda *items: items),
    "slice": ("(", slice),
    "complex": ("(", complex),
}
