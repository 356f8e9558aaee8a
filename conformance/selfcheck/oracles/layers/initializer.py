"""The oracles of the initializers that draw no random numbers. torch has none like `Bilinear`."""

import torch
from torch.nn import init

from conformance.selfcheck.adapters import Oracle

ORACLES: dict[str, Oracle] = {
    "Constant": lambda value=0.0: lambda weight: init.constant_(weight, value),
    "Assign": lambda value: lambda weight: weight.copy_(torch.tensor(value)),
    "Dirac": lambda groups=1: lambda weight: init.dirac_(weight, groups),
}
