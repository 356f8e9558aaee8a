"""Turns the text of a call into a case with its expected result, or into the reason why there is none."""

import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from inspect import Parameter
from math import prod
from typing import Any

import numpy as np

from conformance.errors import ConformanceError
from conformance.generate import notation, trace
from conformance.generate.case import Call
from conformance.generate.literals import OPERATORS
from conformance.generate.notation import MAX_ELEMENTS, UnknownKeyword, call_of, specs_of
from conformance.generate.trace import Malformed, TensorSpec, Traced
from conformance.generate.trace_values import ValueGuesser
from conformance.judge.expected import Expected
from conformance.reference.backend import NumPy
from conformance.reference.dtypes import ALL, Scalar
from conformance.reference.registry import OP_OF_API
from conformance.reference.tensor import Tensor
from conformance.worker.process import cap_memory

NO_REFERENCE = "the reference has no such API"
_NO_ARGUMENT = "the reference has no such argument"
_NO_DTYPE = "the reference has no such dtype"
_NO_VALUES = "no valid values were found"
_OTHER_DEVICE = "an input lies on another device than the check runs on"
_TOO_LARGE = f"the tensors are too large (the limit is {MAX_ELEMENTS:,} elements)"

_HEADROOM = 128 << 20
_BYTES_PER_ELEMENT = 1000  # A convolution's windows and result may be twenty times the size of its input.
_TRACERS_FORM = re.compile(r"\b(Tensor\(|list\[)|, \)$")
_NO_TENSOR = re.compile(r"'(bool|int|float|complex|str|list|tuple)' object has no attribute")
_OUT_OF_MEMORY = re.compile(r"MemoryError|fit in memory|too big|Maximum allowed")


class Skipped(Exception):
    """The call cannot be checked. The message begins with one of a few reasons, by which skips are counted."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)


class Uncovered(Skipped):
    """The reference lacks the API. Only a release can tell whether there is one of that name."""

    def __init__(self, api: str, by_hand: bool) -> None:
        super().__init__(NO_REFERENCE, api)
        self.api = api
        self.by_hand = by_hand  # A line that the tracer wrote cannot be mistyped.


def prepare(text: str, backend: NumPy, device: str | None = None) -> Expected:
    """Reads a call in the tracer's form or in that of a witness. `device` is that of the releases."""
    try:
        traced = trace.parse(text)
    except Malformed as malformed:
        call = _written_call(text, malformed)
    else:
        call = _traced_call(traced, by_hand=not _TRACERS_FORM.search(text))
    _check_tensors(call, device or backend.device)
    return _with_valid_values(call, backend) if specs_of(call) else _expected(call, backend)


def op_of(text: str) -> str:
    """Returns the op that a line calls, or an empty string."""
    op = OP_OF_API.get(_unreflected(notation.api_of_line(text)))
    return op.name if op else ""


def traceable_apis() -> list[str]:
    """Returns the APIs that a trace can be checked for."""
    reflected = {api.replace(".__", ".__r") for api in OPERATORS}
    return sorted({*OP_OF_API, *(api for api in reflected if hasattr(Tensor, api.rpartition(".")[2]))})


def _unreflected(api: str) -> str:
    """Turns `__radd__` into `__add__`, and leaves other names as they are."""
    plain = api.replace(".__r", ".__", 1)
    return plain if plain in OPERATORS else api


def _written_call(text: str, malformed: Malformed) -> Call:
    """Reads a line that is off the tracer's grammar as Python."""
    if len(text) > trace.MAX_LINE:
        raise malformed
    try:
        api = notation.api_of(text)
        if api.startswith("paddle.") and api not in OP_OF_API:
            raise Uncovered(api, by_hand=True)
        with _memory_cap(_HEADROOM):
            return notation.parse_with_specs(text)
    except ConformanceError as error:
        raise (malformed if _TRACERS_FORM.search(text) else error) from None


def _traced_call(traced: Traced, by_hand: bool) -> Call:
    api, args = traced.api, list(traced.args)
    if ".Tensor." in api and not isinstance(next(iter([*args, *traced.kwargs.values()]), None), TensorSpec):
        raise Malformed("the first value of a method is its tensor")
    if _unreflected(api) != api and not traced.kwargs:
        api, args = _unreflected(api), args[::-1]
    if api not in OP_OF_API:
        raise Uncovered(traced.api, by_hand)
    call = bind(api, args, traced.kwargs)
    if api in OPERATORS and not api.endswith("item__"):
        operands = list(call.arguments.values())
        are_plain = all(isinstance(operand, TensorSpec | Scalar) for operand in operands)
        if len(operands) != OPERATORS[api].count("{}") or not are_plain:
            raise Skipped(_NO_ARGUMENT, "an operator takes tensors and numbers only")
    return call


