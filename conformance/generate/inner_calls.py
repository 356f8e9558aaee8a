"""The calls of ops that a program makes on the reference, each as a case of its own."""

from contextlib import suppress
from typing import Any

import conformance.reference
from conformance.generate.case import Call, Case, Input
from conformance.generate.notation import call_of
from conformance.nested import map_instances
from conformance.reference import contract, registry
from conformance.reference.autograd import is_recording
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import DType
from conformance.reference.tensor import Tensor
from conformance.worker.modes import execute


def inner_calls(case: Case) -> list[Call]:
    """Returns them in the order in which they are made, with the values that they get there."""
    calls: dict[str, Call] = {}

    def observe(op: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        call = call_of(op, *_as_inputs(args), **{name: _as_inputs(value) for name, value in kwargs.items()})
        calls.setdefault(call.key, call)

    registry.observers.append(observe)
    try:
        with using(NumPy()), contract.interpretation(), suppress(contract.InvalidArgument):
            list(execute(conformance.reference, case.job))
    finally:
        registry.observers.pop()
    return list(calls.values())


def _as_inputs(value: Any) -> Any:
    def as_input(x: Tensor) -> Input:
        return Input(x.numpy().view(x.dtype.storage), grad=is_recording() and not x.stop_gradient)

    return map_instances(map_instances(value, Tensor, as_input), DType, str)
