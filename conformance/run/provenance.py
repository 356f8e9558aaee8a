"""Digests of all that decides a result. A stored result is used again only while they are unchanged."""

import hashlib
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import version
from pathlib import Path

import conformance
from conformance.generate import catalogue
from conformance.generate.case import Case
from conformance.record.schema import Settings
from conformance.releases.launch import PROCESSOR_LIMITS
from conformance.releases.select import Managed, Release
from conformance.worker import processor

_DECISIVE_PACKAGES = ("generate", "judge", "reference", "run", "worker")
_DECISIVE_LIBRARIES = ("hypothesis", "ml_dtypes", "numpy", "scipy")


@cache
def code_digest() -> str:
    """Covers the code that generates, executes and judges cases."""
    package = Path(conformance.__path__[0])
    sources = [path for name in _DECISIVE_PACKAGES for path in sorted((package / name).rglob("*.py"))]
    return _digest([path.read_bytes() for path in sources])


def op_digest(op: str, settings: Settings, witnesses: Sequence[Case]) -> str:
    """Covers all that decides an op's cases and their verdicts. Of the case files, only its own cases count."""
    written = []
    if not settings.generated_only:
        written = [*catalogue.written_cases(op), *(case for case in witnesses if case.op == op)]
    return _digest([op, code_digest(), _libraries(), settings, list(map(_identity, written))])


def recipe_digest(release: Release) -> str:
    """Covers what can be told of a release without installing it, and the processor that it runs on."""
    source = (release.recipe, release.folder.name) if isinstance(release, Managed) else release.python
    limits = {
        name: value
        for name, value in sorted(os.environ.items())
        if any(fnmatchcase(name, pattern) for pattern in PROCESSOR_LIMITS)
    }
    return _digest([source, limits, _processor_features()])


def inputs_digest(of_op: str, of_recipe: str) -> str:
    return _digest([of_op, of_recipe])


def _identity(case: Case) -> object:
    """A scenario's name and the APIs that it covers are stored with its results, but are not in its key."""
    return case.key, sorted(getattr(case, "traits", ())), getattr(case, "covers", ())


@cache
def _libraries() -> list[str]:
    return [version(name) for name in _DECISIVE_LIBRARIES]


@cache
def _processor_features() -> list[str] | None:
    return processor.features()


def _digest(items: Sequence[object]) -> str:
    return hashlib.blake2b(repr(items).encode(), digest_size=8).hexdigest()
