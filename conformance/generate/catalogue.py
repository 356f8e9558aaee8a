"""All that a run can cover: ops, whose cases come from a domain, and topics, whose cases are scenarios."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from conformance.generate.case import Call, Case
from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.grid import grid
from conformance.generate.scenarios import written
from conformance.reference.dtypes import DType
from conformance.reference.registry import OPS, Op

ScenarioSource = Callable[[int, int], Iterable[Case]]  # from a seed and a number of examples


def _sequences(seed: int, examples: int) -> Iterable[Case]:
    from conformance.generate.sequences import sequences  # It is slow to import.

    return sequences(seed, examples)


TOPICS: dict[str, ScenarioSource] = {"paddle.Tensor.backward": _sequences}


def covered() -> list[str]:
    return sorted({*DOMAINS, *TOPICS, *(scenario.op for scenario in written())})


def spellings() -> dict[str, Sequence[str]]:
    return {name: OPS[name].apis if name in OPS else [name] for name in covered()}


def fixed_cases(name: str) -> list[Case]:
    """The generated cases that are the same for every seed."""
    return [*grid_cases(name), *large_cases(name)]


def grid_cases(name: str) -> list[Case]:
    return list(grid(OPS[name])) if name in DOMAINS else []


def large_cases(name: str) -> list[Case]:
    """These are quicker to make again than to store."""
    return list(long_sums(OPS[name])) if name in DOMAINS else []


def long_sums(op: Op) -> Iterator[Call]:
    """Yields each long sum of the op's domain in float32, and the first in float64 too."""
    declared = DOMAINS[op.name].long_sums
    for dtype, chosen in {DType.float32: declared, DType.float64: declared[:1]}.items():
        for long_sum in chosen:
            yield long_sum.call(op.name, dtype, Draw(op).rng("long sums"))


def written_cases(name: str) -> list[Case]:
    """The scenarios in `cases`."""
    return [scenario for scenario in written() if scenario.op == name]


def explored_cases(name: str, seed: int, examples: int) -> list[Case]:
    from conformance.generate.explore import explore  # It is slow to import.

    if name in TOPICS:
        return list(TOPICS[name](seed, examples))
    return list(explore(OPS[name], seed, examples)) if name in DOMAINS else []
