"""All the checks, over the grid of one op."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from conformance.generate import notation
from conformance.generate.case import Call
from conformance.generate.grid import GridDraw, grid
from conformance.reference.backend import Torch
from conformance.reference.registry import OPS, Op
from conformance.selfcheck.checks import Check, check
from conformance.selfcheck.opinion import oracle_of
from conformance.worker.modes import Mode

_DEPARTURES = 50  # from the ordinary call; each is tried alone and in one pair


@dataclass(frozen=True)
class Failure:
    check: Check
    problem: str
    call: str


@dataclass
class Audit:
    op: str
    has_oracle: bool
    compared: Counter[Check] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)


def audit(op: str, device: str = "cpu", whole_grid: bool = False) -> Audit:
    found, backend = Audit(op, oracle_of(op) is not None), Torch(device)
    calls = list(
        {
            call.key: call for call in (grid if whole_grid else sample)(OPS[op]) if call.mode is Mode.DYNAMIC
        }.values()
    )
    with np.errstate(all="ignore"):
        for call in calls:
            for kind, complaint in check(call, backend):
                found.compared[kind] += 1
                if complaint:
                    found.failures.append(Failure(kind, complaint, notation.write(call)))
    if found.has_oracle and not found.compared[Check.VALUES]:
        found.failures.append(Failure(Check.VALUES, "the oracle answers no call", notation.write(calls[0])))
    return found


def sample(op: Op) -> Iterator[Call]:
    """The ordinary call, and others of the grid. To build all of it would take longer than the checks."""
    rng, ordinary = Random(op.name), GridDraw(op, {})
    yield ordinary.call()
    singles = [(choice, option) for choice in ordinary.later_choices for option in range(1, choice.total)]
    rng.shuffle(singles)
    singles.sort(key=lambda single: single[1] > single[0].pivots)  # every pivot, float64 among them
    for choice, option in singles[:_DEPARTURES]:
        draw = GridDraw(op, {choice.name: option})
        yield draw.call()
        if option > choice.pivots:  # the grid pairs it with a pivot at most
            seconds = [
                (later.name, 1 + index) for later in draw.later_choices for index in range(later.pivots)
            ]
        else:
            seconds = [(later.name, index) for later in draw.later_choices for index in range(1, later.valid)]
        if seconds and option < choice.valid:
            yield GridDraw(op, dict([(choice.name, option), rng.choice(seconds)])).call()
