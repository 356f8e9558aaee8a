"""Cases, and the three ways to make them from an op's domain: the grid, exploration and shrinking."""

import importlib
import pkgutil

from conformance.generate import domains

for _family in pkgutil.iter_modules(domains.__path__):
    importlib.import_module(f"{domains.__name__}.{_family.name}")
