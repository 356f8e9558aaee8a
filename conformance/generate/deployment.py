"""Gives a case the form in which users would export it."""

import re
from dataclasses import replace

from conformance.generate.case import Call, Case, Input, is_same
from conformance.generate.objects import ObjectCase
from conformance.reference.registry import OP_OF_API

# The arguments of functions that layers fill with their parameters.
_LEARNED = ("weight", "bias", "running_mean", "running_var")


def for_inference(case: Case) -> Case:
    """The case is put into evaluation. If it has weights, they fix the channels, and only the batch may be unknown."""
    if isinstance(case, ObjectCase):
        case = _evaluating_layer(case)
    elif isinstance(case, Call):
        case = _with_parameters(_evaluating_call(case))
    weights = [x for name, x in case.inputs.items() if x.is_parameter or name in case.loaded]
    if not weights:
        return case
    return case.with_inputs(
        lambda x: replace(x, unknown_dims=False) if x in weights else replace(x, batch_only=True)
    )


def _evaluating_layer(case: ObjectCase) -> ObjectCase:
    """A model returns what it computes, and not the members that training would change."""
    evaluate, train = f"{case.variable}.eval()", f"{case.variable}.train()"
    steps = [step for step in case.steps if step not in (evaluate, train)]
    result = re.sub(rf", {case.variable}[\w.]*\.\w+(?=[,\]])", "", case.result)
    return replace(case, steps=(evaluate, *steps), result=result)


def _evaluating_call(call: Call) -> Call:
    parameters = OP_OF_API[call.api].signature.parameters
    if "training" not in parameters:
        return call
    arguments = {**call.arguments, "training": False}
    if is_same(False, parameters["training"].default):
        del arguments["training"]
    return replace(call, arguments={name: arguments[name] for name in parameters if name in arguments})


def _with_parameters(call: Call) -> Call:
    """A Predictor folds, fuses and reorders only those weights that are parameters."""
    learned = {
        name: replace(value, is_parameter=True)
        for name, value in call.arguments.items()
        if name in _LEARNED and isinstance(value, Input) and call.api.startswith("paddle.nn.")
    }
    return replace(call, arguments={**call.arguments, **learned})
