"""Cases, and the three ways to make them from an op's domain: the grid, exploration and shrinking."""

import importlib
import pkgutil

from conformance.generate import domains

for _module in pkgutil.walk_packages(domains.__path__, f"{domains.__name__}."):
    importlib.import_module(_module.name)
