"""Moves a case from one mode to another."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from conformance.generate.case import Call, Case
from conformance.worker.modes import Mode

C = TypeVar("C", bound=Case)

# For each mode, the one whose machinery it builds on.
_SIMPLER = {
    Mode.TO_STATIC: Mode.STATIC,
    Mode.SOT: Mode.TO_STATIC,
    Mode.PREDICTOR: Mode.TO_STATIC,
    Mode.ONEDNN: Mode.PREDICTOR,
}
# Code that takes or changes gradients itself has no function whose slopes they are.
_OWN_GRADIENTS = re.compile(r"\.(backward|grad|gradient|register_hook|minimize|static)\b|PyLayer")


def runs_in(case: Case, mode: Mode) -> bool:
    """Whether the case means the same in this mode."""
    if mode is Mode.DYNAMIC or mode is case.mode:
        return True
    if mode is Mode.SECOND_ORDER:
        has_gradient = any(x.grad for x in case.inputs.values())
        return has_gradient and not (case.is_random or _OWN_GRADIENTS.search(case.code))
    if case.is_chain:
        return replace(case, mode=mode).is_sound
    if mode is Mode.STATIC:
        return isinstance(case, Call) and bool(case.inputs) and not (case.in_place or case.is_random)
    if mode.executor.deploys and not case.inputs:
        return False
    return case.is_convertible


def in_mode(case: C, mode: Mode) -> C:
    """Eager calls have no unknown lengths, and the inputs of a program have no strides. A saved model has no gradients."""
    moved = replace(case, mode=mode)
    if case.second_only and mode is not case.mode:
        moved = moved.with_inputs(lambda x: replace(x, second_only=False))
    if mode.executor.builds_program:
        return moved.with_inputs(lambda x: replace(x, strided=False))
    if mode.executor.deploys:
        return moved.with_inputs(lambda x: replace(x, strided=False, grad=False))
    if mode.executor.converts:
        return moved
    return moved.with_inputs(lambda x: replace(x, unknown_dims=False))


def in_simpler_modes(case: C) -> Iterator[C]:
    """Yields the case in each mode that its own builds on, the simplest first."""
    modes = [case.mode]
    while modes[0] is not Mode.DYNAMIC:
        modes.insert(0, _SIMPLER.get(modes[0], Mode.DYNAMIC))
    yield from (in_mode(case, mode) for mode in modes[:-1] if runs_in(case, mode))
