"""Makes `paddle.a.b` of Paddle `conformance.reference.a.b` here, as a module that can be imported."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import NoReturn

from conformance.reference.tensor import Tensor

MODULES: dict[str, ModuleType] = {}  # by their names in Paddle
missing_names: list[str] = []  # What was asked for in vain, also where the error was caught.


def publish(api: str, value: object) -> None:
    owner, _, name = api.rpartition(".")
    setattr(Tensor if owner == "paddle.Tensor" else public_module(owner), name, value)


def public_module(api: str) -> ModuleType:
    """Returns the module that stands for one of Paddle's. It is made here unless a file has its name."""
    if api not in MODULES:
        parent, _, last = api.rpartition(".")
        owner = public_module(parent) if parent else None
        module = _import_or_make(__package__ + api.removeprefix("paddle"))
        vars(module)["__getattr__"] = lambda name: _refuse(api, name)
        if owner:
            setattr(owner, last, module)
        MODULES[api] = module
    return MODULES[api]


def _import_or_make(name: str) -> ModuleType:
    parent = sys.modules[name.rpartition(".")[0]]
    if name in sys.modules or ("__path__" in vars(parent) and find_spec(name)):
        return importlib.import_module(name)
    sys.modules[name] = module_from_spec(ModuleSpec(name, loader=None, is_package=True))
    return sys.modules[name]


def _refuse(api: str, name: str) -> NoReturn:
    if not name.startswith("_"):
        missing_names.append(f"{api}.{name}")
    raise AttributeError(f"the reference has no {api}.{name}", name=name, obj=MODULES[api])
