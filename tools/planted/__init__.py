"""Faults to plant in a real Paddle, to measure how many of them a default run finds."""

from tools.planted import (
    algebra,
    blind_spots,
    elementwise,
    functions,
    layer_classes,
    layers,
    moving,
    one_mode,
    reducing,
    scattering,
    special,
    training,
)
from tools.planted.plant import FAULTS


def _faults_in(*modules):
    names = [module.__name__ for module in modules]
    return {fault.op: fault for fault in FAULTS if fault.decide.__module__ in names}


# Each set is planted and scored apart. An op may have a fault in two of them, and only a set that the tool
# has not met estimates the recall of unseen bugs.
SETS = {
    "core": _faults_in(elementwise, moving, reducing),
    "wide": _faults_in(algebra, layers, scattering, special),
    "judge": _faults_in(blind_spots),
    "broad": _faults_in(functions, layer_classes, one_mode, training),
}
