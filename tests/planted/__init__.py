"""Faults to plant in a real Paddle, to measure how many of them a default run finds."""

from planted import algebra, elementwise, layers, moving, reducing, scattering, special
from planted.plant import FAULTS


def _ops_in(*modules):
    names = [module.__name__ for module in modules]
    return [it.op for it in FAULTS.values() if it.decide.__module__ in names]


# Each set is scored apart: only one that the generators have not met estimates the recall of unseen bugs.
SETS = {
    "core": _ops_in(elementwise, moving, reducing),
    "wide": _ops_in(algebra, layers, scattering, special),
}
