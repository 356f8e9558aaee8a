"""The input tensors of a case."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from conformance.reference.dtypes import DType
from conformance.worker.protocol import Feed, Packed, pack
from conformance.worker.recipes import PERIOD, Recipe, Repeated, Seeded, packed_by_recipe, repeats

Values = NDArray[Any]

_DTYPES = {dtype.storage: dtype for dtype in DType}


@dataclass(frozen=True, eq=False)
class Input:
    """An input tensor of a case: its elements, and how it is handed to Paddle."""

    values: Values
    grad: bool = False
    strided: bool = False
    device: str = ""  # "cpu" or "cuda", if the text of the call asks for one
    unknown_dims: bool = False  # whether a program is built without knowing the first two lengths
    made_from: Seeded | None = None  # It counts only for as long as `values` is its very array.
    is_parameter: bool = False  # whether a model holds it as a parameter, where the mode makes a model
    # Whether only the second backward pass takes its gradient, as with the weights under a gradient penalty.
    second_only: bool = False
    batch_only: bool = False  # whether of the `unknown_dims` the second is known after all

    @classmethod
    def from_seed(cls, seeded: Seeded, grad: bool = False) -> Self:
        return cls(seeded.array, grad, made_from=seeded)

    @property
    def seeded(self) -> Seeded | None:
        """The seed and the shape that the elements follow from, if there are any."""
        return self.made_from if self.made_from and self.made_from.array is self.values else None

    @property
    def recipe(self) -> Recipe | None:
        """A short description of the elements, which a large tensor has."""
        if not self.seeded and repeats(self.values):
            return Repeated(pack(self.as_sent.reshape(-1)[:PERIOD]), self.shape)
        return self.seeded

    @property
    def packed(self) -> Packed:
        recipe = self.recipe
        return packed_by_recipe(recipe) if recipe else pack(self.as_sent)

    def feed(self, name: str) -> Feed:
        return Feed(name, self.packed, self.grad, self.strided, self.declared_shape)

    def __getstate__(self) -> dict[str, Any]:
        """A large tensor is pickled as its recipe."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"values": self.recipe or self.values, "made_from": self.seeded}

    def __setstate__(self, state: dict[str, Any]) -> None:
        values = state["values"]
        if isinstance(values, Seeded | Repeated):
            values = values.array
            if values.dtype == np.uint16:
                values = values.view(DType.bfloat16.storage)
        vars(self).update(state, values=values)

    @property
    def dtype(self) -> DType:
        return _DTYPES[self.values.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def ndim(self) -> int:
        return self.values.ndim

    @property
    def declared_shape(self) -> tuple[int, ...]:
        """The shape that a program is told, with -1 for an unknown length. A vector's is always known."""
        if not self.unknown_dims or self.ndim < 2:
            return self.shape
        return (-1, self.shape[1] if self.batch_only else -1, *self.shape[2:])

    @property
    def as_sent(self) -> Values:
        """The elements as Paddle takes them from NumPy, which for bfloat16 is as uint16."""
        return self.values.view(np.uint16) if self.dtype is DType.bfloat16 else self.values

    @cached_property
    def wide(self) -> Values:
        """The elements as bool, int64, float64 or complex128."""
        return self.values.astype(self.dtype.wide)
