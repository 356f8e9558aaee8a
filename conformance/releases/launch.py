"""How to start the Python of a release."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from conformance.releases import pins
from conformance.releases.home import bundle_folder
from conformance.releases.table import Recipe

# These make oneDNN and NumPy behave as on a lesser processor.
_PROCESSOR_LIMITS = ("*_MAX_CPU_ISA", "NPY_DISABLE_CPU_FEATURES")
# All that a managed release sees of the user's environment: PYTHONPATH or FLAGS_* could pass for a bug.
_INHERITED = (
    "HOME",
    "PATH",
    "TMPDIR",
    "TERM",
    "LANG",
    "LC_*",
    "OPENBLAS_*",
    "CUDA_VISIBLE_DEVICES",
)


@dataclass(frozen=True)
class Interpreter:
    """A Python that can import one Paddle."""

    name: str
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(repr=False)
    packages: Mapping[str, str] = field(default_factory=dict, repr=False)  # of a managed release, by name


def limits_processor(variable: str) -> bool:
    return any(fnmatchcase(variable, pattern) for pattern in _PROCESSOR_LIMITS)


def own(name: str, python: Path) -> Interpreter:
    """A user's interpreter keeps the user's environment, which it may need to find its libraries."""
    return Interpreter(name, (str(python),), dict(os.environ))


def managed(recipe: Recipe, folder: Path) -> Interpreter:
    """A release that we installed gets a clean environment, and the loader of an old glibc if it needs one."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name, pattern) for pattern in _INHERITED) or limits_processor(name)
    }
    environment["PYTHONUTF8"] = "1"
    python = str(folder / "bin" / "python")
    packages = pins.installed(recipe, folder)
    if not recipe.old_glibc:
        environment["LD_LIBRARY_PATH"] = str(folder / "native")
        return Interpreter(recipe.name, (python,), environment, packages)
    runtime = bundle_folder(recipe.python)
    sysroot = runtime / "x86_64-conda-linux-gnu" / "sysroot"
    libraries = [sysroot / "lib64", sysroot / "usr/lib64", runtime / "lib"]
    libraries += folder.glob("lib/python*/site-packages/paddle/libs")
    loader = (str(sysroot / "lib64/ld-linux-x86-64.so.2"), "--library-path", ":".join(map(str, libraries)))
    return Interpreter(recipe.name, (*loader, python), environment, packages)
