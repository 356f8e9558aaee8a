"""The cases of an op or a layer that are differentiated twice.

A kernel for a second derivative has a branch for each gradient that may be absent. So the cases take turns in which
inputs need a gradient, in which of those gradients are differentiated again, and in whether the upstream one needs any.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random

import numpy as np

from conformance.generate.case import Call, Case
from conformance.generate.dry_run import dry_run
from conformance.generate.grid import single_variations
from conformance.generate.in_modes import in_mode, runs_in
from conformance.generate.inputs import Input
from conformance.generate.traits import traits_of
from conformance.reference.dtypes import INEXACT
from conformance.reference.registry import Api, Op
from conformance.worker.modes import Mode

NARROW_DTYPE = re.compile(r"\b(b?float16|float32|complex64)\b")
_MOST_OPERANDS = 3
_MOST_VARIATIONS = 24
# These have no second derivative, or none with a useful bound.
_LEFT_OUT = {"nan", "inf", "huge", "tiny", "near-equal", "half", "mixed-dtypes", "many-elements"}


def second_order_samples(record: Api, mixtures: Sequence[Case]) -> Iterator[Case]:
    """The first of the `mixtures` is the ordinary case, which runs in every form."""
    ordinary = _forms(mixtures[0]) if mixtures else []
    for form in ordinary:
        yield from (form, in_float64(replace(form, is_summed=True)))
    yield from map(in_float64, ordinary[:1])
    turns = count()
    for mixture in mixtures[1:]:
        if forms := _forms(mixture):
            yield from (in_float64(forms[0]), forms[-1 - next(turns) % len(forms)])
    for call in _variations(record) if isinstance(record, Op) and ordinary else ():
        forms, turn = _forms(call), next(turns)
        # A gradient is summed over the broadcast axes in another place for each operand.
        if not _is_broadcast(call, mixtures[0]):
            forms = [forms[turn // 2 % len(forms)]] if forms else []
        yield from map(in_float64, forms) if turn % 2 else forms


def explored_second_order(mixture: Case, rng: np.random.Generator) -> Iterator[Case]:
    """Yields the mixture in one of its forms, if it has a gradient."""
    if forms := _forms(mixture):
        yield replace(forms[rng.integers(len(forms))], is_summed=bool(rng.random() < 1 / 4))


def penalized_like(layer: Case, call: Case) -> Case:
    """A call that the layer makes, which leaves out the gradients of the same tensors as the layer's case does."""
    left_out = [x.values for x in layer.inputs.values() if x.second_only or not x.grad]
    return replace(call, is_summed=layer.is_summed).with_inputs(
        lambda x: replace(x, second_only=any(np.array_equal(x.values, values) for values in left_out))
    )


def _variations(op: Op) -> list[Call]:
    """Some calls that each vary one choice, and of which no two have the same traits."""
    calls = [call for call in single_variations(op).values() if call.mode is Mode.DYNAMIC]
    Random(op.name).shuffle(calls)
    distinct: dict[frozenset[str], Call] = {}
    for call in calls:
        traits = frozenset(traits_of(call))
        if "gradient" in traits and traits.isdisjoint(_LEFT_OUT):
            distinct.setdefault(traits, call)
    return list(distinct.values())[:_MOST_VARIATIONS]


def _is_broadcast(call: Case, ordinary: Case) -> bool:
    added = traits_of(call) - traits_of(ordinary)
    return "shapes-differ" in added and added.isdisjoint({"zero-size", "0-dim"})


def _forms(case: Case) -> list[Case]:
    """All gradients together, then each alone, and then each beside inputs that only the second pass reaches."""
    report = dry_run(case.job, with_gradients=True) if runs_in(case, Mode.SECOND_ORDER) else None
    if not (report and report.grads):
        return []
    case = in_mode(case, Mode.SECOND_ORDER)
    sources = [x for x in case.inputs.values() if x.grad]
    operands = [x for x, grad in zip(sources, report.grads, strict=True) if grad]
    chosen = operands[:_MOST_OPERANDS] if len(operands) > 1 else []
    alone = [_with_roles(case, [x], []) for x in chosen]
    return [_with_roles(case, operands, []), *alone, *(_with_roles(case, [x], operands) for x in chosen)]


def _with_roles(case: Case, penalized: list[Input], trained: list[Input]) -> Case:
    def with_role(x: Input) -> Input:
        second_only = x in trained and x not in penalized
        return replace(x, grad=second_only or x in penalized, second_only=second_only)

    return case.with_inputs(with_role)


def in_float64(case: Case) -> Case:
    if NARROW_DTYPE.search(case.code):  # The inputs may have to be of that one.
        return case
    return case.with_inputs(lambda x: replace(x, values=x.wide) if x.dtype in INEXACT else x)
