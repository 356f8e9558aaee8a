"""One call as conformance or Paddle's tracer writes it: in a trace, among saved calls, or as the example of a change."""

import ast
import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from conformance.usage.expressions import ApiReference, ExpressionReader
from conformance.usage.python import parse
from conformance.usage.results import lengths
from conformance.usage.values import Api, Constant, Opaque, Tensor, Value, constant

# What the tracer writes in another way than Python would.
_FROM_TRACER = (
    (re.compile(r"\blist\["), "["),
    (re.compile(r"\btuple\("), "("),
    (re.compile(r"\bpaddle\.Size\("), "("),
    (re.compile(r"\b(?:Dtype|VarType|type)\((?:numpy\.)?(\w+)\)"), r'"\1"'),
)
_MAX_LENGTH = 100_000


class WrittenCall(NamedTuple):
    reference: ApiReference
    wrappers: frozenset[str]  # the mode around the call, and `unknown-dims`


@lru_cache(maxsize=4096)
def read_call(text: str) -> WrittenCall | None:
    """Returns None for a text that is no single call, such as the name of a scenario."""
    if len(text) > _MAX_LENGTH:
        return None
    for pattern, plain in _FROM_TRACER:
        text = pattern.sub(plain, text)
    reader = _NotationReader()
    try:
        match parse(text.strip()).body:
            case [ast.Expr(call) | ast.Assign(_, call), *_]:
                reader.value(call)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    # The arguments are read before the call, so that comes last.
    return WrittenCall(reader.references[-1], frozenset(reader.wrappers)) if reader.references else None


class _NotationReader(ExpressionReader):
    """Knows the notation of calls, in which `Tensor([2], "int64")` is a tensor and `static(call)` names a mode."""

    def __init__(self) -> None:
        super().__init__()
        self.wrappers: set[str] = set()
        self.variables = {
            "paddle": Api("paddle"),
            "F": Api("paddle.nn.functional"),
            "nn": Api("paddle.nn"),
            "nan": constant(math.nan),
            "inf": constant(math.inf),
            "Ellipsis": constant(...),
        }

    def call(self, node: ast.Call) -> Value:
        match node:
            case ast.Call(ast.Name("Tensor"), [shape, dtype]):
                name = self.value(dtype)
                return Tensor(
                    lengths(self.value(shape)), str(name.value) if isinstance(name, Constant) else None
                )
            case ast.Call(ast.Name("strided" | "unknown_dims" | "parameter" as form), [inner]):
                if form == "unknown_dims":
                    self.wrappers.add("unknown-dims")
                tensor = self.value(inner)
                if form == "strided" and isinstance(tensor, Tensor):
                    return replace(tensor, oddities=tensor.oddities | {"strided"})
                return tensor
            case ast.Call(
                ast.Name(name),
                [ast.Call() | ast.BinOp() | ast.Compare() | ast.Subscript() | ast.UnaryOp() as inner],
                keywords,
            ) if name != "abs":
                self.wrappers |= {name, *(str(keyword.arg).replace("_", "-") for keyword in keywords)}
                self.value(inner)
                return Opaque.UNKNOWN
        return super().call(node)
