"""A recorded call as text, without the elements of its tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from conformance.generate.case import Call
from conformance.generate.literals import OPERATORS, literal
from conformance.generate.objects import Source
from conformance.nested import leaves, map_instances
from conformance.worker.recording.calls import (
    ArrayValue,
    Backward,
    Invocation,
    LayerCall,
    Opaque,
    OptimizerSteps,
    RecordedCall,
    SchedulerSteps,
    TensorValue,
    Unseen,
)
from conformance.worker.recording.surface import PROPERTIES

WriteTensor = Callable[[TensorValue], Any]

_MOST_ITEMS = 12  # A longer list may be the user's data.


def describe(call: RecordedCall) -> str:
    """The call for a reader, with a dtype and a shape for each tensor."""

    def write(tensor: TensorValue) -> Source:
        return Source(f"{tensor.dtype}{list(tensor.shape)}")

    if isinstance(call, Unseen | Backward):
        return call.api
    invocation = call.invocation
    if isinstance(call, OptimizerSteps):
        invocation = Invocation(call.api, call.rates[:1], invocation.keywords)
    text = expression(_shortened(invocation), write)
    if isinstance(call, LayerCall):
        return f"{text}({arguments(_shortened(call.forward), write)})"
    return f"{text}.step()" if isinstance(call, OptimizerSteps | SchedulerSteps) else text


def forms_of_arguments(invocation: Invocation) -> tuple[list[str], dict[str, str]]:
    """The source of each argument, as a file of saved calls has it."""

    def write(tensor: TensorValue) -> Source:
        kind = "ndarray" if isinstance(tensor, ArrayValue) else "Tensor"
        return Source(f'{kind}({list(tensor.shape)}, "{tensor.dtype}")')

    invocation = _shortened(invocation)
    keywords = {name: source(value, write) for name, value in invocation.keywords.items()}
    return [source(value, write) for value in invocation.args], keywords


def source(value: Any, write: WriteTensor) -> str:
    return literal(substituted(value, write))


def substituted(value: Any, write: WriteTensor) -> Any:
    """Puts what `write` gives in the place of each tensor, and source in that of each object."""
    value = map_instances(value, Invocation, lambda made: Source(expression(made, write)))
    value = map_instances(value, Opaque, lambda opaque: Source(opaque.name))
    return map_instances(value, TensorValue, write)


def expression(invocation: Invocation, write: WriteTensor) -> str:
    """The call as the script wrote it."""
    api, args = unreflected(invocation)
    owner, _, name = api.rpartition(".")
    if api in OPERATORS and len(args) == OPERATORS[api].count("{}"):
        operands = {str(position): substituted(value, write) for position, value in enumerate(args)}
        return Call(api, operands).expression(repr)
    if owner != "paddle.Tensor" or not args:
        return f"{api}({arguments(invocation, write)})"
    tensor = source(args[0], write)
    if name in PROPERTIES:
        return f"{tensor}.{name}"
    return f"{tensor}.{name}({arguments(Invocation(api, args[1:], invocation.keywords), write)})"


def arguments(invocation: Invocation, write: WriteTensor) -> str:
    return ", ".join(_argument_sources(invocation.args, invocation.keywords, write))


def unreflected(invocation: Invocation) -> tuple[str, Sequence[Any]]:
    """Turns `y.__radd__(x)` into `x.__add__(y)`, and leaves any other call as it is."""
    plain = invocation.api.replace(".__r", ".__", 1)
    if plain != invocation.api and plain in OPERATORS:
        return plain, invocation.args[::-1]
    return invocation.api, invocation.args


def _argument_sources(args: Sequence[Any], keywords: Mapping[str, Any], write: WriteTensor) -> Iterator[str]:
    yield from (source(value, write) for value in args)
    yield from (f"{name}={source(value, write)}" for name, value in keywords.items())


def _shortened(invocation: Invocation) -> Invocation:
    def shorten(value: Any) -> Any:
        if len(leaves(value)) > _MOST_ITEMS:
            return Opaque(type(value).__name__)
        return map_instances(value, Invocation, _shortened)

    keywords = {name: shorten(value) for name, value in invocation.keywords.items()}
    return Invocation(invocation.api, tuple(map(shorten, invocation.args)), keywords)
