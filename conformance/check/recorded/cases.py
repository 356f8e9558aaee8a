"""Makes a case of a recorded call. It is an ordinary `Call` or `ObjectCase` wherever the reference has the API."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from inspect import Parameter
from typing import Any, NamedTuple

from conformance.check.prepare import Skipped, bind
from conformance.check.recorded import written
from conformance.generate.case import Call, Case, Scenario
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import free_name, members_of
from conformance.generate.literals import OPERATORS, literal
from conformance.generate.objects import New, ObjectCase, Source
from conformance.reference.classes import CLASS_OF_API
from conformance.reference.dtypes import ALL, INEXACT, DType
from conformance.reference.registry import OP_OF_API
from conformance.worker.protocol import unpack
from conformance.worker.recording.calls import (
    ArrayValue,
    FunctionCall,
    Invocation,
    LayerCall,
    Opaque,
    OptimizerSteps,
    RecordedCall,
    SchedulerSteps,
    TensorValue,
    parts_of,
    tensors_of,
)

_DROPOUTS = ("dropout", "attn_dropout", "act_dropout")


class Replay(NamedTuple):
    """A case that stands for a recorded call."""

    case: Case
    has_reference: bool = True  # whether the reference takes the arguments as the recorded release did
    is_exact: bool = False  # whether it must give the very results that the call gave in the script


@dataclass(frozen=True, eq=False)
class WrittenCall(Call):
    """A call that passes each argument as the script did. Releases differ in their keywords and their defaults."""

    positional: int = 0
    default_dtype: str = "float32"

    def _argument_sources(self, write: Callable[[Input], str]) -> Iterator[str]:
        parameters = OP_OF_API[self.api].signature.parameters
        by_position = list(parameters)[: self.positional]
        for position, (name, value) in enumerate(self.arguments.items()):
            if parameters[name].kind is Parameter.VAR_POSITIONAL:
                yield from (literal(item, write) for item in value)
            elif by_position[position : position + 1] == [name]:  # Shrinking may have left a gap before it.
                yield literal(value, write)
            else:
                yield f"{self.aliases.get(name, name)}={literal(value, write)}"
        yield from (f"{name}={literal(value, write)}" for name, value in self.extras.items())

    def _code(self, write: Callable[[Input], str]) -> str:
        return "\n".join([*_setting(self.default_dtype), super()._code(write)])


def obstacle(call: RecordedCall) -> str:
    """Says why the call cannot be made again, if that is so."""
    if opaque := next((part for part in parts_of(call) if isinstance(part, Opaque)), None):
        return f"an argument is a {opaque.name}"
    if rare := next((tensor.dtype for tensor in tensors_of(call) if tensor.dtype not in ALL), None):
        return f"an argument has the dtype {rare}"
    return ""


def replay_of(call: RecordedCall, with_gradients: bool) -> Replay:
    """Gradients are asked for only where the script took them."""
    tensors = _Tensors(with_gradients)
    match call:
        case FunctionCall():
            return _of_function(call, tensors)
        case LayerCall():
            return _of_layer(call, tensors)
        case OptimizerSteps():
            return _of_optimizer(call, tensors)
        case SchedulerSteps():
            return _of_scheduler(call, tensors)
    raise ValueError(f"{call.api} has no case")


def moved_argument(invocation: Invocation, parameters: Sequence[str]) -> str:
    """The name of an argument that was passed by position, and that these parameters have in another place."""
    for position, (name, value) in enumerate(zip(invocation.names, invocation.args, strict=False)):
        if name in parameters and parameters.index(name) != position and value is not None:
            return name
    return ""


class _Tensors:
    """Gives the tensors of a call their variables."""

    def __init__(self, with_gradients: bool) -> None:
        self.named: dict[str, Input] = {}
        self._with_gradients = with_gradients

    def input(self, tensor: TensorValue) -> Any:
        assert tensor.values
        if isinstance(tensor, ArrayValue):
            return unpack(tensor.values)
        dtype = DType(tensor.dtype)
        grad = self._with_gradients and tensor.grad and dtype in INEXACT
        return Input(unpack(tensor.values).view(dtype.storage), grad, tensor.strided)

    def variable(self, tensor: TensorValue, name: str = "x") -> Any:
        value = self.input(tensor)
        if not isinstance(value, Input):
            return value
        name = free_name(re.sub(r"^[\W\d_]+", "", name).replace(".", "_"), self.named)
        self.named[name] = value
        return Source(name)

    def constant(self, tensor: TensorValue) -> Any:
        return self.variable(replace(tensor, grad=False), "option")


def _of_function(call: FunctionCall, tensors: _Tensors) -> Replay:
    api, args = written.unreflected(call.invocation)
    op = OP_OF_API.get(api)
    is_moved = bool(op and moved_argument(call.invocation, list(op.signature.parameters)))
    if op and not is_moved:
        with suppress(Skipped):
            case = _written_call(call, api, args, tensors)
            return Replay(case, is_exact=not (op.invariants(case.arguments) or case.buffers))
    code = f"out = {written.expression(call.invocation, tensors.variable)}"
    if api.endswith("_") and not api.endswith("__"):  # A leaf may not be written to.
        code = f"x = x.clone()\n{code}"
    script = "\n".join([*_setting(call.default_dtype), code])
    return Replay(
        Scenario((api,), script, tensors.named), has_reference=not (is_moved or (op and op.is_random))
    )


def _written_call(call: FunctionCall, api: str, args: Sequence[Any], tensors: _Tensors) -> Call:
    given = [written.substituted(value, tensors.input) for value in args]
    keywords = {
        name: written.substituted(value, tensors.input) for name, value in call.invocation.keywords.items()
    }
    bound = bind(api, given, keywords)  # This takes a `name` off the end of `given`.
    if bound.writes_to_its_input and not bound.written:
        raise Skipped("it writes to no tensor")
    op = OP_OF_API[api]
    parameters = op.signature.parameters
    # Those that equal the reference's default are written too.
    names = {*bound.arguments, *list(parameters)[: len(given)], *keywords}
    arguments = {
        name: bound.arguments.get(name, parameter.default)
        for name, parameter in parameters.items()
        if name in names
    }
    is_operator = api in OPERATORS or api.endswith("__setitem__")
    return WrittenCall(
        api,
        arguments,
        bound.aliases,
        bound.extras,
        positional=len(parameters) if is_operator else len(given),
        default_dtype=call.default_dtype,
    )


def _of_layer(call: LayerCall, tensors: _Tensors) -> Replay:
    forward = f"layer({written.arguments(call.forward, tensors.variable)})"
    constructor = _new(call.invocation, tensors)
    steps: tuple[str, ...] = () if call.training else ("layer.eval()",)
    state = {key: repr(tensors.variable(member, key)) for key, member in call.state.items()}
    if call.api.endswith("Cell"):  # Its output is also its state, and `paddle.grad` takes no tensor twice.
        steps, forward = (*steps, f"y, states = {forward}"), "[y * 1, states]"
    if constructor is None:
        made = written.expression(call.invocation, tensors.constant)
        return Replay(_unknown_layer(call.api, made, state, [*steps, f"out = {forward}"], tensors), False)

    is_random = call.training and (call.is_composite or bool(constructor.arguments.get("dropout")))
    if is_random:  # No test is known for what such a layer draws, so the rest of it is judged without.
        rates = {name: 0.0 for name in _DROPOUTS if name in constructor.parameters}
        constructor = replace(constructor, arguments={**constructor.arguments, **rates})
    case = ObjectCase("layer", constructor, steps, forward, tensors.named, sets_default_dtype=bool(state))
    # A release may keep a constant in a member where the reference has none.
    members = members_of(replace(case, steps=(), result="layer"))
    state = {key: name for key, name in state.items() if key in members}
    updated = [case.member(key) for key in state if not call.state[key].grad]
    if updated and not CLASS_OF_API[call.api].is_random:
        case = replace(case, result=f"[{', '.join([forward, *updated])}]")
    is_exact = not (is_random or tensors_of(call.invocation)) and len(state) == len(call.state)
    return Replay(replace(case, state=state), is_exact=is_exact)


def _unknown_layer(
    api: str, made: str, state: Mapping[str, str], use: Sequence[str], tensors: _Tensors
) -> Case:
    lines = [f"layer = {made}", "state = layer.state_dict()"]
    for key, name in state.items():
        lines.append(f"state[{key!r}].set_value({name})")
        if tensors.named[name].grad:
            lines.append(f"{name} = state[{key!r}]")
    return Scenario((api,), "\n".join([*lines, *use]), tensors.named)


def _of_optimizer(call: OptimizerSteps, tensors: _Tensors) -> Replay:
    """The loss is linear, so that each step gets the very gradients that it had in the script."""
    weights = [Source(f"w{position}") for position in range(len(call.parameters))]
    setup, terms = [], []
    for weight, trained in zip(weights, call.parameters, strict=True):
        initial = tensors.variable(trained.initial, f"initial_{weight}")
        attributes = written.expression(
            Invocation("paddle.ParamAttr", (), trained.attributes), tensors.constant
        )
        attr = f", attr={attributes}" if trained.attributes else ""
        setup.append(f"{weight} = paddle.create_parameter({initial}.shape, {initial}.dtype{attr})")
        setup.append(f"{weight}.set_value({initial})")
        gradients = [
            tensors.variable(gradient, f"grad_{weight}_{step}")
            for step, gradient in enumerate(trained.gradients)
        ]
        terms.append([f"({weight} * {gradient}).sum().backward()" for gradient in gradients])
    steps = []
    for step, rate in enumerate(call.rates):
        setting = [f"optimizer.set_lr({rate!r})"] if step and rate != call.rates[step - 1] else []
        backward = [own[step] for own in terms]
        update = "optimizer.minimize(w0.sum())" if call.minimizes else "optimizer.step()"
        steps.append("\n".join([*setting, *backward, update, "optimizer.clear_grad()"]))

    keywords = {"learning_rate": call.rates[0], "parameters": _grouped(weights, call, tensors)}
    if not all(trained.decays for trained in call.parameters):
        decayed = [
            f"{weight}.name" for weight, own in zip(weights, call.parameters, strict=True) if own.decays
        ]
        keywords["apply_decay_param_fun"] = Source(f"lambda name: name in [{', '.join(decayed)}]")
    invocation = replace(call.invocation, keywords=keywords | dict(call.invocation.keywords))
    return _of_object("optimizer", invocation, setup, steps, literal(weights), tensors)


def _grouped(weights: Sequence[Source], call: OptimizerSteps, tensors: _Tensors) -> list[Any]:
    groups: dict[str, dict[str, Any]] = {}
    for weight, trained in zip(weights, call.parameters, strict=True):
        if trained.group is None:
            return list(weights)
        options = {
            name: written.substituted(value, tensors.constant) for name, value in trained.group.items()
        }
        groups.setdefault(repr(trained.group), {"params": [], **options})["params"].append(weight)
    return list(groups.values())


def _of_scheduler(call: SchedulerSteps, tensors: _Tensors) -> Replay:
    loop = f"for _ in range({call.steps}):\n    scheduler.step()\n    rates.append(scheduler())"
    return _of_object(
        "scheduler", call.invocation, ["rates = []"], [loop], 'np.array(rates, "float64")', tensors
    )


def _of_object(
    variable: str, invocation: Invocation, setup: list[str], steps: list[str], result: str, tensors: _Tensors
) -> Replay:
    if constructor := _new(invocation, tensors):
        return Replay(ObjectCase(variable, constructor, tuple(steps), result, tensors.named, tuple(setup)))
    made = f"{variable} = {written.expression(invocation, tensors.constant)}"
    script = "\n".join([*setup, made, *steps, f"out = {result}"])
    return Replay(Scenario((invocation.api,), script, tensors.named), has_reference=False)


def _new(invocation: Invocation, tensors: _Tensors) -> New | None:
    """Returns None unless the reference has the class, and takes the arguments as the release did."""
    record = CLASS_OF_API.get(invocation.api)
    if record is None or moved_argument(invocation, list(record.signature.parameters)):
        return None
    names = list(record.signature.parameters)
    given = {**dict(zip(names, invocation.args, strict=False)), **invocation.keywords}
    if len(given) != len(invocation.args) + len(invocation.keywords) or not given.keys() <= {*names}:
        return None
    arguments = {name: written.substituted(given[name], tensors.constant) for name in names if name in given}
    return New(invocation.api, arguments, len(invocation.args))


def _setting(default_dtype: str) -> list[str]:
    return [] if default_dtype == "float32" else [f'paddle.set_default_dtype("{default_dtype}")']
