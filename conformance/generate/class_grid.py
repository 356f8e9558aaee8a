"""The grid of a class: each variation alone and by position, the pairs that its domain asks for, and mixtures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations

from conformance.generate.draw import Choice, Draw
from conformance.generate.grid import GridDraw, ValidGridDraw, nested_variations
from conformance.generate.layer_uses import reloaded
from conformance.generate.objects import ObjectCase
from conformance.reference.classes import ApiClass

_MIXTURES = 12


def class_grid(record: ApiClass) -> Iterator[ObjectCase]:
    """Yields the cases that are the same in every run. The edges of an op are left to that op's own grid."""
    ordinary = GridDraw(record, {})
    first = ordinary.object_case()
    choices = ordinary.later_choices
    yield first
    yield replace(first, constructor=first.constructor.by_keyword())
    yield from (replace(first, constructor=replace(first.constructor, api=api)) for api in record.apis[1:])
    yield by_position(first)
    yield from reloaded(first)
    yield from _by_alias(record, choices)
    for choice in choices:
        for option in range(1, choice.total):
            yield (case := GridDraw(record, {choice.name: option}).object_case())
            if option < choice.valid and repr(case.constructor) != repr(first.constructor):
                yield by_position(case)
    for variations in chain(_pairs(choices), nested_variations(record, GridDraw.object_case)):
        yield ValidGridDraw(record, variations).object_case()
    for count, variations in enumerate(_mixtures(record, choices)):
        case = ValidGridDraw(record, variations).object_case()
        yield by_position(case) if count % 3 == 2 else case


def _by_alias(record: ApiClass, choices: list[Choice]) -> Iterator[ObjectCase]:
    """Yields for each other keyword the first case that gives the argument which it stands for."""
    variations = [{}, *({choice.name: option} for choice in choices for option in range(1, choice.valid))]
    for alias, name in record.aliases.items():
        cases = (GridDraw(record, variation).object_case() for variation in variations)
        case = next(case for case in cases if name in case.constructor.arguments)
        arguments = {
            alias if key == name else key: value for key, value in case.constructor.arguments.items()
        }
        yield replace(case, constructor=replace(case.constructor.by_keyword(), arguments=arguments))


def by_position(case: ObjectCase) -> ObjectCase:
    return replace(case, constructor=case.constructor.by_position())


def _pairs(choices: list[Choice]) -> Iterator[dict[str, int]]:
    """Each option under `pair_with` meets each valid option of every other choice."""
    options = [(choice, option) for choice in choices for option in range(1, choice.valid)]
    for (first, one), (second, other) in combinations(options, 2):
        if first is not second and (one <= first.paired or other <= second.paired):
            yield {first.name: one, second.name: other}


def _mixtures(record: ApiClass, choices: list[Choice]) -> Iterator[dict[str, int]]:
    varied = [choice for choice in choices if choice.valid > 1]
    rng = Draw(record).rng("mixtures")
    for _ in range(min(_MIXTURES, len(varied) * (len(varied) - 1))):
        yield {choice.name: int(rng.integers(1, choice.valid)) for choice in varied if rng.random() < 2 / 3}
