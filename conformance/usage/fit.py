"""How surely a change reaches a call."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    NO = 0
    RARE = 1  # only with an input such as an empty, a complex or an invalid one
    MAYBE = 2  # The source does not tell.
    YES = 3


class Fit(NamedTuple):
    level: Level
    depends_on: str = ""  # what the source does not tell


NO, RARE, YES = Fit(Level.NO), Fit(Level.RARE), Fit(Level.YES)
UNSEEN = Fit(Level.MAYBE, "arguments that are not written there")
IN_A_LAYER = Fit(Level.MAYBE, "what the layer passes on")


def maybe(depends_on: str) -> Fit:
    return Fit(Level.MAYBE, depends_on)


def all_of(fits: Iterable[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.level, default=YES)


def any_of(fits: Iterable[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.level, default=NO)
