"""Each op as torch, or failing that NumPy or SciPy, computes it, under Paddle's names for the optional arguments.

Each family has a table `ORACLES`, by the last part of an op's name, or by all of it where two ops end alike.
Tensors arrive as bool, int64, float64 or complex128. An oracle has no answer for a call for which it raises.
"""

import importlib
import pkgutil

from conformance.selfcheck.adapters import Oracle

ORACLES: dict[str, Oracle] = {}
for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    ORACLES |= getattr(importlib.import_module(_module.name), "ORACLES", {})
