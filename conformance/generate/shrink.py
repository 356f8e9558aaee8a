"""The smaller cases that shrinking tries in place of a failing one. Many are invalid, which the reference finds out."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from inspect import Parameter
from itertools import chain, count
from math import copysign, isfinite
from typing import Any, NamedTuple, TypeVar

import numpy as np

from conformance.generate.case import Call, Case, Scenario
from conformance.generate.expressions import LONGEST_LITERAL
from conformance.generate.halving import halved_cases, is_large
from conformance.generate.in_modes import in_simpler_modes
from conformance.generate.inputs import Input, Values
from conformance.generate.keywords import with_out
from conformance.generate.literals import OPERATORS
from conformance.generate.objects import ObjectCase
from conformance.generate.programs.program import Program
from conformance.generate.programs.shrinking import shorter_programs
from conformance.generate.rewriting import plainer_programs
from conformance.generate.traits import operands_of
from conformance.generate.values import cast, magnitude
from conformance.reference.dtypes import FLOATS, INEXACT, DType
from conformance.reference.registry import OP_OF_API

C = TypeVar("C", bound=Case)
Edit = Callable[[Values], Any]

_PLAINER = {
    **dict.fromkeys([DType.uint8, DType.int8, DType.int16], DType.int32),
    DType.int32: DType.int64,
    DType.bool: DType.int64,
    DType.bfloat16: DType.float16,
    DType.complex128: DType.complex64,
}
_SMALL = 8  # A case with no more elements and axes than this is short enough to read.
_MOST_TO_ROUND = 256
_PATTERN = (0.5, -1.0, 0.25, 0.75, -0.5)
_WRITTEN_OUT_AND_LONG = range(48, 10_000)  # A tensor with more elements is made by a rule already.


class Size(NamedTuple):
    """Orders cases from small to large."""

    tensors: int  # the number of elements and axes in the inputs
    code: int  # the length of the program


def smaller_cases(case: Case) -> Iterator[Case]:
    """Yields cases that each differ from this one in a single way. Some may be no smaller, or the same."""
    if is_large(case):
        yield from halved_cases(case)
    elif isinstance(case, Call):
        yield from _in_keywords(case)
        for call in chain(_in_spelling(case), _in_execution(case), _in_arguments(case), _in_elements(case)):
            # The tensors of out= must go on fitting the result.
            yield (with_out(call) or call) if case.buffers else call
    elif isinstance(case, ObjectCase) and case.trains:
        yield from _in_object(case)
        if any(
            x.ndim > 2 for x in case.inputs.values()
        ):  # These are the gradients of a matrix, step by step.
            yield _edited(case, list(case.inputs.values()), partial(_cut, -2, 0))
        yield next(_in_values(case))
    elif isinstance(case, ObjectCase):
        yield from chain(_in_object(case), _in_execution(case), _in_elements(case))
    elif isinstance(case, Program):  # Each try is costly, so values and dtypes stay as they are.
        yield from shorter_programs(case)
        yield case.with_inputs(lambda x: replace(x, is_parameter=False))
        if not case.mode.executor.traces:
            yield from _in_shape(case)
        yield case.with_inputs(lambda x: replace(x, unknown_dims=False))
        yield case.with_inputs(lambda x: replace(x, grad=False))
        yield case.with_inputs(
            partial(_cast, [x for x in operands_of(case) if x.dtype in FLOATS], DType.float32)
        )
    elif isinstance(case, Scenario):
        for step in case.steps:
            rest = tuple(other for other in case.steps if other != step)
            yield replace(case, script=case.script.replace(f"{step}\n", "", 1), steps=rest)
        if case.inputs:
            yield from chain(_in_execution(case), _in_elements(case))


def polished_cases(case: Case, with_sum: bool, may_cut: bool, first_wrong: int = 0) -> Iterator[Case]:
    """Yields forms of a case that are easier to read, with the best first. `with_sum` is for a gradient."""
    sized = [case]
    if may_cut:
        cut = _edited(case, operands_of(case), _with_short_axes) if size(case).tensors > _SMALL else case
        sized[:0] = [cut] if with_sum else [cut.with_inputs(lambda x: replace(x, grad=False)), cut]
        if long := [x for x in operands_of(case) if x.values.size in _WRITTEN_OUT_AND_LONG and not x.seeded]:
            sized.insert(-1, _edited(case, long, partial(_repeating, first_wrong)))
        if isinstance(case, ObjectCase):
            plain = case if with_sum else case.with_inputs(lambda x: replace(x, grad=False))
            sized[:0] = [*_with_patterns(plain), plain]
        elif any(x.seeded for x in case.inputs.values()):
            sized[-1:-1] = [*_with_patterns(case), case.with_inputs(_with_round_seed)]
    forms = [form for smaller in sized for form in [*_with_round_values(smaller), smaller]]
    summed = [replace(form, is_summed=True) for form in forms] if with_sum else []
    distinct = {form.key: form for form in summed + forms if form.key != case.key}
    yield from (form for form in distinct.values() if form.is_sound)


def size(case: Case) -> Size:
    return Size(sum(x.values.size + x.ndim for x in case.inputs.values()), len(case.code))


def _in_object(case: ObjectCase) -> Iterator[ObjectCase]:
    """Tries a plainer constructor, fewer steps and results, less state, and shorter axes."""
    constructor = case.constructor
    yield replace(case, constructor=replace(constructor.by_position(constructor.required), api=case.op))
    for name in constructor.arguments:
        yield replace(case, constructor=constructor.with_arguments(_without(constructor.arguments, name)))
    for index in range(len(case.steps)):
        yield replace(case, steps=case.steps[:index] + case.steps[index + 1 :])
    if case.result and isinstance(listed := ast.parse(case.result, mode="eval").body, ast.List):
        for result in map(ast.unparse, listed.elts):
            used = [step for step in case.steps if not re.match(r"y\d+ = ", step) or step.startswith(result)]
            yield from (replace(case, result=result), replace(case, result=result, steps=tuple(used)))
    yield from plainer_programs(case)
    for key in case.state:
        yield replace(case, state=_without(case.state, key))
    floats = [x for x in case.inputs.values() if x.dtype in INEXACT]
    yield case.with_inputs(partial(_cast, floats, DType.float32))
    # A length of the inputs is often an argument too, as the number of channels is.
    for length in sorted({length for x in case.inputs.values() for length in x.shape if length > 2}):
        arguments = {
            name: 2 if type(value) is int and value == length else value
            for name, value in constructor.arguments.items()
        }
        shorter = _edited(case, list(case.inputs.values()), partial(_resized, length, 2))
        yield replace(shorter, constructor=constructor.with_arguments(arguments))


def _in_keywords(call: Call) -> Iterator[Call]:
    if len(call.aliases) > 1:
        yield replace(call, aliases={})
    for name in call.aliases:
        yield replace(call, aliases=_without(call.aliases, name))
    for name in call.extras:
        yield replace(call, extras=_without(call.extras, name))


def _without(mapping: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key != name}


def _in_spelling(call: Call) -> Iterator[Call]:
    if isinstance(next(iter(call.arguments.values()), None), Input) or call.api not in OPERATORS:
        yield replace(call, api=call.op)


def _in_execution(case: C) -> Iterator[C]:
    """Tries a simpler mode, and plainer ways to hand over the inputs."""
    known_dims = case.with_inputs(lambda x: replace(x, unknown_dims=False))
    yield from in_simpler_modes(known_dims)
    yield known_dims
    if case.is_called_again:
        yield replace(case, is_called_again=False)
    if case.second_only:
        yield case.with_inputs(lambda x: replace(x, second_only=False))
    if case.parameters:
        yield case.with_inputs(lambda x: replace(x, is_parameter=False))
    yield case.with_inputs(lambda x: replace(x, strided=False))
    yield case.with_inputs(lambda x: replace(x, grad=False))
    yield case.with_inputs(lambda x: replace(x, grad=x.dtype in INEXACT))
    operands = operands_of(case)
    for dtype in dict.fromkeys([DType.float32, *(_PLAINER.get(x.dtype, x.dtype) for x in operands)]):
        yield case.with_inputs(partial(_cast, operands, dtype))
        for operand in operands:
            yield case.with_inputs(partial(_cast, [operand], dtype))


def _cast(chosen: list[Input], dtype: DType, x: Input) -> Input:
    return replace(x, values=cast(x.wide, dtype), grad=x.grad and dtype in INEXACT) if x in chosen else x


def _in_arguments(call: Call) -> Iterator[Call]:
    parameters = OP_OF_API[call.api].signature.parameters
    operands = operands_of(call)
    for name, value in call.arguments.items():
        if parameters[name].default is not Parameter.empty:
            yield replace(call, arguments=_without(call.arguments, name))
        options = list(_plainer(value)) if all(value is not x for x in operands) else []
        if name in ("x", "y") and isinstance(value, int | float) and operands:
            options.append(
                replace(operands[0], values=cast(np.full(operands[0].shape, value), operands[0].dtype))
            )
        yield from (replace(call, arguments={**call.arguments, name: option}) for option in options)


def _plainer(value: Any) -> Iterator[Any]:
    match value:
        case bool():
            return
        case int():
            yield from (1, 0, 2, -1, abs(value))
        case float():
            yield from (2, 2.0, 2.25, abs(value))
        case Input() if value.ndim <= 1 and value.values.size <= 8:
            yield value.wide.tolist()
            if value.dtype is DType.int32:
                yield Input(value.wide, unknown_dims=value.unknown_dims, batch_only=value.batch_only)
        case slice():
            yield slice(None, value.stop, value.step)
            yield slice(value.start, None, value.step)
            yield slice(value.start, value.stop)
        case list() | tuple() if len(value) <= 8:
            for index, item in enumerate(value):
                before, after = value[:index], value[index + 1 :]
                yield type(value)([*before, *after])
                if not isinstance(item, Input):
                    yield from (type(value)([*before, plainer, *after]) for plainer in _plainer(item))


def _in_elements(case: C) -> Iterator[C]:
    return chain(_in_shape(case), _in_values(case))


def _edited(case: C, chosen: list[Input], edit: Edit) -> C:
    def change(x: Input) -> Input:
        values = cast(edit(x.wide), x.dtype) if x in chosen else x.values
        return replace(x, values=values, strided=x.strided and values.ndim > 1)

    return case.with_inputs(change)


def _in_shape(case: C) -> Iterator[C]:
    # A 0-dim tensor that stands for a number must not become a vector.
    operands = operands_of(case)
    inputs = [x for x in case.inputs.values() if (x.ndim or x in operands) and x not in case.buffers]
    groups = [inputs]
    if len(inputs) > 1:
        groups += [[x] for x in inputs[:3]]
    for chosen in groups:
        for axis in range(-max((x.ndim for x in chosen), default=0), 0):
            for part in (0, -1, slice(2), slice(-2, None), slice(1), "front", "back"):
                yield _edited(case, chosen, partial(_cut, axis, part))
        yield _edited(case, chosen, lambda values: values.reshape(-1))
        yield _edited(case, chosen, np.squeeze)
    for length in sorted({length for x in inputs for length in x.shape}):
        for shorter in {2, max(length // 2, 1)} - {length}:
            yield _edited(case, inputs, partial(_resized, length, shorter))
    for x in inputs[:3]:
        yield _edited(case, inputs, partial(_spread, x.shape))


def _cut(axis: int, part: int | slice | str, values: Values) -> Values:
    """Keeps one part of an axis, which counts from the end. "front" and "back" are its halves."""
    if values.ndim < -axis or not values.shape[axis]:
        return values
    half = (values.shape[axis] + 1) // 2
    kept = {"front": slice(half), "back": slice(-half, None)}[part] if isinstance(part, str) else part
    return np.asarray(values[(..., kept, *[slice(None)] * (-axis - 1))])


def _resized(old: int, new: int, values: Values) -> Values:
    """Gives every axis of the old length the new one."""
    shape = tuple(new if length == old else length for length in values.shape)
    return values[tuple(map(slice, shape))] if new < old else _spread(shape, values)


def _spread(shape: tuple[int, ...], values: Values) -> Values:
    return np.resize(values if values.size else _plain(np.zeros(shape), 0), shape)


def _plain(values: Values, offset: int) -> Values:
    """Distinct positive numbers in the same shape, which have no traits."""
    steps = np.arange(values.size).reshape(values.shape) * 2 + 2 + offset
    return steps if values.dtype.kind == "i" else steps * (0.3 + 0.13j) + 0.01


def _in_values(case: C) -> Iterator[C]:
    operands = [x for x in operands_of(case) if x.dtype is not DType.bool]
    plain = {x: cast(_plain(x.wide, offset), x.dtype) for offset, x in enumerate(operands)}
    yield _refilled(case, plain)
    for x in operands[:3]:
        for source in (plain[x], -plain[x], cast(magnitude(x.wide), x.dtype)):
            # The whole tensor is replaced, and then each element of a tiny one.
            for index in [..., *np.ndindex(x.shape)] if 1 < x.values.size <= 4 else [...]:
                values = x.values.copy()
                values[index] = source[index]
                yield _refilled(case, {x: values})


def _refilled(case: C, values: dict[Input, Values]) -> C:
    return case.with_inputs(lambda x: replace(x, values=values.get(x, x.values)))


def _with_short_axes(values: Values) -> Values:
    return np.asarray(values[(slice(2),) * values.ndim])


def _repeating(position: int, values: Values) -> Values:
    """Repeats three elements. An elementwise op may be wrong for only one value, so they start at its position."""
    return np.resize(np.roll(values, -position).flat[:3], values.shape)


def _with_patterns(case: C) -> Iterator[C]:
    """Gives each float tensor that is too long to write out a short pattern. An object's state tries one number first."""
    floats = {name: x for name, x in case.inputs.items() if x.dtype in FLOATS}
    patterned = {
        x: cast(np.resize(_PATTERN if (x.wide < 0).any() else np.abs(_PATTERN), x.shape), x.dtype)
        for x in floats.values()
        if x.values.size > LONGEST_LITERAL
    }
    if case.loaded:
        state = [x for name, x in floats.items() if name in case.loaded]
        yield _refilled(case, patterned | {x: cast(np.full(x.shape, 0.5), x.dtype) for x in state})
    yield _refilled(case, patterned)


