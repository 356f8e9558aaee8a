"""The smaller cases that shrinking tries in place of a large one. Each is costly, so they are few and bold."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from inspect import Parameter
from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Call, Case
from conformance.generate.inputs import Input
from conformance.generate.literals import OPERATORS
from conformance.generate.objects import ObjectCase
from conformance.generate.seeding import MOST_LITERAL
from conformance.generate.traits import MANY_ELEMENTS, operands_of
from conformance.generate.values import cast
from conformance.reference.dtypes import INEXACT, INTS
from conformance.reference.registry import OP_OF_API
from conformance.worker.modes import Mode

_SHORT = 4  # No length is cut below this.
_MOST_ALONE = 3  # So many lengths are also cut alone.


def is_large(case: Case) -> bool:
    return any(x.seeded or x.values.size >= MANY_ELEMENTS for x in case.inputs.values())


def halved_cases(case: Case) -> Iterator[Case]:
    """Yields the case with its lengths cut to a few, to an eighth and to a half, and in a few plainer forms."""
    lengths = sorted(
        {length for x in case.inputs.values() for length in x.shape if length > _SHORT}, reverse=True
    )
    groups = [lengths, *([length] for length in lengths[:_MOST_ALONE])] if len(lengths) > 1 else [lengths]
    for group in filter(None, groups):
        for divisor in (group[0], 8, 2):
            yield _cut(case, {length: max(length // divisor, _SHORT) for length in group})
    if any(x.grad for x in case.inputs.values()):
        yield case.with_inputs(lambda x: replace(x, grad=False))
    if case.mode is not Mode.DYNAMIC:
        yield replace(case, mode=Mode.DYNAMIC)
    if isinstance(case, Call):
        if case.api != case.op and case.api not in OPERATORS:
            yield replace(case, api=case.op)
        parameters = OP_OF_API[case.api].signature.parameters
        for name in case.arguments:
            if parameters[name].default is not Parameter.empty:
                yield replace(
                    case, arguments={key: value for key, value in case.arguments.items() if key != name}
                )


def _cut(case: Case, shorter: Mapping[int, int]) -> Case:
    """Gives each of these lengths its new value, in the tensors and wherever an argument names it."""
    cut = case.with_inputs(partial(_cut_tensor, shorter, operands_of(case)))
    if isinstance(cut, ObjectCase):  # A length is often an argument too, as the number of channels is.
        arguments = {name: _cut_numbers(shorter, value) for name, value in cut.constructor.arguments.items()}
        return replace(cut, constructor=replace(cut.constructor, arguments=arguments))
    if not isinstance(cut, Call):
        return cut
    return replace(
        cut, arguments={name: _cut_numbers(shorter, value) for name, value in cut.arguments.items()}
    )


def _cut_numbers(shorter: Mapping[int, int], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_cut_numbers(shorter, item) for item in value)
    return shorter.get(value, value) if type(value) is int else value


def _cut_tensor(shorter: Mapping[int, int], operands: list[Input], x: Input) -> Input:
    shape = tuple(shorter.get(length, length) for length in x.shape)
    limit = _new_limit(shorter, x) if x.dtype in INTS and x not in operands else None
    if not x.seeded:
        values = x.values[tuple(map(slice, shape))]
        return replace(x, values=np.array(values % limit if limit else values))
    seeded = replace(x.seeded, shape=shape)
    if limit:
        seeded = replace(seeded, low=0, high=limit - 1, levels=limit)
    if prod(shape) > MOST_LITERAL:
        return replace(x, values=seeded.array, made_from=seeded)
    if x.dtype not in INEXACT or seeded.levels:
        return replace(x, values=seeded.array.copy())
    # Tensors of one size and range hold the same numbers, and those ties would be a new trait.
    values = seeded.array.astype(x.dtype.wide) * (1 - seeded.seed % 97 / 10_000)
    # Rounding scales the numbers up, which huge ones would not survive.
    return replace(x, values=cast(values.round(4) if abs(values).max(initial=0) < 2**53 else values, x.dtype))


def _new_limit(shorter: Mapping[int, int], index: Input) -> int | None:
    """An index is taken to point along the shortest axis that it fits."""
    highest = index.values.max(initial=0)
    length = min((length for length in shorter if length > highest), default=None)
    return shorter[length] if length and highest >= shorter[length] else None
