"""The calls of ops that a program makes on the reference, each as a case of its own."""

from contextlib import suppress
from functools import partial
from typing import Any

import conformance.reference
from conformance.generate.case import Call, Case
from conformance.generate.inputs import Input
from conformance.generate.notation import call_of
from conformance.generate.objects import ObjectCase
from conformance.nested import map_instances
from conformance.reference import contract, registry
from conformance.reference.autograd import is_recording
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import DType
from conformance.reference.nn.parameter import Parameter
from conformance.reference.tensor import Tensor
from conformance.worker.modes import Mode, execute, plainest


def inner_calls(case: Case) -> list[Call]:
    """Returns them in the order in which they are made, with the values that they get there."""
    calls: dict[str, Call] = {}
    as_inputs = partial(_as_inputs, trains=not _asks_only_for_operands(case))

    def observe(op: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        call = call_of(op, *as_inputs(args), **{name: as_inputs(value) for name, value in kwargs.items()})
        calls.setdefault(call.key, call)

    registry.observers.append(observe)
    try:
        with using(NumPy()), contract.interpretation(), suppress(contract.InvalidArgument):
            list(execute(conformance.reference, plainest(case.job)))
    finally:
        registry.observers.pop()
    return [call for call in calls.values() if call.op != "paddle.to_tensor"]  # It only makes the inputs.


def _asks_only_for_operands(case: Case) -> bool:
    """A kernel that is asked for no gradient of a parameter runs as if that were frozen."""
    if case.mode is Mode.SECOND_ORDER:  # The second pass reaches every parameter.
        return False
    asked = {name for name, x in case.inputs.items() if x.grad}
    return isinstance(case, ObjectCase) and bool(asked) and asked.isdisjoint(case.state.values())


def _as_inputs(value: Any, trains: bool) -> Any:
    def as_input(x: Tensor) -> Input:
        is_frozen = x.stop_gradient or (isinstance(x, Parameter) and not trains)
        return Input(x.numpy().view(x.dtype.storage), grad=is_recording() and not is_frozen)

    return map_instances(map_instances(value, Tensor, as_input), DType, str)
