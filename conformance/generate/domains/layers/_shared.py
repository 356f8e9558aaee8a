"""Lets the domain of a layer take its arguments from that of its functional op."""

import re
from collections.abc import Collection
from inspect import Parameter
from typing import Any

from conformance.generate.draw import DOMAINS, Arguments, Choice, Draw
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase
from conformance.reference.classes import CLASSES
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

# The choices that only change the tensors. Their edges are for the op's own cases.
_OF_TENSORS = re.compile(
    r"(values|dtype|rank) of .*|shape( of (label|grid|x2))?|dtype|lengths|batch|channels|samples|last|label"
)


class _OptionsDraw(Draw):
    """Answers the domain of an op for a layer: the tensors stay ordinary, and the valid options are the layer's to choose."""

    def __init__(self, op: Op, outer: Draw, kept: Collection[str]) -> None:
        super().__init__(op, outer.seed)
        self.outer, self.kept = outer, kept
        self.float_dtype = layer_dtype(outer)

    def choose(self, choice: Choice) -> int:
        if choice.valid == 1 or choice.name in self.kept or _OF_TENSORS.fullmatch(choice.name):
            return 0
        return self.outer.choose(Choice(choice.name, paired=0, valid=choice.valid, total=choice.valid))

    def dtype(
        self, name: str = "dtype", among: Collection[DType] | None = None, pair_with: Collection[DType] = ()
    ) -> DType:
        return (
            self.float_dtype if self.float_dtype in (among or self.op.dtypes) else super().dtype(name, among)
        )


def op_arguments(d: Draw, kept: Collection[str] = ()) -> Arguments:
    """The arguments of a call of the layer's op. The choices named in `kept` stay ordinary."""
    op = _inner_op(d)
    return DOMAINS[op.name].arguments(_OptionsDraw(op, d, kept))


def over_its_op(d: Draw, kept: Collection[str] = (), of_forward: Collection[str] = ()) -> ObjectCase:
    """The case of a layer without state. Of its op's arguments, `forward` gets the required tensors and those named."""
    given = op_arguments(d, kept)
    arguments = {name: value for name, value in constructor_arguments(d, given).items() if value is not None}
    inputs = {
        name: given[name]
        for name, parameter in _inner_op(d).signature.parameters.items()
        if parameter.default is Parameter.empty and name not in arguments
    }
    return layer_case(d, arguments, inputs, {name: given[name] or None for name in of_forward})


def constructor_arguments(d: Draw, given: Arguments) -> Arguments:
    return {name: value for name, value in given.items() if name in d.op.signature.parameters}


def channel_position(layout: str) -> int:
    return 1 if layout[1] == "C" else -1


def attr_for(given: Arguments, name: str = "bias") -> Any:
    """The attribute with which the layer has a parameter just where its op's call has one."""
    return False if given.get(name) is None else None


def _inner_op(d: Draw) -> Op:
    op = CLASSES[d.op.name].inner_op
    if op is None:
        raise LookupError(f"{d.op.name} has no `op`")
    return op
