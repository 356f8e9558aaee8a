"""What a random call has drawn, and by which law.

Paddle's stream of random numbers is not the reference's, so no value can be compared. A random call notes one of
these records instead, from which `generate/random_tests.py` writes the tests that a release's result has to pass.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Independent:
    """Each element is drawn on its own, by the law that `scipy.stats` has under this name.

    The parameters broadcast to the result. For a complex result they hold for its two parts, along one more axis.
    """

    law: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    excludes_top: bool = False  # Whether the upper end of the range is ruled out, even after rounding.

    @property
    def is_discrete(self) -> bool:
        return self.law in ("bernoulli", "binom", "geom", "poisson", "randint")


@dataclass(frozen=True)
class Mask:
    """An element becomes `scale * x + shift` if its cell of the mask is kept, and else `blank`."""

    x: NDArray[Any]
    shape: tuple[int, ...]  # It broadcasts to that of `x`.
    drop_rate: float
    scale: float
    shift: float = 0.0
    blank: float = 0.0


@dataclass(frozen=True)
class Slopes:
    """Each negative element is multiplied by a slope of its own, which is uniform between the two."""

    x: NDArray[Any]
    lower: float
    upper: float


@dataclass(frozen=True)
class Permutation:
    """The result has the numbers below its length in any order."""


@dataclass(frozen=True)
class Categories:
    """Each row of the result has indices that are drawn by one row of probabilities."""

    probabilities: NDArray[Any]
    replacement: bool


@dataclass(frozen=True)
class GumbelSoftmax:
    """The result is the softmax of `x` with Gumbel noise, or if `hard`, marks its largest element."""

    x: NDArray[Any]
    temperature: float
    hard: bool
    axis: int


@dataclass(frozen=True)
class Orthogonal:
    """The rows or the columns, whichever are fewer, are orthogonal and `gain` long."""

    gain: float


Drawn = Independent | Mask | Slopes | Permutation | Categories | GumbelSoftmax | Orthogonal
