"""Gives a case the form in which users would export it."""

import re
from dataclasses import replace

from conformance.generate.case import Call, Case
from conformance.generate.dry_run import dry_run
from conformance.generate.inputs import Input
from conformance.generate.literals import is_same
from conformance.generate.objects import ObjectCase
from conformance.reference.registry import OP_OF_API

# The arguments of functions that layers fill with their parameters.
_LEARNED = ("weight", "bias", "running_mean", "running_var")


def for_inference(case: Case) -> Case:
    """The case in evaluation, and with its weights as parameters."""
    if isinstance(case, ObjectCase):
        return _evaluating_layer(case)
    return _with_parameters(_evaluating_call(case)) if isinstance(case, Call) else case


def is_worth_exporting(case: Case) -> bool:
    """A Predictor needs an input and an output, and has only some dtypes."""
    report = dry_run(case.job) if case.inputs else None
    tensors = [*(feed.values for feed in case.job.feeds), *(report.outputs or ())] if report else []
    return bool(tensors) and all(packed.suits_predictor for packed in tensors)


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
    if arguments.get("use_global_stats") is False:  # That too updates the running statistics.
        del arguments["use_global_stats"]
    if is_same(False, parameters["training"].default):
        del arguments["training"]
    return replace(call, arguments={name: arguments[name] for name in parameters if name in arguments})


def _with_parameters(call: Call) -> Call:
    """A Predictor folds, fuses and reorders only those weights that are parameters."""
    learned = {
        name: replace(value, is_parameter=True)
        for name, value in call.arguments.items()
        if name in _LEARNED and isinstance(value, Input) and call.op.startswith("paddle.nn.")
    }
    return replace(call, arguments={**call.arguments, **learned})