def _check_tensors(call: Call, device: str) -> None:
    specs, inputs = specs_of(call), call.inputs.values()
    for spec in specs:
        if spec.dtype not in ALL:
            raise Skipped(_NO_DTYPE, spec.dtype)
        if min(spec.shape, default=0) < 0:
            raise Skipped(_NO_VALUES, "a length is unknown")
        if len(spec.shape) > 32 or prod(filter(None, spec.shape)) > MAX_ELEMENTS**2:
            raise Skipped(_TOO_LARGE)
    if sum(prod(spec.shape) for spec in specs) + sum(x.values.size for x in inputs) > MAX_ELEMENTS:
        raise Skipped(_TOO_LARGE)
    if other := next((x.device for x in inputs if x.device not in ("", device)), None):
        raise Skipped(_OTHER_DEVICE, f"give --device {other}")


def bind(api: str, args: list[Any], kwargs: dict[str, Any]) -> Call:
    """Drops a `name` that is given by position, since the reference's signatures leave it out."""
    parameters = OP_OF_API[api].signature.parameters
    positional = sum(parameter.kind is Parameter.POSITIONAL_OR_KEYWORD for parameter in parameters.values())
    while len(args) > positional and isinstance(args[-1], str | None):
        args.pop()
    try:
        return call_of(api, *args, **kwargs)
    except UnknownKeyword as unknown:
        raise Skipped(_NO_ARGUMENT, f"{unknown.keyword}=") from None
    except TypeError as error:
        raise Skipped(_NO_ARGUMENT, str(error)) from None


def _with_valid_values(call: Call, backend: NumPy) -> Expected:
    """Returns the first case whose results are finite and specified, or else the nearest to one.

    A call that the reference refuses is a case too, but only if the values cannot be what it objects to.
    """
    guesser = ValueGuesser(call)
    tried: dict[str, Expected] = {}
    for candidate in guesser.candidates():
        if tried and candidate.key in tried:
            continue
        expected = _expected(candidate, backend)
        has_unspecified_dtype = "dtype" in (expected.interpretation.unspecified or "")  # No values mend that.
        if (expected.is_specified and expected.all_finite) or has_unspecified_dtype:
            return expected
        tried[candidate.key] = expected
        refusable = [
            case for case in tried.values() if case.interpretation.may_refuse and not case.invalid_reason
        ]
        if len(refusable) > 1:
            break  # Then it is the form of the call that may be refused, whatever its values.
    best = min(tried.values(), key=_distance_from_valid)
    values_matter = guesser.index_arguments or len({case.invalid_reason for case in tried.values()}) > 1
    if best.invalid_reason and values_matter:
        raise Skipped(_NO_VALUES, best.invalid_reason)
    return best


def _distance_from_valid(expected: Expected) -> int:
    if expected.reference_error:
        return 3
    if expected.invalid_reason:
        return 2
    return 0 if expected.is_specified else 1


def _expected(call: Call, backend: NumPy) -> Expected:
    try:
        _ = call.job
    except (StopIteration, ValueError):
        raise ConformanceError(f"{call.api} needs a tensor to write to") from None
    expected = Expected(call, backend)
    headroom = _HEADROOM + _BYTES_PER_ELEMENT * sum(x.values.size for x in call.inputs.values())
    with _memory_cap(headroom) if backend.device == "cpu" else nullcontext():  # CUDA reserves far more.
        summary = expected.summary
    out_of_memory = _OUT_OF_MEMORY.search(f"{summary.reference_error} {summary.unspecified}")
    if out_of_memory or sum(prod(answer.packed.shape) for answer in expected.outputs) > MAX_ELEMENTS:
        raise Skipped(_TOO_LARGE)
    if other_form := _NO_TENSOR.search(expected.reference_error or ""):
        raise Skipped(_NO_ARGUMENT, f"{other_form[1]} in the place of a tensor")
    if expected.invalid_reason == "unknown dtype":
        raise Skipped(_NO_DTYPE)
    return expected


@contextmanager
def _memory_cap(headroom: int) -> Iterator[None]:
    """A short line can ask for a huge result, and only running it tells. Past the cap it fails at once."""
    _start_libraries()
    before = resource.getrlimit(resource.RLIMIT_DATA)
    cap_memory(headroom)
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@cache
def _start_libraries() -> None:
    """OpenBLAS, which SciPy has too, ends the process if it cannot get its buffers."""
    NumPy().special.erf(np.ones((200, 200)) @ np.ones((200, 200)))
