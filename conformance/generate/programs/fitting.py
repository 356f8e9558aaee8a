"""Has an op's own domain draw a call for a value that a program has already."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from conformance.generate.case import Call
from conformance.generate.draw import DOMAINS, Choice, Draw
from conformance.generate.inputs import Input, Values
from conformance.generate.notation import call_with
from conformance.generate.shapes import Shape
from conformance.generate.values import SIGNED, Span
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

T = TypeVar("T")

# These choices only lead to edges, which the op's own cases try.
_KEPT_ORDINARY = ("values of ", "dtype", "result dtype", "form of ", "mixed", "ranks", "any shape")
_SPAN: Span = (-1.5, 1.5)  # Sums of products would leave the range in which an activation bends.


class FittingDraw(Draw):
    """Answers with the shape and the dtype of `operand`, with what is `given` by name, and otherwise at random.

    `variety` is the chance that a choice is not the ordinary one. Without an operand, the domain's shapes stay.
    """

    def __init__(
        self,
        op: Op,
        chance: np.random.Generator,
        own_dtype: DType,
        operand: Shape | None,
        given: Mapping[str, Any],
        variety: float,
    ) -> None:
        super().__init__(op, int(chance.integers(2**30)))
        self.chance = chance
        self.own_dtype = own_dtype
        self.operand = operand
        self.given = {**_choices_for(op, operand, given), **given}
        self.variety = variety
        # The domains of matrix products ask for the rows and then the columns of their first operand.
        self._lengths = list((1, *operand)[-2:]) if operand else []

    def step(self) -> Call:
        """The call in any plain spelling. Its tensors are fresh, and no two are the same object."""
        call = call_with(self.op.name, DOMAINS[self.op.name].arguments(self))
        return replace(call, api=self._spelling(call)).with_inputs(replace)

    def choose(self, choice: Choice) -> int:
        if (
            choice.valid == 1
            or choice.name.startswith(_KEPT_ORDINARY)
            or self.chance.random() >= self.variety
        ):
            return 0
        return int(self.chance.integers(1, choice.valid))

    def pick(self, name: str, ordinary: T, *others: T, **options: Any) -> T:
        if name in self.given:
            chosen: T = self.given[name]
            return chosen
        return super().pick(name, ordinary, *others, **options)

    def length(self, ordinary: int, *bounds: int) -> int:
        return self._lengths.pop(0) if self._lengths else ordinary

    def elements(self, name: str, shape: Shape, dtype: DType, span: Span) -> Values:
        return super().elements(name, shape, dtype, _SPAN if span == SIGNED else span)

    def dtype(
        self, name: str = "dtype", among: Collection[DType] | None = None, pair_with: Collection[DType] = ()
    ) -> DType:
        return self.own_dtype

    def shape(
        self, name: str = "shape", min_rank: int = 0, max_rank: int = 6, pair_with: Sequence[Shape] = ()
    ) -> Shape:
        return self.operand or (2, 3)

    def shapes(
        self, name: str = "shapes", pair_with: Sequence[tuple[Shape, Shape]] = ()
    ) -> tuple[Shape, Shape]:
        own = self.shape()
        return own, self.pick("partner", own, own[-1:], (*own[:-1], 1), (1, *own[1:]), (1,))


def first_operand(call: Call) -> Input | None:
    """The tensor whose place a value of the program takes."""
    return next(iter(call.inputs.values()), None)


def _choices_for(op: Op, shape: Shape | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The choices by which the domains of images and of layers settle the shapes of their weights."""
    if shape is None:
        return {}
    if len(shape) < 3 or "data_format" not in op.signature.parameters:
        return {"shape": shape, "channels last": False}
    is_last = given.get("channels last", False)
    channels = shape[-1] if is_last else shape[1]
    spatial = "DHW"[-len(shape) + 2 :] if len(shape) > 3 else "L"
    choices = {
        "shape": (shape[0], channels, *shape[1:-1]) if is_last else shape,
        "layout": f"N{spatial}C" if is_last else f"NC{spatial}",
        "channels last": is_last,
    }
    return choices | {"channels": (1, channels, 3)} if ".conv" in op.name else choices
