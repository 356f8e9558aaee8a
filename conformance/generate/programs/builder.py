"""Writes a program one step at a time, and keeps only the steps that the reference finds valid."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from conformance.generate import values
from conformance.generate.case import Call
from conformance.generate.in_place import in_place_spellings
from conformance.generate.inputs import Input
from conformance.generate.literals import literal
from conformance.generate.programs.fitting import FittingDraw, first_operand
from conformance.generate.programs.program import Program
from conformance.generate.programs.shrinking import returning
from conformance.generate.programs.soundness import has_twins
from conformance.generate.programs.steps import GETITEM, SETITEM
from conformance.generate.programs.trial import Trial, Unsound, is_moderate
from conformance.generate.shapes import Shape
from conformance.nested import instances_in, leaves
from conformance.reference.dtypes import FLOATS, DType
from conformance.reference.registry import OPS
from conformance.reference.tensor import Tensor

T = TypeVar("T")

_ATTEMPTS = 6
_MOST_RESULTS = 3
_MOST_ELEMENTS = 400
_WEIGHTS = ("weight", "bias", "running_mean", "running_var")
_POSITIONS = re.compile(r"ind|mask|label|condition")  # Other integer tensors stand for an axis or a shape.


class Builder:
    """A program in the making. Inputs are named x1 and so on, parameters w1, and results v1.

    A method that cannot go on raises `Unsound`, and leaves the program as it was.
    """

    def __init__(self, topic: str, chance: np.random.Generator, variety: float = 0) -> None:
        self.topic = topic
        self.chance = chance
        self.variety = variety  # the chance that an option is not the ordinary one
        self.dtype = DType.float32
        self.lines: list[str] = []
        self.tensors: dict[str, Input] = {}
        self.trial = Trial({})
        self.counts: Counter[str] = Counter()

    def among(self, options: Sequence[T]) -> T:
        return options[int(self.chance.integers(len(options)))]

    def happens(self, chance: float) -> bool:
        return bool(self.chance.random() < chance)

    def value(self, name: str) -> Input:
        return self.trial.value(name)

    def shape(self, name: str) -> Shape:
        return tuple(self.trial.scope[name].shape)

    def fresh_name(self, letter: str = "v") -> str:
        self.counts[letter] += 1
        return f"{letter}{self.counts[letter]}"

    def input(self, shape: Shape, is_parameter: bool = False) -> str:
        elements = values.ordinary(self.chance, shape, self.dtype, (-2.0, 2.0))
        return self._declare(Input(elements, is_parameter=is_parameter))

    def write(self, source: str) -> None:
        """Adds statements, and runs them."""
        self.trial.run(source)
        self.lines.append(source)

    def assign(self, expression: str) -> str:
        name = self.fresh_name()
        self.write(f"{name} = {expression}")
        return name

    def apply(
        self,
        op: str,
        operand: str | None,
        others: Sequence[str] = (),
        given: Mapping[str, Any] = {},
    ) -> list[str]:
        """Adds a call of an op, and returns the names of its results.

        `others` take the place of further operands that have their shape. `given` settles choices of the domain.
        """
        expression, results = self.valid_call(op, operand, others, given)
        names = [self.fresh_name() for _ in results]
        self.write(f"{', '.join(names)} = {expression}")
        return names

    def valid_call(
        self, op: str, operand: str | None, others: Sequence[str] = (), given: Mapping[str, Any] = {}
    ) -> tuple[str, list[Tensor]]:
        """Returns the source of a call that is not yet part of the program, and its results."""
        for _ in range(_ATTEMPTS):
            with suppress(Unsound):
                expression = self.expression(op, operand, others, given)
                return expression, self._results(expression)
        raise Unsound(f"no call of {op} fits")

    def expression(
        self,
        op: str,
        operand: str | None,
        others: Sequence[str] = (),
        given: Mapping[str, Any] = {},
        in_place: bool = False,
    ) -> str:
        """Draws a call, which may be invalid. An assignment to an index comes as a statement."""
        shape = self.shape(operand) if operand else None
        draw = FittingDraw(OPS[op], self.chance, self.dtype, shape, given, self.variety)
        try:
            call = draw.step()
        except (ValueError, IndexError, ZeroDivisionError):  # The domain never expected this shape.
            raise Unsound(f"{op} takes no such operand") from None
        first = first_operand(call)
        if not first or first.dtype not in FLOATS or not _is_everyday(call):
            raise Unsound("the call is at an edge")
        if in_place:
            if not (spellings := in_place_spellings(OPS[op], call)):
                raise Unsound("the call has no variant in place")
            call = replace(call, api=self.among(spellings))
        names = self._names(call, {first: operand} if operand else {}, list(others))
        if op == SETITEM:
            indexed = Call(GETITEM, {"x": first, "index": call.arguments["index"]})
            value = literal(call.arguments["value"], names.__getitem__)
            return f"{indexed.expression(names.__getitem__)} = {value}"
        return call.expression(names.__getitem__)

    def program(self, outputs: Sequence[str], has_gradients: bool = True) -> Program:
        program = Program(self.topic, "\n".join([*self.lines, returning(outputs)]), self.tensors)
        has_gradients &= not has_twins([self.value(name).values for name in outputs])
        # No gradient flows to a running statistic.
        statistics = re.findall(r"batch_norm\(\w+, (\w+), (\w+)", program.script)
        frozen = [self.tensors.get(name) for pair in statistics for name in pair]
        return program.with_inputs(
            lambda x: replace(x, grad=has_gradients and x.dtype in FLOATS and x not in frozen)
        )

    def _names(self, call: Call, names: dict[Input, str], others: list[str]) -> dict[Input, str]:
        for parameter, x in call.inputs.items():
            if x not in names:
                fitting = [name for name in others if x.dtype in FLOATS and self.shape(name) == x.shape]
                if fitting and parameter not in _WEIGHTS:
                    names[x] = fitting[0]
                    others.remove(fitting[0])
                else:
                    names[x] = self._declare(replace(x, is_parameter=parameter in _WEIGHTS))
        return names

    def _declare(self, x: Input) -> str:
        name = self.fresh_name("w" if x.is_parameter else "x")
        self.tensors[name] = x
        self.trial.declare(name, x)
        return name

    def _results(self, expression: str) -> list[Tensor]:
        self.trial.run(f"drawn = {expression}")
        drawn = self.trial.scope.pop("drawn")
        results = instances_in(drawn, Tensor)
        if len(results) != len(leaves(drawn)) or len(results) > _MOST_RESULTS:
            raise Unsound("the call returns more than a few tensors")
        if not isinstance(drawn, Tensor) and len(results) < 2:
            raise Unsound("the call returns a list of one")
        for result in results:
            if result.dtype is not self.dtype or result.size > _MOST_ELEMENTS or not is_moderate(result):
                raise Unsound("the result is at an edge")
            if np.ptp(result.array) < 0.01:
                raise Unsound("the result would hide what earlier steps did")
        return results


def _is_everyday(call: Call) -> bool:
    for name, x in call.inputs.items():
        if not (x.ndim and x.values.size) or (x.dtype not in FLOATS and not _POSITIONS.search(name)):
            return False
    arguments = leaves(list(call.arguments.values()))
    numbers = [value for value in arguments if isinstance(value, int | float)]
    is_number_operand = any(isinstance(call.arguments.get(name), bool) for name in ("x", "y", "value"))
    return (
        not is_number_operand
        and not any(isinstance(value, complex | np.ndarray) for value in arguments)
        and all(abs(number) < 1000 for number in numbers)
        and call.arguments.get("training") is not True
    )
