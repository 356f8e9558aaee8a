"""What a recording knows of one call. None of these objects holds anything of Paddle's."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass
from math import prod
from typing import Any, Iterator, Mapping, Sequence

from conformance.worker.protocol import Packed


@dataclass(frozen=True)
class TensorValue:
    """A tensor among the arguments. Only a sample of a call has its `values`."""

    dtype: str
    shape: tuple[int, ...]
    grad: bool = False
    strided: bool = False
    values: Packed | None = field(default=None, repr=False)


@dataclass(frozen=True)
class ArrayValue(TensorValue):
    """A NumPy array among the arguments."""


@dataclass(frozen=True)
class Opaque:
    """An argument that cannot be made again in another process, such as a function."""

    name: str  # of its type


@dataclass(frozen=True)
class Invocation:
    """An API with its arguments as the script wrote them. As an argument, it is the constructor of an object."""

    api: str
    args: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    # The release's positional parameters, where it tells them. Another release may have them in another order.
    names: Sequence[str] = field(default=(), repr=False)


@dataclass(frozen=True)
class RecordedCall:
    """The base of all kinds of call."""

    invocation: Invocation

    @property
    def api(self) -> str:
        return self.invocation.api


@dataclass(frozen=True)
class FunctionCall(RecordedCall):
    """A call of a function, a method or an operator. A method's tensor is its first argument."""

    default_dtype: str


@dataclass(frozen=True)
class Construction(RecordedCall):
    """The making of a layer, an optimizer or the like. It is judged when the object is used."""


@dataclass(frozen=True)
class LayerCall(RecordedCall):
    """A forward pass. The invocation is the layer's constructor."""

    forward: Invocation
    state: Mapping[str, TensorValue]
    training: bool
    is_composite: bool  # whether the calls within it are recorded too


@dataclass(frozen=True)
class Trained:
    """One parameter of an optimizer, with its gradient at each of the first steps."""

    initial: TensorValue
    gradients: Sequence[TensorValue]
    attributes: Mapping[str, Any]  # the keywords of its `ParamAttr`
    group: Mapping[str, Any] | None  # the options of its group, if the optimizer has groups
    decays: bool  # what `apply_decay_param_fun` says of it


@dataclass(frozen=True)
class OptimizerSteps(RecordedCall):
    """The first steps of an optimizer. The invocation is its constructor, without the parameters and the rate."""

    parameters: Sequence[Trained]
    rates: Sequence[float]  # at each step
    minimizes: bool = False  # whether they were taken by `minimize`, and not by `step`


@dataclass(frozen=True)
class SchedulerSteps(RecordedCall):
    """The first steps of a schedule of learning rates. The invocation is its constructor."""

    steps: int


@dataclass(frozen=True)
class Backward(RecordedCall):
    """A backward pass. It is judged through the gradients of the calls that it goes through."""


@dataclass(frozen=True)
class Unseen(RecordedCall):
    """A call whose work the recording cannot follow."""

    reason: str


def parts_of(value: Any) -> Iterator[Any]:
    """Yields the value and everything within it."""
    yield value
    for _, member in _members(value):
        yield from parts_of(member)


def tensors_of(value: Any) -> list[TensorValue]:
    return [part for part in parts_of(value) if isinstance(part, TensorValue)]


def elements_of(value: Any) -> int:
    return sum(prod(tensor.shape) for tensor in tensors_of(value))


def outline(call: RecordedCall) -> str:
    """What the calls of one form share, on every release. They may differ in lengths and in numbers.

    The constructor of an object counts in full, so that each kind of layer in a model has a form of its own.
    """
    if isinstance(call, LayerCall):
        return f"{call.invocation!r} {_outline(call.forward)} {call.training}"
    if isinstance(call, FunctionCall):
        return _outline(call)
    if isinstance(call, (OptimizerSteps, SchedulerSteps, Construction)):
        return f"{type(call).__name__} {call.invocation!r}"
    return f"{type(call).__name__} {call.api}"


def _outline(value: Any) -> str:
    if isinstance(value, TensorValue):
        return f"{value.dtype}/{len(value.shape)}/{value.grad}"
    if type(value) in (int, float, complex):
        return type(value).__name__
    if members := _members(value):
        # A long list has the form of a short one with the same kinds of item.
        items = dict.fromkeys(f"{name}{_outline(member)}" for name, member in members)
        return f"{type(value).__name__}({', '.join(items)})"
    return repr(value)


def _members(value: Any) -> list[tuple[str, Any]]:
    """The direct parts of a value, each with the name that tells it from the others, if it has one."""
    if isinstance(value, (list, tuple)):
        return [("", item) for item in value]
    if isinstance(value, dict):
        return [(f"{key}=", item) for key, item in value.items()]
    if isinstance(value, slice):
        return [("start=", value.start), ("stop=", value.stop), ("step=", value.step)]
    if is_dataclass(value) and not isinstance(value, TensorValue):
        return [(f"{own.name}=", getattr(value, own.name)) for own in fields(value) if own.repr]
    return []
