"""Makes the case of a layer from its arguments and inputs. The reference tells which state the layer has."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import inf, nan
from typing import Any

import numpy as np

import conformance.reference
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.literals import literal
from conformance.generate.objects import ObjectCase, Source, new
from conformance.generate.values import Span
from conformance.nested import instances_in, map_instances
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import INEXACT, DType, default_dtype, set_default_dtype
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.tensor import Tensor

_WEIGHTS: Span = (-1.0, 1.0)


def layer_dtype(d: Draw) -> DType:
    """One of the dtypes in the class's record. The others are for the domain of its op to try."""
    return d.pick("dtype", *sorted(d.op.dtypes, key=lambda dtype: (dtype is not DType.float32, dtype)))


def layer_case(
    d: Draw,
    arguments: Arguments,
    inputs: Arguments,
    options: Arguments | None = None,
    *,
    modes: Sequence[str] = ("train",),
    spans: Mapping[str, Span] | None = None,
    dtype: DType | None = None,
    variables: Mapping[str, Input] | None = None,
) -> ObjectCase:
    """A case that calls the layer, and observes its results, its gradients and the state that is not trained.

    Args:
        arguments: Those of the constructor. They may hold tensors, which get no gradient.
        inputs: What `forward` takes by position. The keys name the variables.
        options: What it takes by keyword. Those that are None are left out.
        modes: "train" or "eval" for each call.
        spans: The range of the values of a member, by its key in `state_dict`.
        dtype: That of the state, where no input is a float.
        variables: The tensors that a `Source` among the inputs or options names.
    """
    tensors = dict(variables or {})
    positional = [literal(value) for value in _named(inputs, tensors).values()]
    keywords = [
        f"{key}={literal(value)}"
        for key, value in _named(options or {}, tensors).items()
        if value is not None
    ]
    call = f"layer({', '.join([*positional, *keywords])})"
    operands = [name for name, x in tensors.items() if x.dtype in INEXACT]
    dtype = dtype or (tensors[operands[0]].dtype if operands else DType.float32)
    case = ObjectCase("layer", new(d.op.name, **_named(arguments, tensors)), result=call, tensors=tensors)

    members = members_of(replace(case, result="layer"))
    loads_all = (
        d.pick("state", True, False) if not all(x.storage.is_drawn for x in members.values()) else True
    )
    state = {}
    for key, member in members.items():
        if member.dtype in INEXACT and (loads_all or member.storage.is_drawn):
            state[key] = free_name(re.sub(r"^[\W\d_]+", "", key).replace(".", "_"), tensors)
            tensors[state[key]] = d.plain(key, member.shape, dtype, (spans or {}).get(key, _WEIGHTS))
    case = replace(case, tensors=tensors, state=state, sets_default_dtype=bool(members))

    untrained = [case.member(key) for key, member in members.items() if member.stop_gradient]
    case = _with_calls(case, modes, untrained)
    trained = [name for key, name in state.items() if not members[key].stop_gradient]
    subsets = [operands, trained] if operands and trained else []
    wanted = d.pick("gradients", operands + trained, [], *subsets)
    if untrained and len(set(modes)) > 1:
        wanted = []  # Training changes the state that evaluation reads, outside the graph of gradients.
    return replace(case, tensors={name: replace(x, grad=name in wanted) for name, x in tensors.items()})


def _named(values: Arguments, tensors: dict[str, Input]) -> Arguments:
    """Moves each tensor into `tensors`, and leaves its variable in its place."""

    def variable(name: str, x: Input) -> Source:
        name = free_name(name, tensors)
        tensors[name] = x
        return Source(name)

    return {
        name: map_instances(value, Input, lambda x, name=name: variable(name, x))  # type: ignore[misc]
        if instances_in(value, Input)
        else value
        for name, value in values.items()
    }


def free_name(name: str, taken: Mapping[str, Input]) -> str:
    candidates = (f"{name}{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def members_of(case: ObjectCase) -> dict[str, Tensor]:
    """The state of the layer that the case returns, with a shared member under its first key."""
    layer = _result_on_reference(case)
    members: dict[int, tuple[str, Tensor]] = {}
    for key, member in (layer.state_dict() if layer is not None else {}).items():
        members.setdefault(id(member), (key, member))
    return dict(members.values())


def _with_calls(case: ObjectCase, modes: Sequence[str], observed: list[str]) -> ObjectCase:
    """Makes the case's one call once for each mode, and leaves a flat list of all results in `out`."""
    call, returned = case.result, _result_on_reference(case)
    steps: list[str] = []
    results: list[str] = []
    for position, mode in enumerate(modes):
        if mode != ("train", *modes)[position]:
            steps.append(f"layer.{mode}()")
        if isinstance(returned, list | tuple):
            names = (f"y{number}" for number in count(len(results)))
            pattern = _pattern(returned, names)
            steps.append(f"{pattern[1:-1]} = {call}")
            results += re.findall(r"y\d+", pattern)
        elif len(modes) > 1:
            steps.append(f"y{position} = {call}")
            results.append(f"y{position}")
        else:
            results.append(call)
    results += observed
    result = results[0] if len(results) == 1 else f"[{', '.join(results)}]"
    return replace(case, steps=tuple(steps), result=result)


def _pattern(returned: Any, names: Iterator[str]) -> str:
    """The target of an assignment that takes a nested result apart."""
    if not isinstance(returned, list | tuple):
        return next(names)
    return literal(tuple(Source(_pattern(item, names)) for item in returned))


def _result_on_reference(case: ObjectCase) -> Any:
    """Returns None if the case fails, which it will do again when it is judged."""
    before = default_dtype()
    with using(NumPy()), contract.interpretation(), suppress(Exception):
        scope = {"paddle": conformance.reference, "np": np, "nan": nan, "inf": inf}
        scope |= {name: to_tensor(x.as_sent) for name, x in case.inputs.items()}
        try:
            exec(case.program, scope)
        finally:
            set_default_dtype(before)
        return scope["out"]
    return None
