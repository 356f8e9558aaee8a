"""Uses of a layer in which it could keep too much of its past, or too little."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from conformance.generate.case import Case
from conformance.generate.in_modes import in_mode
from conformance.generate.layer_cases import free_name
from conformance.generate.objects import AGAIN, ObjectCase
from conformance.worker.modes import Mode


def reloaded(case: ObjectCase) -> Iterator[ObjectCase]:
    """Yields the case with its state handed to a new layer, as from a checkpoint."""
    if case.state and case.is_convertible:
        layer, state = case.variable, free_name("checkpoint", case.tensors)
        step = f"{state} = {layer}.state_dict()\n{layer} = {AGAIN}\n{layer}.set_state_dict({state})"
        # The variables of the parameters go on naming those of the first layer.
        yield replace(case, steps=(step, *case.steps)).with_inputs(lambda x: replace(x, grad=False))


def after_other_lengths(case: Case) -> Iterator[ObjectCase]:
    """Yields the case after a call of its layer on longer inputs, if the layer takes any."""
    if not isinstance(case, ObjectCase) or not case.is_convertible:
        return
    state = [case.inputs[name] for name in case.loaded]
    unknown = case.with_inputs(lambda x: replace(x, unknown_dims=x not in state))
    others = replace(in_mode(unknown, Mode.TO_STATIC), is_called_again=True).other_arguments
    longer = {name: x for name, x in others.items() if x.shape != case.inputs[name].shape}
    if not longer:
        return
    names = {name: free_name(f"earlier_{name}", case.tensors) for name in longer}
    tensors = {names[name]: replace(x, grad=False) for name, x in longer.items()}
    switches = tuple(takewhile(f"{case.variable}.eval()".__eq__, case.steps))
    steps = (*switches, _first_call(case, names), *case.steps[len(switches) :])
    yield in_mode(replace(case, steps=steps, tensors={**case.tensors, **tensors}), Mode.DYNAMIC)


def _first_call(case: ObjectCase, renamed: dict[str, str]) -> str:
    nodes = ast.walk(ast.parse("\n".join(case.use)))
    call = next(
        node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == case.variable
    )
    for node in ast.walk(call):
        if isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
    return ast.unparse(call).replace("'", '"')
