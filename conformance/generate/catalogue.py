"""All that a run can cover: ops and classes, whose cases come from a domain, and topics, whose cases are scripts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import ceil

from conformance.generate import py_layers, round_trips
from conformance.generate.case import Call, Case
from conformance.generate.class_grid import class_grid
from conformance.generate.draw import CLASS_DOMAINS, DOMAINS, Draw
from conformance.generate.grid import GridDraw, grid
from conformance.generate.large import large_cases
from conformance.generate.magnitudes import mid_range_cases
from conformance.generate.mode_samples import explored_mode_samples, mode_samples
from conformance.generate.programs import program, topics
from conformance.generate.reseeding import reseeded
from conformance.generate.scenarios import written
from conformance.generate.views import writes_through_views
from conformance.reference.classes import CLASSES, ApiClass
from conformance.reference.dtypes import DType
from conformance.reference.registry import OPS, Api, Op
from conformance.worker.modes import Mode

# Of the examples that an op gets, a class gets this share for each way to vary its case, and at most the whole share.
_SHARE_OF_A_VARIATION = 0.004
_CLASS_SHARE = 0.2
ScenarioSource = Callable[[int, int], Iterable[Case]]  # from a seed and a number of examples


def _sequences(seed: int, examples: int) -> Iterable[Case]:
    from conformance.generate.sequences import sequences  # It is slow to import.

    return sequences(seed, examples)


TOPICS: dict[str, ScenarioSource] = {"paddle.Tensor.backward": _sequences}
FIXED_TOPICS = {py_layers.API: py_layers.py_layers, round_trips.API: round_trips.round_trips}


def covered() -> list[str]:
    return sorted(
        {
            *DOMAINS,
            *CLASS_DOMAINS,
            *TOPICS,
            *FIXED_TOPICS,
            *program.TOPICS,
            *(scenario.op for scenario in written()),
        }
    )


def spellings() -> dict[str, Sequence[str]]:
    records = {**OPS, **CLASSES}
    return {name: records[name].apis if name in records else [name] for name in covered()}


def fixed_cases(name: str) -> list[Case]:
    """The generated cases that are the same for every seed."""
    if name in program.TOPICS:
        return list(topics.fixed_programs(name))
    if name in FIXED_TOPICS:
        return list(FIXED_TOPICS[name]())
    if name in CLASS_DOMAINS:
        return [*{case.key: case for case in class_grid(CLASSES[name])}.values(), *reseeded(CLASSES[name])]
    if name not in DOMAINS:
        return []
    op = OPS[name]
    sources = [grid(op), long_sums(op), writes_through_views(name), reseeded(op)]
    return list(chain(*sources, mid_range_cases(op), large_cases(op)))


def fixed_mode_cases(name: str) -> list[Case]:
    """The sample that runs in the costly modes, which is quick to make without the other fixed cases."""
    return list(mode_samples(record)) if (record := _record(name)) else []


def explored_mode_cases(name: str, seed: int, examples: int) -> list[Case]:
    return list(explored_mode_samples(record, seed, examples)) if (record := _record(name)) else []


def modes_of(name: str) -> set[Mode]:
    """Those that `fixed_cases` and `explored_cases` may have."""
    return {Mode.DYNAMIC, Mode.STATIC} if _record(name) else set(Mode)


def _record(name: str) -> Api | None:
    if name in CLASS_DOMAINS:
        return CLASSES[name]
    return OPS[name] if name in DOMAINS else None


def long_sums(op: Op) -> Iterator[Call]:
    """Yields each long sum of the op's domain in float32, and the first in float64 too."""
    declared = DOMAINS[op.name].long_sums
    for dtype, chosen in {DType.float32: declared, DType.float64: declared[:1]}.items():
        for long_sum in chosen:
            yield long_sum.call(op.name, dtype, Draw(op).rng("long sums"))


def written_cases(name: str) -> list[Case]:
    """The scenarios in `cases`."""
    return [scenario for scenario in written() if scenario.op == name]


def _share(record: ApiClass) -> float:
    """The grid of a class with few choices leaves little to explore."""
    draw = GridDraw(record, {})
    draw.object_case()
    variations = sum(choice.valid - 1 for choice in draw.later_choices)
    return min(max(variations, 1) * _SHARE_OF_A_VARIATION, _CLASS_SHARE)


def explored_cases(name: str, seed: int, examples: int) -> list[Case]:
    from conformance.generate.explore import explore, explore_class  # It is slow to import.

    if name in CLASS_DOMAINS:
        return list(explore_class(CLASSES[name], seed, ceil(examples * _share(CLASSES[name]))))
    if name in program.TOPICS:
        return list(topics.explored_programs(name, seed, examples))
    if name in TOPICS:
        return list(TOPICS[name](seed, examples))
    return list(explore(OPS[name], seed, examples)) if name in DOMAINS else []
