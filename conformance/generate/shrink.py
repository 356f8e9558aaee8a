"""The plainer neighbours of a case, for shrinking. Many are invalid, which the reference finds out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from inspect import Parameter
from itertools import chain
from typing import Any

import numpy as np

from conformance.generate.case import OPERATORS, Call, Case, Input, Scenario, Values
from conformance.generate.keywords import with_out
from conformance.generate.traits import operands_of
from conformance.generate.values import held, magnitude
from conformance.reference.dtypes import INEXACT, DType
from conformance.reference.registry import OP_OF_API

Edit = Callable[[Values], Any]

_PLAINER = {
    **dict.fromkeys([DType.uint8, DType.int8, DType.int16], DType.int32),
    DType.int32: DType.int64,
    DType.bool: DType.int64,
    DType.bfloat16: DType.float16,
    DType.complex128: DType.complex64,
}


def smaller_cases(case: Case) -> Iterator[Case]:
    if isinstance(case, Scenario):
        for step in case.steps:
            rest = tuple(other for other in case.steps if other != step)
            yield replace(case, code=case.code.replace(f"{step}\n", "", 1), steps=rest)
    else:
        yield from _in_keywords(case)
        for call in chain(_in_form(case), _in_arguments(case), _in_shape(case), _in_values(case)):
            # The tensors of out= must go on fitting the result.
            yield (with_out(call) or call) if case.buffers else call


def size(case: Case) -> tuple[int, int]:
    return sum(x.values.size + x.ndim for x in case.inputs.values()), len(case.job.code)


def _in_keywords(call: Call) -> Iterator[Call]:
    if len(call.aliases) > 1:
        yield replace(call, aliases={})
    for name in call.aliases:
        yield replace(call, aliases=_without(call.aliases, name))
    for name in call.extras:
        yield replace(call, extras=_without(call.extras, name))


def _without(mapping: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key != name}


def _in_form(call: Call) -> Iterator[Call]:
    if isinstance(next(iter(call.arguments.values()), None), Input) or call.api not in OPERATORS:
        yield replace(call, api=call.op)
    yield replace(call, static=False, unknown_dims=False)
    yield replace(call, unknown_dims=False)
    yield call.with_inputs(lambda x: replace(x, strided=False))
    yield call.with_inputs(lambda x: replace(x, grad=False))
    yield call.with_inputs(lambda x: replace(x, grad=x.dtype in INEXACT))
    operands = operands_of(call)
    for dtype in dict.fromkeys([DType.float32, *(_PLAINER.get(x.dtype, x.dtype) for x in operands)]):
        yield call.with_inputs(partial(_cast, operands, dtype))
        for one in operands:
            yield call.with_inputs(partial(_cast, [one], dtype))


def _cast(chosen: list[Input], dtype: DType, x: Input) -> Input:
    return Input(held(x.wide, dtype), x.grad and dtype in INEXACT, x.strided) if x in chosen else x


def _in_arguments(call: Call) -> Iterator[Call]:
    parameters = OP_OF_API[call.api].signature.parameters
    operands = operands_of(call)
    for name, value in call.arguments.items():
        if parameters[name].default is not Parameter.empty:
            yield replace(call, arguments=_without(call.arguments, name))
        options = list(_plainer(value)) if all(value is not x for x in operands) else []
        if name in ("x", "y") and isinstance(value, int | float) and operands:
            options.append(
                replace(operands[0], values=held(np.full(operands[0].shape, value), operands[0].dtype))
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
            yield from [Input(value.wide)] if value.dtype is DType.int32 else []
        case slice():
            yield slice(None, value.stop, value.step)
            yield slice(value.start, None, value.step)
            yield slice(value.start, value.stop)
        case list() | tuple() if len(value) <= 8:
            for at, item in enumerate(value):
                yield value[:at] + value[at + 1 :]  # type: ignore[operator]
                if not isinstance(item, Input):
                    yield from (
                        type(value)([*value[:at], plainer, *value[at + 1 :]]) for plainer in _plainer(item)
                    )


def _edited(call: Call, chosen: list[Input], edit: Edit) -> Call:
    def change(x: Input) -> Input:
        values = held(edit(x.wide), x.dtype) if x in chosen else x.values
        return Input(values, x.grad, x.strided and values.ndim > 1)

    return call.with_inputs(change)


def _in_shape(call: Call) -> Iterator[Call]:
    # A 0-dim tensor that stands for a number must not become a vector.
    inputs = [x for x in call.inputs.values() if x.ndim or x in operands_of(call)]
    inputs = [x for x in inputs if x not in call.buffers]
    for chosen in [inputs, *([x] for x in inputs[:3] if len(inputs) > 1)]:
        for axis in range(-max((x.ndim for x in chosen), default=0), 0):
            for part in (0, -1, slice(2), slice(-2, None), slice(1), "front", "back"):
                yield _edited(call, chosen, partial(_cut, axis, part))
        yield _edited(call, chosen, lambda values: values.reshape(-1))
        yield _edited(call, chosen, np.squeeze)
    for length in sorted({length for x in inputs for length in x.shape}):
        for shorter in {2, max(length // 2, 1)} - {length}:
            yield _edited(call, inputs, partial(_resized, length, shorter))
    for model in inputs[:3]:
        yield _edited(call, inputs, partial(_spread, model.shape))


def _cut(axis: int, part: int | slice | str, values: Values) -> Values:
    if values.ndim < -axis or not values.shape[axis]:
        return values
    half = (values.shape[axis] + 1) // 2
    kept = {"front": slice(half), "back": slice(-half, None)}[part] if isinstance(part, str) else part
    return np.asarray(values[(..., kept, *[slice(None)] * (-axis - 1))])


def _resized(length: int, to: int, values: Values) -> Values:
    shape = tuple(to if own == length else own for own in values.shape)
    return values[tuple(map(slice, shape))] if to < length else _spread(shape, values)


def _spread(shape: tuple[int, ...], values: Values) -> Values:
    return np.resize(values if values.size else _plain(np.zeros(shape), 0), shape)


def _plain(values: Values, offset: int) -> Values:
    steps = np.arange(values.size).reshape(values.shape) * 2 + 2 + offset
    return steps if values.dtype.kind == "i" else steps * (0.3 + 0.13j) + 0.01


def _in_values(call: Call) -> Iterator[Call]:
    operands = [x for x in operands_of(call) if x.dtype is not DType.bool]
    plain = {x: held(_plain(x.wide, offset), x.dtype) for offset, x in enumerate(operands)}
    yield _refilled(call, plain)
    for x in operands[:3]:
        for source in (plain[x], -plain[x], held(magnitude(x.wide), x.dtype)):
            for at in [..., *np.ndindex(x.shape)] if 1 < x.values.size <= 4 else [...]:
                values = x.values.copy()
                values[at] = source[at]
                yield _refilled(call, {x: values})


def _refilled(call: Call, values: dict[Input, Values]) -> Call:
    return call.with_inputs(lambda x: replace(x, values=values.get(x, x.values)))
