"""The oracles of the initializers that draw no random numbers. torch has none like `Bilinear`."""

import torch
from torch.nn import init

from conformance.selfcheck.adapters import Oracle


def _constant(value: float = 0.0) -> Oracle:
    return lambda weight: init.constant_(weight, value)


def _dirac(groups: int = 1) -> Oracle:
    return lambda weight: init.dirac_(weight, groups)


ORACLES: dict[str, Oracle] = {
    "Constant": _constant,
    "Assign": lambda value: lambda weight: weight.copy_(torch.tensor(value)),
    "Dirac": _dirac,
}
