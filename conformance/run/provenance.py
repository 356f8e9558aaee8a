"""Digests of all that decides a result. A stored result is used again only while they are unchanged.

The code has a core, on which every result depends, and a module for each family of ops and of domains. A result
depends on a family only if its op is in it, if its cases call an op in it, or if one of those imports it.
"""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import conformance
from conformance.generate import catalogue
from conformance.generate.case import Case
from conformance.generate.draw import CLASS_DOMAINS, DOMAINS
from conformance.generate.programs.program import TOPICS
from conformance.generate.traits import traits_of
from conformance.record.schema import Settings
from conformance.reference.classes import CLASSES
from conformance.reference.registry import OPS
from conformance.releases import pins
from conformance.releases.launch import Interpreter, limits_processor
from conformance.releases.select import Managed, Release
from conformance.worker import processor

_DECISIVE_PACKAGES = tuple(
    f"conformance.{name}." for name in ("generate", "judge", "reference", "run", "worker")
)
_DECISIVE_LIBRARIES = ("hypothesis", "ml_dtypes", "numpy", "scipy")
_FAMILY_PACKAGES = (
    "conformance.generate.domains.",
    *(f"conformance.reference.{name}." for name in ("nn", "ops", "optimizer")),
)
_IMPORT = re.compile(
    r"^\s*(?:from (conformance\S*) import (\([^)]*\)|.*)|import (conformance\S*))", re.MULTILINE
)


class SourceTree:
    """The source of conformance, by module name. Only what running is made of, or imports, is digested."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._digests = {name: _digest([text]) for name, text in sources.items()}
        self._imports = {name: _imported_names(text) & sources.keys() for name, text in sources.items()}
        decisive = {name for name in sources if name.startswith(_DECISIVE_PACKAGES)}
        # What a family publishes by hand is not an op, so nothing records who calls it.
        self._families = {
            name for name in decisive if name.startswith(_FAMILY_PACKAGES) and "publish(" not in sources[name]
        }
        self._core = self._with_imports(decisive - self._families)

    def whole_digest(self) -> str:
        return self.digest(self._families)

    def digest(self, families: Iterable[str]) -> str:
        """Covers the core, these modules, and all that they import."""
        modules = self._core | self._with_imports(families)
        return _digest([(name, self._digests.get(name)) for name in sorted(modules)])

    def _with_imports(self, modules: Iterable[str]) -> set[str]:
        found: set[str] = set()
        pending = list(modules)
        while pending:
            name = pending.pop()
            if name and name not in found:
                found.add(name)
                package = name.rpartition(".")[0]
                pending += [package, *self._imports.get(name, ())]
        return found


@cache
def source_tree() -> SourceTree:
    root = Path(conformance.__path__[0])
    sources = {}
    for path in root.rglob("*.py"):
        name = ".".join(["conformance", *path.relative_to(root).with_suffix("").parts])
        sources[name.removesuffix(".__init__")] = path.read_text("utf-8")
    return SourceTree(sources)


def op_digest(op: str, called_ops: Collection[str], settings: Settings, witnesses: Sequence[Case]) -> str:
    """Covers all that decides an op's cases and their verdicts. Of the case files, only its own cases count.

    `called_ops` are those of the reference that its cases called when they ran.
    """
    records = {**OPS, **CLASSES}
    families = [
        records[name].source_module if name in records else f"missing {name}" for name in [op, *called_ops]
    ]
    if op in DOMAINS:
        families.append(DOMAINS[op].source_module)
    if op in CLASS_DOMAINS:
        families.append(CLASS_DOMAINS[op].source_module)
    if op in TOPICS:  # A program may draw on any domain.
        families += [domain.source_module for domain in DOMAINS.values()]
        families += [record.source_module for record in OPS.values()]
    written = []
    if not settings.generated_only:
        written = [*catalogue.written_cases(op), *(case for case in witnesses if case.op == op)]
    return _digest(
        [op, source_tree().digest(families), _libraries(), settings, list(map(_identity, written))]
    )


@cache
def code_digest() -> str:
    """Covers all the code that makes and judges cases, and what that runs on."""
    return _digest([source_tree().whole_digest(), _libraries(), sys.version, _processor()])


def answers_digest(op: str, settings: Settings) -> str:
    """Covers all that decides the reference's answer to a case of this op, and the judgement of a report."""
    return _digest([op, code_digest(), settings.device, list(map(_identity, catalogue.written_cases(op)))])


def fixed_build_digest(release: Release, python: Interpreter, files: str, settings: Settings) -> str | None:
    """Covers all that decides what a release reports, given the digest of its `files`.

    Returns None where we cannot know it all: a user's own interpreter or variables can load any file, and a GPU
    has a driver.
    """
    if not isinstance(release, Managed) or settings.env or settings.device != "cpu":
        return None
    return _digest([inputs_digest(files, release), sorted(python.environment.items()), platform.platform()])


def inputs_digest(of_op: str, release: Release) -> str:
    """Adds what can be told of a release without installing it, and the processor that it runs on."""
    if not isinstance(release, Managed):
        return _digest([of_op, release.python, _processor()])
    return _digest([of_op, release.recipe, pins.of_recipe(release.recipe), release.folder.name, _processor()])


def _imported_names(source: str) -> set[str]:
    """Returns the modules that a source imports, among other names that may be modules."""
    found = set()
    for package, names, module in _IMPORT.findall(source):
        found |= {module or package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    return found


def _identity(case: Case) -> object:
    """A scenario's labels and APIs are stored with its results, but are not in its key."""
    return case.key, case.apis, sorted(traits_of(case))


@cache
def _libraries() -> list[str]:
    return [version(name) for name in _DECISIVE_LIBRARIES]


@cache
def _processor() -> object:
    limits = [(name, value) for name, value in sorted(os.environ.items()) if limits_processor(name)]
    return processor.features(), limits


def _digest(items: Sequence[object]) -> str:
    return hashlib.blake2b(repr(items).encode(), digest_size=8).hexdigest()