def _with_round_seed(x: Input) -> Input:
    if not x.seeded or x.dtype not in INEXACT:
        return x
    low, high = (float(f"{bound:.1g}") for bound in (x.seeded.low, x.seeded.high))
    if max(abs(low), abs(high)) > float(x.dtype.limits.max):
        return x
    seeded = replace(x.seeded, low=low, high=high)
    return replace(x, values=seeded.array, made_from=seeded)


def _with_round_values(case: C) -> Iterator[C]:
    """Whole numbers take the place of those with many digits, and then their own first digits do."""
    floats = [x for x in case.inputs.values() if x.dtype in INEXACT]
    if sum(x.values.size for x in floats) > _MOST_TO_ROUND:
        return
    # The parts of the elements, as the decimals that are written for them.
    parts = {x: [float(str(part)) for part in _parts(x.values)] for x in floats}
    sizes = sorted({abs(part) for numbers in parts.values() for part in numbers if isfinite(part)})
    uneven = [size for size in sizes if not _is_round(size)]
    if not uneven:
        return
    unused = (number for number in count(1) if number not in sizes)
    roundings: list[dict[float, float]] = [dict(zip(uneven, unused, strict=False))]
    roundings += [{size: float(f"{size:.{digits}g}") for size in uneven} for digits in (1, 2)]
    for rounding in roundings:
        values = {}
        for x, numbers in parts.items():
            rounded = np.array([copysign(rounding.get(abs(part), part), part) for part in numbers])
            values[x] = cast(rounded.view(x.dtype.wide).reshape(x.shape), x.dtype)
        yield _refilled(case, values)


def _parts(values: Values) -> Values:
    flat = values.ravel()
    return flat.view(flat.real.dtype) if flat.dtype.kind == "c" else flat


def _is_round(number: float) -> bool:
    return float(f"{number:.1g}") == number or number % 0.25 == 0
