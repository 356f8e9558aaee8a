"""All that a run can cover: ops, whose cases come from a domain, and topics, whose cases are scenarios."""

from collections.abc import Callable, Iterable, Sequence

from conformance.generate.case import Case
from conformance.generate.draw import DOMAINS
from conformance.generate.grid import grid
from conformance.reference.registry import OPS

ScenarioSource = Callable[[int, int], Iterable[Case]]  # from a seed and a number of examples

TOPICS: dict[str, ScenarioSource] = {}


def covered() -> list[str]:
    return sorted({*DOMAINS, *TOPICS})


def spellings() -> dict[str, Sequence[str]]:
    return {name: OPS[name].apis if name in OPS else [name] for name in covered()}


def fixed_cases(name: str) -> list[Case]:
    """The same for every seed."""
    return list(grid(OPS[name])) if name in DOMAINS else []


def written_cases(name: str) -> list[Case]:
    """The scenarios in `cases`."""
    return []


def explored_cases(name: str, seed: int, examples: int) -> list[Case]:
    from conformance.generate.explore import explore  # slow to import

    return list(explore(OPS[name], seed, examples) if name in DOMAINS else TOPICS[name](seed, examples))
