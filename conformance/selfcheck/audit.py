"""All the checks, over the grid of one op."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from conformance.generate import notation
from conformance.generate.case import Call, Case
from conformance.generate.class_grid import class_grid
from conformance.generate.grid import GridDraw, grid
from conformance.reference.backend import Torch
from conformance.reference.classes import CLASSES
from conformance.reference.registry import OPS, Op
from conformance.selfcheck.checks import Check, check
from conformance.selfcheck.oracle_result import oracle_of
from conformance.selfcheck.second_order import check_second_order
from conformance.worker.modes import Mode

_MAX_VARIATIONS = 50  # Each variation of the ordinary call is tried alone and in one pair.
_SECOND_ORDER_ONE_IN = 12


@dataclass(frozen=True)
class FailedCheck:
    """A call, as text, on which the reference disagrees with one of its checks."""

    check: Check
    problem: str
    call: str


@dataclass
class Audit:
    """The self-check of one op: how many comparisons each check made, and which of them failed."""

    op: str
    has_oracle: bool
    compared: Counter[Check] = field(default_factory=Counter)
    failures: list[FailedCheck] = field(default_factory=list)


def audit(op: str, device: str = "cpu", whole_grid: bool = False) -> Audit:
    result, backend = Audit(op, oracle_of(op) is not None), Torch(device)
    calls = list(cases_of(op, whole_grid))
    with np.errstate(all="ignore"):
        for position, call in enumerate(calls):
            found = list(check(call, backend))
            if position % _SECOND_ORDER_ONE_IN == 0 and not any(problem for _, problem in found):
                found += [(Check.SECOND_ORDER, problem) for problem in check_second_order(call)]
            for kind, problem in found:
                result.compared[kind] += 1
                if problem:
                    result.failures.append(FailedCheck(kind, problem, notation.write(call)))
    if result.has_oracle and not result.compared[Check.VALUES]:
        problem = "the oracle answers no call"
        result.failures.append(FailedCheck(Check.VALUES, problem, notation.write(calls[0])))
    return result


def cases_of(op: str, whole_grid: bool = False) -> Iterator[Case]:
    """Yields the different dynamic cases of an op or a class, the ordinary one first."""
    candidates: Iterable[Case]
    if op in CLASSES:
        candidates = class_grid(CLASSES[op])
    else:
        candidates = grid(OPS[op]) if whole_grid else sample(OPS[op])
    seen = set()
    for case in candidates:
        if case.mode is Mode.DYNAMIC and case.key not in seen:
            seen.add(case.key)
            yield case


def sample(op: Op) -> Iterator[Call]:
    """Yields the ordinary call and some others of the grid. To build all of it would take longer than the checks."""
    rng, ordinary = Random(op.name), GridDraw(op, {})
    yield ordinary.call()
    variations = [(choice, option) for choice in ordinary.later_choices for option in range(1, choice.total)]
    rng.shuffle(variations)
    paired = [(choice, option) for choice, option in variations if option <= choice.paired]
    others = [(choice, option) for choice, option in variations if option > choice.paired]
    # The paired ones come first, float64 among them.
    for choice, option in (paired + others)[:_MAX_VARIATIONS]:
        draw = GridDraw(op, {choice.name: option})
        yield draw.call()
        # A paired option meets any valid option in the grid, and any other option meets only paired ones.
        partners = [
            (later.name, later_option)
            for later in draw.later_choices
            for later_option in range(1, later.valid if option <= choice.paired else 1 + later.paired)
        ]
        if partners and option < choice.valid:
            yield GridDraw(op, dict([(choice.name, option), rng.choice(partners)])).call()
