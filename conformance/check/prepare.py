"""From the text of a call to a case with its expected result, or to the reason why there is none."""

import os
import re
import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from inspect import Parameter
from math import prod
from typing import Any

import numpy as np

from conformance.errors import ConformanceError
from conformance.generate import notation, trace
from conformance.generate.case import OPERATORS, Call
from conformance.generate.filling import Filling, blanks_in
from conformance.generate.notation import MAX_ELEMENTS, call_of
from conformance.generate.trace import Blank, Malformed, Traced
from conformance.judge.expected import Expected
from conformance.reference.backend import NumPy
from conformance.reference.dtypes import ALL, Scalar
from conformance.reference.registry import OP_OF_API
from conformance.reference.tensor import Tensor

NO_REFERENCE = "the reference has no such API"
_NO_ARGUMENT = "the reference has no such argument"
_NO_DTYPE = "the reference has no such dtype"
_NO_VALUES = "no valid values were found"
_TOO_LARGE = f"the tensors are too large (the limit is {MAX_ELEMENTS:,} elements)"

_HEADROOM = 128 << 20
_BYTES_PER_ELEMENT = 400
_NO_TENSOR = re.compile(r"'(bool|int|float|complex|str|list|tuple)' object has no attribute")
_OUT_OF_MEMORY = re.compile(r"MemoryError|fit in memory|too big|Maximum allowed")


class Skipped(Exception):
    """The message begins with one of a few reasons, to count by."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)


def prepare(text: str, backend: NumPy, literal: bool = False) -> Expected:
    """With `literal`, the text may give values in place of the tracer's form."""
    try:
        traced = trace.parse(text)
    except Malformed:
        if not literal or re.search(r"\b(Tensor\(|list\[)", text):
            raise
        if (api := trace.api_of(text)) and api not in OP_OF_API:
            raise Skipped(NO_REFERENCE, api) from None
        return _expected(notation.parse(text), backend)
    return _with_valid_values(_blank_call(traced), backend)


def op_of(text: str) -> str:
    """Empty if the line calls none."""
    op = OP_OF_API.get(_unreflected(trace.api_of(text) or ""))
    return op.name if op else ""


def traceable() -> list[str]:
    """The APIs that a trace can be checked for."""
    reflected = {api.replace(".__", ".__r") for api in OPERATORS}
    return sorted({*OP_OF_API, *(it for it in reflected if hasattr(Tensor, it.rpartition(".")[2]))})


def elements(expected: Expected) -> int:
    sizes = [x.values.size for x in expected.case.inputs.values()]
    return sum(sizes) + sum(prod(it.packed[1]) for it in expected.outputs)


def _unreflected(api: str) -> str:
    plain = api.replace(".__r", ".__", 1)
    return plain if plain in OPERATORS else api


def _blank_call(traced: Traced) -> Call:
    api, args = traced.api, list(traced.args)
    if ".Tensor." in api and not isinstance(next(iter([*args, *traced.kwargs.values()]), None), Blank):
        raise Malformed("the first value of a method is its tensor")
    if _unreflected(api) != api and not traced.kwargs:
        api, args = _unreflected(api), args[::-1]
    if api not in OP_OF_API:
        raise Skipped(NO_REFERENCE, traced.api)
    _check_tensors(list(blanks_in([*args, *traced.kwargs.values()])))
    call = _bound(api, args, traced.kwargs)
    if api in OPERATORS and not api.endswith("item__"):
        operands = list(call.arguments.values())
        if len(operands) != OPERATORS[api].count("{}") or not all(
            isinstance(it, Blank | Scalar) for it in operands
        ):
            raise Skipped(_NO_ARGUMENT, "an operator takes tensors and numbers only")
    return call


def _check_tensors(blanks: list[Blank]) -> None:
    for blank in blanks:
        if blank.dtype not in ALL:
            raise Skipped(_NO_DTYPE, blank.dtype)
        if min(blank.shape, default=0) < 0:
            raise Skipped(_NO_VALUES, "a length is unknown")
        if len(blank.shape) > 32 or prod(filter(None, blank.shape)) > MAX_ELEMENTS**2:
            raise Skipped(_TOO_LARGE)
    if sum(prod(blank.shape) for blank in blanks) > MAX_ELEMENTS:
        raise Skipped(_TOO_LARGE)


def _bound(api: str, args: list[Any], kwargs: dict[str, Any]) -> Call:
    """Without `name` and `out=None`, which change no result and which the reference's signatures leave out."""
    parameters = OP_OF_API[api].signature.parameters
    places = sum(it.kind is Parameter.POSITIONAL_OR_KEYWORD for it in parameters.values())
    while len(args) > places and isinstance(args[-1], str | None):
        args.pop()
    kwargs = {key: it for key, it in kwargs.items() if key != "name" and (key, it) != ("out", None)}
    if lacking := next((key for key in kwargs if key not in parameters), None):
        raise Skipped(_NO_ARGUMENT, f"{lacking}=")
    try:
        return call_of(api, *args, **kwargs)
    except TypeError as error:
        raise Skipped(_NO_ARGUMENT, str(error)) from None


def _with_valid_values(call: Call, backend: NumPy) -> Expected:
    """The first case with finite results that are specified, or else the nearest to one.

    A call that the reference refuses is a case too, but only if the values cannot be what it objects to.
    """
    filling = Filling(call)
    tried: dict[str, Expected] = {}
    for candidate in filling.candidates():
        if tried and candidate.key in tried:
            continue
        expected = _expected(candidate, backend)
        if (expected.is_specified and expected.all_finite) or "dtype" in (expected.reading.unspecified or ""):
            return expected
        tried[candidate.key] = expected
        if sum(bool(it.reading.may_refuse) and not it.fault for it in tried.values()) > 1:
            break  # then the form of the call may be refused, whatever its values
    best = min(tried.values(), key=lambda it: (bool(it.error), bool(it.fault), not it.is_specified))
    if best.fault and (filling.steering or len({it.fault for it in tried.values()}) > 1):
        raise Skipped(_NO_VALUES, best.fault)
    return best


def _expected(call: Call, backend: NumPy) -> Expected:
    try:
        _ = call.job
    except (StopIteration, ValueError):
        raise ConformanceError(f"{call.api} needs a tensor to write to") from None
    headroom = _HEADROOM + _BYTES_PER_ELEMENT * sum(x.values.size for x in call.inputs.values())
    with _memory_cap(headroom) if backend.device == "cpu" else nullcontext():  # CUDA reserves far more
        expected = Expected(call, backend)
    if _OUT_OF_MEMORY.search(f"{expected.error} {expected.reading.unspecified}") or (
        sum(prod(it.packed[1]) for it in expected.outputs) > MAX_ELEMENTS
    ):
        raise Skipped(_TOO_LARGE)
    if other_form := _NO_TENSOR.search(expected.error or ""):
        raise Skipped(_NO_ARGUMENT, f"{other_form[1]} in the place of a tensor")
    if expected.fault == "unknown dtype":
        raise Skipped(_NO_DTYPE)
    return expected


@contextmanager
def _memory_cap(headroom: int) -> Iterator[None]:
    """A short line can ask for a huge result, and only running it tells. Past the cap it fails at once."""
    _start_libraries()
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and before[0] == resource.RLIM_INFINITY:
        held = int(os.pread(_memory_file(), 200, 0).split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + headroom, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@cache
def _start_libraries() -> None:
    """OpenBLAS, which SciPy has too, ends the process if it cannot get its buffers."""
    NumPy().special.erf(np.ones((200, 200)) @ np.ones((200, 200)))


@cache
def _memory_file() -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)
