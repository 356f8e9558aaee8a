"""Large tensors travel, and are stored and written, as recipes: a few numbers from which their elements follow."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from math import prod
from typing import Any, Union

import numpy as np

from conformance.worker.protocol import Packed, unpack

PERIOD = 37  # The elements of a `Repeated` tensor repeat after so many.

# What may be done to the shuffled elements, as source with a place for them.
FORMS = {
    "": "{0}",
    "sorted": "np.sort({0})",
    "lower": "np.tril({0})",
    "upper": "np.triu({0})",
    "symmetric": "(lambda a: (a + a.swapaxes(-1, -2)) / 2)({0})",
}


@dataclass(frozen=True)
class Seeded:
    """Evenly spaced numbers from `low` to `high`, in an order that the seed gives and that has no period.

    NumPy promises never to change `RandomState`, and the rest is single IEEE operations. So the elements are the
    same under every version of NumPy and on every processor.
    """

    seed: int
    shape: tuple[int, ...]
    dtype: str  # NumPy's name
    low: float
    high: float
    levels: int = 0  # How many numbers there are to take from. With 0, there is one for each element.
    form: str = ""  # a key of `FORMS`
    diagonal: float = 0  # It is added to the diagonal of each matrix.

    @property
    def source(self) -> str:
        """An expression for the array, which needs only `np`."""
        elements = self._shuffled(self.seed)
        if (
            np.dtype(self.dtype).kind == "c"
        ):  # With a factor of 1j, each imaginary part would tie with a real one.
            elements = f"({elements} + 0.9j * {self._shuffled(self.seed + 1)})"
        if len(self.shape) != 1:
            elements += f".reshape({list(self.shape)})"
        elements = FORMS[self.form].format(elements)
        if self.diagonal:
            elements = f"({elements} + {self.diagonal!r} * np.eye({self.shape[-2]}, {self.shape[-1]}))"
        return f'{elements}.astype("{self.dtype}")'

    @cached_property
    def array(self) -> Any:
        """It comes from the very text that a repro shows, and is read-only."""
        with np.errstate(over="ignore"):  # Shrinking tries narrower dtypes, and drops a case that overflows.
            array = eval(self.source, {"np": np})
        array.flags.writeable = False
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        return Seeded, tuple(getattr(self, field.name) for field in fields(self))

    def _shuffled(self, seed: int) -> str:
        size = prod(self.shape)
        levels = self.levels or size
        ranks = f"np.random.RandomState({seed}).permutation({max(size, levels)})"
        if levels != size:
            ranks += f"[:{size}]" if levels > size else f" % {levels}"
        width, gaps = self.high - self.low, max(levels - 1, 1)
        if np.dtype(self.dtype).kind in "fc":
            scaled = f"{ranks} / {gaps} * {width:.12g}"
        else:
            scaled = ranks if width // gaps == 1 else f"{ranks} * {width // gaps}"
        return f"({scaled} {'-' if self.low < 0 else '+'} {abs(self.low)!r})" if self.low else f"({scaled})"


@dataclass(frozen=True)
class Repeated:
    """The same `PERIOD` elements over and over. Equal terms round alike, which is the hardest test of a long sum."""

    period: Packed
    shape: tuple[int, ...]

    @property
    def array(self) -> Any:
        size = prod(self.shape)
        return np.tile(unpack(self.period), size // PERIOD + 1)[:size].reshape(self.shape)


Recipe = Union[Seeded, Repeated]


class PackedByRecipe(Packed):
    """A packed tensor that is pickled as its recipe."""

    recipe: Recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return packed_by_recipe, (self.recipe,)


def packed_by_recipe(recipe: Recipe) -> Packed:
    array = recipe.array
    packed = PackedByRecipe(array.dtype.str, array.shape, array.tobytes())
    packed.recipe = recipe
    return packed


def repeats(values: Any) -> bool:
    """Whether a long array is its first `PERIOD` elements over and over."""
    if values.size <= 2 * PERIOD:
        return False
    flat = values.reshape(-1)
    return bool(flat[PERIOD:].tobytes() == flat[:-PERIOD].tobytes())
